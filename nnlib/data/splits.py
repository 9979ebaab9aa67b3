"""Folds of rows that keep each group whole: stratified at random, or in consecutive blocks.

scikit-learn's StratifiedGroupKFold loops over groups in Python, which takes minutes when each row is a group.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError

FOLDS = 5
_PACKS = 200  # more groups of a class than this are dealt out in packs
_QUANTILES = 10

Rows = NDArray[np.intp]


class Split(NamedTuple):
    train: Rows
    scored: Rows


def stratified_folds(labels: NDArray[Any], groups: Rows, count: int, random: np.random.Generator) -> Rows:
    """Each row's fold. Every class, or every tenth of a measurement, is shared out as evenly as its groups allow."""
    strata = _strata(labels)
    packs, totals = _packs(strata, groups, random), np.bincount(strata)
    pairs, rows = np.unique(packs * len(totals) + strata, return_counts=True)
    sizes = np.bincount(packs)
    starts = np.searchsorted(pairs // len(totals), np.arange(len(sizes) + 1))
    folds, held, filled = np.zeros(len(sizes), np.intp), np.zeros((len(totals), count)), np.zeros(count)
    used = np.flatnonzero(sizes)
    for pack in used[np.argsort(-np.log2(sizes[used]).astype(int), kind="stable")]:  # large ones first
        own = slice(starts[pack], starts[pack + 1])
        its_strata = pairs[own] % len(totals)
        # To the fold that has the least share of its classes so far, and among equals to the smallest.
        fold = folds[pack] = np.lexsort([filled, rows[own] / totals[its_strata] ** 2 @ held[its_strata]])[0]
        held[its_strata, fold] += rows[own]
        filled[fold] += sizes[pack]
    return folds[packs]


def ordered_folds(positions: Rows, groups: Rows, count: int) -> Rows:
    """Each row's block. A group goes where its rows stand on average."""
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(groups)
    order = np.argsort(np.bincount(groups, positions) / sizes, kind="stable")
    blocks = np.empty_like(order)
    blocks[order] = (np.cumsum(sizes[order]) - sizes[order] / 2) * count // len(groups)
    return blocks[groups]


def split_by(rows: Rows, folds: Rows, fold: int) -> Split:
    """Scored on one fold. Where the groups are too few to fill them all, the filled ones come round again."""
    filled = np.flatnonzero(np.bincount(folds))
    if len(filled) < 2:
        raise InputError(f"{len(rows):,} rows, in the groups that they make, are too few to hold any out.")
    is_scored = folds == filled[fold % len(filled)]
    return Split(rows[~is_scored], rows[is_scored])


def holdout_split(labels: NDArray[Any], groups: Rows, random: np.random.Generator) -> Split:
    """About a fifth of the rows to test on. A class has rows on both sides, unless it is all in one group."""
    folds = stratified_folds(labels, groups, FOLDS, random)
    sizes = np.bincount(folds)
    is_test = folds == np.argmin(np.abs(sizes - len(labels) / FOLDS))
    if labels.dtype.kind == "i":
        for side in (True, False):  # training comes last, so that it has every class
            for label in np.setdiff1d(labels, labels[is_test == side]):
                own = groups[labels == label]
                if not side or own.min() < own.max():
                    is_test[groups == random.choice(own)] = side
    return split_by(np.arange(len(labels)), is_test.astype(np.intp), 1)


def share_of_rows(labels: NDArray[Any], groups: Rows, share: float, random: np.random.Generator) -> Rows:
    """About that share of every class, and at least one of its groups. A larger share holds a smaller one's rows."""
    groups = np.unique(groups, return_inverse=True)[1]
    sizes, rarest = np.bincount(groups), _rarest(_strata(labels), groups)
    order = np.lexsort([random.permutation(len(sizes)), rarest])
    totals = np.bincount(rarest, sizes)
    ahead = np.empty(len(sizes))  # the rows before each group, in its class
    ahead[order] = np.cumsum(sizes[order]) - sizes[order] - (np.cumsum(totals) - totals)[rarest[order]]
    is_taken = (ahead == 0) | (ahead + sizes / 2 <= share * totals[rarest])
    return np.flatnonzero(is_taken[groups])


def _strata(labels: NDArray[Any]) -> Rows:
    """Each row's class or quantile, numbered from the rarest."""
    if labels.dtype.kind == "f":
        count = min(_QUANTILES, max(1, len(labels) // (2 * FOLDS)))
        labels = np.searchsorted(np.quantile(labels, np.arange(1, count) / count), labels)
    return np.argsort(np.argsort(np.bincount(labels), kind="stable")).take(labels)


def _rarest(strata: Rows, groups: Rows) -> Rows:
    """The stratum that each group counts as. A number that no row has lies beyond them all."""
    rarest = np.full(groups.max() + 1, strata.max() + 1)
    np.minimum.at(rarest, groups, strata)
    return rarest


def _packs(strata: Rows, groups: Rows, random: np.random.Generator) -> Rows:
    """Each row's pack: the groups of each class are shuffled, and dealt into a few."""
    rarest = _rarest(strata, groups)
    shuffled = random.permutation(np.flatnonzero(rarest <= strata.max()))
    order = shuffled[np.argsort(rarest[shuffled].astype(np.int16), kind="stable")]
    packs = np.zeros_like(rarest)
    packs[order] = rarest[order] * _PACKS + np.arange(len(order)) % _PACKS
    return packs.take(groups)
