"""A trained network with all that it needs to answer for raw rows, and its file."""

import json
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.common.files import replacing
from nnlib.common.records import Value
from nnlib.core import Network, Settings
from nnlib.data import Dataset, Scaling
from nnlib.data.limits import reading
from nnlib.data.readers.arrays import array_examples, numbers
from nnlib.data.readers.npz import read_arrays
from nnlib.data.readers.sources import as_examples, find

FORMAT = 1
_MOST_COMPRESSION = 100  # weights hardly compress, so a file that unpacks to more is no model


@dataclass(frozen=True, eq=False)
class Model:
    """Its methods take unscaled rows: an array of rows or of images, a single one, or a DataFrame."""

    network: Network
    settings: dict[str, Value]
    classes: list[str]
    scaling: Scaling

    @classmethod
    def of(cls, network: Network, settings: Settings, dataset: Dataset) -> "Model":
        return cls(network, dict(settings.written()), list(dataset.classes), dataset.scaling)

    def predict(self, raw: Any) -> NDArray[Any]:
        """Each row's label: integers if every class is written as a plain one, else text."""
        are_integers = all(name.removeprefix("-").isdecimal() and str(int(name[:18])) == name for name in self.classes)
        labels = np.array(self.classes).astype(np.int64 if are_integers else str)
        return np.asarray(labels[self.network.predict(self._inputs(raw))])

    def probabilities(self, raw: Any) -> NDArray[np.float32]:
        """(rows, classes), in the order of `classes`."""
        return self.network.probabilities(self._inputs(raw))

    def features(self, raw: Any) -> NDArray[np.float32]:
        """(rows, units) of the last hidden layer."""
        return self.network.features(self._inputs(raw))

    def example(self) -> NDArray[np.float64]:
        """Three plausible raw rows, made from the scaling so that they give away no row of the user's."""
        scaling = self.scaling
        steps = [0, 0.5, 1] if scaling.pixel_range else [-1, 0, 1]
        return np.asarray(scaling.offset + np.outer(steps, scaling.spread), np.float64)

    def save(self, path: str | os.PathLike[str]) -> None:
        metadata = {
            "format": FORMAT,
            "settings": self.settings,
            "classes": self.classes,
            "scaling": self.scaling.written(),
        }
        arrays: dict[str, Any] = {"metadata": np.array(json.dumps(metadata).encode()), **self.network.arrays()}
        with replacing(Path(path)) as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        origin = f"the model {path}"
        with reading(origin, LookupError, TypeError, AttributeError), zipfile.ZipFile(path) as archive:
            arrays = read_arrays(archive, origin, limit=_MOST_COMPRESSION * Path(path).stat().st_size)
            if "metadata" not in arrays:
                raise InputError(f"{path} is not a model that nnlib saved.")
            metadata = json.loads(arrays.pop("metadata").item())
            if metadata["format"] > FORMAT:
                raise InputError(
                    f"{path} has model format {metadata['format']}, and this nnlib reads up to format {FORMAT}. "
                    "Upgrade nnlib to use it."
                )
            scaling = Scaling.from_written(metadata["scaling"])
            model = cls(Network.from_arrays(arrays), metadata["settings"], list(map(str, metadata["classes"])), scaling)
            model._check()
        return model

    def _check(self) -> None:
        """One row through the whole model shows that its pieces fit together."""
        answer = self.network.probabilities(self.scaling.apply(self.scaling.offset[None]))
        if answer.shape != (1, len(self.classes)) or len(self.scaling.offset) != self.scaling.schema.features:
            raise ValueError("its layers, classes and scaling do not match")
        if not np.isfinite(answer).all():
            raise ValueError("its weights are not finite")

    def _inputs(self, raw: Any) -> NDArray[np.float32]:
        schema = self.scaling.schema
        if hasattr(raw, "to_frame") and all(isinstance(name, str) for name in raw.index):  # one row of a DataFrame
            raw = raw.to_frame().T
        if hasattr(raw, "columns"):
            return self.scaling.apply(as_examples(find(raw)[0], like=schema, labelled=False).values)
        values = numbers(raw, "the input")
        is_single = values.ndim == 1 or values.shape == schema.shape
        rows = array_examples(values[None] if is_single else values, None, "the input")
        schema.require(rows.schema.features, rows.origin)
        return self.scaling.apply(rows.values)
