"""What the search tells whoever runs it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from nnlib.common.records import Run


class Listener(Protocol):
    def quiet(self) -> AbstractContextManager[None]:
        """A context in which nothing else of this program computes, for timing."""

    def waiting(self) -> None:
        """The workers are busy and the coordinator is not: a good moment for chores."""

    def expecting(self, cost: float) -> None:
        """About this much training is still to come."""

    def advanced(self, cost: float) -> None: ...

    def recorded(self, runs: Sequence[Run]) -> None:
        """These are in the store, from this call or an earlier one."""
