"""A study as a plain objective, for people who run Optuna themselves."""

import optuna
from optuna.study import StudyDirection

from nnlib.core import Stack, advance
from nnlib.search.jobs import Data
from nnlib.search.problem import Problem


class Objective:
    """Mean validation accuracy where the Optuna study maximises; where it minimises, its default, the error rate."""

    def __init__(self, problem: Problem) -> None:
        self._design = problem.design
        self._task = Data.of(problem.dataset).task("trial", self._design.seeds(final=False))

    def __call__(self, trial: optuna.trial.BaseTrial) -> float:
        params = {
            name: trial.suggest_categorical(name, dimension.values)
            if dimension.values
            else trial.suggest_float(name, *dimension.bounds, log=dimension.log)
            for name, dimension in (self._design.compare | self._design.tune).items()
        }
        minimises = isinstance(trial, optuna.Trial) and trial.study.direction == StudyDirection.MINIMIZE
        stack = Stack((self._design.settings(params),), self._design.seeds(final=False))
        state = None
        for epoch in range(1, stack.shared.epochs + 1):
            state, curves = advance(self._task, stack, state, epoch)
            accuracy = float(curves.accuracy.mean())
            value = 1 - accuracy if minimises else accuracy
            trial.report(value, epoch)
            if trial.should_prune():
                raise optuna.TrialPruned
        return value
