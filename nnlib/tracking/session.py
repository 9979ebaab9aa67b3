"""What the side process does. Each task brings its place and heading, so a fresh process can take over."""

from pathlib import Path
from typing import Any

from mlflow import MlflowClient

from nnlib.common.records import Links
from nnlib.tracking import database, models
from nnlib.tracking.heading import KEY, Heading
from nnlib.tracking.links import run_links
from nnlib.tracking.parent import Parent
from nnlib.tracking.place import Place
from nnlib.tracking.runs import find, under

_clients: dict[str, MlflowClient] = {}
_parents: dict[tuple[str, str], Parent] = {}


def connect(place: Place) -> MlflowClient:
    if place.uri not in _clients:
        _clients[place.uri] = database.connect(place)
    return _clients[place.uri]


def start(place: Place) -> None:
    connect(place)


def publish(place: Place, heading: Heading, step: str, *arguments: Any) -> Any:
    """Call a method of the heading's Parent. Raises filelock.Timeout while another command has it."""
    handle = (place.uri, heading.key)
    if handle in _parents and _parents[handle].heading.started != heading.started:  # asked for anew
        _parents.pop(handle).close()
    if handle not in _parents:
        _parents[handle] = Parent(connect(place), place, heading)
    result = getattr(_parents[handle], step)(*arguments)
    if step == "finish":
        _parents.pop(handle).close()
    return result


def look(place: Place, heading: Heading) -> Links | None:
    """The links to what another command has published so far."""
    client = connect(place)
    experiment = client.get_experiment_by_name(heading.experiment)
    if experiment is None or (parent := find(client, experiment.experiment_id, heading.key)) is None:
        return None
    children = {run.data.tags[KEY]: run.info.run_id for run in under(client, parent) if KEY in run.data.tags}
    return run_links(place.ui, experiment.experiment_id, parent.info.run_id, children)


def download(place: Place, uri: str, folder: Path) -> Path:
    try:
        database.connect(place)
        return models.download(uri, folder)
    finally:
        database.disconnect()


def stop(place: Place) -> None:
    """End the runs that were never finished, and let go of the store."""
    while _parents:
        _parents.popitem()[1].close()
    _clients.clear()
    database.disconnect()
