"""Columns that name a row, or the person or thing that several rows belong to."""

import re
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from nnlib.data.raw import Ids
from nnlib.data.tables.column import Column
from nnlib.data.tables.table import Table, without

_NUMBERED = r"( ?(#|no\.?|nr\.?|num|number|code|id))?"
_ID_NAME = re.compile(r"id|.*[ .-]id|(image|img|row|sample|record)id|level 0|index level \d")
_LIKELY_ID_NAME = re.compile(rf"index|idx|id .*|(row|sample|record|case){_NUMBERED}|n[or]\.?|#|(file ?)?name")
_PERSON_NAME = re.compile(rf"(subject|patient|participant|person|speaker|writer|user|customer|client){_NUMBERED}")
_REMARK_NAME = re.compile(r"(remark|note|comment|description)s?")
_MEASURE_NAME = re.compile(r"x|t|time|year|month|week|day|hour|age")
_ROWS_TO_SHOW_AN_ID = 100
_LEAST_GROUPS = 10


def id_columns(table: Table, columns: list[Column]) -> list[Column]:
    """Those that name or count the rows, or name what they belong to."""
    ids = [column for column in columns if _is_called_id(column)]
    others = without(columns, ids)
    indexes = list(takewhile(lambda column: table.has_header and not column.key, others))  # pandas leaves them unnamed
    is_counted = len(others) > 1 and table.labels is None and _counts_rows(others[0], table)
    return ids + (indexes or others[: int(is_counted)])


def is_coded_category(column: Column) -> bool:
    """Whether an id, such as `shop_id`, has too few values to be one."""
    return bool(column.key) and column.different < min(_LEAST_GROUPS, len(column) / 2) and not _is_index(column)


def group_column(ids: list[Column], is_ordered: bool) -> Column | None:
    """The id whose many values repeat, a person's before others. Rows in order of time have none that is spread out."""
    groups = [
        column
        for column in ids
        if column.key and not _is_index(column) and _LEAST_GROUPS <= column.different < np.sum(~column.gaps)
        if not is_ordered or np.count_nonzero(np.diff(column.spellings[1])) < column.different
    ]
    return min(groups, key=lambda column: not _PERSON_NAME.fullmatch(column.key), default=None)


def groups_in(column: Column) -> NDArray[np.int64]:
    texts, codes = column.spellings
    return np.array([hash(text) for text in texts.to_pylist()], np.int64)[codes] * ~column.gaps


def submission_id(ids: list[Column]) -> Column | None:
    """The id that a submission should repeat: one that tells all rows apart, if any does."""
    named = [column for column in ids if column.key and not _is_index(column)]
    return min(named, key=lambda column: len(named) > 1 and column.different < len(column), default=None)


def ids_in(column: Column) -> Ids:
    texts, codes = column.spellings
    return Ids(column.name or "", np.array(texts.to_pylist(), object)[codes].tolist())


def without_remarks(columns: list[Column]) -> list[Column]:
    return [c for c in columns if not (_REMARK_NAME.fullmatch(c.key) and (c.kind != "number" or c.gaps.any()))]


def _is_index(column: Column) -> bool:
    return column.key.startswith(("index", "level"))


def _is_called_id(column: Column) -> bool:
    is_id = _ID_NAME.fullmatch(column.key) or re.search("[a-z](Id|ID)$", column.name or "")
    is_person, is_likely = _PERSON_NAME.fullmatch(column.key), _LIKELY_ID_NAME.fullmatch(column.key)
    if not (is_id or is_person or is_likely) or (column.kind in ("number", "date") and not column.is_whole):
        return False
    is_many = is_person and column.different >= _LEAST_GROUPS
    return bool(is_id or is_many or column.different == len(column) or (column.key, column.position) == ("index", 1))


def _counts_rows(column: Column, table: Table) -> bool:
    if column.kind == "text":
        return column.different == len(table)
    if len(table) < 5 or _MEASURE_NAME.fullmatch(column.key) or not column.is_whole or column.different < len(table):
        return False
    is_run = np.ptp(column.numbers.astype(np.float64)) == len(table) - 1
    # With no name to go by, whole numbers that never repeat are an id too.
    return bool(is_run or (not table.has_header and len(table) >= _ROWS_TO_SHOW_AN_ID))
