"""Which trials to train next. A round gives every option the same number, and is finished before the next."""

import json
from collections.abc import Iterator, Mapping

import numpy as np

from nnlib.search.design import MOST_OPTIONS, SAMPLERS, Params, combinations, grid_size
from nnlib.search.problem import Problem
from nnlib.search.samplers import make_sampler
from nnlib.search.space import MOST_TRIALS
from nnlib.search.trials import Result, Trial
from nnlib.search.widening import widen

SAMPLED_TRIALS = 32  # for each option, where the study names no budget
_TIMED_ROUND = 16  # cells for each option between two looks at the clock


class Rounds:
    """Iterate, and put each round's results into `results` before asking for the next."""

    def __init__(self, problem: Problem, results: Mapping[str, Result]) -> None:
        self._problem = problem
        self._design = problem.design
        self._results = results
        self._compare = self._design.compare
        self._tune = self._design.tune
        self._widenings = 0
        self._planned: dict[str, Trial] = {}

    def __iter__(self) -> Iterator[list[Trial]]:
        return self._grid() if self._design.sampler == "grid" else self._sampled()

    @property
    def options(self) -> dict[str, Params]:
        return self._design.options(self._compare)

    def trials_each(self) -> int:
        """An option's budget."""
        study = self._problem.study
        if study.trials is None and study.time is None and self._design.sampler != "grid":
            return SAMPLED_TRIALS
        return (study.trials or MOST_TRIALS) // grid_size(self._design.compare)

    def expected(self) -> int:
        """The trials in all, unless time runs out or a range widens."""
        cells = grid_size(self._tune) if self._design.sampler == "grid" else MOST_TRIALS
        return min(cells, self.trials_each()) * grid_size(self._compare)

    def _grid(self) -> Iterator[list[Trial]]:
        study = self._problem.study
        chosen: list[Params] = []
        while True:
            seen = {json.dumps(cell) for cell in chosen}
            cells = [cell for cell in combinations(self._tune) if json.dumps(cell) not in seen]
            room = self.trials_each() - len(chosen)
            if study.time or room < len(cells):  # whatever part a budget allows should be spread over the grid
                cells = [cells[index] for index in np.random.default_rng(study.seed).permutation(len(cells))[:room]]
            chosen += cells
            # An option that widening added must catch up in one round, or time could run out on it halfway.
            step = _TIMED_ROUND if study.time and self._compare == self._design.compare else len(chosen)
            for start in range(0, len(chosen), step):
                trials = [
                    self._plan(slot, option, {**compared, **cell})
                    for option, compared in self.options.items()
                    for cell in chosen[start : start + step]
                    if (slot := json.dumps({**compared, **cell})) not in self._planned
                ]
                if trials:
                    yield trials
            if not self._widen():
                return

    def _sampled(self) -> Iterator[list[Trial]]:
        samplers = {option: make_sampler(self._design) for option in self.options}
        earlier: dict[str, list[Result]] = {option: [] for option in samplers}
        batch_size = next(iter(samplers.values())).batch_size
        for start in range(0, self.trials_each(), batch_size):
            trials = []
            for option, compared in self.options.items():
                slots = [f"{option}#{index}" for index in range(start, min(start + batch_size, self.trials_each()))]
                if self._design.sampler in SAMPLERS and set(slots) <= self._results.keys():
                    trials += [self._results[slot].trial for slot in slots]  # ours keep no state to replay
                    continue
                proposals = samplers[option].propose(self._tune, earlier[option])
                if not proposals:
                    return
                for slot, tuned in zip(slots, proposals, strict=False):
                    known = self._results.get(slot)
                    trials.append(known.trial if known else self._plan(slot, option, {**compared, **tuned}))
            self._planned |= {trial.slot: trial for trial in trials}
            yield trials
            for trial in trials:
                earlier[trial.option].append(self._results[trial.slot])
            if (start // batch_size + 1).bit_count() == 1:  # after 1, 2, 4, ... batches: each look reads every result
                self._widen()

    def _plan(self, slot: str, option: str, params: Params) -> Trial:
        self._planned[slot] = self._problem.trial(slot, option, params, self._widenings)
        return self._planned[slot]

    def _widen(self) -> bool:
        if self._widenings == self._problem.study.widen:
            return False
        results = [self._results[slot] for slot in self._planned]
        tune = {name: widen(self._design, dimension, results) for name, dimension in self._tune.items()}
        compare = self._compare
        if self._design.sampler == "grid":  # a sampled search could not give a late option the same budget
            compare = {name: widen(self._design, dimension, results) for name, dimension in compare.items()}
            trials = grid_size(compare) * min(grid_size(tune), self.trials_each())
            if grid_size(compare) > MOST_OPTIONS or trials > (self._problem.study.trials or MOST_TRIALS):
                return False
        if (compare, tune) == (self._compare, self._tune):
            return False
        self._compare, self._tune = compare, tune
        self._widenings += 1
        return True
