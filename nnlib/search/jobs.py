"""What a worker does: arrays in, arrays out, and no store."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from nnlib.core import Rows, Stack, State, Task, advance
from nnlib.data import Dataset, validation_split
from nnlib.search.trials import Scores

Purpose = Literal["trial", "final", "refit"]
CHECKPOINT_SECONDS = 20.0


@dataclass(frozen=True)
class Data:
    """A dataset as workers get it: the training rows, followed by the test rows."""

    inputs: NDArray[np.float32]
    labels: NDArray[np.int64]
    train_rows: int
    classes: int
    image_shape: tuple[int, ...] | None

    @classmethod
    def of(cls, dataset: Dataset) -> "Data":
        inputs = np.concatenate([dataset.train.inputs, dataset.test.inputs])
        labels = np.concatenate([dataset.train.labels, dataset.test.labels])
        return cls(inputs, labels, len(dataset.train.labels), len(dataset.classes), dataset.image_shape)

    def task(self, purpose: Purpose, seeds: tuple[int, ...]) -> Task:
        """Trials are never handed a test row. Finals are scored on them. A refit learns from every row."""
        inputs, labels = self.inputs[: self.train_rows], self.labels[: self.train_rows]
        if purpose == "trial":
            fitted, held_out = zip(*(validation_split(labels, seed) for seed in seeds), strict=True)
            train, scored = Rows(inputs, labels, np.stack(fitted)), Rows(inputs, labels, np.stack(held_out))
        else:
            train = Rows(inputs, labels) if purpose == "final" else Rows(self.inputs, self.labels)
            scored = Rows(self.inputs[self.train_rows :], self.labels[self.train_rows :])
        return Task(train, scored, self.classes, self.image_shape)


@dataclass(frozen=True)
class Job:
    """One stack, to be trained up to an epoch."""

    key: str
    purpose: Purpose
    slots: tuple[str, ...]
    stack: Stack
    until: int
    keeps_state: bool = False
    continues: tuple[str, tuple[int, ...]] | None = None  # an earlier job's key, and which of its trials go on
    turn: int | None = None  # epochs, after which it makes way for other jobs


def work(data: Data, job: Job, state: State | None) -> tuple[State | None, Scores]:
    """Train until the job or its turn ends, or a checkpoint is due. The state comes back only if it is still needed."""
    task = data.task(job.purpose, job.stack.seeds)
    until = min(job.until, (state.epoch if state else 0) + (job.turn or job.until))
    state, curves = advance(task, job.stack, state, until, seconds=CHECKPOINT_SECONDS)
    correct = curves.correct if job.purpose == "final" else curves.correct[..., :0]
    train_loss, loss, accuracy = (one.astype(np.float32) for one in (curves.train_loss, curves.loss, curves.accuracy))
    is_needed = job.keeps_state or state.epoch < job.until
    return state if is_needed else None, Scores(train_loss, loss, accuracy, curves.diverged, correct)
