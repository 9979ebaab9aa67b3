"""Turning planned trials into recorded results, training only what the store does not hold."""

import time
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from nnlib.core import Network, Stack
from nnlib.search.checkpoints import Checkpoints
from nnlib.search.dispatch import Dispatcher
from nnlib.search.halving import train_in_rungs
from nnlib.search.jobs import Data, Job, Purpose
from nnlib.search.listener import Listener
from nnlib.search.probes import probe
from nnlib.search.problem import Problem
from nnlib.search.stacking import Group, make_group, plan_groups, plan_jobs
from nnlib.search.store import Revision, Shelf
from nnlib.search.trials import Result, Scores, Trial
from nnlib.search.workers import Workers


class Trainer:
    def __init__(
        self,
        problem: Problem,
        revision: Revision,
        others: Sequence[Revision],
        workers: Workers,
        scratch: Path,
        listener: Listener,
    ) -> None:
        self._problem = problem
        self._revision = revision
        self._others = others
        self._workers = workers
        self._scratch = scratch
        self._listener = listener
        self._checkpoints = Checkpoints(scratch)
        self.trained: set[tuple[Purpose, str, int]] = set()  # each network: its purpose, slot and seed
        self.reused = 0

    def results(
        self, trials: Sequence[Trial], purpose: Purpose, model_of: Trial | None = None
    ) -> Iterator[list[Result]]:
        """Group by group, in the order of the plan, so that trials get the same numbers in every run."""
        shelf = self._revision.trials if purpose == "trial" else self._revision.finals
        if known := [shelf.results[trial.slot] for trial in trials if trial.slot in shelf.results]:
            yield known
        if len(known) == len(trials):
            return
        self._revision.set("finished", False)
        groups = self._missing_groups(trials, purpose, shelf)
        new = [group for group in groups if (group.key, 0) not in self._reusable]
        with closing(self._train(new, model_of)) as fresh:  # or the workers would go on after a failure to record
            for group in groups:
                results = self._reuse(group) if (group.key, 0) in self._reusable else next(fresh)
                yield [shelf.add(result) for result in results if result.trial.slot not in shelf.results]
                if purpose == "trial":
                    self._checkpoints.discard(group.name)

    def network(self, final: Result, seed: int, purpose: Purpose) -> Network | None:
        """One network of a final, or None if it diverges. Its stack is trained again if need be."""
        mates = {final.position: final.trial}
        if purpose == "final":  # among the same mates, since rounding depends on them
            finals = self._revision.finals.results.values()
            mates = {one.position: one.trial for one in finals if one.group == final.group} | mates
        jobs = plan_jobs(self._problem, make_group(self._problem, [mates[at] for at in sorted(mates)], purpose))
        job = next(replace(job, keeps_state=True) for job in jobs if seed in job.stack.seeds)
        [scores] = self._dispatcher.run([job])
        state, _ = self._checkpoints.load(job.key) or (None, None)
        assert state, "a job that keeps its state leaves it in its checkpoint"
        place = job.stack.seeds.index(seed), job.slots.index(final.trial.slot)
        return None if scores.diverged[place] else state.network(job.stack, *place)

    def time_alone(self, trials: Sequence[Trial]) -> None:
        """Probe each kind of work that has no timing yet."""
        kinds = {trial.work: trial for trial in trials if not self._revision.timing(trial)}
        if kinds:
            stacks = [Stack((self._problem.settings(trial),), (0,)) for trial in kinds.values()]
            with self._listener.quiet():
                timings = self._dispatcher.call(probe, stacks)
            for kind, timing in zip(kinds, timings, strict=True):
                self._revision.set(f"probe:{kind}", timing)

    def _missing_groups(self, trials: Sequence[Trial], purpose: Purpose, shelf: Shelf) -> list[Group]:
        """Groups are planned from all trials. One that a kill left half recorded stays whole, to give the same bits."""
        return [
            make_group(self._problem, [trial for trial in mates if not shelf.is_settled(trial)], purpose)
            for mates in plan_groups(self._problem, trials, purpose)
            if any(trial.slot not in shelf.results for trial in mates)
        ]

    def _reuse(self, group: Group) -> list[Result]:
        if group.purpose == "trial":
            self.reused += len(group.trials)
        return [replace(self._reusable[group.key, at], trial=trial) for at, trial in enumerate(group.trials)]

    def _train(self, groups: Sequence[Group], model_of: Trial | None) -> Generator[list[Result], None, None]:
        started = time.time()
        plans = [plan_jobs(self._problem, group) for group in groups]
        jobs = [job for plan in plans for job in plan]
        if groups[0].halves:
            contests = [[trial.slot for trial in group.trials] for group in groups]
            reached = train_in_rungs(jobs, contests, lambda rung: _by_slot(rung, self._dispatcher.run(rung)))
            outcomes = (reached for _ in groups)
        else:
            if model_of:
                first = next((job for job in jobs if model_of.slot in job.slots), None)
                jobs = [replace(job, keeps_state=job is first) for job in jobs]
            stream = self._dispatcher.run(jobs)
            outcomes = (_by_slot(plan, stream) for plan in plans)
        for group, scores in zip(groups, outcomes, strict=True):
            yield [
                Result(trial, scores[trial.slot], group.key, position, len(group.trials), started, time.time())
                for position, trial in enumerate(group.trials)
            ]

    def _note_trained(self, job: Job, from_epoch: int, to_epoch: int) -> None:
        self.trained.update((job.purpose, slot, seed) for slot in job.slots for seed in job.stack.seeds)
        self._listener.advanced((to_epoch - from_epoch) * self._problem.costs.stack_epoch_cost(job.stack))

    @cached_property
    def _dispatcher(self) -> Dispatcher:
        if self._problem.study.own_activations():  # workers kept from an earlier run may hold an older module
            self._workers.reset()
        self._workers.share(Data.of(self._problem.dataset), self._scratch)
        costs = self._problem.costs
        return Dispatcher(self._workers, self._checkpoints, costs, self._note_trained, self._listener.waiting)

    @cached_property
    def _reusable(self) -> dict[tuple[str, int], Result]:
        """The whole groups of this study's other revisions, by key and position."""
        shelves = [shelf for other in self._others for shelf in (other.trials, other.finals)]
        found = {(result.group, result.position): result for shelf in shelves for result in shelf.results.values()}
        counts = Counter(group for group, _ in found)
        return {place: result for place, result in found.items() if counts[result.group] == result.group_size}


def _by_slot(jobs: Sequence[Job], stream: Iterator[Scores]) -> dict[str, Scores]:
    """Take these jobs' scores from the stream, and put together each trial's seeds."""
    parts: dict[str, list[Scores]] = {}
    for job, scores in zip(jobs, stream, strict=False):
        for index, slot in enumerate(job.slots):
            parts.setdefault(slot, []).append(scores.of_trials(index))
    return {slot: Scores.of_all_seeds(seeds) for slot, seeds in parts.items()}
