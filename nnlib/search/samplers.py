"""Proposing one option's next batch of tuned values: never the same twice, and alike whenever the results are."""

import copy
import heapq
import itertools
import warnings
from _thread import LockType
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import optuna
from optuna.samplers import BaseSampler, BruteForceSampler, GridSampler, TPESampler
from optuna.trial import FixedTrial, create_trial

from nnlib.common.errors import InputError
from nnlib.common.records import Params, Value
from nnlib.search.definition.fields import Definition
from nnlib.search.definition.space import Dimensions, size, suggest
from nnlib.store.backends import create_study
from nnlib.store.trials import Trial

Point = tuple[Value | None, ...]  # a value for each tuned setting, or None where it does not apply
InEffect = Callable[[Params], Params]


class Sampler:
    batch_size = 8
    replays = False  # whether it must be asked again for the batches that are already recorded

    def __init__(self, study: Definition, directions: Sequence[str], in_effect: InEffect) -> None:
        self._study, self._directions, self._in_effect = study, directions, in_effect

    def propose(self, space: Dimensions, earlier: Sequence[Trial]) -> list[Params]:
        """The batch that follows `earlier`. It falls short once nothing new turns up: the space is then used up."""
        seen = {_point(space, trial.params) for trial in earlier}
        batch: list[Params] = []
        repeats, points = 0, size(space)
        for point in self._points(space, earlier):
            repeats = repeats + 1 if point in seen else 0
            if not repeats:
                seen.add(point)
                batch.append({name: one for name, one in zip(space, point, strict=True) if one is not None})
            if len(batch) == self.batch_size or repeats > 200 + 20 * len(seen) or len(seen) == points:
                break
        return batch

    def _points(self, space: Dimensions, earlier: Sequence[Trial]) -> Iterator[Point]:
        raise NotImplementedError


class QuasiRandom(Sampler):
    """A scrambled Sobol sequence. Every option gets the same points."""

    batch_size = 64
    _sequence: tuple[Dimensions, Iterator[Point]] | None = None  # only to spare going through the points seen

    def _points(self, space: Dimensions, earlier: Sequence[Trial]) -> Iterator[Point]:
        if not self._sequence or self._sequence[0] != space:
            self._sequence = space, self._sobol(space)
        return self._sequence[1]

    def _sobol(self, space: Dimensions) -> Iterator[Point]:
        from scipy.stats import qmc

        sequence = qmc.Sobol(len(space), rng=self._study.seed)
        while True:
            for shares in sequence.random(64).tolist():
                params = {name: space[name].pick(share) for name, share in zip(space, shares, strict=True)}
                yield _point(space, self._in_effect(params))


class Tpe(QuasiRandom):
    """Optuna's TPE, made afresh for each batch, so that a resumed search asks what an unbroken one would."""

    batch_size = 8
    _EXPLORING = 8  # trials for each tuned setting, so that no value is dropped for one unlucky companion
    _REMEMBERED = 100  # of the best and of the latest: an ask slows down with the history that it is shown
    _MOST_ASKS = 32  # for a batch; where it still only repeats itself, Sobol's points fill up

    def _points(self, space: Dimensions, earlier: Sequence[Trial]) -> Iterator[Point]:
        is_informed = len(earlier) >= self._EXPLORING * min(len(space), 4)
        return itertools.chain(self._asks(space, earlier) if is_informed else (), super()._points(space, earlier))

    def _asks(self, space: Dimensions, earlier: Sequence[Trial]) -> Iterator[Point]:
        seed = (self._study.seed * 1_000_003 + len(earlier)) % 2**32
        asking = create_study(self._directions, sampler=TPESampler(seed=seed, multivariate=True, n_startup_trials=0))
        best = heapq.nsmallest(self._REMEMBERED, earlier[: -self._REMEMBERED], key=lambda trial: trial.rank)
        _show(asking, space, [*best, *earlier[-self._REMEMBERED :]])
        for _ in range(self._MOST_ASKS):
            params = suggest(asking.ask(), space)
            params |= {name: one.tidy(float(params[name])) for name, one in space.items() if not one.values}
            yield _point(space, self._in_effect(params))


class UsersSampler(Sampler):
    """Any Optuna sampler. Its values are taken as they are. Its state cannot be stored, so it replays."""

    replays = True

    def __init__(self, study: Definition, directions: Sequence[str], in_effect: InEffect) -> None:
        super().__init__(study, directions, in_effect)
        assert isinstance(study.sampler, BaseSampler)
        locks = {id(one): one for one in vars(study.sampler).values() if isinstance(one, LockType)}  # as NSGA-II holds
        self._asking = create_study(directions, sampler=copy.deepcopy(study.sampler, locks))
        self._untold: dict[Point, list[optuna.Trial]] = {}
        self._told: dict[Point, Trial] = {}
        self._is_log: dict[str, bool] = {}
        self._has_ended = False

    def _points(self, space: Dimensions, earlier: Sequence[Trial]) -> Iterator[Point]:
        # Within one study Optuna holds a setting to one scale, though a range that widens may turn logarithmic.
        space = {name: replace(one, log=self._is_log.setdefault(name, one.log)) for name, one in space.items()}
        for trial in earlier[len(self._told) :]:
            self._told[point := _point(space, trial.params)] = trial
            if point not in self._untold and not self._is_exhaustive:  # with no seed, it proposed others last time
                _show(self._asking, space, [trial])
            for asked in self._untold.pop(point, ()):
                self._tell(asked, trial.values(self._asking))
        yield from list(self._untold)
        while not self._has_ended:
            asked, point = self._ask(space)
            if known := self._told.get(point):
                self._tell(asked, known.values(self._asking))
            elif self._is_exhaustive:  # it heeds no score, and only being told makes it say that it has ended
                self._tell(asked, [0.0] * len(self._directions))
                self._untold[point] = []
            else:
                self._untold.setdefault(point, []).append(asked)
            yield point

    @property
    def _is_exhaustive(self) -> bool:
        return isinstance(self._study.sampler, GridSampler | BruteForceSampler)

    def _ask(self, space: Dimensions) -> tuple[optuna.Trial, Point]:
        name = type(self._study.sampler).__name__
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*out of range")  # which is an error here
                params = suggest(asked := self._asking.ask(), space)
        except ValueError as error:
            raise InputError(f"{name} cannot sample this study's settings: {error}") from error
        for setting, value in params.items():
            if not (one := space[setting]).values and not one.holds(value):
                raise InputError(f"{name} proposed {setting}={value}, outside the range {one.low:g}..{one.high:g}.")
        return asked, _point(space, self._in_effect(params))

    def _tell(self, asked: optuna.Trial, values: list[float]) -> None:
        try:
            self._asking.tell(asked, values)
        except RuntimeError as error:
            if "Study.stop" not in str(error):  # how a sampler says that it has ended
                raise
            self._has_ended = True


def make_sampler(name: str, study: Definition, directions: Sequence[str], in_effect: InEffect) -> Sampler:
    return {"quasi-random": QuasiRandom, "tpe": Tpe}.get(name, UsersSampler)(study, directions, in_effect)


def _point(space: Dimensions, params: Params) -> Point:
    return tuple(map(params.get, space))


def _show(asking: optuna.Study, space: Dimensions, trials: Iterable[Trial]) -> None:
    for trial in trials:
        applying = {name: one for name, one in space.items() if name in trial.params}
        params = suggest(fixed := FixedTrial(trial.params), applying)
        asking.add_trial(create_trial(params=params, distributions=fixed.distributions, values=trial.values(asking)))
