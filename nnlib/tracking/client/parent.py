"""A top-level run: a study's revision with its children, or a single network."""

import time
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from mlflow import MlflowClient
from mlflow.entities import ViewType

from nnlib.common.records import Links, Run, Standing
from nnlib.common.system.files import file_stem
from nnlib.tracking.client.children import ChildRuns
from nnlib.tracking.client.descriptions import (
    DESCRIPTION,
    WRITTEN,
    experiment_description,
    run_tag_changes,
    tag_changes,
)
from nnlib.tracking.client.models import RunModels
from nnlib.tracking.client.runs import (
    create_run,
    curve_points,
    find,
    fitted,
    log_dataset,
    log_files,
    log_missing,
    open_experiment,
    search,
    summary_points,
    valid_key,
    write_tags,
)
from nnlib.tracking.config import TrackingConfig
from nnlib.tracking.run_specs import KEY, ModelCard, RunSpec
from nnlib.tracking.views import run_links, view_changes


class ParentRun:
    """Holds the run's lock until it is finished or closed. Raises filelock.Timeout if another process has it."""

    def __init__(self, client: MlflowClient, config: TrackingConfig, spec: RunSpec) -> None:
        self._client, self._config, self.spec = client, config, spec
        self._lock = run_lock(config, spec.key)
        self._lock.acquire()
        try:
            self._open(client, config, spec)
        except BaseException:
            self.unlock()
            raise

    def _open(self, client: MlflowClient, config: TrackingConfig, spec: RunSpec) -> None:
        experiment = open_experiment(client, config, spec.experiment)
        self._experiment_id = experiment.experiment_id
        self._end_abandoned()
        self._tags = {valid_key(key): fitted(text) for key, text in spec.tags.items()}
        found = find(client, self._experiment_id, spec.key)
        stored = found or create_run(
            client, self._experiment_id, spec.name, tag_changes({}, self._tags) | {KEY: spec.key}, spec.started
        )
        if stored.info.lifecycle_stage == "deleted":
            client.restore_run(stored.info.run_id)
        self._id, self._status = stored.info.run_id, stored.info.status
        log_missing(client, stored, spec.params, curve_points(spec.curves, spec.started, spec.started))
        if spec.data and not (stored.inputs and stored.inputs.dataset_inputs):
            log_dataset(client, self._id, spec.data)
        self._children = ChildRuns(client, stored)
        if spec.outcome:
            self._end(spec.outcome)
        changes = {} if spec.outcome else view_changes(experiment.tags, spec, self._id)
        # An older revision, published again, leaves the newer one's question.
        if not found or WRITTEN not in experiment.tags or found.data.tags.get("question") != self._tags.get("question"):
            changes |= tag_changes(experiment.tags, {DESCRIPTION: experiment_description(spec)})
        for key, text in changes.items():
            client.set_experiment_tag(self._experiment_id, key, text)

    @property
    def is_open(self) -> bool:
        return self._lock.is_locked

    def child_keys(self) -> set[str]:
        return set(self._children.ids)

    def add(self, runs: list[Run]) -> None:
        for run in runs:
            if run.key not in self._children.ids:
                self._reopen()
                self._children.add(run, self.spec.tags["revision"])

    def place(self, standings: dict[str, Standing]) -> None:
        if changes := self._children.misplaced(standings):
            self._reopen()
            self._children.place(changes)

    def add_model(self, path: Path, card: ModelCard, register_as: str | None) -> list[str]:
        models = RunModels(self._client, self._config, self._experiment_id, self._id)
        return models.publish(path, self.spec.name, card, register_as)

    def links(self) -> Links:
        return run_links(self._config.ui, self._experiment_id, self._id, self._children.ids)

    def finish(
        self,
        verdict: str,
        metrics: dict[str, float],
        files: dict[str, Path | str],
        finals: set[str] | None,
        recommended: str = "",
    ) -> None:
        """`finals` holds the keys of the current finals, or is None if the study is unfinished."""
        if finals is not None and (kinds := self._children.misfiled(finals)):
            self._reopen()
            self._children.refile(kinds)
        stored = self._client.get_run(self._id)
        log_files(stored, files)
        wanted = self._tags | {"verdict": fitted(verdict), "recommended": fitted(recommended)}
        points = summary_points({k: v for k, v in metrics.items() if k not in self.spec.curves}, time.time())
        # A metric that changed gains a point, and the UI shows the latest.
        changed = [point for point in points if stored.data.metrics.get(point.key) != point.value]
        write_tags(self._client, self._id, run_tag_changes(stored.data.tags, wanted), changed)
        self._end(self.spec.outcome or ("KILLED" if finals is None else "FINISHED"))
        self.close()

    def close(self) -> None:
        if self._status == "RUNNING":
            self._end("KILLED")
        self.unlock()

    def unlock(self) -> None:
        self._lock.release()
        if self.spec.outcome:  # a network's key never comes again
            with suppress(OSError):  # on Windows, while another command tries the lock
                Path(self._lock.lock_file).unlink()

    def _end_abandoned(self) -> None:
        """End the runs whose commands died in this workspace and were not repeated, such as an older revision's."""
        for stored in search(self._client, self._experiment_id, "status = 'RUNNING'", ViewType.ACTIVE_ONLY):
            lock = run_lock(self._config, stored.data.tags.get(KEY, ""))
            if lock.lock_file != self._lock.lock_file and Path(lock.lock_file).exists():
                with suppress(Timeout), lock:
                    if self._client.get_run(stored.info.run_id).info.status == "RUNNING":
                        ChildRuns(self._client, stored).end_parent("KILLED")

    def _reopen(self) -> None:
        if self._status != "RUNNING":
            self._status = "RUNNING"
            self._client.update_run(self._id, self._status)

    def _end(self, status: str) -> None:
        if self._status != status:
            self._children.end_parent(status)
            self._status = status


def run_lock(config: TrackingConfig, key: str) -> BaseFileLock:
    return FileLock(config.mlruns / f".{file_stem(key)}.lock", blocking=False)
