"""Seeded, stratified splits."""

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError

Split = tuple[NDArray[np.intp], NDArray[np.intp]]

_VALIDATION, _TEST = 101, 102  # separate streams, so that one seed can serve both purposes


def validation_split(labels: NDArray[np.int64], seed: int, share: float = 0.2) -> Split:
    """Row numbers to train and to validate on. Their sizes are the same for every seed."""
    return _stratified(labels, np.random.default_rng([seed, _VALIDATION]), share)


def holdout_split(labels: NDArray[np.int64], seed: int, share: float = 0.2) -> Split:
    """Row numbers to train and to test on, for data that brings no labelled test set."""
    return _stratified(labels, np.random.default_rng([seed, _TEST]), share)


def _stratified(labels: NDArray[np.int64], random: np.random.Generator, share: float) -> Split:
    counts = np.bincount(labels)
    # Rounding the running total keeps the whole, and each class, within a row of its share.
    quotas = np.diff(np.ceil(np.round(np.cumsum(counts) * share, 6)), prepend=0).astype(int)
    quotas = np.minimum(quotas, np.maximum(counts - 1, 0))  # every class keeps a row to train on
    if not quotas.any():
        raise InputError(f"{len(labels)} rows in {np.count_nonzero(counts)} classes are too few to hold any out.")

    shuffled = random.permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    rank_in_class = np.arange(len(labels)) - np.repeat(np.cumsum(counts) - counts, counts)
    is_held = rank_in_class < np.repeat(quotas, counts)
    return np.sort(by_class[~is_held]), np.sort(by_class[is_held])
