"""Labels as they were written, and the classes or the measurement that they make."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.data.strays import stray_notes
from nnlib.data.tables.categories import is_gap

MAX_CLASSES = 2000
_FEW_CLASSES = 20
_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "<na>", "null", "none"})
_CLASS_NAME = re.compile(r"(class(es)?|digit)[\W_]*(id|label|no|number|index)?$")
MEASUREMENT_NAME = re.compile(r".*(price|value|cost|charges|strength|sales|salary|income|score|rating)|medv|mpg")
_COUNT_NAME = re.compile(r"(.*[\W_])?(age|amount|count|size|quantity|(year|month|week|day|hour|minute|point)s)")

_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?(e[-+]\d+)?", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True, eq=False)
class WrittenLabels:
    """One a row, before the task is known. A measurement is never spelt out, which would take long."""

    name: str | None
    numbers: NDArray[np.float64]  # NaN for a label that is none
    are_numbers: bool  # and not words, or codes such as 007
    spellings: Callable[[], tuple[Sequence[object], NDArray[Any]]]  # the different ones, and each row's position
    locate: Callable[[int], str]  # words where a row is


def read_labels(
    train: WrittenLabels, test: WrittenLabels | None, task: str | None, is_image: bool, origin: str
) -> tuple[NDArray[Any], list[str], list[str]]:
    """The labels of both in order, as positions in the classes or as a measurement; the classes; and sentences."""
    if task == "regression" or (task is None and _is_measurement(train, is_image)):
        numbers = [_measurements(one) for one in (train, test) if one]
        low, high = numbers[0].min(), numbers[0].max()
        if low == high:
            raise InputError(f"Every label of {origin} is {low:g}, so there is nothing to learn.")
        note = f"The task is regression: the label is a measurement, from {low:g} to {high:g}."
        note += " For classes, use --task classification." * (task is None)
        return np.concatenate(numbers), [], [note, *stray_notes([one for one in (train, test) if one])]

    labels = _Classed.of(train)
    classes = _classes_of(labels, origin)
    notes = _doubts_about(labels, classes)
    if task is None and train.are_numbers and len(classes) > 2 and not is_image:
        notes.append(f"The task is classification, into {len(classes):,} classes. For numbers, use --task regression.")
    return np.concatenate([labels.among(classes), *([_known(test, classes)] if test else [])]), classes, notes


def _is_measurement(labels: WrittenLabels, is_image: bool) -> bool:
    """Few values are classes. So are more whole numbers that are called classes, or run evenly under no other name."""
    if not labels.are_numbers:
        return False
    values, counts = np.unique(labels.numbers[np.isfinite(labels.numbers)], return_counts=True)
    if len(values) <= 2:
        return False
    are_whole, do_repeat = (values == values.round()).all(), len(values) <= counts.sum() / 2
    if not are_whole:
        return len(values) > _FEW_CLASSES / 2 or not do_repeat
    is_run = np.ptp(values) < max(1.25 * len(values), 10)
    if not do_repeat:
        return not (is_run and len(values) <= 10)
    name = (labels.name or "").lower()
    if is_image or _CLASS_NAME.search(name):
        return len(values) > MAX_CLASSES
    is_even = counts.min() >= counts.max() / 10 or name in ("label", "labels")
    is_named = bool(MEASUREMENT_NAME.fullmatch(name) or _COUNT_NAME.fullmatch(name))
    return len(values) > _FEW_CLASSES and (is_named or not (is_run and is_even and values[0] in (0, 1)))


def _measurements(labels: WrittenLabels) -> NDArray[np.float64]:
    if len(rows := np.flatnonzero(~(np.abs(labels.numbers) < 1e38))):
        spellings, codes = labels.spellings()
        cell = str(spellings[codes[rows[0]]]).strip()
        fault = "is missing" if is_gap(cell) else f"{cell[:60]!r} is not a number that can be learnt"
        raise InputError(f"{labels.locate(int(rows[0]))}: the label {fault}.")
    return labels.numbers


@dataclass(frozen=True, eq=False)
class _Classed:
    names: list[str]  # each different label
    codes: NDArray[np.intp]  # each row's position in `names`

    @classmethod
    def of(cls, labels: WrittenLabels) -> "_Classed":
        """A missing label is refused."""
        (spellings, codes), locate = labels.spellings(), labels.locate
        names = [str(spelling).strip() for spelling in spellings]
        # Among words, "None" or "NA" may well be a class. Among numbers it is a gap.
        are_numbers = all(_NUMBER.fullmatch(name) or name.lower() in _MISSING for name in names)
        gaps = [code for code, name in enumerate(names) if name.lower() in (_MISSING if are_numbers else {"", "nan"})]
        if gaps:
            raise InputError(f"{locate(int(np.isin(codes, gaps).argmax()))}: the label is missing.")
        if broken := [code for code, name in enumerate(names) if name.count("\n") > 1]:
            raise InputError(f"{locate(int(np.isin(codes, broken).argmax()))}: a quote in the label is not closed.")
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
    """The same for `Setosa`, `SETOSA` and `'Setosa.'`. In labels as short as `a` and `Aa`, letter case is the point."""
    plain = re.sub(r"^'(.+)'$", r"\1", unicodedata.normalize("NFKC", name))
    plain = re.sub(r"(?<=\w)\.$", "", plain)
    return plain.casefold() if len(plain) > 2 or plain.lower() == "no" else plain


def _classes_of(labels: _Classed, origin: str) -> list[str]:
    """Each class in its commonest spelling: in order of value if they are all numbers, else alphabetical."""
    rarest_first = np.argsort(np.bincount(labels.codes), kind="stable")
    spelt = {label_key(labels.names[code]): labels.names[code] for code in rarest_first}
    classes, rows = [spelt[key] for key in sorted(spelt)], len(labels.codes)
    if len(classes) == 1:
        raise InputError(f"{origin} has a single class, {classes[0]!r}; a classifier needs two or more.")
    if len(classes) > min(MAX_CLASSES, max(rows // 2, 10)):
        raise InputError(
            f"{origin} has {len(classes):,} different labels in {rows:,} rows, which looks like a measurement or an "
            f"id. Classes number at most half the rows, and at most {MAX_CLASSES:,}. Name the column with --label, "
            "or use --task regression."
        )
    return sorted(classes, key=_value) if all(map(_NUMBER.fullmatch, classes)) else classes


def _doubts_about(labels: _Classed, classes: list[str]) -> list[str]:
    """Sentences on labels that may be slips of the hand."""
    doubts = []
    if respelt := sorted(set(labels.names) - set(classes)):
        doubts.append(f"{listed(respelt)} joined the class that differs only in letter case or punctuation.")
    if gaps := [name for name in classes if name.lower() in _MISSING]:
        doubts.append(f"{listed(gaps)} counts as a class, not as a missing label.")
    if lone := [classes[position] for position in np.flatnonzero(np.bincount(labels.among(classes)) == 1)]:
        doubts.append(f"Only one row has the label {listed(lone)}.")
    return doubts


def _known(test: WrittenLabels, classes: list[str]) -> NDArray[np.int64]:
    labels = _Classed.of(test)
    positions = labels.among(classes)
    if len(rows := np.flatnonzero(positions < 0)):
        unseen = list(dict.fromkeys(labels.names[code] for code in labels.codes[rows]))
        raise InputError(
            f"{test.locate(int(rows[0]))}: the test set has labels that the training data lacks: {listed(unseen)}. "
            f"The training data has {listed(classes)}."
        )
    return positions


def listed(names: Sequence[str]) -> str:
    """The first few of a user's names, quoted for a message."""
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(repr(name[:60]) for name in names[:5]) + more


def _value(name: str) -> float:
    return float(name.replace(",", "."))
