"""Everything that defines how one network is built and trained."""

# ruff: noqa: RUF009 (each call makes a dataclass field)

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import pairwise
from typing import Any, Literal

from nnlib.common.errors import InputError, unknown
from nnlib.core import parsing
from nnlib.core.activations import ACTIVATIONS, Activation
from nnlib.core.own import Own, Rule, Schedule
from nnlib.core.parsing import FRACTION, NOT_NEGATIVE, POSITIVE, count, one_of, own_or_one_of

OPTIMIZERS = ("sgd", "adam", "adamw", "rmsprop")
SCHEDULE_NAMES = ("constant", "cosine", "cosine_by_step", "linear", "cyclic")
BUILT_IN = {"activation": tuple(ACTIVATIONS), "optimizer": OPTIMIZERS, "schedule": SCHEDULE_NAMES}  # beside one's own


@dataclass(frozen=True)
class Setting:
    """All that is known about one setting."""

    default: Any
    parse: parsing.Parser  # checks a value as typed or as given in Python, and returns it in the setting's type
    noun: str  # as in "Which ... works best?"
    numbers: type | None = None  # int or float, if it can be searched over a range
    highest: float | None = None  # the most that is worth suggesting
    needs: tuple[str, tuple[object, ...]] | None = None  # it has an effect only if that setting has one of those values
    takes_memory: bool = False

    def suits(self, needed: object) -> bool:
        """Whether it has an effect with that value of the setting that it needs. An author's rule may read any."""
        other, values = self.needs or ("", (needed,))
        return needed in values or (other == "optimizer" and needed not in OPTIMIZERS)


def _setting(*columns: Any, **named: Any) -> Any:
    setting = Setting(*columns, **named)
    return field(default=setting.default, metadata={"setting": setting})


