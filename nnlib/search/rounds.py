"""Which configurations to train next. A round gives every option the same number, and is finished before the next."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from nnlib.common.records import Params
from nnlib.search.plan import Plan
from nnlib.search.samplers import make_sampler
from nnlib.search.space import MOST_OPTIONS, MOST_TRIALS, Dimensions, Space, combinations, grid_size, size
from nnlib.search.widening import widen
from nnlib.store.trials import Trial, by_option

SAMPLED_TRIALS = 32  # for each option, where the study names no budget
_TIMED_ROUND = 16  # cells for each option between two looks at the clock


class Rounds:
    """Iterate, and add each round's trials to `trials` before asking for the next. Given options do not widen."""

    def __init__(self, plan: Plan, recorded: Iterable[Trial] = (), compare: Dimensions | None = None) -> None:
        self.space = plan.space if compare is None else Space(compare, plan.space.tune)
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
        return (self._study.trials or MOST_TRIALS) // grid_size(self._plan.space.compare)

    @property
    def expected(self) -> int:
        """The trials in all, unless time runs out or a range widens."""
        return int(min(size(self.space.tune), self.trials_each)) * grid_size(self.space.compare)

    def widening_of(self, params: Params) -> int:
        """0 within the stated ranges, where a sampler still draws after they have widened."""
        stated = [one for one in self._plan.space.dimensions.values() if one.low is not None]
        return self._widenings * any(not one.holds(params[one.name]) for one in stated)

    def _grid(self) -> Iterator[list[Params]]:
        study = self._study
        chosen: list[Params] = []
        while True:
            seen = {tuple(cell.values()) for cell in chosen}
            cells = [cell for cell in combinations(self.space.tune) if tuple(cell.values()) not in seen]
            room = self.trials_each - len(chosen)
            if study.time or room < len(cells):  # whatever part a budget allows should be spread over the grid
                cells = [cells[index] for index in np.random.default_rng(study.seed).permutation(len(cells))[:room]]
            chosen += cells
            # An option that widening added must catch up in one round, or time could run out on it halfway.
            step = _TIMED_ROUND if study.time and self.space.compare == self._plan.space.compare else len(chosen)
            done, options = {tuple(trial.params.values()) for trial in self.trials}, combinations(self.space.compare)
            for start in range(0, len(chosen), step):
                grid = (compared | cell for compared in options for cell in chosen[start : start + step])
                if batch := [params for params in grid if tuple(params.values()) not in done]:
                    yield batch
            if not self._widen():
                return

    def _sampled(self) -> Iterator[list[Params]]:
        options, directions = self.space.options, self._plan.metric.directions(self._study.trade_off)
        samplers = {option: make_sampler(self._plan.sampler, self._study, directions) for option in options}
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
        compare = self.space.compare
        tune = {name: widen(self._plan, dimension, self.trials) for name, dimension in self.space.tune.items()}
        if self._plan.sampler == "grid":  # a sampled search could not give a late option the same budget
            if self._widens_options:
                compare = {name: widen(self._plan, dimension, self.trials) for name, dimension in compare.items()}
            trials = grid_size(compare) * min(grid_size(tune), self.trials_each)
            if grid_size(compare) > MOST_OPTIONS or trials > (self._study.trials or MOST_TRIALS):
                return False
        if Space(compare, tune) == self.space:
            return False
        self.space = Space(compare, tune)
        self._widenings += 1
        return True
