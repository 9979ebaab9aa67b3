"""From a user's data to a Dataset: read, check, split, scale."""

import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.data.dataset import Dataset, Examples
from nnlib.data.labels import Labels, classes_of, doubts_about, label_key, listed
from nnlib.data.limits import require_memory
from nnlib.data.raw import RawExamples
from nnlib.data.readers.sources import as_examples, find
from nnlib.data.scaling import Scaling
from nnlib.data.splits import holdout_split

_BLOCK_VALUES = 1 << 18  # scaled at a time, so that no second copy of the data is made


@dataclass(frozen=True)
class RawDataset:
    """Everything that was read, unscaled."""

    name: str
    train: RawExamples
    test: RawExamples | None
    unlabelled: RawExamples | None

    def all(self) -> list[RawExamples]:
        return [raw for raw in (self.train, self.test, self.unlabelled) if raw]


def load_dataset(
    data: Any, test: Any = None, *, label: str | None = None, shrink: int | None = None, seed: int = 0
) -> Dataset:
    """Read `data` and `test`, each a name, a file, a folder, (inputs, labels) or a DataFrame.

    `label` names the label column, `shrink` is the side in pixels that images are shrunk to, and `seed` picks the
    rows that are held out if there is no labelled test set. A Dataset is read again if given a test set, a label or a
    side, and keeps its own seed.
    """
    if isinstance(test, Dataset):
        test = test.arguments["data" if test.arguments["test"] is None else "test"]
    given = {"test": test, "label": label, "shrink": shrink}
    if isinstance(data, Dataset):
        changes = {name: value for name, value in given.items() if value is not None}
        return load_dataset(**data.arguments | changes) if changes else data
    dataset = assemble(read_raw(data, test, label), shrink, seed)
    return replace(dataset, arguments={"data": data, "seed": seed, **given})


def read_raw(data: Any, test: Any = None, label: str | None = None) -> RawDataset:
    first, *others = find(data)
    train = as_examples(first, label)
    if test is not None:
        others.append(find(test)[-1])
    # The later one wins, so that `test` takes the place of the data's own test set.
    by_kind = {raw.labels is None: raw for raw in (as_examples(other, label, train.schema) for other in others)}
    name = Path(data).expanduser().absolute().name if isinstance(data, str | os.PathLike) else "arrays"
    return RawDataset(name, train, test=by_kind.get(False), unlabelled=by_kind.get(True))


def assemble(read: RawDataset, shrink: int | None = None, seed: int = 0) -> Dataset:
    train, test, unlabelled = read.train, read.test, read.unlabelled
    classes = classes_of(_labels_of(train), train.origin)
    labels = _labels_of(train).among(classes)
    values = sum(raw.values.size for raw in read.all())
    require_memory(4 * values, f"{train.origin} holds {values:,} values")
    notes = [note for raw in read.all() for note in raw.notes] + doubts_about(_labels_of(train), classes)

    if test:
        train_rows, test_rows = np.arange(len(train)), np.arange(len(test))
        test_labels = _known_labels(test, classes)
    else:
        train_rows, test_rows = holdout_split(labels, seed)
        test_labels = labels[test_rows]
        notes.append(
            f"With no labelled test set, {len(test_rows):,} of the {len(train):,} rows were held out to test on, "
            f"stratified by class (seed {seed})."
        )

    scaling = Scaling.fit(train, train_rows, shrink)
    test, unlabelled = (other and scaling.conformed(other) for other in (test, unlabelled))
    notes += [note for other in (test, unlabelled) if other for note in other.notes]
    all_labels = np.concatenate([labels, test_labels]) if test else labels
    with ThreadPoolExecutor(1) as beside:  # hashing takes as long as scaling, and neither holds the interpreter
        hashing = beside.submit(fingerprint, [train, test] if test else [train], scaling, all_labels, classes)
        train_inputs = _scaled(train, train_rows, scaling)
    digest = hashing.result()
    form = json.dumps([digest, scaling.image_shape, scaling.pixel_range is None])
    return Dataset(
        name=read.name,
        train=Examples(train_inputs, labels[train_rows]),
        test=Examples(_scaled(test or train, test_rows, scaling), test_labels),
        unlabelled=_scaled(unlabelled, np.arange(len(unlabelled)), scaling) if unlabelled else None,
        unlabelled_ids=unlabelled.ids if unlabelled else None,
        classes=classes,
        scaling=scaling,
        fingerprint=digest,
        split_key=hashlib.sha256(form.encode() + train_rows.astype("<i8").tobytes()).hexdigest()[:16],
        test_rows=test_rows,
        held_out=test is None,
        notes=tuple(dict.fromkeys(notes)),
        arguments={},
    )


def fingerprint(read: list[RawExamples], scaling: Scaling, labels: NDArray[np.int64], classes: list[str]) -> str:
    """A digest of the examples in the order read.

    Pixels count as scaled. Other features count as written, since their scaling depends on the split. Shrinking
    counts by its side, since its rounding depends on the processor.
    """
    digest = hashlib.sha256(json.dumps([scaling.schema.features, scaling.shrink, *map(label_key, classes)]).encode())
    unshrunk = replace(scaling, shrink=None)
    for raw in read:
        for block in _blocks(raw, len(raw)):
            rows = unshrunk.apply(raw.values[block]) if scaling.pixel_range else raw.values[block]
            digest.update(np.add(rows, 0, dtype=np.float32, order="C").data)  # adding 0 turns -0.0 into 0.0
    digest.update(labels.astype("<i8").data)
    return digest.hexdigest()[:16]


def _labels_of(raw: RawExamples) -> Labels:
    if raw.labels is None:
        raise InputError(
            f"{raw.origin} has no labels to train on. Name a table's label column with --label, keep an IDX file "
            "of labels beside its images, or sort pictures into a subfolder a class."
        )
    return raw.labels


def _known_labels(test: RawExamples, classes: list[str]) -> NDArray[np.int64]:
    labels = _labels_of(test)
    positions = labels.among(classes)
    if len(rows := np.flatnonzero(positions < 0)):
        unseen = list(dict.fromkeys(labels.names[code] for code in labels.codes[rows]))
        raise InputError(
            f"{test.origin} has labels that the training data lacks: {listed(unseen)}, first in example "
            f"{rows[0] + 1:,}. The training data has {listed(classes)}."
        )
    return positions


def _scaled(raw: RawExamples, rows: NDArray[np.intp], scaling: Scaling) -> NDArray[np.float32]:
    inputs = np.empty((len(rows), scaling.apply(raw.values[:1]).shape[1]), np.float32)
    for block in _blocks(raw, len(rows)):
        inputs[block] = scaling.apply(raw.values[rows[block]])
    return inputs


def _blocks(raw: RawExamples, rows: int) -> list[slice]:
    step = max(1, _BLOCK_VALUES // raw.schema.features)
    return [slice(start, start + step) for start in range(0, rows, step)]
