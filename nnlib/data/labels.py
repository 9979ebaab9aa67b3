"""Labels as they were written, and the classes that they make."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.errors import InputError

MAX_CLASSES = 2000
MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "<na>", "null", "none"})

_NUMBER = re.compile(r"[-+]?\d+([.,]\d*(e[-+]?\d+)?)?", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True, eq=False)
class Labels:
    names: list[str]  # each different label
    codes: NDArray[np.intp]  # each row's position in `names`

    @classmethod
    def of(cls, spellings: Iterable[object], codes: NDArray[Any], locate: Callable[[int], str]) -> "Labels":
        """Labels from their different spellings. A missing one is refused, and `locate` words where its row is."""
        names = ["" if spelling is None else str(spelling).strip() for spelling in spellings]
        # Among words, "None" or "NA" may well be a class. Among numbers it is a gap.
        are_numbers = all(_NUMBER.fullmatch(name) or name.lower() in MISSING for name in names)
        gaps = [code for code, name in enumerate(names) if name.lower() in (MISSING if are_numbers else {"", "nan"})]
        if gaps:
            raise InputError(f"{locate(int(np.isin(codes, gaps).argmax()))}: the label is missing.")
        if are_numbers and all(_value(name).is_integer() for name in names):
            # 5.0 and 5.000e+00 are how programs save the label 5.
            names = [str(int(_value(name))) if re.search("[.,]", name) else name for name in names]
        return cls(names, codes.astype(np.intp))

    def among(self, classes: Sequence[str]) -> NDArray[np.int64]:
        """Each row's position in `classes`."""
        positions = {name: position for position, name in enumerate(classes)}
        return np.array([positions[name] for name in self.names], np.int64)[self.codes]


def classes_of(labels: Labels, origin: str) -> list[str]:
    """The classes in a fixed order: by value if they are all numbers, else alphabetical."""
    classes = sorted(set(labels.names))
    rows = len(labels.codes)
    if len(classes) == 1:
        raise InputError(f"{origin} has a single class, {classes[0]!r}; a classifier needs two or more.")
    if len(classes) > min(MAX_CLASSES, max(rows // 2, 10)):
        raise InputError(
            f"{origin} has {len(classes):,} different labels in {rows:,} rows, which looks like a measurement or an "
            f"id. Classes number at most half the rows, and at most {MAX_CLASSES:,}. Name the column with --label."
        )
    return sorted(classes, key=_value) if all(map(_NUMBER.fullmatch, classes)) else classes


def doubts_about(classes: Sequence[str], counts: NDArray[np.intp]) -> list[str]:
    """Sentences on classes that may be slips of the hand."""
    doubts = []
    first_spelling: dict[str, str] = {}
    twins = [(first, name) for name in classes if (first := first_spelling.setdefault(name.casefold(), name)) != name]
    if twins:
        doubts.append(f"{twins[0][0]!r} and {twins[0][1]!r} differ only in letter case, and count as two classes.")
    if gaps := [name for name in classes if name.lower() in MISSING]:
        doubts.append(f"{listed(gaps)} counts as a class, not as a missing label.")
    if lone := [name for name, count in zip(classes, counts, strict=True) if count == 1]:
        doubts.append(f"Only one row has the label {listed(lone)}.")
    return doubts


def listed(names: Sequence[str]) -> str:
    """The first few of a user's names, quoted for a message."""
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(repr(name[:60]) for name in names[:5]) + more


def _value(name: str) -> float:
    return float(name.replace(",", "."))
