"""Timing a stack alone, on a few steps: a share of a busy machine's time would make false curves."""

import math
import sys
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nnlib.core import Rows, Stack, Task, advance
from nnlib.search.costs import Costs
from nnlib.search.jobs import Data

MOST_PROBES = 48  # beyond these kinds of work, only the finals and the Pareto front are timed
_PASSES = 3  # over all stacks in turn, so that a slow moment of the machine does not fall on one of them
_PROBE_COST = 1e8  # a few milliseconds
_FEWEST_STEPS = 3
# The thread's own clock stands still while other programs have the core. On Windows it ticks too slowly for that.
_CLOCK = time.perf_counter if sys.platform == "win32" else time.thread_time

Timing = tuple[float, float, float]  # seconds an epoch: low, typical, high


def probe(data: Data, stacks: Sequence[Stack]) -> list[Timing]:
    """Seconds for an epoch of all training rows on one core, evaluation left out."""
    passes = [[_epoch_seconds(data, stack) for stack in stacks] for _ in range(_PASSES)]
    low, typical, high = np.quantile(passes, [0.1, 0.5, 0.9], axis=(0, 2)).tolist()
    return list(zip(low, typical, high, strict=True))


def _epoch_seconds(data: Data, stack: Stack) -> list[float]:
    costs = Costs(data.train_rows, data.inputs.shape[1], data.classes)
    steps = costs.steps(stack.shared)
    timed_steps = min(steps, max(_FEWEST_STEPS, math.ceil(steps * _PROBE_COST / costs.stack_epoch_cost(stack))))
    rows = min(data.train_rows, timed_steps * stack.shared.batch_rows(data.train_rows))
    picks = np.linspace(0, data.train_rows - 1, rows).astype(int)  # a file may be sorted by label
    task = Task(Rows(data.inputs[picks], data.labels[picks]), None, data.classes, data.image_shape)
    calm = tuple(replace(settings, learning_rate=1e-3, epochs=3) for settings in stack.trials)
    _, curves = advance(task, Stack(calm, stack.seeds), None, 3, clock=_CLOCK)
    return [float(seconds) * steps / timed_steps for seconds in curves.epoch_seconds[1:]]  # the first warms up
