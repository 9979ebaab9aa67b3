"""Feeding jobs to workers: within the memory, from checkpoints, and again if a worker dies."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from typing import Any

from nnlib.common.errors import NnlibError
from nnlib.core import Stack, State
from nnlib.search.checkpoints import Checkpoint, Checkpoints
from nnlib.search.costs import Costs
from nnlib.search.jobs import Job, work
from nnlib.search.trials import Scores
from nnlib.search.workers import Workers

_QUEUED_EACH = 8  # enough to keep a worker busy while the coordinator records or draws
_MOST_DEATHS = 3
_TURNS = 6  # into which each of the last jobs is cut
_WORTH_A_TURN = 3e10  # as `Costs` counts: some tenths of a second


class Dispatcher:
    def __init__(
        self,
        workers: Workers,
        checkpoints: Checkpoints,
        costs: Costs,
        on_trained: Callable[[Job, int, int], None],  # a job, and the epochs from and to which it has just come
        on_waiting: Callable[[], None],
    ) -> None:
        self._workers = workers
        self._checkpoints = checkpoints
        self._costs = costs
        self._on_trained = on_trained
        self._on_waiting = on_waiting
        self._deaths = 0

    def run(self, jobs: Sequence[Job]) -> Iterator[Scores]:
        """Each job's scores from its first epoch on, in the order of `jobs`, whichever ends first."""
        waiting = deque(self._with_turns(jobs))
        running: dict[Future[Any], tuple[Job, Scores | None]] = {}
        done: dict[str, Scores] = {}
        try:
            for job in jobs:
                while job.key not in done:
                    try:
                        self._submit(waiting, running, done)
                        self._collect(waiting, running, done)
                    except self._workers.lost as error:
                        waiting.extendleft(reversed([lost for lost, _ in running.values()]))
                        running.clear()
                        self._revive(error)
                yield done.pop(job.key)
        finally:
            if running:
                self._workers.reset()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Run one function of the data on a worker."""
        while True:
            try:
                return self._workers.submit(function, *arguments).result()
            except self._workers.lost as error:
                self._revive(error)
            except BaseException:
                self._workers.reset()
                raise

    def _revive(self, error: BaseException) -> None:
        self._workers.reset()
        self._deaths += 1
        if self._deaths == _MOST_DEATHS:
            raise NnlibError(
                f"A worker died {_MOST_DEATHS} times in a row, perhaps for lack of memory. "
                "What was finished is kept: run the command again, with fewer --workers."
            ) from error

    def _submit(
        self, waiting: deque[Job], running: dict[Future[Any], tuple[Job, Scores | None]], done: dict[str, Scores]
    ) -> None:
        while waiting and self._has_room([job for job, _ in running.values()], waiting[0]):
            job = waiting[0]
            state, scores = self._starting_point(job)
            if scores and scores.epochs == job.until:
                done[job.key] = scores
            else:
                running[self._workers.submit(work, job, state)] = job, scores
            waiting.popleft()

    def _with_turns(self, jobs: Sequence[Job]) -> Sequence[Job]:
        """The last jobs take turns and so end together. Otherwise one worker would be left alone with a whole job."""
        if not 1 < self._workers.count < len(jobs):
            return jobs
        last = 2 * self._workers.count - 1
        return [*jobs[:-last], *(replace(job, turn=self._turn(job)) for job in jobs[-last:])]

    def _turn(self, job: Job) -> int:
        return math.ceil(max(job.until / _TURNS, _WORTH_A_TURN / self._costs.stack_epoch_cost(job.stack)))

    def _collect(
        self, waiting: deque[Job], running: dict[Future[Any], tuple[Job, Scores | None]], done: dict[str, Scores]
    ) -> None:
        if running:
            self._on_waiting()
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            state, latest = future.result()
            job, before = running.pop(future)
            scores = before.followed_by(latest) if before else latest
            self._checkpoints.save(job.key, state, scores)
            self._deaths = 0
            self._on_trained(job, scores.epochs - latest.epochs, scores.epochs)
            if scores.epochs == job.until:
                done[job.key] = scores
            else:
                waiting.appendleft(job)

    def _starting_point(self, job: Job) -> Checkpoint | tuple[None, None]:
        if (own := self._checkpoints.load(job.key)) and (own[0] or not job.keeps_state):
            return own
        if job.continues and (earlier := self._checkpoints.load(job.continues[0])):
            state, scores = earlier
            assert isinstance(state, State)
            survivors = list(job.continues[1])
            return state.select(survivors), scores.of_trials(survivors)
        return None, None

    def _has_room(self, running: list[Job], job: Job) -> bool:
        if len(running) >= _QUEUED_EACH * self._workers.count:
            return False
        needed = sum(memory_of(self._costs, one.stack) for one in [*running, job])
        return not running or needed <= self._workers.memory


def memory_of(costs: Costs, stack: Stack) -> int:
    """Twice the stack: its state is copied on the way to a checkpoint."""
    return 2 * costs.memory(stack)
