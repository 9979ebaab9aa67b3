"""From images to a network's inputs. Format 1 scaled tables in this way too."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.data.images.framing import INK, Framing, rim
from nnlib.data.images.pixels import RANGES, pixel_range, shrunk
from nnlib.data.raw import RawExamples, Schema, blocks, tupled

_FRAMING_SAMPLE = 500
_GROUNDS = {True: "dark on light", False: "light on dark"}


@dataclass(frozen=True, eq=False)
class Scaling:
    """inputs = (raw - offset) / spread, then shrunk."""

    schema: Schema
    offset: NDArray[np.float32] = field(repr=False)  # (raw features,)
    spread: NDArray[np.float32] = field(repr=False)
    pixel_range: int | None = None  # 255, 16 or 1; None where features are standardised
    shrink: int | None = None  # the side that images are shrunk to
    framing: Framing | None = None
    dimmest: float = 0  # the brightest pixel of the dimmest image that is not blank
    grounds: tuple[float, float] = (0, 1)  # the darkest and the lightest mean of an image's rim, in 0..1

    @classmethod
    def fit(cls, raw: RawExamples, train_rows: NDArray[np.intp], shrink: int | None = None) -> "Scaling":
        schema, shape = raw.schema, raw.schema.shape
        assert shape, "only images are fitted"
        height, width = shape[:2]
        if shrink is not None and not (isinstance(shrink, int) and 1 <= shrink <= min(shape[:2])):
            raise InputError(f"{height}x{width} images shrink to a side of 1 to {min(shape[:2])}, not {shrink!r}.")
        if top := pixel_range(raw.values):
            ones, peaks = np.ones(schema.features, np.float32), raw.values.max(axis=1)
            scaling = cls(schema, 0 * ones, top * ones, top, shrink, dimmest=float(peaks[peaks > 0].min(initial=top)))
            if len(shape) == 3:
                return scaling
            images = raw.values.reshape(-1, *shape)
            sample = images[train_rows[:: max(1, len(train_rows) // _FRAMING_SAMPLE)]].astype(np.float32)
            grounds = rim(images).mean(axis=1, dtype=np.float32) / top
            return replace(
                scaling, framing=Framing.measure(sample / top), grounds=(float(grounds.min()), float(grounds.max()))
            )

        train = raw.values[train_rows].astype(np.float32, copy=False)
        mean = np.asarray(train.mean(axis=0, dtype=np.float64), np.float32)
        deviation = np.asarray(train.std(axis=0, dtype=np.float64), np.float32)
        return cls(schema, mean, np.where(deviation > 0, deviation, np.float32(1)), None, shrink)

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        """Of the scaled images."""
        shape = self.schema.shape
        return (self.shrink, self.shrink, *shape[2:]) if shape and self.shrink else shape

    @property
    def width(self) -> int:
        return math.prod(self.image_shape or [self.schema.features])

    def inputs(self, raw: RawExamples) -> NDArray[np.float32]:
        inputs = np.empty((len(raw), self.width), np.float32)
        for block in blocks(*raw.values.shape):
            inputs[block] = self.apply(raw.values[block])
        return inputs

    def example(self) -> NDArray[np.float64]:
        """Three plausible raw rows."""
        return np.asarray(self.offset + np.outer([0, 0.5, 1] if self.pixel_range else [-1, 0, 1], self.spread), float)

    def apply(self, raw: NDArray[Any]) -> NDArray[np.float32]:
        """(rows, raw features) -> (rows, features)."""
        try:
            with np.errstate(over="raise"):
                inputs: NDArray[np.float32] = np.subtract(raw, self.offset, dtype=np.float32, order="C")
                inputs /= self.spread
        except FloatingPointError as error:
            raise InputError(f"Values from {raw.min():g} to {raw.max():g} are too far apart to scale.") from error
        return shrunk(inputs, self.schema.shape, self.shrink) if self.schema.shape and self.shrink else inputs

    def conformed(self, raw: RawExamples) -> RawExamples:
        """Other images, in the training images' range. They are refused if theirs is in doubt, or they are inverted."""
        top, shape, values = self.pixel_range, self.schema.shape, raw.values
        if top is None or shape is None or not values.any():
            return raw
        low, high, theirs = values.min(), values.max(), pixel_range(values)
        has_fractions = theirs == 1 and bool((values != values.round()).any())
        if theirs != top and ((has_fractions and self.dimmest >= 1) or (theirs == 255 and high > 127)):
            note = f"The pixels of {raw.origin} were brought from 0..{theirs} to the training data's 0..{top}."
            raw = replace(raw, values=values * np.float32(top / (theirs or 1)), notes=(*raw.notes, note))
        # Noise or resampling may overshoot the range a little, and training may have had images as dim.
        elif not (-top / 2 < low and high < 1.5 * top and high > _dim(self.dimmest)):
            raise InputError(
                f"The pixels of {raw.origin} run from {low:g} to {high:g}, but the training data's run from 0 to "
                f"{top}. Bring them to that range."
            )
        sample = raw.values[:: max(1, len(raw) // _FRAMING_SAMPLE)].reshape(-1, *shape)
        if self.framing and not self.has_usual_ground(sample):
            seen = Framing.measure(sample.astype(np.float32) / top)
            if seen and seen.light_ground != self.framing.light_ground:
                raise InputError(
                    f"The images of {raw.origin} are {_GROUNDS[seen.light_ground]}, but the training data's are "
                    f"{_GROUNDS[self.framing.light_ground]}. Invert them."
                )
        return raw

    def has_usual_ground(self, images: NDArray[Any]) -> bool:
        """Whether the rim of grey images is as light as that of some training image."""
        return bool(self.grounds[0] - INK <= rim(images).mean() / self.pixel_range <= self.grounds[1] + INK)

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
        return asdict(self) | {"kind": "arrays", "offset": self.offset.tolist(), "spread": self.spread.tolist()}

    @classmethod
    def from_written(cls, written: dict[str, Any]) -> "Scaling":
        fields = tupled(written)
        fields["offset"], fields["spread"] = np.array([written["offset"], written["spread"]], np.float32)
        fields["schema"] = Schema.from_written(written["schema"])
        fields["framing"] = Framing(**tupled(written["framing"])) if written["framing"] else None
        return cls(**fields)


def _dim(dimmest: float) -> float:
    """The top of the widest range that lies below every training image's brightest pixel."""
    return max((top for top in RANGES if top < dimmest), default=0)
