"""Trained networks with all that they need to answer for raw rows."""

import os
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.common.records import Value
from nnlib.core import Network, Settings
from nnlib.data import Dataset, Preparation, Prepared, Target
from nnlib.data.limits import reading
from nnlib.data.prediction import given_inputs
from nnlib.data.preparation import written_preparation
from nnlib.data.raw import RawExamples
from nnlib.models.formats import read_model_file, write_model_file


@dataclass(frozen=True, eq=False)
class Model:
    """Its methods take raw rows: an array of rows or of images, a single one, a DataFrame, or dicts."""

    networks: list[Network]  # their answers are averaged
    settings: dict[str, Value]
    classes: list[str]  # none for a measurement
    preparation: Preparation
    target: Target | None = None  # of a measurement

    @classmethod
    def of(cls, network: Network, settings: Settings, dataset: Dataset, prepared: Prepared | None = None) -> "Model":
        """`prepared` is what the network learnt from, unless that was the data set's own training rows."""
        learnt = prepared or dataset.standard
        return cls([network], dict(settings.written()), list(dataset.classes), learnt.preparation, learnt.target)

    @property
    def network(self) -> Network:
        return self.networks[0]

    @property
    def task(self) -> str:
        return "regression" if self.target else "classification"

    @property
    def labels(self) -> NDArray[Any]:
        """The classes as integers or booleans if every one is written as such, else as text."""
        if self.classes == ["False", "True"]:
            return np.array([False, True])
        are_integers = all(name.removeprefix("-").isdecimal() and str(int(name[:18])) == name for name in self.classes)
        return np.array(self.classes).astype(np.int64 if are_integers else str)

    def outputs(self, inputs: NDArray[np.float32]) -> NDArray[Any]:
        """For prepared inputs: the probabilities as (rows, classes), or the measurement as (rows,)."""
        if self.target:
            return self.target.restored(np.mean([network.scores(inputs)[:, 0] for network in self.networks], axis=0))
        return np.asarray(np.mean([network.probabilities(inputs) for network in self.networks], axis=0))

    def predict(self, raw: Any) -> NDArray[Any]:
        """Each row's measurement, or its class, as `labels` has it."""
        outputs = self.outputs(given_inputs(raw, self.preparation))
        return outputs if self.target else np.asarray(self.labels[outputs.argmax(axis=1)])

    def probabilities(self, raw: Any) -> NDArray[np.float32]:
        """(rows, classes), in the order of `classes`."""
        self.require_classes()
        return self.outputs(given_inputs(raw, self.preparation))

    def features(self, raw: Any) -> NDArray[np.float32]:
        """(rows, units) of the last hidden layer; in an ensemble, the first network's."""
        return self.network.features(given_inputs(raw, self.preparation))

    def example(self) -> Any:
        """Three plausible raw rows, made from the preparation so that they give away no row of the user's."""
        return self.preparation.example()

    def require_classes(self) -> None:
        if self.target:
            raise InputError("This model predicts a number, so it has no probabilities.")

    def save(self, path: str | os.PathLike[str]) -> None:
        about = {"task": self.task, "settings": self.settings, "classes": self.classes}
        learnt = {"target": self.target and asdict(self.target), "preparation": self.preparation.written()}
        write_model_file(Path(path), about | learnt, self.networks)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the preparation and the networks as one ONNX graph. It needs the extra `onnx`."""
        from nnlib.models.export import write_onnx

        write_onnx(self, Path(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        with reading(f"the model {path}", LookupError, TypeError, AttributeError):
            about, networks = read_model_file(Path(path))
            preparation = written_preparation(about["preparation"])
            target = Target(**about["target"]) if about["target"] else None
            model = cls(networks, about["settings"], list(map(str, about["classes"])), preparation, target)
            model._check()
        return model

    def _check(self) -> None:
        """One row through the whole model shows that its pieces fit together."""
        schema = self.preparation.schema
        blank = RawExamples("", np.zeros((1, schema.features)), None, schema, categories=defaultdict(lambda: [""]))
        answer = self.outputs(self.preparation.inputs(blank))
        if answer.size != (len(self.classes) or 1) or bool(self.classes) == bool(self.target):
            raise ValueError("its layers, classes and preparation do not match")
        if not np.isfinite(answer).all():
            raise ValueError("its weights are not finite")
