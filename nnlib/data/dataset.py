"""Labelled rows, their splits, and inputs prepared from any of their training rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.errors import InputError
from nnlib.common.metrics import Metric, choose_metric
from nnlib.common.records import DataFacts, ScoredRows
from nnlib.data.limits import require_memory
from nnlib.data.preparation import Preparation, Target, fit_preparation
from nnlib.data.raw import RawExamples
from nnlib.data.splits import FOLDS, Rows, Split, ordered_folds, share_of_rows, split_by, stratified_folds

_VALIDATION, _OUTER, _SHARE = 101, 103, 107  # separate streams, so that one seed can serve every purpose
_EXCERPT_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Examples:
    inputs: NDArray[np.float32]  # (rows, features), prepared
    labels: NDArray[Any]  # (rows,): positions in Dataset.classes, or a measurement in its own units

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True, eq=False)
class Excerpt(Examples):
    """Enough test rows to draw a network by, and few enough to keep with it."""

    image_shape: tuple[int, ...] | None


@dataclass(frozen=True, eq=False)
class Prepared:
    """Every labelled row, prepared by what was learnt from some of them."""

    inputs: NDArray[np.float32]
    targets: NDArray[Any]  # what a network learns: positions of classes, or the standardised measurement
    target: Target | None  # None for classes
    preparation: Preparation

    @classmethod
    def of(cls, raw: RawExamples, labels: NDArray[Any], rows: Rows, preparation: Preparation) -> "Prepared":
        width = preparation.width
        require_memory(4 * len(raw) * width, f"{raw.origin} makes {len(raw):,} rows of {width:,} inputs")
        return cls(preparation.inputs(raw), *_targets(labels, rows), preparation)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows are numbered with the training rows first, and the test rows after them."""

    name: str
    raw: RawExamples
    labels: NDArray[Any]
    train_count: int
    classes: list[str]  # as written; none for a measurement
    standard: Prepared  # from the training rows
    unlabelled: RawExamples | None
    positions: Rows  # of each row among those read
    groups: Rows  # equal for rows that stay on one side of every split
    repeats: NDArray[np.bool_]  # for each test row, whether a training row has the same features
    held_out: bool  # the test rows were cut from the training file
    is_ordered: bool  # folds are consecutive blocks
    folds: int  # that a study is cross-fitted in; 1 if it is scored on the test rows
    seed: int
    fingerprint: str  # of all labelled rows in the order read, whatever the format
    split_key: str  # of the fingerprint, the preparation and every split
    notes: tuple[str, ...]  # how it was read
    test_notes: tuple[str, ...]  # those of the notes that cross-fitting makes untrue
    arguments: dict[str, Any]  # of `load_dataset`, to read it again in another way

    @property
    def task(self) -> str:
        return "classification" if self.classes else "regression"

    @property
    def train(self) -> Examples:
        return Examples(self.standard.inputs[: self.train_count], self.labels[: self.train_count])

    @property
    def test(self) -> Examples:
        return Examples(self.standard.inputs[self.train_count :], self.labels[self.train_count :])

    def excerpt(self) -> Excerpt:
        rows = np.sort(np.random.default_rng(self.seed).permutation(len(self.test))[:_EXCERPT_ROWS])
        return Excerpt(self.test.inputs[rows], self.test.labels[rows], self.image_shape)

    def labelled(self) -> Examples:
        return Examples(self.standard.inputs, self.labels)

    @property
    def preparation(self) -> Preparation:
        return self.standard.preparation

    @property
    def features(self) -> int:
        """Inputs a row. Another fold's preparation may have a few more or fewer."""
        return self.preparation.width

    @property
    def outputs(self) -> int:
        return len(self.classes) or 1

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        """(height, width) or (height, width, 3), after any shrinking."""
        return self.preparation.image_shape

    @property
    def rows_in_file(self) -> Rows:
        """Where each row stands among the examples of its own file, from 0."""
        is_second_file = (self.positions >= self.train_count) & (not self.held_out)
        return self.positions - self.train_count * is_second_file

    def test_split(self) -> Split:
        return Split(*np.split(np.arange(len(self.labels)), [self.train_count]))

    def outer_splits(self) -> list[Split]:
        """The test split alone; or, to cross-fit, splits that score every labelled row once."""
        if self.folds == 1:
            return [self.test_split()]
        rows = np.arange(len(self.labels))
        folds = self._folds(rows, self.folds, _OUTER)
        if len(np.unique(folds)) < self.folds:
            raise InputError(f"{self.name} has too few rows, or groups of rows, for {self.folds} folds.")
        return [split_by(rows, folds, fold) for fold in range(self.folds)]

    def validation_split(self, number: int, rows: Rows | None = None) -> Split:
        """Of `rows`, or else of the training rows. Numbers 0 to 4 score disjoint folds, 5 to 9 others, and so on."""
        rows = np.arange(self.train_count) if rows is None else rows
        folds = self._folds(rows, FOLDS, _VALIDATION, number // FOLDS)
        if np.mean(folds == 0) > 1.5 / FOLDS:  # one vast group, such as a row repeated 3,000 times, tells least
            folds[folds == 0] = FOLDS
        return split_by(rows, folds, number % FOLDS)

    def share_of(self, rows: Rows, share: float, number: int) -> Rows:
        """Some of `rows`. Each number has its own draw, whose shares are nested."""
        random = np.random.default_rng([self.seed, _SHARE, number])
        return rows[share_of_rows(self.labels[rows], self.groups[rows], share, random)]

    def prepared(self, rows: Rows) -> Prepared:
        """Learnt from `rows` alone. Pixels in a known range need nothing learnt, so they share one matrix."""
        if self.preparation.pixel_range or np.array_equal(rows, np.arange(self.train_count)):
            return Prepared(self.standard.inputs, *_targets(self.labels, rows), self.preparation)
        return Prepared.of(self.raw, self.labels, rows, fit_preparation(self.raw, rows, self.arguments["shrink"]))

    def scored_rows(self) -> Rows:
        """The test rows or, to cross-fit, all labelled rows in the order read."""
        return self.test_split().scored if self.folds == 1 else np.argsort(self.positions)

    def scored(self) -> ScoredRows:
        rows = self.scored_rows()
        groups = self.groups[rows] if len(np.unique(self.groups[rows])) < len(rows) else None
        return ScoredRows(self.labels[rows], groups, self.repeats if self.folds == 1 and self.repeats.any() else None)

    def facts(self, metric: Metric | None = None) -> DataFacts:
        """To cross-fit, every row is both trained and tested on."""
        metric, schema = metric or choose_metric(None, self.task, self.train.labels), self.raw.schema
        train, test, notes = self.train.labels, self.test.labels, list(self.notes)
        if self.folds > 1:
            train = test = self.labels
            notes = [note for note in notes if note not in self.test_notes]
            notes.append(
                f"All {len(test):,} labelled rows are test rows in turn, by cross-fitting in {self.folds} folds. "
                "The saved model is trained on all of them; its score is that of the folds' networks."
            )
        return DataFacts(
            name=self.name,
            fingerprint=self.fingerprint,
            train_rows=len(train),
            test_rows=len(test),
            features=self.features,
            classes=list(self.classes),
            chance=metric.chance(train, test),
            notes=notes,
            held_out=self.held_out,
            train_chance=metric.chance(train, train),
            label=schema.label or "",
            group=schema.group or "",
            validation="blocks" if self.is_ordered else "folds",
        )

    def _folds(self, rows: Rows, count: int, *stream: int) -> Rows:
        if self.is_ordered:
            return ordered_folds(self.positions[rows], self.groups[rows], count)
        random = np.random.default_rng([self.seed, *stream])
        return stratified_folds(self.labels[rows], self.groups[rows], count, random)


def _targets(labels: NDArray[Any], rows: Rows) -> tuple[NDArray[Any], Target | None]:
    target = Target.fit(labels[rows]) if labels.dtype.kind == "f" else None
    return target.standardised(labels) if target else labels, target
