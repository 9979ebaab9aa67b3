"""Hyperparameter studies of small neural networks.

Names load on first use, so that `import nnlib.core` brings in NumPy alone and the command line starts at once.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nnlib.common.errors import InputError
    from nnlib.core import Activation, Rule, Schedule
    from nnlib.data import load_dataset
    from nnlib.models.estimator import MLPClassifier, MLPRegressor
    from nnlib.results.experiment import publish_experiment
    from nnlib.results.loading import load_model, load_study
    from nnlib.search.definition.space import Range
    from nnlib.study import Study
    from nnlib.train import train

__all__ = [
    "Activation",
    "InputError",
    "MLPClassifier",
    "MLPRegressor",
    "Range",
    "Rule",
    "Schedule",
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
    "MLPRegressor": "models.estimator",
    "Range": "search.definition.space",
    "Rule": "core",
    "Schedule": "core",
    "Study": "study",
    "load_dataset": "data",
    "load_model": "results.loading",
    "load_study": "results.loading",
    "publish_experiment": "results.experiment",
    "train": "train",
}


class _Package(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'nnlib' has no attribute {name!r}")
        return getattr(import_module(f"nnlib.{_HOMES[name]}"), name)

    def __setattr__(self, name: str, value: object) -> None:
        """Importing train.py would otherwise put the module in the place of its function."""
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package
