import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from nnlib.common.records import Links
from nnlib.core import ACTIVATIONS, Network, Settings
from nnlib.data import load_dataset
from nnlib.models import Model
from tests.tracking.helpers import about, publish, runs


@dataclass
class Published:
    workspace: Path
    links: Links


@pytest.fixture(autouse=True)
def no_tracking_uri(monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture(scope="session")
def save_model(tmp_path_factory):
    """Saves an untrained network for the digits, or for other data."""

    def save(seed, data="digits"):
        dataset, random = load_dataset(data), np.random.default_rng(seed)
        shapes = [(8, dataset.train.inputs.shape[1]), (len(dataset.classes), 8)]
        weights = [random.standard_normal(shape, np.float32) for shape in shapes]
        network = Network(
            weights, [np.zeros(len(layer), np.float32) for layer in weights], ACTIVATIONS["tanh"].function
        )
        path = tmp_path_factory.mktemp("model") / "winner.npz"
        Model.of(network, Settings.of(hidden=8, activation="tanh"), dataset).save(path)
        return path

    return save


@pytest.fixture(scope="session")
def model(save_model):
    return save_model(0)


@pytest.fixture(scope="session")
def published(tmp_path_factory, model):
    """A finished study with its model, in a folder with an awkward name. Only to be read."""
    workspace = tmp_path_factory.mktemp("shared") / "l'été 100%20 #1"
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        links, problem = publish(workspace, about(), runs(), model)
    assert problem is None
    return Published(workspace, links)


@pytest.fixture
def workspace(published, tmp_path):
    """A copy of that workspace, which is quicker to make than a new database."""
    return Path(shutil.copytree(published.workspace, tmp_path / "copy"))
