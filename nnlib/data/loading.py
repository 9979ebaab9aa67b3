"""From a user's data to a Dataset: read, check, split, prepare."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.data.dataset import Dataset, Prepared
from nnlib.data.groups import linked_rows, row_patterns
from nnlib.data.labels import label_key, listed, read_labels
from nnlib.data.options import DataOptions
from nnlib.data.preparation import Preparation, fit_preparation
from nnlib.data.raw import RawExamples, blocks
from nnlib.data.readers.sources import find, matched, training_examples
from nnlib.data.splits import FOLDS, Rows, Split, holdout_split, ordered_folds, split_by

VERSION = 2  # raised whenever the same rows would be prepared or split in another way
SMALL_TABLE = 2000  # rows, up to which a fifth of them is too few to score on
_TEST = 102  # a stream of random numbers


@dataclass(frozen=True)
class RawDataset:
    """Everything that was read."""

    name: str
    train: RawExamples
    test: RawExamples | None
    unlabelled: RawExamples | None


def load_dataset(
    data: Any,
    test: Any = None,
    *,
    label: str | None = None,
    shrink: int | None = None,
    task: str | None = None,
    drop: Sequence[str] | None = None,
    category: Sequence[str] | None = None,
    group: str | None = None,
    split: str | None = None,
    folds: int | None = None,
    seed: int = 0,
) -> Dataset:
    """Read `data` and `test`, each a name, a file, a folder, (inputs, labels) or a DataFrame.

    `seed` picks the rows of every split; the other options are DataOptions'. A Dataset is read again if given a test
    set or an option, and keeps its own seed.
    """
    options = DataOptions(label, shrink, task, drop or (), category or (), group, split, folds)
    if isinstance(test, Dataset):
        test = test.arguments["data" if test.arguments["test"] is None else "test"]
    if isinstance(data, Dataset):
        changes = {name: value for name, value in asdict(options).items() if value not in (None, ())}
        changes |= {} if test is None else {"test": test}
        return load_dataset(**data.arguments | changes) if changes else data
    dataset = assemble(read_raw(data, test, options), options, seed)
    return replace(dataset, arguments={"data": data, "test": test, **dataset.arguments})


def read_raw(data: Any, test: Any, options: DataOptions) -> RawDataset:
    first, *others = find(data)
    if test is not None:
        others.append(find(test)[-1])
    train = training_examples(first, options, others[-1] if others else None)
    # The later one wins, so that `test` takes the place of the data's own test set.
    by_kind = {raw.labels is None: raw for raw in (matched(other, train.schema) for other in others)}
    name = Path(data).expanduser().absolute().name if isinstance(data, str | os.PathLike) else "arrays"
    return RawDataset(name, train, test=by_kind.get(False), unlabelled=by_kind.get(True))


def assemble(read: RawDataset, options: DataOptions, seed: int = 0) -> Dataset:
    train, test, unlabelled = read.train, read.test, read.unlabelled
    if train.labels is None:
        raise InputError(
            f"{train.origin} has no labels to train on. Name a table's label column with --label, keep an IDX file "
            "of labels beside its images, or sort pictures into a subfolder a class."
        )
    is_image = train.schema.shape is not None
    test_labels = test.labels if test else None
    labels, classes, doubts = read_labels(train.labels, test_labels, options.task, is_image, train.origin)
    preparation = fit_preparation(train, np.arange(len(train)), options.shrink) if is_image else None
    if preparation:
        test, unlabelled = (other and preparation.conformed(other) for other in (test, unlabelled))
    raw = train.joined(test) if test else replace(train, labels=None)
    notes = [note for one in (train, test, unlabelled) if one for note in one.notes] + doubts

    with ThreadPoolExecutor(1) as beside:  # hashing takes as long as preparing, and does not hold the interpreter
        hashing = beside.submit(fingerprint, raw, preparation, labels, classes)
        patterns = row_patterns(raw.values)
        groups, on_repeats = linked_rows(patterns, raw.groups)
        is_ordered = options.split == "ordered" or (options.split is None and train.origin == "digits")
        rows = np.arange(len(raw))
        split = Split(*np.split(rows, [len(train)])) if test else _held_out(labels, classes, groups, is_ordered, seed)
        order, train_rows = np.concatenate(split), rows[: len(split.train)]
        arranged = raw if test else replace(raw, values=raw.values[order])
        if not (preparation and preparation.pixel_range):
            preparation = fit_preparation(arranged, train_rows, options.shrink)
        standard = Prepared.of(arranged, labels[order], train_rows, preparation)

    is_small = not (test or is_image or is_ordered) and 2 * FOLDS <= len(raw) <= SMALL_TABLE
    # With fewer than three groups, a fold would leave none to validate on.
    folds = options.folds or (min(FOLDS, count) if is_small and (count := len(np.unique(groups))) >= 3 else 1)
    form = [VERSION, hashing.result(), preparation.image_shape, bool(preparation.pixel_range), is_ordered, folds, seed]
    repeats = np.isin(patterns[split.scored], patterns[split.train])
    dataset = Dataset(
        name=read.name,
        raw=replace(arranged, groups=None),
        labels=labels[order],
        train_count=len(train_rows),
        classes=classes,
        standard=standard,
        unlabelled=unlabelled,
        positions=order,
        groups=groups[order],
        repeats=repeats,
        held_out=test is None,
        is_ordered=is_ordered,
        folds=folds,
        seed=seed,
        fingerprint=hashing.result(),
        split_key=_digest([*form, len(train_rows)], [order.astype("<i8"), groups.astype("<i8")]),
        notes=(),
        test_notes=(),
        arguments=asdict(options) | {"seed": seed},
    )
    if options.folds:
        dataset.outer_splits()  # refuses too many
    test_notes = tuple(_on_test_rows(dataset, raw.groups))
    return replace(dataset, notes=tuple(dict.fromkeys([*notes, *on_repeats, *test_notes])), test_notes=test_notes)


def fingerprint(raw: RawExamples, preparation: Preparation | None, labels: NDArray[Any], classes: list[str]) -> str:
    """A digest of the examples in the order read.

    Pixels count as scaled. Other features count as written, since their preparation depends on the split. Shrinking
    counts by its side, since its rounding depends on the processor.
    """
    top = preparation and preparation.pixel_range
    kinds = None if raw.schema.is_numeric else raw.schema.kinds
    about = [raw.schema.features, getattr(preparation, "shrink", None), *map(label_key, classes)]
    each = (raw.values[block] for block in blocks(*raw.values.shape))
    values = (np.divide(rows, top or 1, dtype=np.float32 if top else np.float64, order="C") for rows in each)
    arrays = chain((np.add(rows, 0, out=rows) for rows in values), [labels])  # adding 0 turns -0.0 into 0.0
    return _digest(about + ([kinds, raw.categories] if kinds else []), arrays)


def _digest(about: object, arrays: Iterable[NDArray[Any]]) -> str:
    digest = hashlib.sha256(json.dumps(about).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]


def _held_out(labels: NDArray[Any], classes: list[str], groups: Rows, is_ordered: bool, seed: int) -> Split:
    if not is_ordered:
        return holdout_split(labels, groups, np.random.default_rng([seed, _TEST]))
    rows = np.arange(len(labels))
    split = split_by(rows, ordered_folds(rows, groups, FOLDS), -1)
    if classes and len(unlearnt := np.setdiff1d(labels, labels[split.train])):
        raise InputError(
            f"Only the last rows have the label {listed([classes[label] for label in unlearnt])}, so an ordered split "
            "leaves none to train on. If the file is sorted by its label, use --split random."
        )
    return split


def _on_test_rows(dataset: Dataset, stated_groups: NDArray[np.int64] | None) -> list[str]:
    notes, count, labels = [], len(dataset.test), dataset.test.labels
    if dataset.held_out:
        how = "the last ones" if dataset.is_ordered else f"stratified by their label (seed {dataset.seed})"
        notes.append(
            f"With no labelled test set, {count:,} of the {len(dataset.labels):,} rows were held out to test on, {how}."
        )
    elif stated_groups is not None:
        seen, tested = np.split(stated_groups, [dataset.train_count])
        if shared := np.isin(tested, seen[seen != 0]).sum():
            notes.append(f"{shared:,} test rows belong to groups of the training data, which flatters the score.")
    if dataset.classes and (unscored := np.delete(dataset.classes, labels).tolist()):
        notes.append(f"No test row has the label {listed(unscored)}, so it is not scored.")
    if repeated := dataset.repeats.sum():
        notes.append(f"{repeated:,} of the {count:,} test rows also occur in the training data, flattering the score.")
    return notes
