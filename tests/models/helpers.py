from nnlib.core import Settings, fit
from nnlib.models import Model

SETTINGS = {"hidden": "40", "epochs": 15, "learning_rate": 0.01}


def trained(dataset):
    network = fit(dataset.train.inputs, dataset.train.labels, **SETTINGS)
    return Model.of(network, Settings.of(**SETTINGS), dataset)
