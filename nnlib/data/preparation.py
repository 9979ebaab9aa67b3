"""All that is learnt from training rows before a network sees them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.data.images.scaling import Scaling
from nnlib.data.raw import RawExamples
from nnlib.data.tables.encoding import Encoding

Preparation = Scaling | Encoding


@dataclass(frozen=True)
class Target:
    """A network learns a measurement as (label - mean) / spread."""

    mean: float
    spread: float

    @classmethod
    def fit(cls, labels: NDArray[np.float64]) -> "Target":
        return cls(float(labels.mean()), float(labels.std()) or 1.0)

    def standardised(self, labels: NDArray[np.float64]) -> NDArray[np.float32]:
        return ((labels - self.mean) / self.spread).astype(np.float32)

    def restored(self, outputs: NDArray[Any]) -> NDArray[np.float64]:
        """A network's outputs, in the label's own units."""
        return outputs.astype(np.float64) * self.spread + self.mean


def fit_preparation(raw: RawExamples, rows: NDArray[np.intp], shrink: int | None) -> Preparation:
    if raw.schema.shape:
        return Scaling.fit(raw, rows, shrink)
    if shrink is not None:
        raise InputError(f"Only images can be shrunk, and {raw.origin} holds none.")
    return Encoding.fit(raw, rows)


def written_preparation(written: dict[str, Any]) -> Preparation:
    kinds: dict[str, type[Preparation]] = {"arrays": Scaling, "columns": Encoding}
    return kinds[written["kind"]].from_written({name: value for name, value in written.items() if name != "kind"})
