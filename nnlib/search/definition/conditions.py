"""Which of a study's dimensions make a difference at one point of its search. Momentum makes none under Adam."""

import itertools
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from nnlib.common.records import Params
from nnlib.core.settings import SETTINGS, applicable

if TYPE_CHECKING:
    from nnlib.search.definition.space import Dimensions


class Conditions:
    """A compared setting names an option, so it counts if it does so with any of the tuned values."""

    def __init__(self, compare: "Dimensions", tune: "Dimensions", settings: Callable[[Params], Params]) -> None:
        axes = {**compare, **tune}
        self._compared = set(compare)
        self._bundled = [name for name, axis in axes.items() if axis.bundles]
        self.conditional = [name for name in axes if name in SETTINGS and SETTINGS[name].needs]
        needed = {setting.needs[0] for setting in SETTINGS.values() if setting.needs}
        self.deciding = {name: axis.extremes for name, axis in axes.items() if axis.bundles or name in needed}
        self._written = cache(lambda deciding: applicable(settings(dict(deciding))))

    def in_effect(self, params: Params) -> Params:
        """The one spelling of a point: without what does not apply, and with the first of bundles that are alike."""
        kept = {name: one for name, one in params.items() if name not in self.conditional or self.applies(name, params)}
        for name in [name for name in self._bundled if name in kept]:
            own = self._networks(name, kept)
            kept[name] = next(key for key in self.deciding[name] if self._networks(name, kept | {name: key}) == own)
        return kept

    def applies(self, name: str, params: Params) -> bool:
        """With these values, and any of those that they leave open."""
        return any(name in network for network in self._networks(name, params))

    def _networks(self, name: str, params: Params) -> list[Params]:
        known = params.keys() & self._compared if name in self._compared else params.keys()
        choices = [
            [(other, value) for value in ([params[other]] if other in known else values)]
            for other, values in self.deciding.items()
        ]
        return [self._written(deciding) for deciding in itertools.product(*choices)]
