"""The search alone, with real workers and a real store, but without MLflow or a report."""

from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from nnlib import Study
from nnlib.common.progress import Progress
from nnlib.execution.jobs import work
from nnlib.execution.workers import Threads
from nnlib.runner import Runner
from nnlib.search.plan import Plan
from nnlib.store.backends import Store
from nnlib.store.revisions import Revision
from nnlib.store.tables import read_record
from nnlib.store.trials import Curves, Trial


def small(**changes):
    study = Study(
        "small",
        compare={"hidden": ["8", "4x2"]},
        tune={"learning_rate": [0.03, 0.1, 0.3]},
        fixed={"optimizer": "sgd", "activation": "tanh", "epochs": 3},
        seeds=2,
        final_seeds=3,
    )
    return study.changed(**changes)


class Unpublished:
    def study(self, about):
        return self

    def add(self, runs):
        pass


class Inline(Threads):
    """Runs each job at once, and counts epochs."""

    def __init__(self):
        super().__init__(1, print)
        self.epochs = 0

    def submit(self, data, starts):
        future = Future()
        future.set_result(outcomes := work(data, starts))
        begun = (int(start["epoch"]) for _, start in starts if start)
        self.epochs += sum(outcome.epochs for outcome in outcomes) - sum(begun)
        return future


class StopsAfter(Progress):
    """Ctrl-C, once so many jobs have come back."""

    def __init__(self, jobs):
        super().__init__()
        self.jobs = jobs

    def advance(self, work):
        self.jobs -= bool(work)
        if not self.jobs:
            raise KeyboardInterrupt


@dataclass
class Searched:
    revision: Revision
    networks: int

    @property
    def record(self):
        return read_record(self.revision)

    @property
    def bits(self):
        """Every score that counts, exactly, in the order of the record."""
        finals = [final for _, final in self.revision.chosen().values()]
        return [
            (trial.params, trial.status, [np.asarray(array).tobytes() for array in trial.curves[:3]], predictions)
            for trial in [*self.revision.counted(), *finals]
            for predictions in [None if trial.predictions is None else trial.predictions.tobytes()]
        ]


def search(study, workspace, workers=None, progress=None, url=None, fresh=False):
    runner = Runner(Store(workspace, url), progress=progress or Progress(), fresh=fresh)
    with closing(workers or Threads(2, print)) as workers:
        revision, _, networks = runner.search(Plan(study, "nnlib run"), workers, Unpublished())
    return Searched(revision, networks)


def made_up(scores, option="all", cost=1.0, **params):
    """A trial with these validation scores for its seeds."""
    score = np.array(scores, np.float32).reshape(-1, 1)
    curves = Curves(score, 1 - score, score, score, score)
    return Trial("", 0, option, params, {}, "complete", "accuracy", 1, cost, cost, 1, None, 0, 0, curves)
