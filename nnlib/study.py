"""A study as a script uses it: run it, make it a command, or hand its objective to Optuna."""

import os
import sys
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from optuna.trial import BaseTrial

from nnlib.common.progress import Progress
from nnlib.execution.checkpoints import Checkpoints
from nnlib.execution.dispatch import Dispatcher
from nnlib.execution.workers import Threads
from nnlib.runner import Runner
from nnlib.search.definition.fields import Definition
from nnlib.search.definition.writing import run_command
from nnlib.search.forecast import check_feasible
from nnlib.search.objective import Objective
from nnlib.search.plan import Plan
from nnlib.store.backends import Store

if TYPE_CHECKING:
    from nnlib.results.study import StudyResult


class Study(Definition):
    """One question: what to compare, what to tune so that the comparison is fair, and what stays fixed.

    >>> study = Study("width", compare={"hidden": [10, 100]}, tune={"learning_rate": Range(0.001, 0.01, points=3)})
    >>> study.run().options
    """

    def run(
        self,
        *,
        workspace: str | os.PathLike[str] = ".",
        workers: int | None = None,
        scheduler: Any = None,
        storage: str | None = None,
        register: str | None = None,
        fresh: bool = False,
        **changes: Any,
    ) -> "StudyResult":
        """Train what the workspace lacks, publish it and write the report. `changes` replace fields, as in `changed`.

        `scheduler` is a Dask address or client, `storage` a database URL, `register` a name in MLflow's registry.
        `fresh` trains everything again, as a new revision.
        """
        plan = Plan(self.changed(**changes), run_command(self, changes))
        store = Store(Path(workspace).resolve(), storage)
        [result] = Runner(store, workers, scheduler, register, fresh=fresh).run([plan])
        return result

    def main(self) -> NoReturn:
        """Run as a program that takes the options of `nnlib run`."""
        from nnlib.cli.app import run_script

        run_script(self, sys.argv)

    def objective(self, trial: BaseTrial) -> float:
        """For `optuna.create_study().optimize`: the validation score, or for the other direction its opposite."""
        return self._objective(trial)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_objective"}

    @cached_property
    def _objective(self) -> Objective:
        check_feasible(plan := Plan(self), (workers := Threads(None, Progress().say)).memory)
        plan.data.room = max(plan.data.room, workers.memory // 4)  # for a pruner, all folds take each epoch together
        return Objective(plan, Dispatcher(workers, Checkpoints()))
