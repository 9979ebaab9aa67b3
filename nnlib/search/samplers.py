"""Proposing one option's next batch of tuned values. The same results always lead to the same proposals."""

import copy
import heapq
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.study import StudyDirection

from nnlib.search.definition import Definition
from nnlib.search.design import Design, Params
from nnlib.search.space import Dimension
from nnlib.search.trials import Result

Space = Mapping[str, Dimension]


class Sampler(Protocol):
    batch_size: int

    def propose(self, space: Space, earlier: Sequence[Result]) -> list[Params]:
        """The batch that follows `earlier`, or nothing if the space has run out."""


def make_sampler(design: Design) -> Sampler:
    return {"quasi-random": QuasiRandom, "tpe": Tpe}.get(design.sampler, UsersSampler)(design.definition)


class QuasiRandom:
    """A scrambled Sobol sequence. Every option gets the same points."""

    batch_size = 64

    def __init__(self, study: Definition) -> None:
        self._study = study

    def propose(self, space: Space, earlier: Sequence[Result]) -> list[Params]:
        from scipy.stats import qmc

        sequence = qmc.Sobol(len(space), rng=self._study.seed)
        if earlier:
            sequence.fast_forward(len(earlier))
        return [
            {name: dimension.pick(share) for (name, dimension), share in zip(space.items(), point, strict=True)}
            for point in sequence.random(self.batch_size).tolist()
        ]


class Tpe(QuasiRandom):
    """Optuna's TPE, made afresh for each batch, so that a resumed search asks what an unbroken one would."""

    batch_size = 8
    _EXPLORING = 8  # trials for each tuned setting, so that no value is dropped for one unlucky companion
    _REMEMBERED = 100  # of the best and of the latest: an ask slows down with the history that it is shown

    def propose(self, space: Space, earlier: Sequence[Result]) -> list[Params]:
        if len(earlier) < self._EXPLORING * min(len(space), 4):
            return super().propose(space, earlier)
        seed = (self._study.seed * 1_000_003 + len(earlier)) % 2**32
        sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True, n_startup_trials=0)
        scratch = optuna.create_study(sampler=sampler, directions=directions(self._study))
        asked = distributions(space)
        best = heapq.nsmallest(self._REMEMBERED, earlier[: -self._REMEMBERED], key=lambda result: result.scores.rank)
        for result in [*best, *earlier[-self._REMEMBERED :]]:
            params = {name: result.trial.params[name] for name in space}
            values = result.objectives(scratch.directions)
            scratch.add_trial(optuna.trial.create_trial(params=params, distributions=asked, values=values))
        return [_tidied(space, scratch.ask(asked).params) for _ in range(self.batch_size)]


class UsersSampler:
    """Any Optuna sampler. Its state cannot be stored, so a resumed search replays its asks from the start."""

    batch_size = 8

    def __init__(self, study: Definition) -> None:
        assert isinstance(study.sampler, optuna.samplers.BaseSampler)
        self._scratch = optuna.create_study(sampler=copy.deepcopy(study.sampler), directions=directions(study))
        self._asked: list[optuna.Trial] = []

    def propose(self, space: Space, earlier: Sequence[Result]) -> list[Params]:
        for trial in self._asked:
            try:
                self._scratch.tell(trial, earlier[trial.number].objectives(self._scratch.directions))
            except RuntimeError as error:
                if "Study.stop" not in str(error):  # how grid and brute-force samplers say that they are done
                    raise
                return []
        self._asked = [self._scratch.ask(distributions(space)) for _ in range(self.batch_size)]
        return [_tidied(space, trial.params) for trial in self._asked]


def directions(study: Definition) -> list[StudyDirection]:
    return [StudyDirection.MAXIMIZE, StudyDirection.MINIMIZE][: 1 + study.trade_off]


def distributions(space: Space) -> dict[str, BaseDistribution]:
    return {
        name: CategoricalDistribution(one.values) if one.values else FloatDistribution(*one.bounds, log=one.log)
        for name, one in space.items()
    }


def _tidied(space: Space, params: Mapping[str, Any]) -> Params:
    return {name: params[name] if one.values else one.tidy(params[name]) for name, one in space.items()}
