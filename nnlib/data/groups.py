"""Which rows belong together: those that repeat one another, and those of one group."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.data.raw import blocks
from nnlib.data.splits import Rows

_LEAST_PATTERNS = 20


def row_patterns(values: NDArray[Any]) -> Rows:
    """For each row, the first row with the same features."""
    hashes = np.empty(len(values), np.int64)
    for block in blocks(*values.shape):
        rows = np.add(values[block], 0, order="C")  # adding 0 turns -0.0 into 0.0
        hashes[block] = np.fromiter(map(hash, rows.view(f"V{rows[0].nbytes}").ravel().tolist()), np.int64)
    return _first_alike(hashes)


def linked_rows(patterns: Rows, stated: NDArray[np.int64] | None) -> tuple[Rows, list[str]]:
    """For each row, the first of those that it must stay with; and sentences on repeats."""
    rows = np.arange(len(patterns))
    groups = rows if stated is None else np.where(stated == 0, rows, _first_alike(stated))
    repeats = int(np.sum(patterns != rows))
    if not repeats:
        return groups, []
    linked = patterns if stated is None else _joined(patterns, groups)
    # With so few patterns, new rows will repeat them too, and holding one out would hide part of the problem.
    if len(rows) - repeats < _LEAST_PATTERNS or (stated is not None and np.bincount(linked).max() > len(rows) / 2):
        return groups, [f"{repeats:,} rows repeat another's features: too many to keep them on one side of a split."]
    return linked, [f"Rows that repeat another's features ({repeats:,}) stay with it in every split that nnlib makes."]


def _first_alike(keys: NDArray[Any]) -> Rows:
    order = np.argsort(keys)
    starts = np.flatnonzero(np.concatenate([[True], keys[order[1:]] != keys[order[:-1]]]))
    first = np.empty_like(order)
    first[order] = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(keys)))
    return first


def _joined(patterns: Rows, groups: Rows) -> Rows:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(groups), bool), (patterns, groups)), shape=(len(groups),) * 2)
    return _first_alike(connected_components(links, directed=False)[1][groups])
