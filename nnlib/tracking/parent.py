"""A top-level run: a study's revision with its children, or a single network."""

import json
import re
import time
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from mlflow import MlflowClient
from mlflow.entities import RunTag, ViewType

from nnlib.common.digests import digest
from nnlib.common.files import file_stem
from nnlib.common.records import Links, Run
from nnlib.tracking.children import ChildRuns
from nnlib.tracking.config import TrackingConfig
from nnlib.tracking.models import log_model, register
from nnlib.tracking.run_specs import KEY, RunSpec
from nnlib.tracking.runs import (
    LONGEST_TAG,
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
)
from nnlib.tracking.views import run_links, view_tags

_DESCRIPTION = "mlflow.note.content"
_WRITTEN = "mlflow.nnlib.written"  # a digest of each tag as nnlib wrote it; the UI hides tags with this prefix


class ParentRun:
    """Holds the run's lock until it is finished or closed. Raises filelock.Timeout if another process has it."""

    def __init__(self, client: MlflowClient, config: TrackingConfig, spec: RunSpec) -> None:
        self._client, self._config, self.spec = client, config, spec
        self._lock = run_lock(config, spec.key)
        self._lock.acquire()
        experiment = open_experiment(client, config, spec.experiment)
        self._experiment_id = experiment.experiment_id
        self._end_abandoned()
        self._tags = {valid_key(key): fitted(text) for key, text in spec.tags.items()}
        stored = find(client, self._experiment_id, spec.key) or create_run(
            client, self._experiment_id, spec.name, _tag_changes({}, self._tags) | {KEY: spec.key}, spec.started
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
        else:
            for key, view in view_tags(spec, self._id).items():
                if key not in experiment.tags:  # the user may have changed one that is there
                    client.set_experiment_tag(self._experiment_id, key, view)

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

    def add_model(self, path: Path, register_as: str | None) -> None:
        model = log_model(self._client, self._experiment_id, self._id, path)
        if register_as:
            register(self._client, model, register_as)

    def links(self) -> Links:
        return run_links(self._config.ui, self._experiment_id, self._id, self._children.ids)

    def finish(
        self, verdict: str, metrics: dict[str, float], files: dict[str, Path | str], finals: set[str] | None
    ) -> None:
        """`finals` holds the keys of the current finals, or is None if the study is unfinished."""
        if finals is not None and (kinds := self._children.misfiled(finals)):
            self._reopen()
            self._children.refile(kinds)
        stored = self._client.get_run(self._id)
        log_files(stored, files)
        tags = _tag_changes(stored.data.tags, self._tags | {"verdict": fitted(verdict)})
        points = summary_points({k: v for k, v in metrics.items() if k not in self.spec.curves}, time.time())
        self._client.log_batch(
            self._id,  # a metric that changed gains a point, and the UI shows the latest
            metrics=[point for point in points if stored.data.metrics.get(point.key) != point.value],
            tags=[RunTag(*tag) for tag in (tags | _description_change(stored.data.tags, tags)).items()],
            synchronous=True,
        )
        self._end(self.spec.outcome or ("KILLED" if finals is None else "FINISHED"))
        self.close()

    def close(self) -> None:
        if self._status == "RUNNING":
            self._end("KILLED")
        self._lock.release()
        if self.spec.outcome:  # a network's key never comes again
            Path(self._lock.lock_file).unlink(missing_ok=True)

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


def _tag_changes(stored: dict[str, str], wanted: dict[str, str]) -> dict[str, str]:
    """The tags to write. One that the user has edited or removed since nnlib wrote it is theirs."""
    found = {key: digest(stored.get(key, "")) for key in wanted}
    written = found | json.loads(stored.get(_WRITTEN, "{}"))
    changes = {key: text for key, text in wanted.items() if written[key] == found[key] != digest(text)}
    record = json.dumps(written | {key: digest(text) for key, text in changes.items()}, sort_keys=True)
    return changes | ({_WRITTEN: record} if record != stored.get(_WRITTEN) else {})


def _description_change(stored: dict[str, str], changes: dict[str, str]) -> dict[str, str]:
    """Bring nnlib's own paragraphs up to date, and keep whatever the user has typed around or over them."""
    old, new, current = _description(stored), _description(stored | changes), stored.get(_DESCRIPTION, "")
    if old and old in current:
        text = current.replace(old, new, 1)
    else:
        text = current if "verdict" in stored else "\n\n".join(filter(None, [new, current]))
    return {_DESCRIPTION: text} if text != current and len(text) <= LONGEST_TAG else {}


def _description(tags: dict[str, str]) -> str:
    """The question and the verdict as the Markdown that the UI shows at the top of a run."""
    plain = "\n\n".join(filter(None, [tags.get("question"), tags.get("verdict")]))
    return fitted(re.sub(r"[\\`*_\[\]<>&#|~]", lambda mark: f"&#{ord(mark[0])};", plain))


def run_lock(config: TrackingConfig, key: str) -> BaseFileLock:
    return FileLock(config.mlruns / f".{file_stem(key)}.lock", blocking=False)
