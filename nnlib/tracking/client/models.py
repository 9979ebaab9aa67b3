"""A run's models in MLflow: logged once, described on their pages, and registered."""

import hashlib
import math
import shutil
import tempfile
from pathlib import Path

import mlflow
from mlflow import MlflowClient
from mlflow.entities import LoggedModel, LoggedModelOutput
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException
from mlflow.models import Model as Manifest

from nnlib.common.errors import NnlibError
from nnlib.common.metrics import METRICS
from nnlib.core.settings import applicable
from nnlib.models import Model
from nnlib.tracking.client.descriptions import DESCRIPTION, WRITTEN, loading_guide, model_summary, tag_changes
from nnlib.tracking.client.packaging import package_model
from nnlib.tracking.client.runs import LONGEST_NAME, fitted
from nnlib.tracking.config import TrackingConfig
from nnlib.tracking.process import watchdog
from nnlib.tracking.run_specs import ModelCard

_NAME = "model"  # as in runs:/ID/model
_DIGEST = "nnlib.digest"
_SUPERSEDED = "Superseded: its study has since saved another model. "


class RunModels:
    """The models that nnlib has logged for one run, and their versions in the registry."""

    def __init__(self, client: MlflowClient, config: TrackingConfig, experiment_id: str, run_id: str) -> None:
        self._client, self._config, self._experiment_id, self._run_id = client, config, experiment_id, run_id

    def publish(self, path: Path, source: str, card: ModelCard, register_as: str | None) -> list[str]:
        """Make this file the run's model, unless it is, and say on the earlier ones' pages that they no longer are.

        Returns the registered names that this leaves with an earlier one.
        """
        earlier = self._logged()
        with tempfile.TemporaryDirectory() as scratch:
            weights = Path(shutil.copyfile(path, Path(scratch, "model.npz")))
            digest, model = hashlib.sha256(weights.read_bytes()).hexdigest(), Model.load(path)
            is_new = not earlier or earlier[0].tags[_DIGEST] != digest
            logged = self._log(model, weights, digest) if is_new else earlier.pop(0)
        summary = model_summary(source, card, len(model.networks))
        tags = {"recommended": fitted(card.option, LONGEST_NAME), "networks": str(len(model.networks))}
        if card.score is not None:
            tags[METRICS[card.metric].test] = f"{card.score:.6g}"
            self._log_score(logged, f"model_{METRICS[card.metric].test}", card.score)
        page = tags | {DESCRIPTION: f"{summary}\n\n{loading_guide(self._config, logged.model_uri)}"}
        is_changed = self._write(logged, page) and not is_new
        superseded = [one for one in earlier if self._write(one, _superseded(one.tags))]
        if not (register_as or is_changed or superseded):  # opening the registry takes time
            return []
        replaced = {one.model_uri for one in earlier}
        self._update_registry(logged.model_uri, replaced, summary, tags, register_as)
        return self._names_of(replaced) if superseded else []

    def _names_of(self, uris: set[str]) -> list[str]:
        """The registered names whose latest version is one of these."""
        names = {known.name for known in self._client.search_model_versions(f"run_id = '{self._run_id}'")}
        versions = {name: self._client.get_registered_model(name).latest_versions or () for name in sorted(names)}
        return [name for name, own in versions.items() if max(own, key=lambda one: int(one.version)).source in uris]

    def _logged(self) -> list[LoggedModel]:
        """Newest first."""
        found = self._client.search_logged_models([self._experiment_id], f"source_run_id = '{self._run_id}'")
        ours = [model for model in found if _DIGEST in model.tags]
        for model in ours:
            if model.status != "READY":  # cut short by a kill
                self._client.delete_logged_model(model.model_id)
        return [model for model in ours if model.status == "READY"]

    def _log(self, model: Model, weights: Path, digest: str) -> LoggedModel:
        settings = {name: str(value) for name, value in applicable(model.settings).items()}
        logged = self._client.create_logged_model(self._experiment_id, _NAME, self._run_id, {_DIGEST: digest}, settings)
        folder = package_model(model, weights, Manifest(run_id=self._run_id, model_id=logged.model_id))
        watchdog.reset(upload=folder)
        self._client.log_model_artifacts(logged.model_id, str(folder))
        self._client.log_outputs(self._run_id, [LoggedModelOutput(logged.model_id, step=0)])
        return self._client.finalize_logged_model(logged.model_id, "READY")

    def _log_score(self, model: LoggedModel, key: str, score: float) -> None:
        """MLflow gives the run this metric too, so it has a name of its own."""
        points = [point for point in model.metrics or () if point.key == key]
        if math.isfinite(score) and not (points and max(points, key=lambda point: point.timestamp).value == score):
            self._client.log_metric(self._run_id, key, score, synchronous=True, model_id=model.model_id)

    def _write(self, model: LoggedModel, wanted: dict[str, str]) -> bool:
        """Whether its tags had to change."""
        changes = tag_changes(model.tags, wanted)
        for key in [key for key, text in changes.items() if not text]:
            self._client.delete_logged_model_tag(model.model_id, key)
        if changes:
            self._client.set_logged_model_tags(model.model_id, {key: text for key, text in changes.items() if text})
        return bool(changes)

    def _update_registry(
        self, uri: str, replaced: set[str], summary: str, tags: dict[str, str], name: str | None
    ) -> None:
        versions = list(self._client.search_model_versions(f"run_id = '{self._run_id}'"))
        if name and not any(known.name == name and known.source == uri for known in versions):
            versions.append(self._register(uri, name, summary))
        for known in versions:
            stored = known.tags | {DESCRIPTION: known.description or ""}
            if known.source == uri and (known.name == name or WRITTEN in stored):  # or the user registered it
                guide = loading_guide(self._config, f"models:/{known.name}/{known.version}")
                self._write_version(known, tag_changes(stored, tags | {DESCRIPTION: f"{summary}\n\n{guide}"}))
            elif known.source in replaced and WRITTEN in stored:
                self._write_version(known, tag_changes(stored, _superseded(stored)))

    def _register(self, uri: str, name: str, summary: str) -> ModelVersion:
        try:
            added = mlflow.register_model(uri, name)
        except MlflowException as error:
            raise NnlibError(f"The model could not be registered as {name!r}: {error.message}") from None
        model = self._client.get_registered_model(name)
        stored = model.tags | {DESCRIPTION: model.description or ""}
        is_ours = int(added.version) == 1 or WRITTEN in stored
        if is_ours and (changes := tag_changes(stored, {DESCRIPTION: f"Version {added.version}: {summary}"})):
            self._client.update_registered_model(name, changes[DESCRIPTION])
            self._client.set_registered_model_tag(name, WRITTEN, changes[WRITTEN])
        return added

    def _write_version(self, known: ModelVersion, changes: dict[str, str]) -> None:
        for key, text in changes.items():
            if key == DESCRIPTION:
                self._client.update_model_version(known.name, known.version, text)
            elif text:
                self._client.set_model_version_tag(known.name, known.version, key, text)
            else:
                self._client.delete_model_version_tag(known.name, known.version, key)


def _superseded(stored: dict[str, str]) -> dict[str, str]:
    """The tags of a model whose study has since saved another."""
    description = _SUPERSEDED + stored.get(DESCRIPTION, "").removeprefix(_SUPERSEDED)
    return {"recommended": "", "superseded": "true", DESCRIPTION: description}
