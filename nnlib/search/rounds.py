"""Which configurations to train next. A round gives every option the same number, and is finished before the next."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from nnlib.common.records import Params
from nnlib.search.definition.space import MOST_OPTIONS, MOST_TRIALS, Dimensions, Space, combinations, distinct_points
from nnlib.search.plan import Plan
from nnlib.search.samplers import make_sampler
from nnlib.search.widening import widen
from nnlib.store.trials import Trial, by_option

SAMPLED_TRIALS = 32  # for each option, where the study names no budget
_TIMED_ROUND, _TIMED_BUNDLES = 16, 2  # cells for each option between two looks at the clock


class Rounds:
    """Iterate, and add each round's trials to `trials` before asking for the next. Given options do not widen."""

    def __init__(self, plan: Plan, recorded: Iterable[Trial] = (), compare: Dimensions | None = None) -> None:
        self.space = plan.space if compare is None else replace(plan.space, compare=compare)
        self._widens_options = compare is None
        self._widenings = 0
        self.trials: list[Trial] = []
        self._plan, self._study = plan, plan.study
        self._recorded = by_option({tuple(trial.params.values()): trial for trial in recorded}.values())

    def __iter__(self) -> Iterator[list[Params]]:
        return self._grid() if self._plan.sampler == "grid" else self._sampled()

    @property
    def trials_each(self) -> int:
        """An option's budget."""
        if self._study.trials is None and self._study.time is None and self._plan.sampler != "grid":
            return SAMPLED_TRIALS
        return (self._study.trials or MOST_TRIALS) // len(self._plan.space.options)

    @property
    def expected(self) -> int:
        """The trials in all, unless time runs out or a range widens."""
        return self._expected(self.space)

    def widening_of(self, params: Params) -> int:
        """0 within the stated ranges, where a sampler still draws after they have widened."""
        stated = [one for one in self._plan.space.dimensions.values() if one.low is not None]
        return self._widenings * any(not one.holds(params[one.name]) for one in stated if one.name in params)

    def _expected(self, space: Space) -> int:
        return sum(int(min(space.size(option), self.trials_each)) for option in space.options.values())

    def _trial_of(self, option: Params, tuned: Params) -> Params:
        return self.space.conditions.in_effect(option | tuned)

    def _grid(self) -> Iterator[list[Params]]:
        study = self._study
        order: list[Params] = []
        # Bundles that are tuned alone are tried in their author's order.
        is_ranked = [bool(one.bundles) for one in self.space.tune.values()] == [True]
        timed_round = _TIMED_BUNDLES if is_ranked else _TIMED_ROUND
        while True:
            cells = distinct_points([*order, *combinations(self.space.tune)])[len(order) :]
            if not is_ranked and (study.time or self.trials_each < len(order) + len(cells)):  # spread the budget
                cells = [cells[index] for index in np.random.default_rng(study.seed).permutation(len(cells))]
            order += cells
            grids = [
                distinct_points(self._trial_of(option, cell) for cell in order)[: self.trials_each]
                for option in self.space.options.values()
            ]
            # An option that widening added must catch up in one round, or time could run out on it halfway.
            step = timed_round if study.time and self.space.compare == self._plan.space.compare else len(order)
            done = {tuple(trial.params.items()) for trial in self.trials}
            for start in range(0, max(map(len, grids)), step):
                turn = (params for grid in grids for params in grid[start : start + step])
                if batch := [params for params in turn if tuple(params.items()) not in done]:
                    yield batch
            if not self._widen():
                return

    def _sampled(self) -> Iterator[list[Params]]:
        options, directions = self.space.options, self._plan.metric.directions(self._study.trade_off)
        samplers = {
            option: make_sampler(self._plan.sampler, self._study, directions, partial(self._trial_of, compared))
            for option, compared in options.items()
        }
        earlier: dict[str, list[Trial]] = {option: [] for option in options}
        for count in itertools.count(1):
            batches = []
            for option, sampler in samplers.items():
                start = len(earlier[option])
                wanted = min(sampler.batch_size, self.trials_each - start)
                batch = [trial.params for trial in self._recorded.get(option, [])[start : start + wanted]]
                if len(batch) < wanted or (wanted and sampler.replays):
                    proposed = [options[option] | tuned for tuned in sampler.propose(self.space.tune, earlier[option])]
                    batch += [params for params in proposed if params not in batch]
                batches.append(batch[:wanted])
            # The options take turns, so that a continued search numbers its trials as an unbroken one does.
            if batch := [params for turn in itertools.zip_longest(*batches) for params in turn if params]:
                yield batch
                for trial in self.trials[-len(batch) :]:
                    earlier[trial.option].append(trial)
                if count.bit_count() == 1:  # after 1, 2, 4, ... batches: each look reads every result
                    self._widen()
            elif len(self.trials) >= self.trials_each * len(options) or not self._widen():
                return

    def _widen(self) -> bool:
        if self._widenings == self._study.widen:
            return False
        tune = {name: widen(self._plan, dimension, self.trials) for name, dimension in self.space.tune.items()}
        wider = replace(self.space, tune=tune)
        if self._plan.sampler == "grid":  # a sampled search could not give a late option the same budget
            if self._widens_options:
                compare = {name: widen(self._plan, dimension, self.trials) for name, dimension in wider.compare.items()}
                wider = replace(wider, compare=compare)
            if len(wider.options) > MOST_OPTIONS or self._expected(wider) > (self._study.trials or MOST_TRIALS):
                return False
        if wider == self.space:
            return False
        self.space = wider
        self._widenings += 1
        return True
