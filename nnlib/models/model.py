"""Trained networks with all that they need to answer for raw rows."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.records import Value
from nnlib.core import Network, Settings
from nnlib.data import Dataset, Scaling
from nnlib.data.limits import reading
from nnlib.data.readers.arrays import array_examples, numbers
from nnlib.data.readers.sources import as_examples, find
from nnlib.models.formats import read_model_file, write_model_file


@dataclass(frozen=True, eq=False)
class Model:
    """Its methods take unscaled rows: an array of rows or of images, a single one, or a DataFrame."""

    networks: list[Network]  # their answers are averaged
    settings: dict[str, Value]
    classes: list[str]
    scaling: Scaling

    @classmethod
    def of(cls, network: Network, settings: Settings, dataset: Dataset) -> "Model":
        return cls([network], dict(settings.written()), list(dataset.classes), dataset.scaling)

    @property
    def network(self) -> Network:
        return self.networks[0]

    def outputs(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        """(rows, classes): the probabilities for inputs that are already scaled."""
        return np.asarray(np.mean([network.probabilities(inputs) for network in self.networks], axis=0))

    def predict(self, raw: Any) -> NDArray[Any]:
        """Each row's label: integers if every class is written as a plain one, else text."""
        are_integers = all(name.removeprefix("-").isdecimal() and str(int(name[:18])) == name for name in self.classes)
        labels = np.array(self.classes).astype(np.int64 if are_integers else str)
        return np.asarray(labels[self.probabilities(raw).argmax(axis=1)])

    def probabilities(self, raw: Any) -> NDArray[np.float32]:
        """(rows, classes), in the order of `classes`."""
        return self.outputs(self._inputs(raw))

    def features(self, raw: Any) -> NDArray[np.float32]:
        """(rows, units) of the last hidden layer."""
        return self.network.features(self._inputs(raw))

    def example(self) -> NDArray[np.float64]:
        """Three plausible raw rows, made from the scaling so that they give away no row of the user's."""
        scaling = self.scaling
        steps = [0, 0.5, 1] if scaling.pixel_range else [-1, 0, 1]
        return np.asarray(scaling.offset + np.outer(steps, scaling.spread), np.float64)

    def save(self, path: str | os.PathLike[str]) -> None:
        about = {"task": "classification", "settings": self.settings, "classes": self.classes, "target": None}
        write_model_file(Path(path), about | {"preparation": self.scaling.written()}, self.networks)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        with reading(f"the model {path}", LookupError, TypeError, AttributeError):
            about, networks = read_model_file(Path(path))
            scaling = Scaling.from_written(about["preparation"])
            model = cls(networks, about["settings"], list(map(str, about["classes"])), scaling)
            model._check()
        return model

    def _check(self) -> None:
        """One row through the whole model shows that its pieces fit together."""
        answer = self.outputs(self.scaling.apply(self.scaling.offset[None]))
        if answer.shape != (1, len(self.classes)) or len(self.scaling.offset) != self.scaling.schema.features:
            raise ValueError("its layers, classes and scaling do not match")
        if not np.isfinite(answer).all():
            raise ValueError("its weights are not finite")

    def _inputs(self, raw: Any) -> NDArray[np.float32]:
        schema = self.scaling.schema
        if hasattr(raw, "to_frame") and all(isinstance(name, str) for name in raw.index):  # one row of a DataFrame
            raw = raw.to_frame().T
        if hasattr(raw, "columns"):
            rows = as_examples(find(raw)[0], like=schema, labelled=False)
        else:
            values = numbers(raw, "the input")
            is_single = values.ndim == 1 or values.shape == schema.shape
            rows = as_examples(array_examples(values[None] if is_single else values, None, "the input"), like=schema)
        return self.scaling.apply(self.scaling.conformed(rows).values)
