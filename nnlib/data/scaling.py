"""From raw rows to a network's inputs. Fitted once on training rows, and stored with the model."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.data.images.framing import Framing
from nnlib.data.images.pixels import pixel_range, shrunk
from nnlib.data.raw import RawExamples, Schema

_FRAMING_SAMPLE = 500
_GROUNDS = {True: "dark on light", False: "light on dark"}


@dataclass(frozen=True, eq=False)
class Scaling:
    """inputs = (raw - offset) / spread, then shrunk."""

    schema: Schema
    offset: NDArray[np.float32]  # (raw features,)
    spread: NDArray[np.float32]
    pixel_range: int | None = None  # 255, 16 or 1; None where features are standardised
    shrink: int | None = None  # the side that images are shrunk to
    framing: Framing | None = None

    @classmethod
    def fit(cls, raw: RawExamples, train_rows: NDArray[np.intp], shrink: int | None = None) -> "Scaling":
        schema, shape = raw.schema, raw.schema.shape
        if shrink is not None:
            _check_shrink(raw, shrink)
        if shape and (top := pixel_range(raw.values)):
            framing = _framing(raw, train_rows, shape, top) if len(shape) == 2 else None
            ones = np.ones(schema.features, np.float32)
            return cls(schema, 0 * ones, top * ones, top, shrink, framing)

        train = raw.values[train_rows].astype(np.float32, copy=False)
        mean = np.asarray(train.mean(axis=0, dtype=np.float64), np.float32)
        deviation = np.asarray(train.std(axis=0, dtype=np.float64), np.float32)
        return cls(schema, mean, np.where(deviation > 0, deviation, np.float32(1)), None, shrink)

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        """Of the scaled images."""
        shape = self.schema.shape
        return (self.shrink, self.shrink, *shape[2:]) if shape and self.shrink else shape

    def apply(self, raw: NDArray[Any]) -> NDArray[np.float32]:
        """(rows, raw features) -> (rows, features)."""
        try:
            with np.errstate(over="raise"):
                inputs: NDArray[np.float32] = np.subtract(raw, self.offset, dtype=np.float32, order="C")
                inputs /= self.spread
        except FloatingPointError as error:
            raise InputError(f"Values from {raw.min():g} to {raw.max():g} are too far apart to scale.") from error
        return shrunk(inputs, self.schema.shape, self.shrink) if self.schema.shape and self.shrink else inputs

    def mismatch(self, raw: RawExamples) -> str | None:
        """A sentence, if other pixels seem to run over another range than the training data's, or to be inverted."""
        if self.pixel_range is None or not raw.values.any():
            return None
        if pixel_range(raw.values) != self.pixel_range:
            return (
                f"The pixels of {raw.origin} run from {raw.values.min():g} to {raw.values.max():g}, "
                f"but the training data's run from 0 to {self.pixel_range}."
            )
        if self.framing and self.schema.shape:
            theirs = _framing(raw, np.arange(len(raw)), self.schema.shape, self.pixel_range)
            if theirs and theirs.light_ground != self.framing.light_ground:
                return (
                    f"The images of {raw.origin} are {_GROUNDS[theirs.light_ground]}, "
                    f"but the training data's are {_GROUNDS[self.framing.light_ground]}."
                )
        return None

    def describe(self) -> str:
        how = "standardised on the training rows"
        if self.pixel_range:
            how = "already in 0..1" if self.pixel_range == 1 else f"divided by {self.pixel_range}"
        if not self.schema.shape:
            return f"numbers, {how}"
        height, width, *colour = self.schema.shape
        shrinking = f", shrunk to {self.shrink}x{self.shrink}" if self.shrink else ""
        return f"{height}x{width} {'colour' if colour else 'grey'} images, {how}{shrinking}"

    def written(self) -> dict[str, Any]:
        """As JSON holds it."""
        return asdict(self) | {"offset": self.offset.tolist(), "spread": self.spread.tolist()}

    @classmethod
    def from_written(cls, written: dict[str, Any]) -> "Scaling":
        def tupled(fields: dict[str, Any]) -> dict[str, Any]:
            return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}

        return cls(
            schema=Schema(**tupled(written["schema"])),
            offset=np.array(written["offset"], np.float32),
            spread=np.array(written["spread"], np.float32),
            pixel_range=written["pixel_range"],
            shrink=written["shrink"],
            framing=Framing(**tupled(written["framing"])) if written["framing"] else None,
        )


def _framing(raw: RawExamples, rows: NDArray[np.intp], shape: tuple[int, ...], top: int) -> Framing | None:
    """Measured on a sample that is spread over these rows."""
    sample = raw.values[rows[:: max(1, len(rows) // _FRAMING_SAMPLE)]].astype(np.float32) / top
    return Framing.measure(sample.reshape(-1, *shape))


def _check_shrink(raw: RawExamples, side: int) -> None:
    if raw.schema.shape is None:
        raise InputError(f"Only images can be shrunk, and {raw.origin} holds other numbers.")
    height, width = raw.schema.shape[:2]
    if not isinstance(side, int) or not 1 <= side <= min(height, width):
        raise InputError(f"{height}x{width} images shrink to a side of 1 to {min(height, width)} pixels, not {side!r}.")
