"""Finding experiments and runs, and writing what one run holds: in one batch, within MLflow's limits, never twice."""

import itertools
import json
import math
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Experiment, InputTag, Metric, Param, RunTag, ViewType
from mlflow.entities import Run as StoredRun
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from nnlib.common.digests import digest
from nnlib.common.records import Value
from nnlib.common.system.files import file_stem
from nnlib.tracking.config import SQL_SCHEMES, TrackingConfig
from nnlib.tracking.process import watchdog
from nnlib.tracking.run_specs import KEY, OUR_EXPERIMENT, copy_files

PAGE = 1000  # runs
_POINTS_A_STEP = 10_000
# The widths of MLflow's columns, which SQLite ignores and PostgreSQL enforces.
LONGEST_TAG = 8000
LONGEST_NAME = 250
_LONGEST_LOCATION = 200 - len(f"/{'0' * 32}/artifacts")  # of an experiment, so that its runs' addresses fit


def milliseconds(unix_time: float) -> int:
    return round(unix_time * 1000)


def valid_key(text: str) -> str:
    """`text` as a key that MLflow takes on every platform, and does not mistake for a path."""
    return re.sub(r"[^\w. -]|^\.", "_", text)[:250]


def fitted(text: str, limit: int = LONGEST_TAG) -> str:
    """`text` as every database takes it."""
    text = text.replace("\0", " ").encode(errors="replace").decode()
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def create_run(client: MlflowClient, experiment_id: str, name: str, tags: dict[str, str], started: float) -> StoredRun:
    watchdog.reset()
    tags = {valid_key(key): fitted(text) for key, text in tags.items() if text}
    return client.create_run(experiment_id, milliseconds(started), tags, fitted(name, LONGEST_NAME))


def curve_points(curves: Mapping[str, list[float]], started: float, ended: float) -> list[Metric]:
    """A point an epoch. Infinity becomes NaN, since MLflow would store and draw it as 1.8e308."""
    points = []
    for name, curve in curves.items():
        key = valid_key(name)
        for epoch, value in enumerate(curve, 1):
            timestamp = milliseconds(started + (ended - started) * epoch / len(curve))
            points.append(Metric(key, float(value) if math.isfinite(value) else math.nan, timestamp, epoch))
    return points


def summary_points(summary: Mapping[str, float], when: float) -> list[Metric]:
    """The finite figures; the others would sort to the top of the run table."""
    finite = {valid_key(name): float(value) for name, value in summary.items() if math.isfinite(value)}
    return [Metric(key, value, milliseconds(when), 0) for key, value in finite.items()]


def log_missing(client: MlflowClient, run: StoredRun, params: Mapping[str, Value], points: list[Metric]) -> None:
    """A batch is several transactions, so after a kill any part of it may be there."""
    run_id = run.info.run_id
    begun = {point.key for point in points} & run.data.metrics.keys()
    logged = {(key, point.step) for key in begun for point in client.get_metric_history(run_id, key)}
    written = {valid_key(name): fitted(str(value)) for name, value in params.items()}
    new_params = [Param(key, value) for key, value in written.items() if key not in run.data.params]
    new_points = [point for point in points if (point.key, point.step) not in logged]
    for first in range(0, max(len(new_points), 1), _POINTS_A_STEP):
        watchdog.reset()
        client.log_batch(run_id, new_points[first : first + _POINTS_A_STEP], [] if first else new_params, [], True)


def write_tags(client: MlflowClient, run_id: str, tags: dict[str, str], points: Sequence[Metric] = ()) -> None:
    """A tag with no text is removed."""
    for key in [key for key, text in tags.items() if not text]:
        client.delete_tag(run_id, key)
    client.log_batch(run_id, points, tags=[RunTag(*tag) for tag in tags.items() if tag[1]], synchronous=True)


