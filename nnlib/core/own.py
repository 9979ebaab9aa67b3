"""What an author can write in a few lines of NumPy: an optimizer's rule, a schedule, or an `Activation`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from nnlib.common.errors import InputError
from nnlib.core.algebra import Array

MOST_MOMENTS = 4
# What a rule may read of its optimizer, with values to try it on.
RULE_CONSTANTS = {"rate": 0.3, "weight_decay": 0.07, "momentum": 0.6, "rms_decay": 0.85, "beta1": 0.8, "beta2": 0.95}
RULE_CONSTANTS |= {"first_correction": 0.36, "second_correction": 0.0975}


@dataclass(frozen=True)
class Own:
    """Functions under a name, which stands for them as a setting's value."""

    setting: ClassVar[str]
    name: str

    def __str__(self) -> str:
        return str(self.name)

    @property
    def title(self) -> str:
        return f"{type(self).__name__} {self.name!r}"

    @property
    def is_built_in(self) -> bool:
        return False

    @property
    def functions(self) -> list[Callable[..., Any]]:
        return [getattr(self, name) for name in ("function", "derivative") if hasattr(self, name)]

    def constants(self) -> list[object]:
        """The numbers that its functions take from around them."""
        named: list[object] = []
        for function in filter(inspect.isfunction, self.functions):
            around = inspect.getclosurevars(function)
            named += [*around.nonlocals.values(), *around.globals.values(), *(function.__defaults__ or ())]
        each = (one for value in named for one in (value if isinstance(value, tuple) else [value]))
        return [one for one in each if isinstance(one, int | float | str | np.generic | np.ndarray)]

    def check(self) -> None:
        """Refuse it, with the cause, if training could not use it."""
        raise NotImplementedError

    def failure(self, error: Exception) -> InputError:
        """The error to show when one of its functions has raised."""
        return InputError(f"{self.title} raised {type(error).__name__}: {error}")


@dataclass(frozen=True)
class Rule(Own):
    """An optimizer's elementwise rule, like those of `optimizers`. It keeps as many moments as it returns.

    >>> def sign_step(weights, gradient, moments, optimizer):
    ...     velocity = 0.9 * moments[0] + gradient
    ...     return weights - optimizer.rate * np.sign(velocity), (velocity,)
    >>> signum = Rule("signum", sign_step)
    """

    setting = "optimizer"
    function: Callable[[Array, Array, Array, Any], tuple[Array, Any]]

    @cached_property
    def moments(self) -> int:
        return len(self.tried(rule_examples(MOST_MOMENTS))) - 1

    def check(self) -> None:
        if self.moments > MOST_MOMENTS:
            raise InputError(f"{self.title} returns {self.moments} moments; the limit is {MOST_MOMENTS}.")
        examples = rule_examples(self.moments)
        together = self.tried(examples)
        if not np.isfinite(together).all():
            raise InputError(f"{self.title} must give finite numbers, even where the gradient and the moments are 0.")
        one_by_one = [self.tried(examples[:, [at]]) for at in range(0, examples.shape[1], 8)]
        if not np.allclose(together[:, ::8], np.hstack(one_by_one), rtol=1e-6, atol=0):
            raise InputError(f"{self.title} must update each weight on its own, and alike every time.")

    def tried(self, examples: Array) -> Array:
        """Rows of new weights and moments, from rows of weights, gradients and moments."""
        examples = examples.view()
        examples.flags.writeable = False
        try:
            with np.errstate(all="ignore"):
                returned = self.function(examples[:1], examples[1:2], examples[2:], SimpleNamespace(**RULE_CONSTANTS))
        except Exception as error:
            raise InputError(f"{self.failure(error)}. It is given arrays, and must return new ones.") from error
        match returned:
            case (weights, [*moments]) if all(np.size(one) == examples.shape[1] for one in (weights, *moments)):
                return np.vstack([weights, *moments])
        raise InputError(f"{self.title} must return `weights, (moment, ...)` or `weights, ()`, as arrays.")


def rule_examples(moments: int) -> Array:
    """Rows of weights, gradients of every size, and moments. Those are positive, as one may be a square."""
    examples = np.random.default_rng(0).uniform(0.1, 1, (2 + MOST_MOMENTS, 64))
    examples[:2] *= np.sign(np.sin(np.arange(64) * [[1], [2]]))
    examples[1:] *= np.logspace(-9, 2, 64)
    examples[2:, ::3] = examples[1, ::9] = 0  # as at the first step, and for an idle unit
    return examples[: 2 + moments]


@dataclass(frozen=True)
class Schedule(Own):
    """A factor on the learning rate at each step, from an array of the progress of training, which is 0 to 1.

    >>> drop = Schedule("drop", lambda progress: np.where(progress < 0.5, 1, 0.1))
    """

    setting = "schedule"
    function: Callable[[Array], Array]

    def check(self) -> None:
        progress = np.arange(200) / 200
        together = self.factors(progress)
        if not np.allclose(together[::20], [self.factors(one[None])[0] for one in progress[::20]]):
            raise InputError(f"{self.title} must turn each number into a factor on its own, and alike every time.")
        if not together.any():
            raise InputError(f"{self.title} is 0 throughout, so nothing would be learnt.")

    def factors(self, progress: Array) -> Array:
        try:
            with np.errstate(all="ignore"):
                factors = np.broadcast_to(np.asarray(self.function(progress.copy()), float), progress.shape)
        except Exception as error:
            raise InputError(f"{self.failure(error)}. It is given an array: to branch, use np.where.") from error
        if (wrong := ~(np.isfinite(factors) & (factors >= 0))).any():
            raise InputError(
                f"{self.title} gives {factors[wrong][0]:.4g} at a progress of {progress[wrong][0]:.4g}. "
                "A factor is finite, and 0 or above."
            )
        return factors
