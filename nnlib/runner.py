"""Studies from end to end: check, search, save the models, analyse, report."""

from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from nnlib import engine
from nnlib.common.errors import raise_failed_reports
from nnlib.common.progress import Progress
from nnlib.common.system.files import require_writable
from nnlib.common.system.workspace import checkpoints_folder
from nnlib.execution.checkpoints import Checkpoints
from nnlib.execution.dispatch import Dispatcher
from nnlib.execution.workers import Workers, start_workers
from nnlib.results.saving import Models
from nnlib.search.coordinator import run_finals, run_trials
from nnlib.search.definition.fields import OWN
from nnlib.search.definition.writing import to_json
from nnlib.search.description import describe
from nnlib.search.forecast import Forecast, check_feasible, estimate
from nnlib.search.objective import Objective
from nnlib.search.plan import Plan, read_data
from nnlib.store.backends import Store
from nnlib.store.revisions import Revision, begin
from nnlib.tracking import Publication, Publisher

if TYPE_CHECKING:
    from nnlib.results.study import StudyResult


@dataclass
class Runner:
    """Where studies run and are kept. None of it changes their results."""

    store: Store
    workers: int | None = None
    scheduler: Any = None
    register: str | None = None
    on_result: Callable[["StudyResult"], None] = lambda result: None
    progress: Progress = field(default_factory=Progress)
    fresh: bool = False
    _chores: deque[Callable[[], object]] = field(default_factory=deque)  # for while the workers are busy
    _results: list["StudyResult"] = field(default_factory=list)
    _notes: list[str] = field(default_factory=list)
    _failures: dict[str, Exception] = field(default_factory=dict)

    def run(self, plans: list[Plan]) -> list["StudyResult"]:
        """All are checked before anything is written. A study's report is drawn while the next one trains."""
        with closing(start_workers(self.workers, self.scheduler, self.progress.say)) as workers:
            _check(plans, workers)
            self.store.check()
            require_writable(self.store.workspace)
            with Publisher(self.store.workspace) as publisher, self.progress:
                publisher.start()
                self._chores.append(_import_report)
                while plans:  # each takes its data with it
                    self._chores.append(partial(self._report, *self.search(plans.pop(0), workers, publisher)))
                self._do_chores()
        if publisher.problem:
            self.progress.say(publisher.problem)
        raise_failed_reports(self._failures)
        return self._results

    def estimate(self, plans: list[Plan]) -> list[Forecast]:
        with closing(start_workers(self.workers, self.scheduler, self.progress.say)) as workers:
            _check(plans, workers)
            engine.prepare(self.progress.say)
            return [estimate(plan, workers.count) for plan in plans]

    def search(self, plan: Plan, workers: Workers, publisher: Publisher) -> tuple[Revision, Publication, int]:
        """Trials, finals and their models. Returns where they went, and how many networks it took."""
        workspace = self.store.workspace
        with self.store.writing(plan.study.name, self.progress.say) as storage:
            revision, others = begin(storage, describe(plan), fresh=self.fresh)
            revision.set("recipe", to_json(plan.study))
            self._introduce(plan, revision, others)
            publication = publisher.study(revision.about)
            checkpoints = Checkpoints(checkpoints_folder(workspace, revision.file_stem))
            if self.fresh:
                checkpoints.clear()
            dispatcher = Dispatcher(workers, checkpoints, self.progress, self._chores)
            lenders = [] if revision.about.fresh else others[::-1]  # the latest first, for its timings
            known = [trial for one in (revision, *lenders) for trial in one.recorded()]
            objective, resumed = Objective(plan, dispatcher, known), len(revision.trials)

            if plan.study.time and self.scheduler is None:
                engine.prepare(self.progress.say)  # or the first run would spend its time on compiling
            trials = run_trials(objective, revision, publication.add)
            if plan.study.baselines:
                self._chores.append(partial(_record_baselines, plan, revision))
            run_finals(objective, revision, trials, publication.add)
            winner = Models(plan, workspace, objective.networks, revision).save(revision)
            if winner and plan.weighs_columns:
                from nnlib.results.importance import record_importance

                record_importance(objective, revision, winner)
            self._do_chores()  # any are left only if there was nothing to train
            revision.set("finished", True)
            checkpoints.clear()
        untouched = {trial.key for trial in known} - {key for key, _ in dispatcher.trained}
        if others and (reused := sum(trial.number >= resumed and trial.key in untouched for trial in trials)):
            self.progress.say(f"{revision.reference} reused {reused:,} unchanged trials of earlier revisions.")
        return revision, publication, len(dispatcher.trained)

    def _do_chores(self) -> None:
        while self._chores:
            self._chores.popleft()()

    def _report(self, revision: Revision, publication: Publication, networks_trained: int) -> None:
        """Analyse the record, and deliver the findings. A failure here costs no other study its turn."""
        try:
            from nnlib.results.delivery import deliver
            from nnlib.results.study import StudyResult

            result = StudyResult.of(revision, self.store.workspace, networks_trained)
            self._results.append(result := deliver(result, revision, publication, self.register))
        except Exception as error:
            self._failures[revision.reference] = error
            return
        with self.progress.hidden():
            self.on_result(result)

    def _introduce(self, plan: Plan, revision: Revision, others: list[Revision]) -> None:
        name = revision.reference if others else revision.about.name
        self.progress.begin(name)
        if self.fresh:
            self.progress.say(f"Training everything afresh, as {name}. To continue it later, leave out --fresh.")
        elif others and not revision.trials and not revision.about.fresh:
            last = others[-1]
            why = f"The definition or the data differs from {last.reference}"
            if last.about.engine != revision.about.engine:
                why = f"{last.reference} was trained by another version of nnlib, whose networks differ. It is kept"
            self.progress.say(f"{why}: this is {name}.")
        if (notes := plan.notes()) != self._notes:  # said once for studies of the same data
            self._notes = notes
            for note in notes:
                self.progress.say(note)


def _import_report() -> None:
    with suppress(Exception):  # the report will say so
        import_module("nnlib.report")


def _record_baselines(plan: Plan, revision: Revision) -> None:
    from nnlib.results.baselines import record_baselines  # scikit-learn takes a second to import

    record_baselines(plan, revision)


def _check(plans: list[Plan], workers: Workers) -> None:
    read_data(plans)
    for plan in plans:
        check_feasible(plan, workers.memory)
        for own in (one for setting in OWN for one in plan.study.own(setting).values()):
            workers.check(own)
