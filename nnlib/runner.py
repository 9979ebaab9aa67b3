"""Running studies from end to end, for the command line and for Python alike."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnlib.catalog import Request
from nnlib.common.errors import InputError, NnlibError
from nnlib.common.files import require_writable
from nnlib.common.processes import require_sendable
from nnlib.common.progress import Progress
from nnlib.common.records import Run
from nnlib.search.coordinator import Coordinator
from nnlib.search.estimate import Estimate, check_feasible, estimate
from nnlib.search.problem import Problem
from nnlib.search.recipes import to_recipe
from nnlib.search.samplers import directions
from nnlib.search.storage import Storage
from nnlib.search.store import Revision, begin
from nnlib.search.trainer import Trainer
from nnlib.search.workers import LocalWorkers, Workers
from nnlib.tracking import Publication, Publisher

if TYPE_CHECKING:
    from nnlib.results import StudyResult


@dataclass(frozen=True)
class Setup:
    """Where a study runs and is kept. None of it changes the results."""

    workspace: Path
    workers: int | None = None
    scheduler: Any = None
    storage: str | None = field(default=None, repr=False)
    register: str | None = None


def run_studies(
    requests: Sequence[Request], setup: Setup, on_result: Callable[["StudyResult"], None] = lambda result: None
) -> list["StudyResult"]:
    """Check all of them, and only then write or train anything."""
    with closing(_workers(setup)) as workers:
        problems = _checked(requests, workers)
        Storage(setup.workspace, setup.storage).check()
        require_writable(setup.workspace)
        with Publisher(setup.workspace) as publisher, Progress() as progress:
            session = _Session(setup, workers, publisher, progress, on_result)
            for request in requests:
                session.run(problems.pop(0), request.command)
            session.waiting()
    if publisher.problem:
        progress.say(publisher.problem)
    return session.results


def estimate_studies(requests: Sequence[Request], setup: Setup) -> list[Estimate]:
    with closing(_workers(setup)) as workers:
        return [estimate(problem, workers.count) for problem in _checked(requests, workers)]


class _Session:
    """Listens to the search, and fits imports, MLflow and the last study's report into the time that it waits."""

    def __init__(
        self,
        setup: Setup,
        workers: Workers,
        publisher: Publisher,
        progress: Progress,
        on_result: Callable[["StudyResult"], None],
    ) -> None:
        self._setup = setup
        self._workspace = setup.workspace.resolve()
        self._workers = workers
        self._publisher = publisher
        self._progress = progress
        self._on_result = on_result
        self._chores: list[Callable[[], object]] = [publisher.start]
        self._publication: Callable[[], Publication]
        self.results: list[StudyResult] = []

    def run(self, problem: Problem, command: str) -> None:
        about = problem.about(command)
        with Storage(self._workspace, self._setup.storage).writing(about.name, self._progress.say) as storage:
            revision, others = begin(storage, about, directions(problem.study))
            revision.set("recipe", to_recipe(problem.study))
            self._introduce(revision, others)
            # Not yet: MLflow's start would make the first probes wait.
            self._publication = publication = cache(partial(self._publisher.study, revision.about))
            scratch = self._workspace / "optuna" / "checkpoints" / revision.file_stem
            trainer = Trainer(problem, revision, others, self._workers, scratch, self)
            Coordinator(problem, revision, trainer, self._workspace, self).run()
            shutil.rmtree(scratch, ignore_errors=True)
        if trainer.reused:
            self._progress.say(f"{revision.reference} reused {trainer.reused:,} unchanged trials of earlier revisions.")
        self._chores.append(partial(self._deliver, revision, publication(), len(trainer.trained)))

    def quiet(self) -> AbstractContextManager[None]:
        return self._publisher.paused()

    def waiting(self) -> None:
        while self._chores:
            self._chores.pop(0)()

    def expecting(self, cost: float) -> None:
        self._chores.append(partial(import_module, "nnlib.report"))
        self._progress.expect(cost)

    def advanced(self, cost: float) -> None:
        self._progress.advance(cost)

    def recorded(self, runs: Sequence[Run]) -> None:
        self._publication().add(runs)

    def _introduce(self, revision: Revision, others: Sequence[Revision]) -> None:
        name = revision.reference if others else revision.about.name
        self._progress.begin(name)
        if others and not revision.trials.results:
            self._progress.say(f"The definition or the data differs from {others[-1].reference}: this is {name}.")
        for note in revision.about.data.notes:
            self._progress.say(note)

    def _deliver(self, revision: Revision, publication: Publication, networks_trained: int) -> None:
        from nnlib.results import deliver

        result = deliver(revision, self._workspace, publication, networks_trained, self._setup.register)
        self.results.append(result)
        with self._progress.hidden():
            self._on_result(result)


def _checked(requests: Sequence[Request], workers: Workers) -> list[Problem]:
    problems = Problem.of_each([request.study for request in requests])
    for problem in problems:
        check_feasible(problem, workers.memory)
        for name, activation in problem.study.own_activations().items():
            require_sendable(activation, f"Activation {name!r}")
    return problems


def _workers(setup: Setup) -> Workers:
    if setup.workers is not None and setup.workers < 1:
        raise InputError(f"workers is 1 or more, not {setup.workers}.")
    if setup.scheduler is None:
        return LocalWorkers(setup.workers)
    try:
        from nnlib.search.cluster import DaskWorkers
    except ImportError as error:
        raise NnlibError('A scheduler needs Dask. In nnlib\'s folder: pip install ".[dask]"') from error
    return DaskWorkers(setup.scheduler)
