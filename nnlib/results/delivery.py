"""Delivering findings as a report and to MLflow. That takes the record alone: neither the data nor any training."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from nnlib import engine
from nnlib.analysis import csv_text
from nnlib.common.digests import digest
from nnlib.common.errors import InputError, raise_failed_reports
from nnlib.common.records import Links
from nnlib.common.system.files import require_writable
from nnlib.common.system.versions import library_versions
from nnlib.common.system.workspace import report_path, stamp_of
from nnlib.results.study import StudyResult
from nnlib.store.backends import Store
from nnlib.store.revisions import Revision, find, stored_revisions
from nnlib.store.runs import standings, stored_runs
from nnlib.tracking import ModelCard, Publication, Publisher, catch_up


def deliver(
    result: StudyResult,
    revision: Revision,
    publication: Publication,
    register: str | None = None,
    *,
    redraw: bool = False,
) -> StudyResult:
    """Write the report, unless it is up to date, and complete the study's run in MLflow."""
    findings, about = result.findings, revision.about
    recommended = findings.recommended or ""
    publication.place(standings(revision, recommended))
    baselines = findings.model.baselines if findings.model else []
    if result.model and result.model.exists():
        rivals = {one.noun: one.score.mean for one in baselines}
        option = recommended if findings.record.winner == recommended else ""  # format 1 may have saved another
        card = ModelCard(about.metric, findings.model_score, option, about.folds > 1, rivals)
        publication.add_model(result.model, card, register)
    links = _write_report(revision, result, publication, redraw or result.networks_trained > 0)

    tables = {f"tables/{name}.csv": csv_text(table) for name, table in findings.tables().items()}
    metrics = {"trials": float(len(result.trials))}
    if recommended:
        scores = findings.options.set_index("option").filter(regex="^test_").loc[recommended].to_dict()
        metrics |= {f"winner_{name}": float(score) for name, score in scores.items()}
    metrics |= {"model_networks": findings.model.networks} if findings.model else {}
    metrics |= {f"baseline_{one.name}_{about.scoring.test}": one.score.mean for one in baselines}
    files: dict[str, Path | str] = {"report.html": result.report, **tables}
    publication.finish(findings.answer, metrics, files, findings.record.finished, recommended)
    return replace(result, mlflow_run_id=links.run_id if links else None)


def _write_report(revision: Revision, result: StudyResult, publication: Publication, is_stale: bool) -> Links | None:
    """Drawing takes seconds: a stamp in the report says what it shows, so that the same is not drawn twice."""
    from nnlib.report import draw_study, redate

    index = report_path(result.report.parents[1], "index")

    def stamp(links: Links | None) -> str:
        notes = [revision.get(key) for key in ("choice", "finished")] + [index.name]
        return digest(
            [asdict(revision.about), notes, result.trials_recorded, links and asdict(links), library_versions()]
        )

    if not is_stale and index.exists() and (written := stamp_of(result.report)):
        links = publication.links()
        if written == stamp(links):
            redate(result.report, revision.get("last_run", 0))
            return links

    page = draw_study(result.findings.record, result.findings)  # before the links, while MLflow catches up
    links = publication.links()
    page.write(result.report, links, stamp(links), revision.get("last_run"))
    return links


def write_reports(names: Sequence[str], store: Store, say: Callable[[str], None]) -> list[Path]:
    """Those named, or all; MLflow catches up on the way. Several names are also set side by side."""
    workspace = store.workspace
    revisions = [find(store, name) for name in dict.fromkeys(names)] or stored_revisions(store)
    if not revisions and (outcome := catch_up(workspace)):
        say(outcome)
        return []
    if not revisions:
        raise InputError(f"No study has been run in {store!r} yet. Start with: {store.addressed('nnlib run shape')}")
    require_writable(workspace)
    results: list[StudyResult] = []
    failures: dict[str, Exception] = {}
    with Publisher(workspace) as publisher:
        for revision in revisions:
            publication = publisher.study(revision.about, patience=2)  # the study may be running
            publication.add(stored_runs(revision))
            try:
                results.append(deliver(StudyResult.of(revision, workspace), revision, publication, redraw=True))
            except Exception as error:
                failures[revision.reference] = error
            if not revision.get("finished"):
                how = "To finish it" if revision.about.engine == engine.VERSION else "To train it anew in this version"
                say(f"{revision.reference} is unfinished. {how}, run: {store.addressed(revision.about.command)}")
    if publisher.problem:
        say(publisher.problem)
    raise_failed_reports(failures)
    paths = [result.report for result in results]
    if names and len(revisions) > 1:
        from nnlib.report import draw_comparison

        paths.append(report_path(workspace, "+".join(revision.file_stem for revision in revisions)[:200]))
        draw_comparison([(result.findings.record, result.findings) for result in results]).write(paths[-1], None)
    return paths
