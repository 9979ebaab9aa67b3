"""The search from its first trial to its finals. Each step takes what the record has, so running again resumes."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from optuna.trial import FixedTrial

from nnlib.common.colours import option_colours
from nnlib.common.records import Run
from nnlib.search.halving import halve
from nnlib.search.objective import Objective
from nnlib.search.rounds import Rounds
from nnlib.search.selection import choose, counterpart
from nnlib.store.encoding import packed
from nnlib.store.revisions import Revision
from nnlib.store.runs import final_run, trial_run
from nnlib.store.trials import Trial, leads

Publish = Callable[[Iterable[Run]], None]

_PUBLISHED_TOGETHER = 8  # quick trials; one that took a second goes at once


def run_trials(objective: Objective, revision: Revision, publish: Publish, like: Sequence[Trial] = ()) -> list[Trial]:
    """Round by round, until the budget or the space is used up.

    An outer fold's search is `like` the one on all rows in its options and, for a time budget, in its length. It is
    told none of that one's scores or settings.
    """
    plan, study, dispatcher, fold = objective.plan, objective.plan.study, objective.dispatcher, objective.fold
    earlier = [one for one in revision.recorded() if one.fold == fold and not one.is_final]
    rounds = Rounds(plan, earlier, objective.space.compare if like else None)
    recorded = {tuple(trial.params.values()) for trial in earlier}
    searches_left, folds_left = plan.searches - (1 if fold is None else fold + 2), plan.dataset.folds - (fold or 0)
    for batch in rounds:
        started, spent, count = time.monotonic(), revision.get("search_seconds", 0.0), len(revision.trials)
        is_new = recorded.isdisjoint(tuple(params.values()) for params in batch)
        is_late = len(rounds.trials) >= len(like) if like else is_new and spent * plan.searches >= (study.time or 0)
        if study.time and rounds.trials and is_late:
            break
        later = 0 if study.time else max(0, (1 + searches_left) * rounds.expected - len(rounds.trials) - len(batch))
        dispatcher.networks_to_follow = later * study.seeds + len(rounds.space.options) * study.final_seeds * folds_left

        objective.space, asked, runs = rounds.space, [FixedTrial(params) for params in batch], []
        colours = option_colours(rounds.space.options)
        for trial in halve(asked, objective.evaluate) if study.halving else objective.evaluate(asked):
            trial = revision.add(replace(trial, widening=rounds.widening_of(trial.params)))
            rounds.trials.append(trial)
            if not (plan.weighs_columns and plan.dataset.folds == 1 and leads(trial, rounds.trials)):
                dispatcher.checkpoints.discard(trial.key)
            runs.append(trial_run(revision.about, trial, colours))
            if len(runs) == _PUBLISHED_TOGETHER or trial.ended - trial.started > 1:
                publish(runs)
                runs = []
        publish(runs)
        if len(revision.trials) > count:
            revision.set("search_seconds", spent + time.monotonic() - started)
    dispatcher.networks_to_follow = 0
    return rounds.trials


def run_finals(objective: Objective, revision: Revision, trials: Sequence[Trial], publish: Publish) -> None:
    """Train each chosen trial again, with fresh seeds."""
    plan = objective.plan
    chosen = _choose(objective, trials)
    revision.set("scored", {name: packed(one) for name, one in vars(plan.dataset.scored()).items() if one is not None})
    by_fold: dict[str, list[Trial]] = {}
    if plan.dataset.folds > 1:
        for option, final in _fold_finals(objective, revision, trials, chosen):
            by_fold.setdefault(option, []).append(final)
        trained: Iterable[Trial] = (
            objective.pool(best.final_params, by_fold[option]) for option, best in chosen.items()
        )
    else:
        jobs = {option: plan.jobs(best.final_params, "final") for option, best in chosen.items()}
        for own in jobs.values():
            own[0] = own[0]._replace(wants_network=True)  # it will be saved
        trained = objective.train([(best.final_params, jobs[option]) for option, best in chosen.items()])

    finals: list[tuple[str, int, int]] = []
    left_out = sorted(revision.trials.keys() - {trial.number for trial in trials})
    fold_params = {option: [final.params for final in own] for option, own in by_fold.items()}
    choice = {"left_out": left_out, "finals": finals, "folds": fold_params}
    for (option, best), final in zip(chosen.items(), trained, strict=True):
        final = revision.add(final)
        finals.append((option, best.number, final.number))
        if len(finals) == len(chosen) or not revision.get("finished"):
            revision.set("choice", choice)
        publish([final_run(option, best, final, option_colours(chosen))])


def _fold_finals(
    objective: Objective, revision: Revision, trials: Sequence[Trial], chosen: dict[str, Trial]
) -> Iterator[tuple[str, Trial]]:
    """Each outer fold's finals, with the settings that a search without its rows chooses."""
    plan = objective.plan
    for fold in range(plan.dataset.folds):
        blind, own = objective.without(fold), chosen
        if plan.searches > 1:
            own = _choose(blind, run_trials(blind, revision, lambda runs: None, like=trials))
        a_fold = len(trials) * plan.study.seeds * (plan.searches > 1) + len(chosen) * plan.study.final_seeds
        blind.dispatcher.networks_to_follow = (plan.dataset.folds - 1 - fold) * a_fold
        picks = [counterpart(option, own).final_params for option in chosen]
        trained = blind.train([(params, plan.jobs(params, "final", fold=fold)) for params in picks])
        yield from zip(chosen, map(revision.add, trained), strict=True)


def _choose(objective: Objective, trials: Sequence[Trial]) -> dict[str, Trial]:
    plan = objective.plan
    labels = plan.dataset.labels[plan.data.split("final", outer=objective.fold).train]
    return choose(objective.space, trials, plan.metric.chance(labels, labels), trade_off=bool(plan.study.trade_off))
