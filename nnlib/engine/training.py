"""One network in training: the one way in for studies, `train` and the estimator."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnlib.common.errors import InputError
from nnlib.core import Network, Settings
from nnlib.core.algebra import Floats, Integers
from nnlib.core.schedules import learning_rates
from nnlib.core.training import learnt
from nnlib.engine import cache, sizes
from nnlib.engine.examples import Examples

VERSION = 2  # raised whenever the same settings, rows and seed would give another network
_OPERATIONS_A_CALL = 5_000_000_000  # some hundredths of a second, after which Python sees Ctrl-C and the time
_OPERATIONS_A_STEP = 50_000  # beside its arithmetic
_OPERATIONS_A_CALLBACK = 2_000_000  # as long as an activation takes that is left to NumPy
_WORTH_THREADS = 10_000_000  # operations a step


class Curves(NamedTuple):
    """A number for each epoch so far. Once a network has diverged, its losses are NaN."""

    train_loss: NDArray[np.float64]
    loss: NDArray[np.float64]  # on the scored rows
    score: NDArray[np.float64]  # likewise: what `scorer` gives, or else accuracy
    accuracy: NDArray[np.float64]  # likewise, for classes; 0 once it has diverged
    seconds: NDArray[np.float64]  # of training alone: processor time on one thread, wall time on several


class Training:
    """Learns from `train_rows` of the examples, and is scored on `scored_rows` after each epoch.

    A `scorer` takes the output layer's sums (epoch, scored row, output), which are NaN once
    the network has diverged, and gives a score for each epoch. `weights`, one a training row, replace `class_weight`.
    """

    def __init__(
        self,
        examples: Examples,
        settings: Settings,
        seed: int,
        train_rows: Integers,
        scored_rows: Integers | None = None,
        checkpoint: Mapping[str, NDArray[Any]] | None = None,
        scorer: Callable[[Floats], ArrayLike] | None = None,
        weights: ArrayLike | None = None,
    ) -> None:
        from nnlib.engine.binding import Binding

        self._binding = binding = Binding(examples, settings, seed, train_rows, scored_rows, weights)
        self.settings, self.ramps = settings, binding.ramps
        self._fields, self._held, self._shape = binding.fields, binding.held, binding.shape
        self._scorer = scorer if len(self._held.scored) else None
        self._curves = np.zeros((0, len(Curves._fields)))
        if checkpoint:
            self._restore(checkpoint)

    @property
    def epoch(self) -> int:
        return int(self._fields["epoch"])

    @property
    def diverged(self) -> bool:
        return bool(self._fields["diverged"])

    @property
    def curves(self) -> Curves:
        return Curves(*self._curves[: self.epoch].T.copy())

    def advance(self, until_epoch: int, *, threads: int = 1, seconds: float = math.inf) -> None:
        """Train to `until_epoch`, or to an epoch's end once `seconds` have passed. Neither changes the result."""
        deadline, batch_rows = time.perf_counter() + seconds, self._held.batch_rows
        an_epoch = self.settings.steps_an_epoch(len(self._held.rows))
        operations = (batch_rows + 64) * self.settings.flops(*self._shape) + _OPERATIONS_A_STEP  # updates take time too
        if (missing := until_epoch - len(self._curves)) > 0:
            self._curves = np.concatenate([self._curves, np.zeros((missing, len(Curves._fields)))])
        self._fields["curves"] = self._curves.ctypes.data
        done, last = self.epoch * an_epoch + math.ceil(self._fields["position"] / batch_rows), until_epoch * an_epoch
        scores_shape = len(self._held.scored), self._shape[1]
        at_once = 1 + _OPERATIONS_A_CALL // (operations + self._overhead(an_epoch))
        if self._scorer:
            at_once = min(at_once, an_epoch * (1 + sizes.KEPT_SCORES // math.prod(scores_shape)))
        program = self._binding.program
        while done < last:
            steps, first = np.arange(done, min(last, done + at_once)), self.epoch
            kept = np.empty(((done + len(steps)) // an_epoch - first if self._scorer else 0, *scores_shape), np.float32)
            self._fields["kept"] = kept.ctypes.data if len(kept) else 0
            rates = learning_rates(self.settings, steps, an_epoch)
            with self._binding.claim(threads if operations >= _WORTH_THREADS else 1) as granted:
                self._binding.call(
                    program.take_steps, granted, rates.ctypes.data, len(steps), program.addresses["score"]
                )
            if self._scorer and len(kept):
                curves = Curves(*self._curves[first : self.epoch].T)
                kept[np.isnan(curves.loss)] = np.nan
                curves.score[:] = self._scorer(kept)
            done += len(steps)
            if time.perf_counter() >= deadline:
                last = min(last, math.ceil(done / an_epoch) * an_epoch)

    def outputs(self) -> Floats:
        """The output layer's sums (scored row, output), as behind the last score. NaN once it has diverged."""
        scores = np.full((len(self._held.scored), self._shape[1]), np.nan, np.float32)
        unused = np.zeros(len(Curves._fields))
        if not self.diverged:
            self._binding.call(self._binding.program.score, 1, unused.ctypes.data, scores.ctypes.data)
        return scores

    def network(self) -> Network:
        return learnt(self._binding.learner).network()

    def checkpoint(self) -> dict[str, NDArray[Any]]:
        """Plain arrays, curves included, from which another Training goes on as this one would."""
        state = {name: np.array(holder[key]) for name, (holder, key) in self._binding.state().items()}
        return state | {"curves": self._curves[: self.epoch].copy()}

    def _restore(self, checkpoint: Mapping[str, NDArray[Any]]) -> None:
        for name, (holder, key) in self._binding.state().items():
            if name not in checkpoint or checkpoint[name].shape != np.shape(holder[key]):
                raise InputError("This checkpoint comes from another network, or from data of another shape.")
            holder[key] = checkpoint[name]
        self._curves = np.array(checkpoint["curves"], np.float64, order="C")

    def _overhead(self, an_epoch: int) -> int:
        """Operations beside each step: its share of the scoring, and calls back into Python."""
        calls = {"activation": 2 * len(self.settings.hidden), "optimizer": 1}
        callbacks = sum(calls[setting] for setting, kernels in self._binding.own.items() if not kernels.is_compiled)
        scoring = 2 * self._binding.learner.mlp.parameters.size * len(self._held.scored) // an_epoch
        return scoring + callbacks * _OPERATIONS_A_CALLBACK


def prepare(say: Callable[[str], object], settings: Settings | None = None) -> None:
    """Compile now what is not in the cache, with a word to the user. Given settings, load all that they need."""
    if settings or not cache.is_warm():
        from nnlib.engine import own, program

        program.load(say)
        if settings:
            own.kernels_of(settings)
