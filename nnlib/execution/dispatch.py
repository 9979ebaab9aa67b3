"""Feeding jobs to workers: small ones together, no more than fit the memory, and long ones from checkpoints."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from typing import NamedTuple

from nnlib.common.progress import Progress
from nnlib.execution.checkpoints import Checkpoints
from nnlib.execution.costs import FLOPS_A_SECOND
from nnlib.execution.folds import Data
from nnlib.execution.jobs import Job, Outcome
from nnlib.execution.workers import Pending, Workers

_PARCEL_COST = 0.05 * FLOPS_A_SECOND  # at which a journey to a worker no longer counts
_QUEUED_COST = 5 * FLOPS_A_SECOND  # for each worker: enough to keep it busy through any chore


class _Parcel(NamedTuple):
    jobs: Sequence[Job]
    cost: float
    memory: int

    @classmethod
    def of(cls, jobs: Sequence[Job]) -> "_Parcel":
        return cls(jobs, sum(job.cost for job in jobs), max(job.peak_memory for job in jobs))


class _Queue(NamedTuple):
    waiting: deque[_Parcel]
    running: dict[Pending, tuple[_Parcel, list[tuple[Job, Outcome | None]]]]  # with what each job goes on from
    done: dict[tuple[str, int], Outcome]  # by key and seed


class Dispatcher:
    """`chores` are done, and taken off their queue, while the workers are busy."""

    def __init__(
        self,
        workers: Workers,
        checkpoints: Checkpoints,
        progress: Progress | None = None,
        chores: deque[Callable[[], object]] | None = None,
    ) -> None:
        self.checkpoints = checkpoints
        self.trained: set[tuple[str, int]] = set()  # each network's key and seed
        self.networks_to_follow = 0  # after the next run, for the progress bar
        self.worker_count = workers.count
        self._workers, self._progress, self._chores = workers, progress, chores

    def run(self, data: Data, jobs: Sequence[Job]) -> Iterator[Outcome]:
        """Each job's outcome, in the order of `jobs`, whichever ends first. It may have got further than was asked."""
        # Where the folds cannot all be kept, each is done with before the next is prepared.
        are_kept = len({job.rows for job in jobs}) * data.fold_bytes <= data.room
        in_turn = jobs if are_kept else sorted(jobs, key=lambda job: (job.rows.seed, job.rows.share))
        queue = _Queue(deque(_parcels(in_turn, self._workers.count)), {}, {})
        try:
            self._submit(data, queue)  # before the bar's clock starts, as it may have to compile
            if self._progress:
                self._progress.expect(sum(job.cost for job in jobs) * (1 + self.networks_to_follow / len(jobs)))
            for job in jobs:
                while (job.key, job.seed) not in queue.done:
                    self._submit(data, queue)
                    while queue.running and self._chores:
                        self._chores.popleft()()
                    self._collect(queue)
                yield queue.done.pop((job.key, job.seed))
        finally:
            for pending in queue.running:
                pending.cancel()

    def _submit(self, data: Data, queue: _Queue) -> None:
        while queue.waiting and self._has_room([*(parcel for parcel, _ in queue.running.values()), queue.waiting[0]]):
            parcel, starts = queue.waiting.popleft(), []
            for job in parcel.jobs:
                saved = self.checkpoints.load(job)
                if saved and saved.epochs >= job.until and not job.wants_network:
                    queue.done[job.key, job.seed] = saved._replace(checkpoint=None)
                else:
                    starts.append((job, saved if saved and saved.checkpoint else None))
            if starts:
                pending = self._workers.submit(data, [(job, saved and saved.checkpoint) for job, saved in starts])
                queue.running[pending] = parcel, starts

    def _has_room(self, parcels: list[_Parcel]) -> bool:
        workers, (_, costs, sizes) = self._workers, zip(*parcels, strict=True)
        is_needed = len(parcels) <= 2 * workers.count or sum(costs) <= _QUEUED_COST * workers.count
        return len(parcels) == 1 or (is_needed and (sum(sizes) <= workers.memory or max(sizes) <= workers.memory_each))

    def _collect(self, queue: _Queue) -> None:
        done = wait(queue.running, 1, FIRST_COMPLETED).done  # on Windows, a wait is deaf to Ctrl-C
        if queue.running and not done:
            self._workers.require_alive()
        for pending in done:
            _, starts = queue.running.pop(pending)
            for (job, saved), outcome in zip(starts, self._workers.result(pending), strict=True):
                if saved and saved.epochs == outcome.epochs:  # only its network was wanted
                    outcome = saved._replace(network=outcome.network)
                else:
                    self.checkpoints.save(job, outcome)
                    self.trained.add((job.key, job.seed))
                if self._progress:
                    self._progress.advance((outcome.epochs - (saved.epochs if saved else 0)) * job.epoch_cost)
                if outcome.epochs < job.until:
                    queue.waiting.appendleft(_Parcel.of([job]))
                else:
                    queue.done[job.key, job.seed] = outcome._replace(checkpoint=None)


def _parcels(jobs: Sequence[Job], workers: int) -> Iterator[_Parcel]:
    """At least two for each worker, if there are the jobs for it."""
    most = min(_PARCEL_COST, sum(job.cost for job in jobs) / (2 * workers))
    first, cost = 0, 0.0
    for end, job in enumerate(jobs, 1):
        cost += job.cost
        if end == len(jobs) or cost + jobs[end].cost > most:
            yield _Parcel.of(jobs[first:end])
            first, cost = end, 0.0
