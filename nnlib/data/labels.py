"""Labels as they were written, and the classes that they make."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError

MAX_CLASSES = 2000
_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "<na>", "null", "none"})

_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?(e[-+]\d+)?", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True, eq=False)
class Labels:
    names: list[str]  # each different label
    codes: NDArray[np.intp]  # each row's position in `names`

    @classmethod
    def of(cls, spellings: Iterable[object], codes: NDArray[Any], locate: Callable[[int], str]) -> "Labels":
        """Labels from their different spellings. A missing one is refused, and `locate` words where its row is."""
        names = ["" if spelling is None else str(spelling).strip() for spelling in spellings]
        # Among words, "None" or "NA" may well be a class. Among numbers it is a gap.
        are_numbers = all(_NUMBER.fullmatch(name) or name.lower() in _MISSING for name in names)
        gaps = [code for code, name in enumerate(names) if name.lower() in (_MISSING if are_numbers else {"", "nan"})]
        if gaps:
            raise InputError(f"{locate(int(np.isin(codes, gaps).argmax()))}: the label is missing.")
        words = np.flatnonzero(np.array([not _NUMBER.fullmatch(name) for name in names])[codes])
        if 0 < len(words) < len(codes) / 10 and len(set(codes[words])) == len(words):
            word = names[codes[words[0]]]
            raise InputError(f"{locate(int(words[0]))}: the label {word[:60]!r} is a stray word among numbers.")
        if are_numbers and all(_value(name).is_integer() for name in names):
            # 5.0 and 5.000e+00 are how programs save the label 5.
            names = [str(int(_value(name))) if re.search("[.,eE]", name) else name for name in names]
        return cls(names, codes.astype(np.intp))

    def among(self, classes: Sequence[str]) -> NDArray[np.int64]:
        """Each row's position in `classes`, or -1."""
        positions = {label_key(name): position for position, name in enumerate(classes)}
        return np.array([positions.get(label_key(name), -1) for name in self.names], np.int64)[self.codes]


def label_key(name: str) -> str:
    """The same for `Setosa` and `SETOSA`. In labels as short as `a` and `Aa`, letter case is the point."""
    plain = unicodedata.normalize("NFKC", name)
    return plain.casefold() if len(plain) > 2 or plain.lower() == "no" else plain


def classes_of(labels: Labels, origin: str) -> list[str]:
    """Each class in its commonest spelling: in order of value if they are all numbers, else alphabetical."""
    rarest_first = np.argsort(np.bincount(labels.codes), kind="stable")
    spelt = {label_key(labels.names[code]): labels.names[code] for code in rarest_first}
    classes, rows = [spelt[key] for key in sorted(spelt)], len(labels.codes)
    if len(classes) == 1:
        raise InputError(f"{origin} has a single class, {classes[0]!r}; a classifier needs two or more.")
    if len(classes) > min(MAX_CLASSES, max(rows // 2, 10)):
        raise InputError(
            f"{origin} has {len(classes):,} different labels in {rows:,} rows, which looks like a measurement or an "
            f"id. Classes number at most half the rows, and at most {MAX_CLASSES:,}. Name the column with --label."
        )
    return sorted(classes, key=_value) if all(map(_NUMBER.fullmatch, classes)) else classes


def doubts_about(labels: Labels, classes: list[str]) -> list[str]:
    """Sentences on labels that may be slips of the hand."""
    doubts = []
    if respelt := sorted(set(labels.names) - set(classes)):
        doubts.append(f"{listed(respelt)} joined the class that differs only in letter case or encoding.")
    if gaps := [name for name in classes if name.lower() in _MISSING]:
        doubts.append(f"{listed(gaps)} counts as a class, not as a missing label.")
    if lone := [classes[position] for position in np.flatnonzero(np.bincount(labels.among(classes)) == 1)]:
        doubts.append(f"Only one row has the label {listed(lone)}.")
    return doubts


def listed(names: Sequence[str]) -> str:
    """The first few of a user's names, quoted for a message."""
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(repr(name[:60]) for name in names[:5]) + more


def _value(name: str) -> float:
    return float(name.replace(",", "."))
