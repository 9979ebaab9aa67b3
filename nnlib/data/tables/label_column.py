"""Which column of a table holds the labels."""

import re

import numpy as np

from nnlib.common.errors import InputError
from nnlib.data.images.pixels import are_numbered, square_shape
from nnlib.data.labels import MEASUREMENT_NAME, listed
from nnlib.data.tables.column import Column
from nnlib.data.tables.table import Table

LABEL_NAMES = frozenset({"label", "labels", "class", "classes", "target", "class label", "class id", "digit"})
_OUTCOME_NAME = re.compile(r"survived|churn|outcome|diagnosis")  # wherever it stands
_CLASS_NAME = re.compile(r"y|species|category|quality|cultivar|variety")  # if it stands first or last
_MEASUREMENT_NAME = re.compile(f"y|{MEASUREMENT_NAME.pattern}")
_MOST_LIKELY_CLASSES = 100


def label_by_absence(table: Table, columns: list[Column], test: Table) -> Column | None:
    """The one column that the test file lacks; or, if none has a usual name, the one that it leaves empty."""
    is_labelled = any(end.key in LABEL_NAMES and holds_classes(end) for end in _ends(test.columns))
    if is_labelled or not test.has_header or any(column.key in ("label", "labels", "target") for column in columns):
        return None
    theirs = {column.key: column for column in test.columns}
    lacking = [column for column in columns if column.key not in theirs]
    if not (lacking or label_by_name(table, columns)):
        lacking = [column for column in columns if theirs[column.key].kind == "empty" != column.kind]
    return lacking[0] if len(lacking) == 1 and lacking[0].key else None


def label_by_name(table: Table, columns: list[Column]) -> Column | None:
    """The column that is called what labels are usually called."""
    ends = _ends(columns)
    named = [column for column in columns if column.key in LABEL_NAMES]
    if all(column.key == "class" and column not in ends for column in named):  # which may be a ticket's
        named += [c for c in columns[-1:] if _MEASUREMENT_NAME.fullmatch(c.key) and c.kind != "empty"]
        named += [c for c in columns if _OUTCOME_NAME.fullmatch(c.key) and holds_classes(c)]
        named += [c for c in ends if _CLASS_NAME.fullmatch(c.key) and holds_classes(c)]
    return _only(table, list(dict.fromkeys(named)))


def label_by_values(table: Table, columns: list[Column]) -> Column | None:
    """The only plausible column: one that holds classes, or a measurement that stands last or is named like one."""
    names = [column.name for column in columns if column.name]
    is_unnamed = not names or are_numbered(names)
    if len(columns) < 2 or (square_shape(len(columns)) and is_unnamed and not any(c.holds_words for c in columns)):
        return None  # no column to spare, as in a whole image
    if len(names) > 2 and not is_unnamed:
        for odd, others in ((columns[0], names[1:]), (columns[-1], names[:-1])):
            if are_numbered(others) and (holds_classes(odd) or odd.kind == "number"):
                return odd

    first, last = columns[0], columns[-1]
    measurement = [last] * (last.kind == "number")
    if square_shape(len(columns) - 1) and sum(column.kind != "number" for column in columns) <= 1:
        candidates = [c for c in columns if c.holds_words] or [end for end in (first, last) if holds_classes(end)]
        # A corner pixel is nearly always blank.
        return _only(table, [c for c in candidates if np.mean(c.numbers == 0) <= 0.8] or candidates or measurement)
    if not is_unnamed:
        named = [column for column in columns if column.kind == "number" and _MEASUREMENT_NAME.fullmatch(column.key)]
        plausible = [*filter(holds_classes, columns), *named]
        return _only(table, list(dict.fromkeys(plausible + measurement)))
    ends = [end for end in (first, last) if holds_classes(end) and (end.holds_words or not last.holds_words)]
    return _only(table, ends or [c for c in columns if c.holds_words and holds_classes(c)] + measurement)


def holds_classes(column: Column) -> bool:
    if column.kind != "number":
        return column.kind == "category" and column.different > 1
    if not column.is_whole:
        return False
    numbers = column.numbers[np.isfinite(column.numbers)]  # a gap is reported once the column is known for labels
    different = np.unique(numbers).astype(np.float64).clip(-1e300, 1e300)
    is_few = len(different) <= min(_MOST_LIKELY_CLASSES, len(numbers) / 5)
    is_run = 0 < len(different) <= max(len(numbers) / 2, 10) and np.ptp(different) < max(1.25 * len(different), 10)
    return len(different) > 1 and bool(is_few or is_run)


def _ends(columns: list[Column]) -> list[Column]:
    return columns[:1] + columns[-1:]


def _only(table: Table, candidates: list[Column]) -> Column | None:
    if len(candidates) < 2:
        return candidates[0] if candidates else None
    used = table.used_columns()

    def unlikeliness(column: Column) -> tuple[int, ...]:
        is_named = any(name.fullmatch(column.key) for name in (_OUTCOME_NAME, _CLASS_NAME, _MEASUREMENT_NAME))
        is_one_of_many = column.kind == "number" and used[-2] in candidates and used[-2].kind == "number"
        is_last = column is used[-1] and not is_one_of_many
        return -column.position * is_named, not is_last, column is not used[0], column.different != 2

    names = listed([column.name or str(column.position) for column in sorted(candidates, key=unlikeliness)])
    raise InputError(
        f"Cannot tell which column of {table.origin} holds the labels; it could be {names}. "
        "Choose with --label: a name, a number from 1, first or last."
    )
