"""One column of a table, and what kind of values it holds."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nnlib.data.tables.categories import GAP, TRUTHS
from nnlib.data.tables.dates import LIKE_A_DATE, typed_days, written_days
from nnlib.data.tables.numbers import ANY_NUMBER, as_numpy, matches, plain_numbers, written_numbers

_FEW_VALUES = 20
_SAMPLE_ROWS = 2000
_POSTCODE_NAME = re.compile(r"(.* )?(zip|(zip|post|postal) ?code|plz)")


@dataclass(frozen=True, eq=False)
class Column:
    name: str | None  # None if the table has no header
    position: int  # from 1
    cells: pa.ChunkedArray
    mark: str | None = None  # the decimal mark
    is_declared_category: bool = False  # by pandas

    def __str__(self) -> str:
        return f"column {self.position}" + (f" ({self.name[:60]!r})" if self.name else "")

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def key(self) -> str:
        return name_key(self.name or "")

    @property
    def is_written(self) -> bool:
        """Whether the cells are text, and not values of a type of their own."""
        return str(getattr(self.cells.type, "value_type", self.cells.type)).endswith(("string", "null"))

    @cached_property
    def spellings(self) -> tuple[pa.Array, NDArray[np.int32]]:
        """The different cells as text, in order of appearance, and each row's position among them."""
        texts = self.cells.cast(pa.large_string())
        texts = pc.utf8_trim_whitespace(texts.fill_null("") if texts.null_count else texts)
        encoded = pc.dictionary_encode(pc.utf8_title(texts) if pa.types.is_boolean(self.cells.type) else texts)
        whole = encoded.combine_chunks()
        return whole.dictionary, as_numpy(whole.indices)

    def cell(self, row: int) -> str:
        return str(self.cells[row : row + 1].cast(pa.large_string())[0].as_py() or "").strip()

    def where(self, pattern: str) -> NDArray[np.bool_]:
        """For each row, whether its cell matches."""
        texts, codes = self.spellings
        return matches(texts, pattern)[codes]

    @cached_property
    def _plain_numbers(self) -> NDArray[Any] | None:
        is_plain = not (pa.types.is_temporal(self.cells.type) or (self.is_written and self.mark == ","))
        return plain_numbers(self.cells) if is_plain else None

    @cached_property
    def numbers(self) -> NDArray[Any]:
        """NaN where a cell holds no number. True is 1."""
        if self._plain_numbers is not None:
            return self._plain_numbers
        texts, codes = self.spellings
        numbers = written_numbers(texts, self.mark if self.is_written else ".")
        for word, digit in TRUTHS.items():
            numbers[matches(texts, f"(?i)^{word}$")] = int(digit)
        return numbers[codes]

    @cached_property
    def days(self) -> dict[str, NDArray[np.float64]]:
        """Since 1970, by whether the day or the month is taken to come first. NaN where a cell holds no date."""
        if pa.types.is_timestamp(self.cells.type) or pa.types.is_date(self.cells.type):
            return dict.fromkeys(("day first", "month first"), typed_days(self.cells))
        texts, codes = self.spellings
        is_like = pc.match_substring_regex(texts, LIKE_A_DATE)
        is_dated = as_numpy(is_like)
        positions = np.where(is_dated, is_dated.cumsum() - 1, -1)[codes]
        readings = written_days(texts.filter(is_like))
        return {order: np.append(days, np.nan)[positions] for order, days in readings.items()}

    @cached_property
    def gaps(self) -> NDArray[np.bool_]:
        return self.where(GAP) if self._plain_numbers is None else np.isnan(self._plain_numbers)

    @cached_property
    def different(self) -> int:
        return len(self.spellings[0] if self._plain_numbers is None else np.unique(self._plain_numbers))

    @property
    def is_whole(self) -> bool:
        return self.kind == "number" and bool((self.numbers == self.numbers.round())[~self.gaps].all())

    @property
    def holds_words(self) -> bool:
        return self.kind in ("category", "text") and not self.where(ANY_NUMBER)[~self.gaps].all()

    @cached_property
    def kind(self) -> str:
        """One of "number", "category", "date", "text" (ids and free text) and "empty"."""
        filled = len(self) - int(self.gaps.sum())
        if not filled:
            is_named = self.is_written and len(set(self.spellings[0].to_pylist()) - {""}) > 1  # None or Not sure
            return "category" if is_named else "empty"
        if self.is_declared_category or pa.types.is_boolean(self.cells.type):
            return "category"
        if self._holds_numbers(filled):
            if not (_POSTCODE_NAME.fullmatch(self.key) or self._has_leading_zeros()):
                return "number"
        elif self.where(LIKE_A_DATE).any() and np.isfinite(np.fmin(*self.days.values())).sum() > filled / 2:
            return "date"
        return "text" if self.different > max(filled / 2, 10) else "category"

    def _holds_numbers(self, filled: int) -> bool:
        """A few words among numbers are slips, to be refused. `3+` among 0, 1 and 2 is none, nor is `PC 17599`."""
        if self._plain_numbers is not None:
            return True
        is_word = ~(self.gaps | self.where(ANY_NUMBER))
        words, different_words = is_word.sum(), len(np.unique(self.spellings[1][is_word]))
        is_level = words > 1 and self.different <= _FEW_VALUES
        return not (words > filled / 2 or is_level or (words > filled / 10 and different_words > 10))

    def _has_leading_zeros(self) -> bool:
        """Whether these are codes, such as 01067."""
        if not self.is_written or (self.numbers != self.numbers.round())[~self.gaps].any():
            return False
        step = max(_SAMPLE_ROWS, len(self) // 10)
        samples = (self.cells[at : at + _SAMPLE_ROWS].cast(pa.string()).drop_null() for at in range(0, len(self), step))
        return any(matches(sample, r"^\s*0\d+\s*$").any() for sample in samples)


def name_key(name: str) -> str:
    """What is left of a column's name without letter case and spacing. pandas calls a blank name "Unnamed: 0"."""
    return "" if re.fullmatch(r"Unnamed: [\d.]+", name) else re.sub(r"[\s_]+", " ", name).strip().casefold()
