"""The kernels of an author's activation or rule. A schedule needs none, as NumPy works out all rates."""

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np

from nnlib.core import Activation, Rule, Settings
from nnlib.core.activations import activate, scale_by_slope
from nnlib.core.optimizers import apply_rule
from nnlib.core.own import RULE_CONSTANTS, rule_examples
from nnlib.engine.extensions.compiling import Function
from nnlib.engine.extensions.matrices import WORKSPACE, cast, part_of
from nnlib.engine.extensions.mirror import OPTIMIZER
from nnlib.engine.extensions.vectors import LANES
from nnlib.engine.fallback import OwnKernels, Task
from nnlib.engine.twins.elementwise import activation_kernels, rule_kernel

_SUMS = np.sinh(np.linspace(-4.01, 4.02, 4 * LANES), dtype=np.float32)[None]


def kernels_of(settings: Settings) -> dict[str, OwnKernels]:
    """By setting, for those that are the author's own."""
    kernels = {} if settings.activation.is_built_in else {"activation": own_activation(settings.activation)}
    return kernels | ({"optimizer": own_rule(settings.optimizer)} if isinstance(settings.optimizer, Rule) else {})


def own_activation(activation: Activation) -> OwnKernels:
    """For vectors if it can be, else for single numbers."""

    def outputs(task: Task) -> None:
        task.out[:] = activate(activation, task.a)

    def slopes(task: Task) -> None:
        scale_by_slope(activation, task.out, task.a, task.b)

    try:
        with np.errstate(all="ignore"):
            activated = activate(activation, _SUMS.copy())
    except Exception as error:
        raise activation.failure(error) from error
    probe = Task(np.ones_like(_SUMS), _SUMS, activated, activated, 0)
    return OwnKernels(activation, [outputs, slopes], [activation_kernels, _number_kernels], probe)


def own_rule(rule: Rule) -> OwnKernels:
    def updates(task: Task) -> None:
        fields = np.frombuffer(ctypes.string_at(task.option, OPTIMIZER.dtype.itemsize), OPTIMIZER.dtype)[0]
        constants = {name: float(fields[name]) for name in RULE_CONSTANTS}
        optimizer: Any = SimpleNamespace(rule=rule.function, moments=task.b, paces=task.c, **constants)
        apply_rule(optimizer, task.out, task.a)

    examples, optimizer = rule_examples(rule.moments).astype(np.float32), np.zeros(1, OPTIMIZER.dtype)
    for name, constant in RULE_CONSTANTS.items():
        optimizer[name] = constant
    probe = Task(examples[:1], examples[1:2], examples[2:], examples[:0], optimizer.ctypes.data)
    return OwnKernels(rule, [updates], [lambda function: [rule_kernel(function, rule.moments)]], probe)


def _number_kernels(function: Function, derivative: Function) -> tuple[Function, Function]:
    def outputs(address: int, part: int, parts: int) -> None:
        task = cast(address, WORKSPACE)
        start, end = part_of(task.out.rows * task.out.columns, LANES, part, parts)
        for at in range(start, end):
            task.out.data[at] = function(task.a.data[at])

    def slopes(address: int, part: int, parts: int) -> None:
        task = cast(address, WORKSPACE)
        start, end = part_of(task.out.rows * task.out.columns, LANES, part, parts)
        for at in range(start, end):
            task.out.data[at] *= derivative(task.a.data[at], task.b.data[at])

    return outputs, slopes