@dataclass(frozen=True)
class Settings:
    """Whatever has a namesake in PyTorch follows PyTorch's formula. `Settings.of` checks what it is given."""

    hidden: tuple[int, ...] = _setting((100,), parsing.hidden, "shape", takes_memory=True)
    activation: Activation = _setting(ACTIVATIONS["relu"], parsing.activation, "activation")
    learning_rate: float = _setting(0.001, POSITIVE, "learning rate", float)
    optimizer: str | Rule = _setting("adam", own_or_one_of(Rule, *OPTIMIZERS), "optimizer", takes_memory=True)
    momentum: float = _setting(0.0, FRACTION, "momentum", float, 0.99, needs=("optimizer", ("sgd", "rmsprop")))
    batch_size: int | Literal["all"] = _setting(32, parsing.batch_size, "batch size", int, takes_memory=True)
    epochs: int = _setting(30, count(1_000_000), "number of epochs", int)
    loss: str = _setting("cross_entropy", one_of("cross_entropy", "squared_error", "mse"), "loss")
    init: str = _setting("auto", one_of("auto", "glorot", "he", "lecun", "normal"), "initialisation")
    batch_norm: bool = _setting(False, parsing.switch, "batch norm setting", takes_memory=True)
    dropout: float = _setting(0.0, FRACTION, "dropout", float, 0.8)
    weight_decay: float = _setting(0.0, NOT_NEGATIVE, "weight decay", float)
    schedule: str | Schedule = _setting("constant", own_or_one_of(Schedule, *SCHEDULE_NAMES), "schedule")
    augment: str = _setting("none", one_of("none", "affine", "elastic"), "distortion")
    rms_decay: float = _setting(0.99, FRACTION, "RMSprop decay", float, 0.999, needs=("optimizer", ("rmsprop",)))
    class_weight: str = _setting(
        "none", one_of("none", "balanced"), "class weighting", needs=("loss", ("cross_entropy", "squared_error"))
    )
    beta1: float = _setting(0.9, FRACTION, "beta1", float, 0.99, needs=("optimizer", ("adam", "adamw")))
    beta2: float = _setting(0.999, FRACTION, "beta2", float, 0.9999, needs=("optimizer", ("adam", "adamw")))
    label_smoothing: float = _setting(0.0, FRACTION, "label smoothing", float, 0.5, needs=("loss", ("cross_entropy",)))
    warmup: float = _setting(0.0, FRACTION, "warm-up", float, 0.5)  # a share of all steps
    ema_decay: float = _setting(0.0, FRACTION, "decay of the weights' average", float, 0.9999, takes_memory=True)
    bins: int = _setting(0, count(256, least=0), "number of bins", int, 64, takes_memory=True)  # see `ramps`
    input_scales: bool = _setting(False, parsing.switch, "input scaling")
    layer_rates: str = _setting("equal", one_of("equal", "fan_in"), "rates by layer", takes_memory=True)
    train_share: float = _setting(1.0, parsing.SHARE, "share of the training rows", float, 1.0)
    early_stopping: bool = _setting(False, parsing.switch, "early stopping setting", needs=("stop_epoch", ("none",)))
    patience: int | Literal["none"] = _setting(
        "none", parsing.epochs_or_none, "patience", int, needs=("early_stopping", (True,))
    )
    stop_epoch: int | Literal["none"] = _setting("none", parsing.epochs_or_none, "epoch to stop at", int)

    @classmethod
    def of(cls, /, **given: object) -> Settings:
        """Settings from text as typed, or from Python values. `width` and `depth` may stand in for `hidden`."""
        for name in given.keys() - SETTINGS.keys():
            raise unknown("setting", name, SETTINGS)
        if "parameters" in given:
            raise InputError("parameters depends on the data, so it suits a study or nnlib.train. Here, give hidden.")
        parsed: dict[str, Any] = {name: SETTINGS[name].parse(name, value) for name, value in given.items()}
        if "width" in parsed or "depth" in parsed:
            if "hidden" in parsed:
                raise InputError("Give either hidden, or width and depth: they say the same thing.")
            width, depth = (parsed.pop(name, SETTINGS[name].default) for name in ("width", "depth"))
            parsed["hidden"] = (width,) * depth
        settings = cls(**parsed)
        if settings.batch_norm and settings.batch_size == 1:
            raise InputError("batch_norm needs a batch_size of 2 or more: one example has no spread to normalise by.")
        return settings

    @property
    def is_regression(self) -> bool:
        """It then has one output, where a classifier has one for each class."""
        return self.loss == "mse"

    @property
    def last_epoch(self) -> int:
        """Training may stop short of `epochs`, which the schedule spans all the same."""
        return self.epochs if self.stop_epoch == "none" else min(self.stop_epoch, self.epochs)

    @property
    def chooses_epoch(self) -> bool:
        """Whether validation has yet to say where training stops."""
        return self.early_stopping and self.applies("early_stopping")

    def applies(self, name: str) -> bool:
        """Whether a setting has any effect beside the others. Momentum has none under Adam."""
        return _applies(name, vars(self))

    def own(self) -> list[Own]:
        """What the author wrote."""
        return [one for name in BUILT_IN if isinstance(one := getattr(self, name), Own) and not one.is_built_in]

    def written(self) -> dict[str, str | int | float | bool]:
        """Every setting in its one canonical spelling, which `Settings.of` reads back."""
        plain = {name: getattr(self, name) for name in SETTING_NAMES}
        return plain | {"hidden": parsing.hidden_text(self.hidden), **{name: str(plain[name]) for name in BUILT_IN}}

    def widths(self, features: int, classes: int) -> tuple[int, ...]:
        return (features, *self.hidden, classes)

    def batch_rows(self, rows: int) -> int:
        """The size of a full batch, out of so many training rows."""
        return rows if self.batch_size == "all" else min(self.batch_size, rows)

    def steps_an_epoch(self, rows: int) -> int:
        return math.ceil(rows / self.batch_rows(rows))

    def parameters(self, features: int, classes: int) -> int:
        """How many numbers are learnt."""
        dense = sum((inputs + 1) * units for inputs, units in pairwise(self.widths(features, classes)))
        return dense + 2 * sum(self.hidden) * self.batch_norm + features * self.input_scales

    def sized(self, parameters: int, features: int, classes: int) -> Settings:
        """As deep, and of the one width that comes nearest to so many parameters."""

        def of_width(width: int) -> Settings:
            return replace(self, hidden=(width,) * len(self.hidden))

        def excess(width: int) -> int:
            return of_width(width).parameters(features, classes) - parameters

        above = bisect_left(range(parsing.MOST_UNITS), 0, lo=1, key=excess)
        return of_width(min(max(above - 1, 1), above, key=lambda width: abs(excess(width))))

    def flops(self, features: int, classes: int) -> int:
        """Multiplications and additions in the matrix products of one training example, forward and backward."""
        first, *later = (inputs * units for inputs, units in pairwise(self.widths(features, classes)))
        return (6 if self.input_scales else 4) * first + 6 * sum(later)  # only scales learn below the first layer


SETTING_NAMES = tuple(field.name for field in fields(Settings))

SETTINGS: dict[str, Setting] = {field.name: field.metadata["setting"] for field in fields(Settings)} | {
    "width": Setting(100, count(parsing.MOST_UNITS), "width", int, takes_memory=True),
    "depth": Setting(1, count(parsing.MOST_LAYERS), "depth", int, takes_memory=True),
    "parameters": Setting(None, count(10**12), "number of parameters", int, takes_memory=True),  # see `sized`
}


def applicable(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that have no effect beside the others, as far as these tell."""
    return {name: value for name, value in settings.items() if _applies(name, settings)}


def _applies(name: str, settings: Mapping[str, Any]) -> bool:
    other, _ = (name in SETTINGS and SETTINGS[name].needs) or ("", ())
    return other not in settings or (SETTINGS[name].suits(settings[other]) and _applies(other, settings))
