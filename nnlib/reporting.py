"""Writing reports again from the store, with neither the data nor any training."""

from collections.abc import Callable, Sequence
from pathlib import Path

from nnlib.common.errors import InputError
from nnlib.common.files import require_writable
from nnlib.common.workspace import report_path
from nnlib.report import draw_comparison
from nnlib.results import StudyResult, deliver
from nnlib.search.runs import stored_runs
from nnlib.search.storage import Storage
from nnlib.search.store import find, stored_revisions
from nnlib.tracking import Publisher, catch_up


def write_reports(names: Sequence[str], storage: Storage, say: Callable[[str], None]) -> list[Path]:
    """Those named, or all; MLflow catches up on the way. Several names are also set side by side."""
    workspace = storage.workspace
    revisions = [find(storage, name) for name in dict.fromkeys(names)] or stored_revisions(storage)
    if not revisions and (outcome := catch_up(workspace)):
        say(outcome)
        return []
    if not revisions:
        raise InputError(f"No study has been run in {storage!r} yet. Start with: nnlib run shape")
    require_writable(workspace)
    results: list[StudyResult] = []
    with Publisher(workspace) as publisher:
        for revision in revisions:
            publication = publisher.study(revision.about, patience=2)  # the study may be running
            publication.add(stored_runs(revision))
            results.append(deliver(revision, workspace, publication, redraw=True))
            if not results[-1].findings.record.finished:
                say(f"{revision.reference} is unfinished. To finish it, run: {revision.about.command}")
    if publisher.problem:
        say(publisher.problem)
    paths = [result.report for result in results]
    if names and len(revisions) > 1:
        paths.append(report_path(workspace, "+".join(revision.file_stem for revision in revisions)[:200]))
        draw_comparison([(result.findings.record, result.findings) for result in results]).write(paths[-1], None)
    return paths
