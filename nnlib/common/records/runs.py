"""Trials and finals as MLflow's runs, and the addresses of those."""

from __future__ import annotations

import struct
from dataclasses import dataclass, field
from typing import Literal

from nnlib.common.records.about import Value

Mark = Literal["recommended", "best of its option", ""]
Status = Literal["complete", "diverged", "pruned"]


@dataclass(frozen=True)
class Standing:
    """Where a trial or a final stands among the others. It can change as the study is continued."""

    rank: tuple[float, ...] = ()  # sorts the best first
    colour: str = ""  # its option's
    chosen: Mark = ""

    @property
    def text(self) -> str:
        """Sorts as the runs rank, with the recommended one first.

        MLflow's views sort by one key, and pin no run. A place, such as 3rd, would have to be written again to every
        run that a newcomer overtakes.
        """
        group = 0 if self.chosen == "recommended" else 1 if self.rank else 2
        # Floats order as their bits do, once the sign is flipped and, if negative, the rest. Adding 0.0 rids -0.0.
        bits = [int.from_bytes(struct.pack(">d", number + 0.0)) for number in self.rank]
        digits = "".join(f"{one ^ (2**64 - 1 if one >> 63 else 2**63):016x}" for one in bits)
        return f"{group}{digits} {self.colour} {self.chosen}".strip()


@dataclass(frozen=True)
class Run:
    """A trial or a final with its means over seeds: one MLflow child run."""

    kind: Literal["trial", "final"]
    key: str  # unique within the revision, and the same whenever it is derived again
    name: str
    option: str
    status: Status
    params: dict[str, Value]
    summary: dict[str, float]
    curves: dict[str, list[float]]
    started: float  # Unix time
    ended: float
    standing: Standing = field(default_factory=Standing)


@dataclass(frozen=True)
class Links:
    """Where a study or a network is in MLflow's UI."""

    run_id: str
    run: str
    finals: str = ""  # the run table, filtered to the finals
    children: dict[str, str] = field(default_factory=dict)  # Run.key -> address; trial 7's key is "trial-7"