def log_dataset(client: MlflowClient, run_id: str, data: dict[str, Value]) -> None:
    profile = dict(data)
    name, fingerprint = str(profile.pop("name")), str(profile.pop("fingerprint"))
    source = json.dumps({"tags": {"name": name, "fingerprint": fingerprint}})
    dataset = Dataset(fitted(name, 500), fingerprint[:36], "code", source, profile=json.dumps(profile))
    client.log_inputs(run_id, [DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])])


def log_files(run: StoredRun, files: dict[str, Path | str]) -> None:
    """Log files, or text, by name."""
    with tempfile.TemporaryDirectory() as folder:
        copy_files(files, Path(folder))
        watchdog.reset(upload=Path(folder))
        # The client's own calls remember a run's folder for ever, and would write there after a move.
        get_artifact_repository(run.info.artifact_uri).log_artifacts(folder)


def find_experiment(client: MlflowClient, config: TrackingConfig, name: str) -> tuple[str, Experiment | None]:
    """nnlib's experiment for this name, or the name to create it under: NAME (nnlib) if the user has a NAME."""
    if len(name) > LONGEST_NAME - 20:
        name = f"{name[: LONGEST_NAME - 40]}…{digest(name)}"
    names = (fitted(name + (f" (nnlib{f' {n}' if n > 1 else ''})" if n else "")) for n in itertools.count())
    while experiment := client.get_experiment_by_name(free := next(names)):
        is_ours = OUR_EXPERIMENT in experiment.tags or (
            experiment.lifecycle_stage == "active"  # nnlib 0.1 shared the user's, and its runs stay together
            and client.search_runs([experiment.experiment_id], f"tags.{KEY} LIKE '%'", max_results=1)
        )
        if is_ours and _takes_runs(config, experiment.artifact_location):
            break
    return free, experiment


def open_experiment(client: MlflowClient, config: TrackingConfig, name: str) -> Experiment:
    """Created or restored if need be."""
    name_there, experiment = find_experiment(client, config, name)
    if experiment is None:
        location = (config.mlruns / file_stem(name_there)).as_uri()
        if not _takes_runs(config, location):
            location = (Path.home() / ".nnlib" / "artifacts" / digest(location)).as_uri()
        is_sql = config.uri.startswith(SQL_SCHEMES)
        try:
            created = client.create_experiment(name_there, location if is_sql else None, {OUR_EXPERIMENT: "true"})
            return client.get_experiment(created)
        except MlflowException:  # another command may have been quicker
            if (experiment := client.get_experiment_by_name(name_there)) is None:
                raise
    if experiment.lifecycle_stage == "deleted":  # a deleted experiment keeps its name
        client.restore_experiment(experiment.experiment_id)
        for run in search(client, experiment.experiment_id, ""):  # that restored them all, the user's too
            watchdog.reset()
            client.delete_run(run.info.run_id)
    return experiment


def _takes_runs(config: TrackingConfig, location: str) -> bool:
    return len(location) <= _LONGEST_LOCATION or config.uri.startswith("sqlite") or config.is_server


def find(client: MlflowClient, experiment_id: str, key: str) -> StoredRun | None:
    """The top-level run with this key, deleted or not."""
    return next(iter(search(client, experiment_id, f"tags.{KEY} = '{key}'")), None)


def under(client: MlflowClient, parent: StoredRun, view: int = ViewType.ACTIVE_ONLY) -> list[StoredRun]:
    return search(client, parent.info.experiment_id, f"tags.mlflow.parentRunId = '{parent.info.run_id}'", view)


def search(client: MlflowClient, experiment_id: str, where: str, view: int = ViewType.ALL) -> list[StoredRun]:
    """Every matching run, newest first. Only ids and digests go into `where`, never a user's text.

    Pages are offsets, so all are read before the caller can change which runs match.
    """
    runs: list[StoredRun] = []
    token = None
    while True:
        watchdog.reset()
        runs += (page := client.search_runs([experiment_id], where, view, PAGE, page_token=token))
        if not (token := page.token):
            return runs
