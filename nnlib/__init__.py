"""Hyperparameter studies of small neural networks.

Names load on first use, so that `import nnlib.core` brings in NumPy alone and the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nnlib.common.errors import InputError
    from nnlib.core import Activation
    from nnlib.data import load_dataset
    from nnlib.experiment import publish_experiment
    from nnlib.loading import load_model, load_study
    from nnlib.models.estimator import MLPClassifier
    from nnlib.search.space import Range
    from nnlib.single import train
    from nnlib.study import Study

__all__ = [
    "Activation",
    "InputError",
    "MLPClassifier",
    "Range",
    "Study",
    "load_dataset",
    "load_model",
    "load_study",
    "publish_experiment",
    "train",
]

_HOMES = {
    "Activation": "core",
    "InputError": "common.errors",
    "MLPClassifier": "models.estimator",
    "Range": "search.space",
    "Study": "study",
    "load_dataset": "data",
    "load_model": "loading",
    "load_study": "loading",
    "publish_experiment": "experiment",
    "train": "single",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'nnlib' has no attribute {name!r}")
        return getattr(import_module(f"nnlib.{_HOMES[name]}"), name)
