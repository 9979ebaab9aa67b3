"""Everything that defines how one network is built and trained."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any, Literal

from nnlib.common.errors import InputError, unknown
from nnlib.core import values
from nnlib.core.activations import ACTIVATIONS, Activation


@dataclass(frozen=True)
class Settings:
    """Whatever has a namesake in PyTorch follows PyTorch's formula. `Settings.of` checks what it is given."""

    hidden: tuple[int, ...] = (100,)
    activation: Activation = ACTIVATIONS["relu"]
    learning_rate: float = 0.001
    optimizer: str = "adam"
    momentum: float = 0.0  # for sgd and rmsprop; adam has its own
    batch_size: int | Literal["all"] = 32
    epochs: int = 30
    loss: str = "cross_entropy"
    init: str = "auto"  # he into a relu, glorot elsewhere
    batch_norm: bool = False
    dropout: float = 0.0
    weight_decay: float = 0.0
    schedule: str = "constant"
    augment: str = "none"
    rms_decay: float = 0.99  # RMSprop's alpha

    @classmethod
    def of(cls, /, **given: object) -> Settings:
        """Settings from text as typed, or from Python values."""
        read: dict[str, Any] = {}
        for name, value in given.items():
            if name not in _READERS:
                raise unknown("setting", name, SETTING_NAMES)
            read[name] = _READERS[name](name, value)
        settings = cls(**read)
        if settings.batch_norm and settings.batch_size == 1:
            raise InputError("batch_norm needs a batch_size of 2 or more: one example has no spread to normalise by.")
        return settings

    def written(self) -> dict[str, str | int | float | bool]:
        """Every setting in its one canonical spelling, which `Settings.of` reads back."""
        plain = {name: getattr(self, name) for name in SETTING_NAMES}
        return plain | {"hidden": values.hidden_text(self.hidden), "activation": self.activation.name}

    def layout(self) -> Hashable:
        """Equal for settings that can train in one stack: they need the same arrays and the same operations."""
        shared = tuple(getattr(self, name) for name in SETTING_NAMES if name not in _SCALARS)
        return (*shared, self.moments(), self.dropout > 0)

    def moments(self) -> tuple[str, ...]:
        """The running averages that the optimizer keeps beside each weight."""
        velocity = ("velocity",) if self.optimizer == "adam" or self.momentum > 0 else ()
        return velocity if self.optimizer == "sgd" else (*velocity, "square")

    def widths(self, features: int, classes: int) -> tuple[int, ...]:
        return (features, *self.hidden, classes)

    def batch_rows(self, rows: int) -> int:
        """The size of a full batch, out of so many training rows."""
        return rows if self.batch_size == "all" else min(self.batch_size, rows)

    def parameters(self, features: int, classes: int) -> int:
        """How many numbers are learnt."""
        dense = sum((inputs + 1) * units for inputs, units in pairwise(self.widths(features, classes)))
        return dense + 2 * sum(self.hidden) * self.batch_norm

    def flops(self, features: int, classes: int) -> int:
        """Multiplications and additions in the matrix products of one training example, forward and backward."""
        first, *later = (inputs * units for inputs, units in pairwise(self.widths(features, classes)))
        return 4 * first + 6 * sum(later)  # nothing flows back from the first layer


SETTING_NAMES = tuple(field.name for field in fields(Settings))
_SCALARS = ("learning_rate", "momentum", "dropout", "weight_decay", "rms_decay")

_fraction = values.number("at least 0 and below 1", lambda x: 0 <= x < 1 - 2**-25)  # nearer, it is 1 in float32
_READERS: dict[str, values.Reader] = {
    "hidden": values.hidden,
    "activation": values.activation,
    "learning_rate": values.number("a number above 0", lambda x: x > 0),
    "optimizer": values.one_of("sgd", "adam", "rmsprop"),
    "momentum": _fraction,
    "batch_size": values.batch_size,
    "epochs": values.count(1_000_000),
    "loss": values.one_of("cross_entropy", "squared_error"),
    "init": values.one_of("auto", "glorot", "he", "normal"),
    "batch_norm": values.switch,
    "dropout": _fraction,
    "weight_decay": values.number("a number, 0 or above", lambda x: x >= 0),
    "schedule": values.one_of("constant", "cosine"),
    "augment": values.one_of("none", "affine", "elastic"),
    "rms_decay": _fraction,
}
