"""One network in training: the one way in for studies, `train` and the estimator."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnlib.common.errors import InputError
from nnlib.core import Network, Settings
from nnlib.core.algebra import Floats, Integers
from nnlib.core.network import probabilities_of
from nnlib.core.ramps import fit_ramps
from nnlib.core.schedules import learning_rates
from nnlib.core.training import Learner, learnt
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
        from nnlib.engine import own_settings, program
        from nnlib.engine.extensions.mirror import Mirror

        inputs, labels = examples.matrices
        rows, scored = (_row_numbers(given, len(inputs)) for given in (train_rows, scored_rows))
        if not len(rows):
            raise InputError("There are no rows to train on.")
        if settings.is_regression != examples.is_regression:
            raise InputError(f"loss={settings.loss} does not suit these labels: mse is for numbers, and only for them.")
        self._scorer = scorer if len(scored) else None
        self.settings, self.ramps = settings, fit_ramps(inputs, rows, settings.bins)
        self._shape = self.ramps.shape[1] or inputs.shape[1], examples.classes
        self._zeros = zeros = partial(_padded_zeros, sizes.spare_room(settings, *self._shape))
        shape = examples.image_shape or inputs.shape[1:]
        self._learner = Learner(settings, shape, examples.classes, seed, zeros=zeros, ramps=self.ramps)
        self._learner.weigh(labels, rows, weights, zeros)
        self._program = program.load()
        self._own = own_settings.kernels_of(settings)
        is_narrow = settings.widths(*self._shape)[1] <= sizes.NARROW and settings.augment == "none"
        sparse = examples.sparse(rows) if is_narrow and not (settings.input_scales or settings.bins) else None
        arena = zeros(1, sizes.arena_size(settings, *self._shape, len(rows)))
        workspace = SimpleNamespace(
            **program.KERNELS,
            **(sparse._asdict() if sparse else {}),
            arena=arena,
            room=arena.size,
            blank=zeros(1, max(settings.widths(*self._shape))),
        )
        self._held = SimpleNamespace(  # the mirror has only their addresses
            workspace=workspace,
            learner=self._learner,
            inputs=inputs,
            labels=labels,
            rows=rows,
            order=_row_numbers(rows, len(inputs)),
            scored=scored,
            batch_rows=settings.batch_rows(len(rows)),
            scored_at_once=sizes.scored_at_once(settings, examples.classes),
        )
        self._mirror = Mirror(self._program.addresses)
        self._mirror.fill(self._held)
        self._fields = self._mirror.fields
        if rule := self._own.get("optimizer"):
            [self._fields["learner"]["optimizer"]["rule"]] = rule.addresses
        if activation := self._own.get("activation"):
            for mlp in ("mlp", "average"):
                self._fields["learner"][mlp]["activation"] = tuple(activation.addresses)
        if sparse:
            self._fields["inputs"][0] = 0
        self._curves, self._most_threads = np.zeros((0, len(Curves._fields))), 0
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
        an_epoch = math.ceil(len(self._held.rows) / batch_rows)  # steps
        operations = (batch_rows + 64) * self.settings.flops(*self._shape) + _OPERATIONS_A_STEP  # updates take time too
        if (missing := until_epoch - len(self._curves)) > 0:
            self._curves = np.concatenate([self._curves, np.zeros((missing, len(Curves._fields)))])
        self._fields["curves"] = self._curves.ctypes.data
        done, last = self.epoch * an_epoch + math.ceil(self._fields["position"] / batch_rows), until_epoch * an_epoch
        scores_shape = len(self._held.scored), self._shape[1]
        at_once = 1 + _OPERATIONS_A_CALL // (operations + self._overhead(an_epoch))
        if self._scorer:
            at_once = min(at_once, an_epoch * (1 + sizes.KEPT_SCORES // math.prod(scores_shape)))
        while done < last:
            steps, first = np.arange(done, min(last, done + at_once)), self.epoch
            kept = np.empty(((done + len(steps)) // an_epoch - first if self._scorer else 0, *scores_shape), np.float32)
            self._fields["kept"] = kept.ctypes.data if len(kept) else 0
            rates = learning_rates(self.settings, steps, an_epoch)
            with self._claim(threads if operations >= _WORTH_THREADS else 1) as granted:
                self._call(
                    self._program.take_steps, granted, rates.ctypes.data, len(steps), self._program.addresses["score"]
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
            self._call(self._program.score, 1, unused.ctypes.data, scores.ctypes.data)
        return scores

    def probabilities(self) -> Floats:
        return probabilities_of(self.outputs(), self.settings.loss)

    def network(self) -> Network:
        return learnt(self._learner).network()

    def checkpoint(self) -> dict[str, NDArray[Any]]:
        """Plain arrays, curves included, from which another Training goes on as this one would."""
        state = {name: np.array(holder[key]) for name, (holder, key) in self._state().items()}
        return state | {"curves": self._curves[: self.epoch].copy()}

    def _restore(self, checkpoint: Mapping[str, NDArray[Any]]) -> None:
        for name, (holder, key) in self._state().items():
            if name not in checkpoint or checkpoint[name].shape != np.shape(holder[key]):
                raise InputError("This checkpoint comes from another network, or from data of another shape.")
            holder[key] = checkpoint[name]
        self._curves = np.array(checkpoint["curves"], np.float64, order="C")

    def _state(self) -> dict[str, tuple[Any, Any]]:
        """Where each thing lies that training changes."""
        learner, mlp = self._fields["learner"], self._learner.mlp
        state = {name: (self._fields, name) for name in ("epoch", "diverged")}
        state |= {name: (learner["optimizer"], name) for name in ("first_correction", "second_correction")}
        randoms = {
            "order": learner["order"],
            "dropout": learner["mlp"]["random"],
            "augment": learner["distortion"]["random"],
        }
        state |= {name: (random, "drawn") for name, random in randoms.items()}
        arrays = {"parameters": mlp.parameters, "moments": self._learner.optimizer.moments}
        if self.settings.ema_decay:
            state["averaging_rate"], arrays["average"] = (learner["averager"], "rate"), self._learner.average.parameters
        for depth, layer in enumerate(mlp.layers[:-1] if mlp.batch_norm else []):
            arrays |= {f"mean_{depth}": layer.mean, f"variance_{depth}": layer.variance}
        return state | {name: (array, ...) for name, array in arrays.items()}

    def _overhead(self, an_epoch: int) -> int:
        """Operations beside each step: its share of the scoring, and calls back into Python."""
        calls = {"activation": 2 * len(self.settings.hidden), "optimizer": 1}
        callbacks = sum(calls[setting] for setting, kernels in self._own.items() if not kernels.is_compiled)
        scoring = 2 * self._learner.mlp.parameters.size * len(self._held.scored) // an_epoch
        return scoring + callbacks * _OPERATIONS_A_CALLBACK

    def _claim(self, threads: int) -> AbstractContextManager[int]:
        if threads == 1:
            return nullcontext(1)
        from nnlib.engine.threads import TEAM, share

        self._fields["workspace"]["share"] = share().address
        return TEAM.claim(threads)

    def _call(self, entry: Callable[..., None], threads: int, *arguments: int) -> None:
        from nnlib.engine.own_kernels import run

        workspace = self._fields["workspace"]
        if threads > self._most_threads:
            self._most_threads = threads
            self._scratch = self._zeros(1, sizes.scratch_size(self.settings, *self._shape, threads))
        workspace["threads"], workspace["scratch"] = threads, self._scratch.ctypes.data
        run(partial(entry, self._mirror.address, *arguments), list(self._own.values()))
        assert not workspace["overflowed"], "sizes.arena_size is too small"


def prepare(say: Callable[[str], object], settings: Settings | None = None) -> None:
    """Compile now what is not in the cache, with a word to the user. Given settings, load all that they need."""
    if settings or not cache.is_warm():
        from nnlib.engine import own_settings, program

        program.load(say)
        if settings:
            own_settings.kernels_of(settings)


def _padded_zeros(spare: int, rows: int, columns: int) -> Floats:
    """It starts on a cache line, so that no vector straddles two, and ends in room for vectors to read past it."""
    padded = np.zeros(rows * columns + spare, np.float32)
    start = -padded.ctypes.data % 64 // padded.itemsize
    return padded[start : start + rows * columns].reshape(rows, columns)


def _row_numbers(given: Integers | None, rows: int) -> NDArray[np.int64]:
    numbers = np.zeros(0, np.int64) if given is None else np.asarray(given)
    if (
        numbers.ndim != 1
        or numbers.dtype.kind not in "iu"
        or (len(numbers) and not 0 <= numbers.min() <= numbers.max() < rows)
    ):
        raise InputError(f"Rows are picked by whole numbers from 0 to {rows - 1}.")
    padded = np.zeros(len(numbers) + sizes.AHEAD, np.int64)
    padded[: len(numbers)] = numbers
    return padded[: len(numbers)]
