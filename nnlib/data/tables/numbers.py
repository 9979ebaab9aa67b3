"""Numbers as people and spreadsheets write them: 1.5, 1,5, 1,065.5, 1.065,5, $12, 5%, (12) and 12- for -12."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_SPACES = " \u00a0\u202f"
_GROUPERS = "'\u2019" + _SPACES  # of thousands, whichever the decimal mark
_MONEY = "$€£¥₹"
_SAMPLE_CELLS = 20_000


def _pattern(mark: str, groupers: str) -> str:
    whole = rf"([1-9]\d{{0,2}}([{groupers}]\d{{3}})+|\d+)"
    sign, space = "[-+\u2212]", f"[{_SPACES}]*"
    digits = rf"({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"
    money, amount = f"([{_MONEY}]{space})?", f"{digits}({space}[%{_MONEY}])?"
    return rf"^(({sign}?{money}|[{_MONEY}]{sign}){amount}|{money}\({money}{amount}\)|{amount}-)$"


# By decimal mark. With none known, 1,065 is no number.
NUMBERS = {".": _pattern(".", "," + _GROUPERS), ",": _pattern(",", "." + _GROUPERS), None: _pattern(".", _GROUPERS)}
ANY_NUMBER = f"{NUMBERS['.']}|{NUMBERS[',']}"
EITHER_WAY = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"  # 1.065 is about one, or about a thousand


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return bool(re.match(ANY_NUMBER, cell.strip(), re.ASCII))


def plain_numbers(cells: pa.ChunkedArray) -> NDArray[Any] | None:
    """The quick way, for a column that holds nothing else. Pixels are kept as bytes."""
    for kind in (pa.float64(),) if cells.null_count else (pa.uint8(), pa.float64()):
        try:
            cells[:100].cast(kind)  # a cast that fails is slow, so fail early
            return as_numpy(cells.cast(kind, safe=kind == pa.uint8()), gap=np.nan)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            continue
    return None


def written_numbers(texts: pa.Array, mark: str | None) -> NDArray[np.float64]:
    """NaN for a text that is no number with this decimal mark."""
    are_numbers = pc.match_substring_regex(texts, NUMBERS[mark])
    found = texts.filter(are_numbers)
    values = None if mark == "," else plain_numbers(pa.chunked_array([found]))
    if values is None:
        tidy = pc.replace_substring_regex(found, f"[{'.' if mark == ',' else ','}%{_GROUPERS}{_MONEY}]", "")
        tidy = pc.replace_substring_regex(tidy, r"^\(?(.*)[-)]$", r"-\1")
        tidy = pc.replace_substring(pc.replace_substring(tidy, ",", "."), "\u2212", "-")
        values = as_numpy(tidy.cast(pa.float64())) / np.where(matches(found, "%"), 100, 1)
    numbers = np.full(len(texts), np.nan)
    numbers[as_numpy(are_numbers)] = values
    return numbers


def decimal_mark(columns: list[pa.ChunkedArray]) -> str | None:
    """The mark that most cells of text show, or None if all could be read either way."""
    rows = max(20, _SAMPLE_CELLS // max(len(columns), 1))
    for sample in ([cells[:rows] for cells in columns], columns):
        chunks = [chunk.cast(pa.string()) for cells in sample for chunk in cells.chunks]
        texts = pa.chunked_array(chunks, pa.string()).drop_null()
        texts = pc.utf8_trim_whitespace(texts.filter(pc.match_substring_regex(texts, "[.,]")))
        lead = int(matches(texts, NUMBERS["."]).sum()) - int(matches(texts, NUMBERS[","]).sum())
        if lead:
            break
    return "." if lead > 0 else "," if lead else None


def matches(texts: pa.Array | pa.ChunkedArray, pattern: str) -> NDArray[np.bool_]:
    return as_numpy(pc.match_substring_regex(texts, pattern))


def as_numpy(cells: pa.Array | pa.ChunkedArray, gap: float = 0) -> NDArray[Any]:
    """Arrow's own `to_numpy` imports pandas, which takes as long as reading a large file."""
    if pa.types.is_boolean(cells.type):
        return as_numpy(cells.cast(pa.uint8())).view(np.bool_)
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    arrays = [np.from_dlpack(chunk.fill_null(gap) if chunk.null_count else chunk) for chunk in chunks]
    return np.concatenate(arrays) if arrays else np.empty(0, np.uint8)
