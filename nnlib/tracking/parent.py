"""A top-level run: a study's revision with its children, or a single network."""

import time
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from mlflow import MlflowClient
from mlflow.entities import Run as StoredRun
from mlflow.entities import RunData, RunTag, ViewType

from nnlib.common.files import file_stem
from nnlib.common.records import Links, Run
from nnlib.tracking.children import Children
from nnlib.tracking.database import open_experiment
from nnlib.tracking.heading import DESCRIPTION, KEY, Heading, description
from nnlib.tracking.links import run_links
from nnlib.tracking.models import log_model, register
from nnlib.tracking.place import Place
from nnlib.tracking.runs import (
    curve_points,
    find,
    log_dataset,
    log_files,
    log_missing,
    milliseconds,
    search,
    summary_points,
    valid_key,
)
from nnlib.tracking.views import view_tags


class Parent:
    """Holds the run's lock until it is finished or closed. Raises filelock.Timeout if another process has it."""

    def __init__(self, client: MlflowClient, place: Place, heading: Heading) -> None:
        self._client, self._place, self.heading = client, place, heading
        self._lock = _lock(place, heading.key)
        self._lock.acquire()
        self._experiment_id = open_experiment(client, place, heading.experiment)
        self._end_abandoned()
        stored = find(client, self._experiment_id, heading.key) or self._create()
        if stored.info.lifecycle_stage == "deleted":
            client.restore_run(stored.info.run_id)
        self._id, self._status = stored.info.run_id, stored.info.status
        log_missing(client, stored, heading.params, curve_points(heading.curves, heading.started, heading.started))
        if heading.data and not (stored.inputs and stored.inputs.dataset_inputs):
            log_dataset(client, self._id, heading.data)
        self._children = Children(client, stored)
        if heading.outcome:
            self._end(heading.outcome)
        elif self._status == "RUNNING":
            for key, view in view_tags(heading, self._id).items():
                client.set_experiment_tag(self._experiment_id, key, view)

    def keys(self) -> set[str]:
        return set(self._children.ids)

    def add(self, runs: list[Run]) -> None:
        for run in runs:
            if run.key not in self._children.ids:
                self._reopen()
                self._children.add(run, self.heading.tags["revision"])

    def add_model(self, path: Path, register_as: str | None) -> None:
        model = log_model(self._client, self._experiment_id, self._id, path)
        if register_as:
            register(self._client, model, register_as)

    def links(self) -> Links:
        return run_links(self._place.ui, self._experiment_id, self._id, self._children.ids)

    def finish(
        self, verdict: str, metrics: dict[str, float], files: dict[str, Path | str], finals: set[str] | None
    ) -> None:
        """`finals` holds the keys of the current finals, or is None if the study is unfinished."""
        if finals is not None and (kinds := self._children.misfiled(finals)):
            self._reopen()
            self._children.refile(kinds)
        stored = self._client.get_run(self._id)
        log_files(stored, files)
        self._log_verdict(stored.data, verdict, metrics)
        self._end(self.heading.outcome or ("KILLED" if finals is None else "FINISHED"))

    def close(self) -> None:
        if self._status == "RUNNING":
            self._end("KILLED")
        self._lock.release()
        if self.heading.outcome:  # a network's key never comes again
            Path(self._lock.lock_file).unlink(missing_ok=True)

    def _end_abandoned(self) -> None:
        """End the runs whose commands died in this workspace and were not repeated, such as an older revision's."""
        for stored in list(search(self._client, self._experiment_id, "status = 'RUNNING'", ViewType.ACTIVE_ONLY)):
            lock = _lock(self._place, stored.data.tags.get(KEY, ""))
            if lock.lock_file != self._lock.lock_file and Path(lock.lock_file).exists():
                with suppress(Timeout), lock:
                    if self._client.get_run(stored.info.run_id).info.status == "RUNNING":
                        Children(self._client, stored).end_parent("KILLED")

    def _create(self) -> StoredRun:
        heading = self.heading
        tags = {valid_key(key): text for key, text in heading.tags.items() if text} | {KEY: heading.key}
        return self._client.create_run(self._experiment_id, milliseconds(heading.started), tags, heading.name)

    def _log_verdict(self, stored: RunData, verdict: str, metrics: dict[str, float]) -> None:
        """Write what differs. A metric that changed gains a point, and the UI shows the latest."""
        tags = self.heading.tags | {"verdict": verdict}
        tags[DESCRIPTION] = description(tags.get("question", ""), verdict)
        points = summary_points({k: v for k, v in metrics.items() if k not in self.heading.curves}, time.time())
        self._client.log_batch(
            self._id,
            metrics=[point for point in points if stored.metrics.get(point.key) != point.value],
            tags=[RunTag(valid_key(key), text) for key, text in tags.items() if stored.tags.get(key, "") != text],
            synchronous=True,
        )

    def _reopen(self) -> None:
        if self._status != "RUNNING":
            self._status = "RUNNING"
            self._client.update_run(self._id, self._status)

    def _end(self, status: str) -> None:
        if self._status != status:
            self._children.end_parent(status)
            self._status = status


def _lock(place: Place, key: str) -> BaseFileLock:
    return FileLock(place.folder / f".{file_stem(key)}.lock", blocking=False)
