"""Spellings: those of a gap, and those that name the same category."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# For Python's regular expressions and Arrow's alike.
GAP = (
    r"(?i)^(|\?+|-+|\.|–|—|n\.?a\.?|n/a|nan|nat|<na>|null|none|nil|missing|unknown|no data|not [a-z]+|\\n"
    r"|#n/a|#nv|#div/0!|#value!|#num!|#null!)$"
)
TRUTHS = {"true": "1", "false": "0"}


def is_gap(cell: str) -> bool:
    return bool(re.match(GAP, cell.strip()))


def category_name(cell: str) -> str:
    return cell.lower() if cell.lower() in TRUTHS else unicodedata.normalize("NFC", cell)


def counts_in_any_case(counts: NDArray[np.intp], names: Sequence[str]) -> NDArray[np.intp]:
    """With those of `MALE` and `male` moved to a commoner `Male`. Between `aa` and `Aa`, case is the point."""
    merged, leaders = np.zeros_like(counts), dict[str, int]()
    for code in sorted(np.flatnonzero(counts).tolist(), key=lambda code: (-counts[code], names[code])):
        leader = leaders.get(name := names[code], code)
        merged[leader] += counts[code]
        if leader == code and len(name) > 2 and not is_gap(name):
            leaders |= {case: leaders.get(case, code) for case in (name.lower(), name.upper(), name.title())}
    return merged


def positions_among(spellings: Sequence[str], known: Sequence[str]) -> NDArray[np.intp]:
    """Each spelling's position in `known`, or -1.

    One that is not there may have passed through pandas or a spreadsheet, which turn 007 into 7.0 and NA into nothing.
    """
    exact = {name: position for position, name in enumerate(known)}
    if all(name in exact for name in spellings):
        return np.array([exact[name] for name in spellings], np.intp)
    loose = {_loosely(name): position for name, position in reversed(exact.items())}
    return np.array([exact[name] if name in exact else loose.get(_loosely(name), -1) for name in spellings], np.intp)


def _loosely(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).casefold().removesuffix(".")
    whole = re.fullmatch(r"0*(\d+?)([.,]0*)?", plain)
    return whole[1] if whole else "" if is_gap(plain) else TRUTHS.get(plain, plain)
