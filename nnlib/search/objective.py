"""The Optuna objective: it takes a trial, suggests its settings, trains its seeds and scores them.

`nnlib run` hands it a batch of trials at a time. Your own Optuna study calls it with one.
"""

import copy
import math
import time
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import optuna
from optuna.trial import BaseTrial

from nnlib.common.digests import digest
from nnlib.common.metrics import ACCURACY
from nnlib.common.records import Params
from nnlib.core import Network
from nnlib.engine import EarlyStopping
from nnlib.execution.costs import FLOPS_A_SECOND
from nnlib.execution.dispatch import Dispatcher
from nnlib.execution.folds import Purpose
from nnlib.execution.jobs import Job, Outcome
from nnlib.search.crossfitting import pooled
from nnlib.search.plan import Plan
from nnlib.store.trials import Curves, Trial

_WORTH_A_STOP = 0.005 * FLOPS_A_SECOND  # of a network's training, before a pruner or the patience is asked
_TRIALS_A_WORKER = 8  # that have begun their stints: each keeps its checkpoints until it is recorded


class Objective:
    """No network is trained twice: those of `known`, and of every trial since, are looked up."""

    def __init__(self, plan: Plan, dispatcher: Dispatcher, known: Iterable[Trial] = ()) -> None:
        self.plan, self.dispatcher = plan, dispatcher
        self.space = plan.space  # a search may widen it
        self.fold: int | None = None  # the outer fold whose rows it never sees
        self._known: dict[str, list[Trial]] = {}
        for trial in known:
            self._known.setdefault(trial.key, []).append(trial)

    def without(self, fold: int) -> "Objective":
        """The same, on the rows that an outer fold leaves to learn from."""
        (other := copy.copy(self)).fold = fold
        return other

    def evaluate(self, trials: Iterable[BaseTrial], share: float = 1.0) -> Iterator[Trial]:
        """Each trial in turn, scored on validation rows after that share of its epochs. They train side by side."""
        configurations = [self.space.suggest(trial) for trial in trials]
        goals = [(params, self.plan.jobs(params, "trial", share, self.fold)) for params in configurations]
        return self._train_patiently(goals) if any(_has_patience(jobs[0]) for _, jobs in goals) else self.train(goals)

    def __call__(self, trial: BaseTrial) -> float:
        """One trial of an Optuna study, whose pruner hears of every epoch."""
        metric = self.plan.metric
        direction = trial.study.direction.name.lower() if isinstance(trial, optuna.Trial) else metric.direction
        job = self.plan.jobs(self.space.suggest(trial), "trial")[0]
        stride = _stride(job)
        try:
            for done in range(0, job.until, stride):
                [scored] = self.evaluate([trial], min(1, (done + stride) / job.until))
                for epoch, score in enumerate(scored.whole_curves.score.mean(axis=0, dtype=float)[done:], done + 1):
                    trial.report(metric.towards(direction, score), epoch)
                    if trial.should_prune():
                        raise optuna.TrialPruned
                if scored.status != "pruned":
                    break
        finally:
            self.dispatcher.checkpoints.discard(job.key)
        return metric.towards(direction, scored.score)

    def train(self, configurations: Sequence[tuple[Params, list[Job]]]) -> Iterator[Trial]:
        """Each configuration, from its job for each seed."""
        missing = {(job.key, job.seed): job for _, jobs in configurations for job in jobs if not self._recall(job)}
        fresh = self.dispatcher.run(self.plan.data, list(missing.values())) if missing else iter(())
        arrived: dict[tuple[str, int], Outcome] = {}  # two configurations may have the same networks
        for params, jobs in configurations:
            for network in [(job.key, job.seed) for job in jobs if missing.pop((job.key, job.seed), None)]:
                arrived[network] = next(fresh)._replace(network=None)
            outcomes = [arrived.get((job.key, job.seed)) or self._recall(job) for job in jobs]
            trial = self._scored(params, jobs[0], list(filter(None, outcomes)))
            self._known[trial.key] = [trial, *(one for one in self._known.get(trial.key, ()) if _adds(one, trial))]
            yield trial

    def pool(self, params: Params, finals: Sequence[Trial]) -> Trial:
        """The outer folds' finals as one, under the settings that were chosen on all rows."""
        job = self.plan.jobs(params, "final")[0]._replace(key=digest([final.key for final in finals]))
        return self._scored(params, job, pooled(self.plan, finals, job.until))

    def networks(self, params: Params, seeds: Sequence[int], purpose: Purpose) -> list[Network | None]:
        """Each from its checkpoint, or trained again to the same bits. None if it diverges."""
        job = self.plan.jobs(params, purpose, fold=self.fold)[0]._replace(wants_network=True)
        return [one.network for one in self.dispatcher.run(self.plan.data, [job._replace(seed=seed) for seed in seeds])]

    def _train_patiently(self, goals: Sequence[tuple[Params, list[Job]]]) -> Iterator[Trial]:
        """As `train`, but in stints: patience is with the mean of a trial's seeds, so they keep in step."""
        ended: dict[int, Trial] = {}
        waiting = list(range(len(goals)))
        for turn in range(len(goals)):
            while turn not in ended:
                begun = waiting[: _TRIALS_A_WORKER * self.dispatcher.worker_count]
                stints = [(goals[at][0], self._next_stint(goals[at][1])) for at in begun]
                for at, trial in zip(begun, self.train(stints), strict=True):
                    if trial.status != "pruned" or trial.epochs_run == goals[at][1][0].until:
                        ended[at] = trial
                        waiting.remove(at)
            yield ended.pop(turn)

    def _next_stint(self, jobs: list[Job]) -> list[Job]:
        """As far as they are sure to be needed, or as is worth starting them for."""
        if not _has_patience(job := jobs[0]):
            return jobs
        seeds = [job.seed for job in jobs]
        known = [trial for trial in self._known.get(job.key, ()) if list(trial.seeds) == seeds]
        stopping = self._watched(job, max(known, key=lambda trial: trial.epochs_run).whole_curves if known else None)
        until = stopping.epoch if stopping.is_over else max(stopping.deadline, stopping.epoch + _stride(job))
        return [job._replace(until=min(until, job.until)) for job in jobs]

    def _watched(self, job: Job, curves: Curves | None) -> EarlyStopping:
        stopping = EarlyStopping(job.settings, self.plan.metric.sign)
        if curves:
            stopping.watch(curves.score.mean(axis=0, dtype=float), curves.loss.mean(axis=0, dtype=float))
        return stopping

    def _recall(self, job: Job) -> Outcome | None:
        for trial in self._known.get(job.key, ()):
            if job.seed in trial.seeds and trial.epochs_run >= job.until:
                at = job.seed - trial.first_seed
                predictions = None if trial.predictions is None else trial.predictions[at]
                vitals = trial.vitals[at] if trial.vitals else None
                return Outcome(np.array([curve[at] for curve in trial.whole_curves]), predictions, vitals=vitals)
        return None

    def _scored(self, params: Params, job: Job, outcomes: Sequence[Outcome]) -> Trial:
        settings, costs, now = job.settings, self.plan.costs, time.time()
        curves = Curves(*np.stack([outcome.curves[:, : job.until] for outcome in outcomes], axis=1))
        epochs, is_finished, overrun = settings.last_epoch, job.until == settings.last_epoch, None
        if settings.chooses_epoch:
            stopping = self._watched(job, curves)
            curves, overrun = curves.cut(stopping.epoch)[0].cut(stopping.best_epoch)
            epochs, is_finished = stopping.best_epoch if stopping.is_over else epochs, stopping.is_over
        diverged = np.isnan(curves.loss[:, -1])
        predictions = correct = None
        if job.purpose == "final":
            predictions = np.array([outcome.predictions for outcome in outcomes])
            if (dataset := self.plan.dataset).classes:
                rows = dataset.scored_rows() if job.fold is None else self.plan.data.outer_splits[job.fold].scored
                correct = np.array([ACCURACY.terms(seed, dataset.labels[rows]) > 0 for seed in predictions])
        return Trial(
            key=job.key,
            first_seed=job.seed,
            option=self.space.option_of(params),
            params=params,
            settings=settings.written(),
            status="pruned" if not is_finished else "diverged" if diverged.any() else "complete",
            metric=self.plan.metric.name,
            parameters=costs.parameters(settings),
            flops=epochs * costs.epoch_flops(settings),
            cost=epochs * job.epoch_cost,
            memory=job.memory,
            epoch_seconds=_epoch_seconds(curves.seconds[~diverged]),
            started=now - float(np.nansum(curves.seconds)),
            ended=now,
            curves=curves,
            overrun=overrun,
            correct=correct,
            predictions=predictions,
            vitals=tuple(outcome.vitals for outcome in outcomes) if job.purpose == "final" else (),
            fold=job.fold,
        )


def _has_patience(job: Job) -> bool:
    return job.settings.chooses_epoch and job.settings.patience != "none"


def _stride(job: Job) -> int:
    """The fewest epochs between two looks at the scores."""
    return math.ceil(_WORTH_A_STOP / job.epoch_cost)


def _adds(one: Trial, other: Trial) -> bool:
    """Whether it holds a seed or an epoch that the other lacks."""
    return one.epochs_run > other.epochs_run or one.seeds[0] not in other.seeds or one.seeds[-1] not in other.seeds


def _epoch_seconds(seconds: np.ndarray) -> list[float] | None:
    """The quickest, the median and the slowest seed's mean. A lone seed's epochs give the spread instead."""
    if not len(seconds):
        return None
    typical = np.median(means := seconds.mean(axis=1, dtype=float))
    low, high = (means.min(), means.max()) if len(means) > 1 else np.quantile(seconds, [0.1, 0.9])
    return [float(min(low, typical)), float(typical), float(max(high, typical))]
