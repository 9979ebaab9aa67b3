"""What a study comes to: its findings, its report and its place in MLflow."""

from dataclasses import asdict, dataclass, replace
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from nnlib.analysis import Findings, analyse, csv_text
from nnlib.common.digests import digest
from nnlib.common.records import Links
from nnlib.common.versions import library_versions
from nnlib.common.workspace import report_path, stamp_of
from nnlib.search.store import Revision
from nnlib.search.tables import read_record
from nnlib.tracking import Publication


@dataclass(frozen=True, repr=False)
class StudyResult:
    """In a notebook it displays as the answer and the table of options."""

    findings: Findings
    report: Path
    model: Path | None
    submission: Path | None
    mlflow_run_id: str | None
    trials_recorded: int
    networks_trained: int  # by this call

    @classmethod
    def of(cls, revision: Revision, workspace: Path) -> "StudyResult":
        """As the store has it."""
        record = read_record(revision)
        saved = (revision.get("model") if record.finished else None) or {}
        model, submission = (workspace / saved[key] if saved.get(key) else None for key in ("path", "submission"))
        report = report_path(workspace, revision.file_stem)
        return cls(analyse(record), report, model, submission, None, len(revision.trials.results), 0)

    @property
    def answer(self) -> str:
        return self.findings.answer

    @property
    def best(self) -> list[str]:
        """The options that were not shown to be worse than the top one."""
        return self.findings.best

    @property
    def options(self) -> pd.DataFrame:
        return self.findings.options

    @property
    def trials(self) -> pd.DataFrame:
        return self.findings.record.trials

    @property
    def curves(self) -> pd.DataFrame:
        """The finals, for each seed and epoch."""
        return self.findings.record.final_curves

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return self.findings.tables()

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        about = self.findings.record.about
        paths = {"report": self.report, "model": self.model, "submission": self.submission}
        options = [
            {key: row[key] for key in ("option", "params", "test_accuracy", "seconds", "settings")}
            | {"interval": [row["low"], row["high"]]}
            for row in self.options.to_dict("records")
        ]
        return {
            "study": about.name,
            "revision": about.revision,
            "answer": self.answer,
            "best": self.best,
            "options": options,
            "trials": self.trials_recorded,
            "networks_trained": self.networks_trained,
            "mlflow_run_id": self.mlflow_run_id,
            **{key: path and str(path) for key, path in paths.items()},
        }

    def table(self) -> pd.DataFrame:
        """The options, worded for reading."""
        rows = [
            {
                "Option": row["option"],
                "Test accuracy": f"{row['test_accuracy']:.1%}",
                "95% interval": f"{row['low']:.1%} to {row['high']:.1%}",
                "Seconds": f"{row['seconds']:.3g}",
                "Parameters": f"{row['params']:,}",
                "Chosen settings": row["settings"],
            }
            for row in self.options.to_dict("records")
        ]
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        return f"{self.answer}\n\n{self.table().to_string(index=False)}\n\nReport: {self.report}"

    def _repr_html_(self) -> str:
        table = self.table().to_html(index=False, border=0)
        return f"<p><strong>{escape(self.answer)}</strong></p>{table}<p>Report: {escape(str(self.report))}</p>"


def deliver(
    revision: Revision,
    workspace: Path,
    publication: Publication,
    networks_trained: int = 0,
    register: str | None = None,
    *,
    redraw: bool = False,
) -> StudyResult:
    """Write the report, unless it is up to date, and complete the study's run in MLflow."""
    result = StudyResult.of(revision, workspace)
    findings = result.findings
    if result.model and result.model.exists():
        publication.add_model(result.model, register)
    links = _write_report(revision, result, publication, redraw or networks_trained > 0)

    tables = {f"tables/{name}.csv": csv_text(table) for name, table in findings.tables().items()}
    metrics = {"trials": float(len(result.trials))}
    if winner := findings.record.winner:
        metrics["winner_test_accuracy"] = float(findings.record.correct[winner].mean())
    publication.finish(findings.answer, metrics, {"report.html": result.report, **tables}, findings.record.finished)
    return replace(result, mlflow_run_id=links.run_id if links else None, networks_trained=networks_trained)


def _write_report(revision: Revision, result: StudyResult, publication: Publication, is_stale: bool) -> Links | None:
    """Drawing takes seconds: a stamp in the report says what it shows, so that the same is not drawn twice."""
    index = report_path(result.report.parents[1], "index")

    def stamp(links: Links | None) -> str:
        notes = [revision.get(key) for key in ("choice", "finished")] + [index.name]
        return digest(
            [asdict(revision.about), notes, result.trials_recorded, links and asdict(links), library_versions()]
        )

    if not is_stale and index.exists() and (written := stamp_of(result.report)):
        links = publication.links()
        if written == stamp(links):
            return links

    from nnlib.report import draw_study

    page = draw_study(result.findings.record, result.findings)  # before the links, while MLflow catches up
    links = publication.links()
    page.write(result.report, links, stamp(links))
    return links
