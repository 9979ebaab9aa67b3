"""The study that scripts and notebooks hold in their hands."""

import os
import sys
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from nnlib.search.definition import Definition

if TYPE_CHECKING:
    from optuna.trial import BaseTrial

    from nnlib.results import StudyResult
    from nnlib.search.objective import Objective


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
        **changes: Any,
    ) -> "StudyResult":
        """Train what the workspace lacks, publish it and write the report. `changes` replace fields, as in `changed`.

        `scheduler` is a Dask address or client, `storage` a database URL, `register` a name in MLflow's registry.
        """
        from nnlib.catalog import Request
        from nnlib.runner import Setup, run_studies

        setup = Setup(Path(workspace), workers, scheduler, storage, register)
        [result] = run_studies([Request.from_python(self, changes)], setup)
        return result

    def main(self) -> NoReturn:
        """Run as a program that takes the options of `nnlib run`."""
        from nnlib.cli.app import run_script

        run_script(self, sys.argv)

    def objective(self, trial: "BaseTrial") -> float:
        """For `optuna.create_study().optimize`: validation accuracy if it maximises, the error rate if it minimises."""
        return self._objective(trial)

    @cached_property
    def _objective(self) -> "Objective":
        from nnlib.search.objective import Objective
        from nnlib.search.problem import Problem

        return Objective(Problem.of(self))
