"""Dates as people write them, as days since 1970: 2024-03-31 14:05, 31.03.2024, 3/31/24 2:05 PM, 31 March 2024.

A time alone is one of the first day.
"""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nnlib.data.tables.numbers import as_numpy

_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
LIKE_A_DATE = (
    rf"^(\d{{4}}[-/]\d\d$|[A-Za-z]{{3,9}}[- ]\d{{4}}$|\d\d?:\d\d|{_WEEKDAY}"
    r"(\d{1,4}|[A-Za-z]{3,9})[-/. ]+(\d{1,2}|[A-Za-z]{3,9})[-/., ]+\d{1,4}($|[ T,]))"
)
_FORMATS = {
    "month": ("%Y %m", "%b %Y", "%B %Y"),
    "plain": ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%d %b %y"),
    "day first": ("%d %m %Y", "%d %m %y"),
    "month first": ("%m %d %Y", "%m %d %y"),
}
_DAY_AND_TIME = (
    rf"(?s)^{_WEEKDAY}(?P<day>.*?)(?:(?:^|T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[AaPp][Mm])? ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d)?)?$"
)
_EPOCH = datetime(1970, 1, 1)


def typed_days(cells: pa.Array | pa.ChunkedArray) -> NDArray[np.float64]:
    """Of Arrow's dates and timestamps, by the local clock."""
    local = pc.local_timestamp(cells) if getattr(cells.type, "tz", None) else cells
    ticks = local.cast(pa.timestamp("us"), safe=False).cast(pa.int64()).cast(pa.float64(), safe=False)
    return np.asarray(as_numpy(ticks, gap=np.nan) / 86_400e6)


def written_days(texts: pa.Array) -> dict[str, NDArray[np.float64]]:
    """The days by the local clock, read "day first" and read "month first". NaN for a text that is no date that way."""
    with suppress(pa.ArrowInvalid):
        texts[:100].cast(pa.timestamp("us"))  # a cast that fails is slow, so fail early
        return dict.fromkeys(("day first", "month first"), typed_days(texts.cast(pa.timestamp("us"))))
    parts = pc.extract_regex(texts, _DAY_AND_TIME)
    hour, minute, second = (
        as_numpy(pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.float64())) for name in ("hour", "minute", "second")
    )
    morning, afternoon = (as_numpy(pc.starts_with(parts.field("half"), half, ignore_case=True)) for half in "ap")
    seconds = (np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour) * 60 + minute) * 60 + second
    days = pc.dictionary_encode(parts.field("day"))
    spelt, codes = days.dictionary.to_pylist(), as_numpy(days.indices)
    return {
        order: (np.array([_day(text, order) for text in spelt])[codes] * 86_400 + seconds) / 86_400
        for order in ("day first", "month first")
    }


def _day(text: str, order: str) -> float:
    # Nobody puts the month first between full stops.
    for form in _FORMATS["plain"] + _FORMATS["month"] + _FORMATS["day first" if "." in text else order]:
        with suppress(ValueError):
            return (datetime.strptime(re.sub("[-/., ]+", " ", text), form) - _EPOCH).days
    return np.nan if text else 0
