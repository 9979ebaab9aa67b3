"""The rows that each network learns from and is scored on, prepared without the scored ones."""

import threading
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnlib.common.metrics import ACCURACY, Metric
from nnlib.core import Settings
from nnlib.core.network import logits_of
from nnlib.data import Dataset, Prepared, Split
from nnlib.engine import Examples, Training

Purpose = Literal["trial", "final", "refit"]
Checkpoint = dict[str, NDArray[Any]]

_preparing = threading.Lock()


class FoldKey(NamedTuple):
    """Equal for networks that have the same rows."""

    purpose: Purpose
    seed: int
    outer: int | None
    share: float

    @classmethod
    def of(cls, purpose: Purpose, seed: int, outer: int | None, share: float) -> "FoldKey":
        return cls(purpose, seed if purpose == "trial" or share < 1 else 0, outer, share)


class Fold(NamedTuple):
    split: Split
    prepared: Prepared
    examples: Examples
    truth: NDArray[Any]  # the scored rows' labels
    metric: Metric

    def training(self, settings: Settings, seed: int, start: Checkpoint | None = None) -> Training:
        def score(outputs: NDArray[np.float32]) -> NDArray[Any]:
            return self.metric.score(self.predictions(outputs, settings), self.truth)

        scorer = None if self.metric == ACCURACY else score  # which the engine counts
        return Training(self.examples, settings, seed, *self.split, checkpoint=start, scorer=scorer)

    def predictions(self, outputs: NDArray[np.float32], settings: Settings) -> NDArray[Any]:
        """As a metric takes them: in the label's own units, or as logarithms of probabilities but for a constant."""
        if target := self.prepared.target:
            return target.restored(outputs[..., 0])
        with np.errstate(invalid="ignore"):  # NaN, once it has diverged
            return logits_of(outputs, settings.loss)


class Data:
    """A dataset as workers get it. It keeps the folds that were last prepared."""

    room = 300_000_000  # bytes of those; the newest is kept whatever its size

    def __init__(self, dataset: Dataset, metric: Metric) -> None:
        self._dataset = replace(dataset, unlabelled=None, arguments={"shrink": dataset.arguments["shrink"]})
        self._metric, standard = metric, dataset.standard
        self.labels, self.outer_splits = dataset.labels, dataset.outer_splits()
        self.examples = Examples(standard.inputs, standard.targets, dataset.outputs, dataset.image_shape)
        self._is_shared = bool(dataset.classes and dataset.preparation.pixel_range)  # nothing is learnt from the rows
        self.fold_bytes = dataset.labels.nbytes * 2 + (0 if self._is_shared else standard.inputs.nbytes)
        self._kept: dict[FoldKey, Fold] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": {}}

    def fold(self, purpose: Purpose, seed: int = 0, outer: int | None = None, share: float = 1.0) -> Fold:
        """A trial neither learns from a test row nor is scored on one; a refit learns from every row.

        In a cross-fitted study the test rows are those of the `outer` fold; without one, there are none.
        With a `share`, each seed learns from its own part of those rows, and is scored on the same ones as without.
        """
        key = FoldKey.of(purpose, seed, outer, share)
        if fold := self._kept.get(key):
            return fold
        with _preparing:
            if key not in self._kept:
                while self._kept and (len(self._kept) + 1) * self.fold_bytes > self.room:
                    del self._kept[next(iter(self._kept))]
                self._kept[key] = self._prepared(self.split(*key))
            return self._kept[key]

    def split(self, purpose: Purpose, seed: int = 0, outer: int | None = None, share: float = 1.0) -> Split:
        if purpose == "refit" or (outer is None and self._dataset.folds > 1):
            split = Split(np.arange(len(self._dataset.labels)), np.arange(0))
        else:
            split = self.outer_splits[outer or 0]
        if purpose == "trial":
            split = self._dataset.validation_split(seed, split.train)
        return split._replace(train=self._dataset.share_of(split.train, share, seed)) if share < 1 else split

    def _prepared(self, split: Split) -> Fold:
        prepared, examples = self._dataset.prepared(split.train), self.examples
        if not self._is_shared:
            examples = replace(examples, inputs=prepared.inputs, labels=prepared.targets)
        return Fold(split, prepared, examples, self._dataset.labels[split.scored], self._metric)
