"""Training a stack from one epoch to another: the one function behind studies, workers, checkpoints and `fit`."""

import math
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.core.state import State
from nnlib.core.task import Curves, Stack, Task


def advance(
    task: Task,
    stack: Stack,
    state: State | None,
    until_epoch: int,
    *,
    threads: int = 1,
    seconds: float = math.inf,
    clock: Callable[[], float] = time.perf_counter,
) -> tuple[State, Curves]:
    """Train from `state`, or from the start, to `until_epoch` or to the first epoch that ends after `seconds`.

    `state` is updated in place. No bit of the result depends on `threads`, or on how epochs are cut into calls.
    """
    from nnlib.core.epoch import Epoch, rehearse  # these load Numba, which predicting and planning do without
    from nnlib.core.threads import claim

    deadline = clock() + seconds
    _check(task, stack, state)
    state = state or State.initial(stack, task.features, task.classes)
    state.tensors = {name: np.require(tensor, np.float32, ["C", "W", "E"]) for name, tensor in state.tensors.items()}
    train_loss, loss, accuracy = np.full((3, *stack.shape, max(0, until_epoch - state.epoch)), np.nan)
    correct = np.zeros((*stack.shape, len(task.scored) if task.scored else 0), bool)
    epoch_seconds: list[float] = []

    work = max(tensor.size for tensor in state.tensors.values()) * (stack.shared.batch_rows(len(task.train)) + 8)

    with claim(threads, work) as threads, np.errstate(all="ignore"):  # a diverging network overflows, and is recorded
        rehearse(stack.shared.activation, stack.shared.loss, stack.shared.augment, threads)
        for index in range(until_epoch - state.epoch):
            started = clock()
            epoch = Epoch(task, stack, state, threads)
            train_loss[..., index] = epoch.train()
            epoch_seconds.append(clock() - started)
            state.epoch += 1
            state.diverged = state.diverged | ~np.isfinite(train_loss[..., index]) | _overflowed(state)
            if task.scored:
                loss[..., index], correct = epoch.score(task.scored)
                state.diverged |= ~np.isfinite(loss[..., index])
                correct[state.diverged] = False
                accuracy[..., index] = correct.mean(axis=2)
            train_loss[state.diverged, index] = loss[state.diverged, index] = np.nan
            if clock() > deadline:
                break

    done = np.s_[..., : len(epoch_seconds)]
    return state, Curves(train_loss[done], loss[done], accuracy[done], np.array(epoch_seconds), state.diverged, correct)


def _overflowed(state: State) -> NDArray[np.bool_]:
    """Which networks hold a number that is not finite, (seed, trial)."""
    totals = [tensor.sum(axis=1).sum(axis=2) for tensor in state.tensors.values()]
    return np.asarray(~np.isfinite(totals).all(axis=0))


def _check(task: Task, stack: Stack, state: State | None) -> None:
    """The compiled loops trust the shapes that they are given, so every mismatch must stop here."""
    if not task.train or not task.features:
        raise InputError("There are no rows, or no features, to train on.")
    for rows in filter(None, (task.train, task.scored)):
        if rows.inputs.shape != (len(rows.labels), task.features):
            expected = (len(rows.labels), task.features)
            raise InputError(f"Expected inputs of shape {expected}, a row for each label, not {rows.inputs.shape}.")
        if rows.labels.min() < 0 or rows.labels.max() >= task.classes:
            raise InputError(f"Labels must be from 0 to {task.classes - 1}, for {task.classes} classes.")
        if rows.picks is not None and len(rows.picks) != len(stack.seeds):
            raise InputError(f"Rows were picked for {len(rows.picks)} seeds, but the stack has {len(stack.seeds)}.")
        if rows.numbers().min() < 0 or rows.numbers().max() >= len(rows.labels):
            raise InputError(f"Picked rows must be from 0 to {len(rows.labels) - 1}.")
    if stack.shared.augment != "none" and math.prod(task.image_shape or [0]) != task.features:
        raise InputError(f"augment={stack.shared.augment} distorts images, and these rows are not images.")
    shapes = State.shapes(stack, task.features, task.classes)
    if state and {name: tensor.shape for name, tensor in state.tensors.items()} != shapes:
        raise InputError("This state comes from another stack, or from data of another shape.")
