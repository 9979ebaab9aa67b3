"""Writing what one run holds, in one batch and never twice."""

import json
import math
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, ViewType
from mlflow.entities import Run as StoredRun
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from nnlib.common.records import DataFacts, Value
from nnlib.tracking.heading import KEY


def milliseconds(unix_time: float) -> int:
    return round(unix_time * 1000)


def valid_key(text: str) -> str:
    """`text` as a key that MLflow takes on every platform, and does not mistake for a path."""
    return re.sub(r"[^\w. -]|^\.", "_", text)[:250]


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
    written = {valid_key(name): str(value) for name, value in params.items()}
    client.log_batch(
        run_id,
        metrics=[point for point in points if (point.key, point.step) not in logged],
        params=[Param(key, value) for key, value in written.items() if key not in run.data.params],
        synchronous=True,
    )


def log_dataset(client: MlflowClient, run_id: str, data: DataFacts) -> None:
    profile = {"num_rows": data.train_rows, "test_rows": data.test_rows, "features": data.features}
    source = json.dumps({"tags": {"name": data.name, "fingerprint": data.fingerprint}})
    dataset = Dataset(data.name[:500], data.fingerprint[:36], "code", source, profile=json.dumps(profile))
    client.log_inputs(run_id, [DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])])


def log_files(run: StoredRun, files: Mapping[str, Path | str]) -> None:
    """Log files, or text, by name."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            staged = Path(folder, name)
            staged.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                shutil.copyfile(content, staged)
            else:
                staged.write_bytes(content.encode())
        # The client's own calls remember a run's folder for ever, and would write there after a move.
        get_artifact_repository(run.info.artifact_uri).log_artifacts(folder)


def find(client: MlflowClient, experiment_id: str, key: str) -> StoredRun | None:
    """The top-level run with this key, deleted or not."""
    return next(search(client, experiment_id, f"tags.{KEY} = '{key}'"), None)


def under(client: MlflowClient, parent: StoredRun, view: int = ViewType.ACTIVE_ONLY) -> Iterator[StoredRun]:
    return search(client, parent.info.experiment_id, f"tags.mlflow.parentRunId = '{parent.info.run_id}'", view)


def search(client: MlflowClient, experiment_id: str, where: str, view: int = ViewType.ALL) -> Iterator[StoredRun]:
    """Every matching run, newest first. Only ids and digests go into `where`, never a user's text."""
    token = None
    while True:
        page = client.search_runs([experiment_id], where, view, page_token=token)
        yield from page
        if not (token := page.token):
            return
