"""The search alone, with real workers and a real store, but without MLflow or a report."""

from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from nnlib import Study
from nnlib.search.coordinator import Coordinator
from nnlib.search.problem import Problem
from nnlib.search.samplers import directions
from nnlib.search.storage import Storage
from nnlib.search.store import Revision, begin
from nnlib.search.tables import read_record
from nnlib.search.trainer import Trainer
from nnlib.search.trials import Result, Scores, Trial
from nnlib.search.workers import LocalWorkers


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


class Listener:
    def quiet(self):
        return nullcontext()

    def waiting(self):
        pass

    def expecting(self, cost):
        pass

    def advanced(self, cost):
        pass

    def recorded(self, runs):
        pass


@dataclass
class Searched:
    revision: Revision
    networks: int

    @property
    def record(self):
        return read_record(self.revision)

    @property
    def bits(self):
        """Every recorded score, exactly."""
        return [
            (result.number, result.trial.params, [array.tobytes() for array in result.scores.arrays().values()])
            for shelf in (self.revision.trials, self.revision.finals)
            for result in shelf.results.values()
        ]


def search(study, workspace, listener=None, workers=None, url=None):
    problem, listener = Problem.of(study), listener or Listener()
    with Storage(workspace, url).writing(study.name, print) as storage:
        revision, others = begin(storage, problem.about("nnlib run"), directions(study))
        trainer = Trainer(problem, revision, others, workers or LocalWorkers(2), workspace / "scratch", listener)
        Coordinator(problem, revision, trainer, workspace, listener).run()
    return Searched(revision, len(trainer.trained))


def made_up(accuracies, option="all", cost=1.0, **params):
    """A result with these validation accuracies for its seeds."""
    accuracy = np.array(accuracies, np.float32).reshape(-1, 1)
    trial = Trial(str(params), option, params, {"epochs": 1}, 0, 1, cost, cost, 1, "")
    scores = Scores(accuracy, 1 - accuracy, accuracy, np.zeros(len(accuracy), bool), np.zeros((len(accuracy), 0), bool))
    return Result(trial, scores, "", 0, 1, 0, 0)
