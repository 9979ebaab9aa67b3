"""Deleting a study's runs as MLflow's UI does: they can be restored until `mlflow gc`. Each step can be repeated."""

from collections.abc import Sequence
from contextlib import ExitStack

from mlflow import MlflowClient
from mlflow.entities import Run as StoredRun
from mlflow.entities import ViewType

from nnlib.tracking.client.parent import run_lock
from nnlib.tracking.client.runs import find_experiment, open_experiment, search, under
from nnlib.tracking.config import TrackingConfig
from nnlib.tracking.process import watchdog
from nnlib.tracking.run_specs import KEY, OUR_EXPERIMENT

_REMOVED = "removed-"  # before a run's key. Publishing would restore a deleted run that it finds by its key


def remove_runs(client: MlflowClient, config: TrackingConfig, name: str, keys: Sequence[str]) -> list[str]:
    """Returns the registered versions, which stay. Raises filelock.Timeout if another command has one of the runs."""
    with ExitStack() as locks:
        for key in keys:
            locks.enter_context(run_lock(config, key))
        _, experiment = find_experiment(client, config, name)
        if experiment is None:
            return []
        here, was_deleted = experiment.experiment_id, experiment.lifecycle_stage == "deleted"
        if was_deleted:
            open_experiment(client, config, name)  # or its runs could not be marked
        registered = []
        for tag in (*keys, *(_REMOVED + key for key in keys)):
            for parent in search(client, here, f"tags.{KEY} = '{tag}'"):
                if tag in keys or parent.info.lifecycle_stage == "active":
                    for view in [view for view in experiment.tags if view.endswith(parent.info.run_id)]:
                        client.delete_experiment_tag(here, view)
                    registered += _remove(client, parent)
        is_used = client.search_runs([here], "", ViewType.ACTIVE_ONLY, 1) or client.search_logged_models([here])
        if was_deleted or (OUR_EXPERIMENT in experiment.tags and not is_used):
            client.delete_experiment(here)
    return registered


def _remove(client: MlflowClient, parent: StoredRun) -> list[str]:
    """The parent is deleted last, so that after a kill it still leads to the rest."""
    run_id = parent.info.run_id
    if parent.info.lifecycle_stage == "deleted":
        client.restore_run(run_id)
    client.set_tag(run_id, KEY, _REMOVED + parent.data.tags[KEY].removeprefix(_REMOVED), synchronous=True)
    for child in under(client, parent):
        if KEY in child.data.tags:  # the user may have nested runs of their own here
            watchdog.reset()
            client.delete_run(child.info.run_id)
    versions = client.search_model_versions(f"run_id = '{run_id}'")
    for model in client.search_logged_models([parent.info.experiment_id], f"source_run_id = '{run_id}'"):
        if not versions and any(tag.startswith("nnlib.") for tag in model.tags):
            client.delete_logged_model(model.model_id)
    client.delete_run(run_id)
    return [f"models:/{version.name}/{version.version}" for version in versions]
