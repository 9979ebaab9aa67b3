"""Grouping trials into stacks. Rounding differs from stack to stack, so only the definition may decide this."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from nnlib.common.digests import digest
from nnlib.core import Settings, Stack
from nnlib.search.jobs import Job, Purpose
from nnlib.search.problem import Problem
from nnlib.search.trials import Trial

# Past these sizes a stack has shared out its call overhead, and would only outgrow the cache or keep one core busy.
_MOST_NETWORKS = 100
_MOST_WEIGHTS = 1_000_000  # with the optimizer's moments
_MOST_OUTPUTS = 250_000  # of all units, for one batch

Item = TypeVar("Item")


@dataclass(frozen=True)
class Group:
    """Trials that are trained and recorded together: stack mates, or the rivals of one successive halving."""

    key: str  # the same in any revision that trains them in the same way
    trials: list[Trial]
    purpose: Purpose
    seeds: tuple[int, ...]
    halves: bool

    @property
    def name(self) -> str:
        """Unlike the key, it tells apart two groups for which a sampler proposed the same settings."""
        return digest([self.key, [trial.slot for trial in self.trials]])


def plan_groups(problem: Problem, trials: Sequence[Trial], purpose: Purpose) -> list[list[Trial]]:
    """The costliest first, so that no core is left alone with a long one at the end."""
    if purpose == "trial" and problem.study.halving:
        options = dict.fromkeys(trial.option for trial in trials)
        return [[trial for trial in trials if trial.option == option] for option in options]
    seeds = problem.design.seeds(final=purpose != "trial")
    return sorted(_stack_mates(problem, trials, len(seeds)), key=lambda mates: -sum(trial.cost for trial in mates))


def make_group(problem: Problem, trials: list[Trial], purpose: Purpose) -> Group:
    seeds = problem.design.seeds(final=purpose != "trial")[: 1 if purpose == "refit" else None]
    halves = purpose == "trial" and bool(problem.study.halving)
    networks = [(trial.settings, problem.design.source_of(trial.settings["activation"])) for trial in trials]
    return Group(digest([problem.dataset.split_key, purpose, seeds, halves, networks]), trials, purpose, seeds, halves)


def plan_jobs(problem: Problem, group: Group) -> list[Job]:
    """Each stack of a group, trained to the end. Large networks spread their seeds over several."""
    jobs: list[Job] = []
    for mates in _stack_mates(problem, group.trials, len(group.seeds)):
        settings = tuple(map(problem.settings, mates))
        slots = tuple(trial.slot for trial in mates)
        for seeds in _even_parts(group.seeds, _capacity(problem, settings[0])):
            key = f"{group.name}-{len(jobs)}"
            jobs.append(Job(key, group.purpose, slots, Stack(settings, tuple(seeds)), until=settings[0].epochs))
    return jobs


def _stack_mates(problem: Problem, trials: Sequence[Trial], seeds: int) -> list[list[Trial]]:
    layouts: dict[Hashable, list[Trial]] = {}
    for trial in trials:
        layouts.setdefault(problem.settings(trial).layout(), []).append(trial)
    return [
        list(part)
        for mates in layouts.values()
        for part in _even_parts(mates, _capacity(problem, problem.settings(mates[0])) // seeds)
    ]


def _capacity(problem: Problem, settings: Settings) -> int:
    """How many such networks make one stack."""
    costs = problem.costs
    weights = costs.parameters(settings) * (1 + len(settings.moments()))
    outputs = settings.batch_rows(costs.rows) * (sum(settings.hidden) + costs.classes)
    return min(_MOST_NETWORKS, _MOST_WEIGHTS // weights, _MOST_OUTPUTS // outputs)


def _even_parts(items: Sequence[Item], most: int) -> list[Sequence[Item]]:
    count = math.ceil(len(items) / max(most, 1))
    return [items[part * len(items) // count : (part + 1) * len(items) // count] for part in range(count)]
