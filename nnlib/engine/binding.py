"""A learner and its rows, laid out where the compiled code finds them. Importing this loads Numba."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nnlib.common.errors import InputError
from nnlib.core import Settings
from nnlib.core.algebra import Floats, Integers
from nnlib.core.ramps import fit_ramps
from nnlib.core.training import Learner
from nnlib.engine import own, program, sizes
from nnlib.engine.examples import Examples
from nnlib.engine.extensions.mirror import Mirror
from nnlib.engine.fallback import run


class Binding:
    """It keeps alive every array whose address the compiled code has."""

    def __init__(
        self,
        examples: Examples,
        settings: Settings,
        seed: int,
        train_rows: Integers,
        scored_rows: Integers | None,
        weights: ArrayLike | None,
    ) -> None:
        inputs, labels = examples.matrices
        rows, scored = (_row_numbers(given, len(inputs)) for given in (train_rows, scored_rows))
        if not len(rows):
            raise InputError("There are no rows to train on.")
        if settings.is_regression != examples.is_regression:
            raise InputError(f"loss={settings.loss} does not suit these labels: mse is for numbers, and only for them.")
        self.settings, self.ramps = settings, fit_ramps(inputs, rows, settings.bins)
        self.shape = self.ramps.shape[1] or inputs.shape[1], examples.classes
        self._zeros = zeros = partial(_padded_zeros, sizes.spare_room(settings, *self.shape))
        shape = examples.image_shape or inputs.shape[1:]
        self.learner = Learner(settings, shape, examples.classes, seed, zeros=zeros, ramps=self.ramps)
        self.learner.weigh(labels, rows, weights, zeros)
        self.program = program.load()
        self.own = own.kernels_of(settings)
        is_narrow = settings.widths(*self.shape)[1] <= sizes.NARROW and settings.augment == "none"
        sparse = examples.sparse(rows) if is_narrow and not (settings.input_scales or settings.bins) else None
        arena = zeros(1, sizes.arena_size(settings, *self.shape, len(rows)))
        workspace = SimpleNamespace(
            **program.KERNELS,
            **(sparse._asdict() if sparse else {}),
            arena=arena,
            room=arena.size,
            blank=zeros(1, max(settings.widths(*self.shape))),
        )
        self.held = SimpleNamespace(  # the mirror has only their addresses
            workspace=workspace,
            learner=self.learner,
            inputs=inputs,
            labels=labels,
            rows=rows,
            order=_row_numbers(rows, len(inputs)),
            scored=scored,
            batch_rows=settings.batch_rows(len(rows)),
            scored_at_once=sizes.scored_at_once(settings, examples.classes),
        )
        self._mirror = Mirror(self.program.addresses)
        self._mirror.fill(self.held)
        self.fields = self._mirror.fields
        if rule := self.own.get("optimizer"):
            [self.fields["learner"]["optimizer"]["rule"]] = rule.addresses
        if activation := self.own.get("activation"):
            for mlp in ("mlp", "average"):
                self.fields["learner"][mlp]["activation"] = tuple(activation.addresses)
        if sparse:
            self.fields["inputs"][0] = 0  # with no address, the twins read the sparse rows
        self._most_threads = 0

    def call(self, entry: Callable[..., None], threads: int, *arguments: int) -> None:
        """One of the program's entries, on as many threads as `claim` gave."""
        workspace = self.fields["workspace"]
        if threads > self._most_threads:
            self._most_threads = threads
            self._scratch = self._zeros(1, sizes.scratch_size(self.settings, *self.shape, threads))
        workspace["threads"], workspace["scratch"] = threads, self._scratch.ctypes.data
        run(partial(entry, self._mirror.address, *arguments), list(self.own.values()))
        assert not workspace["overflowed"], "sizes.arena_size is too small"

    def claim(self, threads: int) -> AbstractContextManager[int]:
        if threads == 1:
            return nullcontext(1)
        from nnlib.engine.threads import TEAM, share

        self.fields["workspace"]["share"] = share().address
        return TEAM.claim(threads)

    def state(self) -> dict[str, tuple[Any, Any]]:
        """Where each thing lies that training changes."""
        learner, mlp = self.fields["learner"], self.learner.mlp
        state = {name: (self.fields, name) for name in ("epoch", "diverged")}
        state |= {name: (learner["optimizer"], name) for name in ("first_correction", "second_correction")}
        randoms = {
            "order": learner["order"],
            "dropout": learner["mlp"]["random"],
            "augment": learner["distortion"]["random"],
        }
        state |= {name: (random, "drawn") for name, random in randoms.items()}
        arrays = {"parameters": mlp.parameters, "moments": self.learner.optimizer.moments}
        if self.settings.ema_decay:
            state["averaging_rate"], arrays["average"] = (learner["averager"], "rate"), self.learner.average.parameters
        for depth, layer in enumerate(mlp.layers[:-1] if mlp.batch_norm else []):
            arrays |= {f"mean_{depth}": layer.mean, f"variance_{depth}": layer.variance}
        return state | {name: (array, ...) for name, array in arrays.items()}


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
