"""The search from its first trial to its finals. Each step takes what the record has, so running again resumes."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from optuna.trial import FixedTrial

from nnlib.common.records import Run
from nnlib.search.halving import halve
from nnlib.search.objective import Objective
from nnlib.search.rounds import Rounds
from nnlib.search.selection import choose
from nnlib.store.encoding import packed
from nnlib.store.revisions import Revision
from nnlib.store.runs import final_run, trial_run
from nnlib.store.trials import Trial, best_of

Publish = Callable[[Iterable[Run]], None]

_PUBLISHED_TOGETHER = 8  # quick trials; one that took a second goes at once


def run_trials(objective: Objective, revision: Revision, publish: Publish) -> list[Trial]:
    """Round by round, until the budget or the space is used up."""
    study, dispatcher = objective.plan.study, objective.dispatcher
    rounds = Rounds(objective.plan, revision.trials.values())
    recorded = {tuple(trial.params.values()) for trial in revision.trials.values()}
    for batch in rounds:
        started, spent, count = time.monotonic(), revision.get("search_seconds", 0.0), len(revision.trials)
        is_new = recorded.isdisjoint(tuple(params.values()) for params in batch)
        if study.time and spent >= study.time and rounds.trials and is_new:
            break
        later = 0 if study.time else max(0, rounds.expected - len(rounds.trials) - len(batch))
        dispatcher.networks_to_follow = later * study.seeds + len(rounds.space.options) * study.final_seeds

        objective.space, asked, runs = rounds.space, [FixedTrial(params) for params in batch], []
        for trial in halve(asked, objective.evaluate) if study.halving else objective.evaluate(asked):
            trial = revision.add(replace(trial, widening=rounds.widening_of(trial.params)))
            rounds.trials.append(trial)
            dispatcher.checkpoints.discard(trial.key)
            runs.append(trial_run(revision.about, trial))
            if len(runs) == _PUBLISHED_TOGETHER or trial.ended - trial.started > 1:
                publish(runs)
                runs = []
        publish(runs)
        if len(revision.trials) > count:
            revision.set("search_seconds", spent + time.monotonic() - started)
    dispatcher.networks_to_follow = 0
    return rounds.trials


def run_finals(objective: Objective, revision: Revision, trials: Sequence[Trial], publish: Publish) -> Trial:
    """Train each chosen trial again, with fresh seeds. Returns the final that validation prefers."""
    plan = objective.plan
    chosen = choose(objective.space, trials, trade_off=bool(plan.study.trade_off))
    winner = next(option for option, best in chosen.items() if best is best_of(chosen.values()))
    jobs = {option: plan.jobs(best.params, "final") for option, best in chosen.items()}
    jobs[winner][0] = jobs[winner][0]._replace(wants_network=True)  # it will be saved
    revision.set("labels", packed(plan.dataset.test.labels.astype(np.int32)))

    finals: list[tuple[str, int, int]] = []
    left_out = sorted(revision.trials.keys() - {trial.number for trial in trials})
    choice = {"left_out": left_out, "finals": finals, "winner": winner}
    trained = objective.train([(best.params, jobs[option]) for option, best in chosen.items()])
    for (option, best), final in zip(chosen.items(), trained, strict=True):
        final = revision.add(final)
        finals.append((option, best.number, final.number))
        if len(finals) == len(chosen) or not revision.get("finished"):
            revision.set("choice", choice)
        publish([final_run(option, best, final)])
    return revision.chosen()[winner][1]
