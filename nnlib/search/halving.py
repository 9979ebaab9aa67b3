"""Successive halving: all rivals train a ninth of their epochs, the best third a third, and their best third all."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from nnlib.core import Stack
from nnlib.search.jobs import Job
from nnlib.search.trials import Scores

RUNGS = (1 / 9, 1 / 3, 1.0)
_SURVIVING = 1 / 3
SHARE_OF_EPOCHS = 7 / 27  # what that comes to, against training every trial fully


def rung_epochs(epochs: int, share: float) -> int:
    return max(1, round(epochs * share))


def survivors(scores: Mapping[str, Scores]) -> set[str]:
    """A whole rung is ranked at once. Optuna's pruners judge one trial at a time, so their answer depends on order."""
    return set(sorted(scores, key=lambda slot: scores[slot].rank)[: math.ceil(len(scores) * _SURVIVING)])


def train_in_rungs(
    jobs: Sequence[Job], contests: Sequence[Sequence[str]], train: Callable[[list[Job]], dict[str, Scores]]
) -> dict[str, Scores]:
    """Each slot's scores as far as it got. Only the slots of one contest are rivals."""
    reached: dict[str, Scores] = {}
    going_on = {slot for contest in contests for slot in contest}
    for rung, share in enumerate(RUNGS):
        jobs = list(_next_jobs(jobs, going_on, rung, share))
        reached |= train(jobs)
        rivals = [{slot: reached[slot] for slot in contest if slot in going_on} for contest in contests]
        going_on = set().union(*map(survivors, rivals))
    return reached


def _next_jobs(jobs: Sequence[Job], going_on: set[str], rung: int, share: float) -> Iterable[Job]:
    for job in jobs:
        if kept := tuple(index for index, slot in enumerate(job.slots) if slot in going_on):
            epochs = job.stack.shared.epochs
            yield replace(
                job,
                key=f"{job.key}-{rung}",
                slots=tuple(job.slots[index] for index in kept),
                stack=Stack(tuple(job.stack.trials[index] for index in kept), job.stack.seeds),
                until=rung_epochs(epochs, share),
                keeps_state=share < 1,
                continues=(job.key, kept) if rung else None,
            )
