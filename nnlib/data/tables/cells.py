"""Numbers as people and spreadsheets write them: 1.5, 1,5, 1,065.5, 1.065,5, TRUE."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_TRUTH = {"true": "1", "false": "0"}
_GAPS = "' \u00a0\u202f\u2019"  # that group thousands, whichever the decimal mark


def _number(mark: str, groupers: str) -> re.Pattern[str]:
    whole = rf"([1-9]\d{{0,2}}([{groupers}]\d{{3}})+|\d+)"
    return re.compile(rf"[-+\u2212]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?", re.ASCII)


_NUMBERS = {".": _number(".", "," + _GAPS), ",": _number(",", "." + _GAPS), None: _number(".", _GAPS)}


@lru_cache(maxsize=1024)
def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    text = _plain(cell)
    return bool(_NUMBERS["."].fullmatch(text) or _NUMBERS[","].fullmatch(text))


def column_numbers(columns: list[pa.ChunkedArray]) -> list[NDArray[Any]]:
    """Each column's numbers, with NaN for a cell that holds none."""
    with np.errstate(over="ignore"):  # what overflows is refused later, by row and column
        plain = [_cast(cells) for cells in columns]
        mark = (
            _decimal_mark(columns)
            if any(_has_commas(c) for c, n in zip(columns, plain, strict=True) if n is None)
            else "."
        )
        return [
            _spelt_out(cells, mark) if numbers is None or (mark == "," and _is_text(cells)) else numbers
            for cells, numbers in zip(columns, plain, strict=True)
        ]


def spellings(cells: pa.ChunkedArray) -> tuple[list[str], NDArray[np.int32]]:
    """The different cells of a column as text, and each row's position among them."""
    encoded = pc.dictionary_encode(cells).unify_dictionaries().combine_chunks()
    texts = ["" if cell is None else str(cell) for cell in encoded.dictionary.to_pylist()]
    indices = encoded.indices.cast(pa.int32())
    used, codes = np.unique(_as_numpy([indices], gap=len(texts)), return_inverse=True)
    return [texts[code] if code < len(texts) else "" for code in used], codes.astype(np.int32)


def _cast(cells: pa.ChunkedArray) -> NDArray[Any] | None:
    """The quick way, for a column of plain numbers. Pixels are kept as bytes."""
    if pa.types.is_temporal(cells.type) or pa.types.is_dictionary(cells.type):
        return None
    for kind in (pa.float64(),) if cells.null_count else (pa.uint8(), pa.float64()):
        try:
            cells[:100].cast(kind)  # a cast that fails is slow, so fail early
            numbers = _as_numpy(cells.cast(kind, safe=kind == pa.uint8()).chunks, gap=np.nan)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            continue
        return numbers if numbers.dtype == np.uint8 else numbers.astype(np.float32)
    return None


def _as_numpy(chunks: list[pa.Array], gap: float) -> NDArray[Any]:
    """Arrow's own `to_numpy` imports pandas, which takes as long as reading a large file."""
    return np.concatenate([np.from_dlpack(chunk.fill_null(gap) if chunk.null_count else chunk) for chunk in chunks])


def _is_text(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def _has_commas(cells: pa.ChunkedArray) -> bool:
    return _is_text(cells) and bool(pc.any(pc.match_substring(cells, ",")).as_py())


def _decimal_mark(columns: list[pa.ChunkedArray]) -> str | None:
    """The mark that most cells show, or None if all could be read either way, as 1,065 can."""
    votes = {".": 0, ",": 0}
    for cells in filter(_is_text, columns):
        for cell in pc.unique(cells[:1000]).drop_null().to_pylist():
            marks = [mark for mark in votes if _NUMBERS[mark].fullmatch(_plain(cell))]
            if len(marks) == 1:
                votes[marks[0]] += 1
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def _spelt_out(cells: pa.ChunkedArray, mark: str | None) -> NDArray[np.float32]:
    texts, codes = spellings(cells)
    grouper = "." if mark == "," else ","
    tidy = str.maketrans({",": ".", "\u2212": "-"} | dict.fromkeys(grouper + _GAPS, ""))
    plain = map(_plain, texts)
    values = [float(text.translate(tidy)) if _NUMBERS[mark].fullmatch(text) else np.nan for text in plain]
    return np.array(values).astype(np.float32)[codes]


def _plain(cell: str) -> str:
    text = cell.strip()
    return _TRUTH.get(text.lower(), text)
