"""Checking the values that a study gives its settings: one, a list, a range or bundles."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, cast

from nnlib.common.errors import InputError
from nnlib.common.records import Params
from nnlib.core import Settings
from nnlib.core.parsing import one_of
from nnlib.core.settings import BUILT_IN, SETTINGS
from nnlib.search.definition.bundles import Bundles, is_bundles
from nnlib.search.definition.checks import rivalry
from nnlib.search.definition.fields import OWN, RIVALS, Definition, Values
from nnlib.search.definition.space import Dimension, Range
from nnlib.search.definition.spelling import typed

_WHOLE_POINTS = 8  # on a grid, for a range of whole numbers that has no count


class ValueReader:
    """It knows the study's own activations, optimizers and schedules by name."""

    def __init__(self, study: Definition) -> None:
        self.own = {setting: study.own(setting) for setting in OWN}
        self.fixed = {name: self.value(name, given) for name, given in study.fixed.items()}

    def settings(self, values: Mapping[str, Any]) -> Settings:
        """Whatever the data, and so not yet sized by `parameters`."""
        values = {name: value for name, value in values.items() if name != "parameters"}
        for setting, own in self.own.items():
            if own and isinstance(name := values.get(setting), str):
                spelt = name if name in own else one_of(*BUILT_IN[setting], *own)(setting, name)
                values[setting] = own.get(spelt, spelt)
        return Settings.of(**values)

    def value(self, name: str, given: Any) -> Any:
        """One setting's value in its own type."""
        written = self.settings({name: given}).written()
        if name == "hidden":
            return typed(given)  # 784 stays 784, not 784x1
        return written[name] if name in written else SETTINGS[name].parse(name, given)

    def dimension(self, name: str, values: Values, *, on_grid: bool) -> Dimension:
        if is_bundles(values):
            bundles = {key: self._bundle(name, key, bundle) for key, bundle in cast(Bundles, values).items()}
            return Dimension(list(bundles), name=name, bundles=bundles)
        if isinstance(values, Range):
            if not (kind := SETTINGS[name].numbers):
                ranged = ", ".join(name for name, setting in SETTINGS.items() if setting.numbers)
                raise InputError(f"{name} takes a list of values, not a range. Ranges suit: {ranged}.")
            for end in (values.low, values.high):
                if not isinstance(end, Real):
                    raise InputError(f"A range runs between numbers, but {name} has {end!r}.")
                self.value(name, round(end) if kind is int and math.isfinite(end) else end)
            dimension = Dimension.from_range(name, values)
            return dimension.on_grid(_WHOLE_POINTS) if on_grid and kind is int and not values.points else dimension
        if isinstance(values, str | set) or not isinstance(values, Iterable) or not (given := list(values)):
            raise InputError(f"{name} needs a list of values or a Range, not {values!r}.")
        checked = [self.value(name, value) for value in given]
        networks = [value if name == "parameters" else self.settings({name: value}) for value in checked]
        for value, count in zip(checked, map(Counter(networks).get, networks), strict=True):
            if count != 1:
                raise InputError(f"{name} lists {value} more than once.")
        return Dimension(checked, name=name, spellings=dict(zip(checked, map(typed, given), strict=True)))

    def _bundle(self, name: str, key: str, bundle: Mapping[str, Any]) -> Params:
        try:
            for pair in RIVALS:
                if bundle.keys() >= set(pair):
                    raise rivalry(*pair)
            checked = {setting: self.value(setting, value) for setting, value in bundle.items()}
            self.settings({**self.fixed, **checked})
        except InputError as error:
            raise InputError(f"In the {name} {key!r}: {error}") from error
        return checked
