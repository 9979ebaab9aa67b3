"""Categories and dates, read within the graph. It has few operators on text, so it forgives less than nnlib does."""

from typing import Any

import numpy as np
from onnx import TensorProto

from nnlib.data.tables.categories import GAP, category_name
from nnlib.data.tables.encoding import Category
from nnlib.models.export.tracing import Traced

DATE_FORM = "text such as 2024-03-31 or 2024-03-31 14:05:00"
_MONTH = r"\d{4}-(0[1-9]|1[0-2])"
_TIME = r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?"
_DATE = rf"{_MONTH}-(0[1-9]|[12]\d|3[01])([ T]{_TIME})?"
_INDEX = np.zeros((1, 1), np.int64)


def one_hot(cells: Traced, category: Category) -> Any:
    """Each spelling that is listed here lights the input that nnlib gives it. Any other is a new value."""
    spellings = sorted({spelling for value in ["", *category.values] for spelling in _spellings(value)})
    places = category.places([category_name(spelling.strip()) for spelling in spellings])
    new = len(category.values)
    gap = int(category.places(["#NULL!"])[0])  # as for any gap that training did not spell so
    table = {"keys_strings": spellings, "values_int64s": places.tolist(), "default_int64": new}
    place: Any = cells.then("LabelEncoder", like=_INDEX, domain="ai.onnx.ml", **table)
    place = np.where((place == new).then("And", _match(cells, GAP)), gap, place)
    return (place == np.arange(category.width)).astype(np.float32)


def _spellings(value: str) -> set[str]:
    """As pandas and spreadsheets pass it on: True for true, 7 or 7.0 for 007, or with the space after a comma."""
    forms = {value, value.lower(), value.upper(), value.title()}
    if (digits := value.removesuffix(".0")).isdecimal():
        forms |= {(digits.lstrip("0") or "0") + ending for ending in ("", ".0")}
    return forms | {f" {value}", f"{value} "}


def days(cells: Any) -> Any:
    """Since 1970, and NaN for a gap. A cell in another form stops the run, in a node whose name says why."""
    is_gap, refusal = _match(cells, GAP), f"{cells.name} takes {DATE_FORM}"
    cells = np.where(is_gap, "1970-01-01", cells)
    cells = np.where(_match(cells, _MONTH), _joined(cells, "-01"), cells)
    cells = np.where(_match(cells, _TIME), _joined(np.where(is_gap, "", "1970-01-01 "), cells), cells)
    cells = np.where(_match(cells, _DATE), cells, "none-none-none")

    day, time = _split(_joined(cells, " 0"), " ", 2)  # each part that may be left out gets a 0 to fall back on
    day, time = _split(_joined(day, "T", time), "T", 2)
    parts: Any = np.hstack([*_split(day, "-", 3), *_split(_joined(time, ":0:0"), ":", 3)])
    parts = parts.then("Cast", like=np.zeros(parts.shape), to=TensorProto.DOUBLE, name=refusal)
    year, month, day, hour, minute, second = (parts[:, [at]] for at in range(6))

    year, month = year + (month - 3) // 12, (month - 3) % 12  # from March on, so that a leap day comes last
    whole = 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day - 719_469
    return np.where(is_gap, np.nan, whole + ((hour * 60 + minute) * 60 + second) / 86_400)


def _match(cells: Traced, pattern: str) -> Any:
    return cells.then("RegexFullMatch", like=np.zeros(cells.shape, bool), pattern=pattern)


def _joined(cells: Any, *endings: Any) -> Any:
    for ending in endings:
        cells = cells.then("StringConcat", ending)
    return cells


def _split(cells: Traced, delimiter: str, count: int) -> list[Any]:
    """The first parts of each cell, as a column each."""
    parts = cells.reshape(-1).then("StringSplit", outputs=2, delimiter=delimiter)
    return [parts[:, [at]] for at in range(count)]
