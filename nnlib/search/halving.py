"""Successive halving: all rivals train a ninth of their epochs, the best third a third, and their best third all."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from nnlib.store.trials import Trial

RUNGS = (1 / 9, 1 / 3, 1.0)
_SURVIVING = 1 / 3
SHARE_OF_EPOCHS = 7 / 27  # what that comes to, against training every trial fully

Asked = TypeVar("Asked")


def halve(batch: Sequence[Asked], evaluate: Callable[[list[Asked], float], Iterable[Trial]]) -> list[Trial]:
    """Each trial as far as it got. Only those of one option are rivals.

    A whole rung is ranked at once. Optuna's pruners judge one trial at a time, so their answer depends on order.
    """
    reached: dict[int, Trial] = {}
    going_on = list(range(len(batch)))
    for share in RUNGS:
        reached |= zip(going_on, evaluate([batch[at] for at in going_on], share), strict=True)
        contests: dict[str, list[int]] = {}
        for at in sorted(going_on, key=lambda at: reached[at].rank):
            contests.setdefault(reached[at].option, []).append(at)
        going_on = sorted(at for rivals in contests.values() for at in rivals[: math.ceil(len(rivals) * _SURVIVING)])
    return list(reached.values())
