"""Scaled examples, split and ready to train on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnlib.common.records import DataFacts
from nnlib.data.raw import Ids
from nnlib.data.scaling import Scaling


@dataclass(frozen=True, eq=False)
class Examples:
    inputs: NDArray[np.float32]  # (rows, features), scaled
    labels: NDArray[np.int64]  # (rows,), positions in Dataset.classes

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    train: Examples
    test: Examples
    unlabelled: NDArray[np.float32] | None  # scaled
    unlabelled_ids: Ids | None
    classes: list[str]  # as written
    scaling: Scaling
    fingerprint: str  # of all labelled rows in the order read, whatever the format
    split_key: str  # of the fingerprint, the kind of scaling, and which rows train and which test
    test_rows: NDArray[np.intp]  # where each test example stands among those of its file
    held_out: bool  # the test rows were cut from the training file
    notes: tuple[str, ...]  # how it was read
    arguments: dict[str, Any]  # of `load_dataset`, to read it again in another way

    @property
    def features(self) -> int:
        return int(self.train.inputs.shape[1])

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        """(height, width) or (height, width, 3), after any shrinking."""
        return self.scaling.image_shape

    @cached_property
    def repeated_rows(self) -> int:
        """How many test rows also occur in the training data."""
        seen = {hash(row.tobytes()) for row in self.train.inputs}
        return sum(hash(row.tobytes()) in seen for row in self.test.inputs)

    def labelled(self) -> Examples:
        """Training and test rows together, to refit on before a submission."""
        return Examples(
            np.concatenate([self.train.inputs, self.test.inputs]), np.concatenate([self.train.labels, self.test.labels])
        )

    def facts(self) -> DataFacts:
        notes = list(self.notes)
        if self.repeated_rows:
            notes.append(
                f"{self.repeated_rows:,} of the {len(self.test):,} test rows also occur in the training data, "
                "which flatters test accuracy."
            )
        commonest = np.bincount(self.train.labels).argmax()
        return DataFacts(
            name=self.name,
            fingerprint=self.fingerprint,
            train_rows=len(self.train),
            test_rows=len(self.test),
            features=self.features,
            classes=list(self.classes),
            chance=float(np.mean(self.test.labels == commonest)),
            notes=notes,
        )
