"""What went wrong or was left undone. Advice on settings rests on validation, never on test scores."""

import math
from collections.abc import Iterator

import pandas as pd

from nnlib.analysis.advice import Diagnosis, rerun, vary
from nnlib.analysis.edges import edges
from nnlib.analysis.effects import merits
from nnlib.analysis.trends import Trend, chance_ceiling
from nnlib.analysis.verdict import ENOUGH_SEEDS, Verdict
from nnlib.analysis.wording import (
    capital,
    count,
    last_epochs,
    listing,
    named,
    rounded,
    setting_name,
    value_text,
)
from nnlib.common.records import About, StudyRecord


def diagnose(record: StudyRecord, verdict: Verdict | None, options: pd.DataFrame) -> list[Diagnosis]:
    found = []
    if not record.finished:
        found.append(Diagnosis("Unfinished", "The same command goes on from where it stopped.", record.about.command))
    about, trials = record.about, record.trials
    ceiling = chance_ceiling(about.scoring, about.data.validation_chance, about.validation_rows)
    found += _diverged(record)
    found += _at_chance(record, trials[(trials["status"] == "complete") & (merits(about, trials) <= ceiling)])
    if verdict is not None:
        learning = {name: trend for name, trend in _trends(record).items() if trend.left_chance(about.validation_rows)}
        found += edges(record) if learning else ()
        found += [*_improving(about, learning), *_overfitting(about, learning), *_search_unsettled(record)]
        found += [*_far_apart(about, options[options["option"].isin(learning)]), *_more_seeds(record, verdict)]
    return found


def _trends(record: StudyRecord) -> dict[str, Trend]:
    """Mean validation curves of the trials behind the finals, but for those that diverged."""
    metric, chance = record.about.scoring, record.about.data.validation_chance
    columns = ["train_loss", "val_loss", metric.val]
    return {
        str(option): Trend.of(curves.groupby("epoch")[columns].mean(), metric, chance)
        for option, curves in record.tuning_curves.groupby("option", sort=False)
        if curves["val_loss"].notna().all()
    }


def _diverged(record: StudyRecord) -> Iterator[Diagnosis]:
    about, trials, finals = record.about, record.trials, record.finals
    failed = [table[table["diverged_seeds"] > 0] for table in (trials, finals)]
    if all(table.empty for table in failed):
        return
    where = [f"{len(failed[0]):,} of {count(len(trials), 'trial')}"] if len(failed[0]) else []
    where += [f"the finals of {named(about, *failed[1]['option'])}"] if len(failed[1]) else []
    rates = trials.assign(**about.fixed).set_index("trial")["learning_rate"]
    rate = rates[pd.concat(failed)["trial"]].min()
    lower = rates[rates < rate]
    safe = lower.max() if len(lower) else min(rate / 3, 0.1)
    yield Diagnosis(
        "Diverged",
        f"The loss blew up in {' and in '.join(where)}, at learning rates from {rounded(rate)}. "
        "A diverged seed gets the worst possible score, and stays in its option's mean. Lower rates should be stable.",
        vary(about, "learning_rate", f"{rounded(safe / 100, 2)}..{rounded(safe, 2)}:5"),
    )


def _at_chance(record: StudyRecord, stuck: pd.DataFrame) -> Iterator[Diagnosis]:
    if stuck.empty:
        return
    about, trials = record.about, record.trials
    settings = stuck.assign(**about.fixed)
    is_fading = ((settings["activation"] == "sigmoid") & ~settings["batch_norm"].astype(bool)).mean() >= 0.5
    if is_fading and "activation" in about.fixed:
        advice = "Gradients fade through sigmoid layers; tanh passes them on better."
        command = rerun(about, "--set", "activation=tanh")
    elif is_fading and "batch_norm" in about.fixed and (settings["batch_size"] != 1).all():
        advice = "Gradients fade through sigmoid layers; batch normalisation restores them."
        command = rerun(about, "--set", "batch_norm=true")
    else:
        advice = "The learning rate may be far too low or too high."
        command = vary(about, "learning_rate", "0.0001,0.001,0.01,0.1,1")
    shared = [
        f"{setting_name(name)} {' or '.join(map(value_text, stuck[name].unique()))}"
        for name in about.compare | about.tune
        if stuck[name].notna().all() and stuck[name].nunique() <= min(2, trials[name].nunique() / 2)
    ]
    which = f", {'all ' if len(stuck) > 1 else ''}with {listing(shared)}" if shared else ""
    yield Diagnosis(
        "Never left chance",
        f"{len(stuck):,} of {count(len(trials), 'trial')} ended no better than chance "
        f"({about.scoring.text(about.data.validation_chance)}){which}. {advice}",
        command,
    )


def _improving(about: About, trends: dict[str, Trend]) -> Iterator[Diagnosis]:
    rising = {option: trend for option, trend in trends.items() if trend.is_improving()}
    if rising and "epochs" not in about.compare:
        steepest = max(rising.values(), key=lambda trend: trend.late_gain)
        yield Diagnosis(
            "Still improving",
            f"Validation {about.scoring.noun} was still {'rising' if about.scoring.sign > 0 else 'falling'} "
            f"at the end for {named(about, *rising)}, by "
            f"{'up to ' if len(rising) > 1 else ''}{about.scoring.gap(steepest.late_gain)} over "
            f"{last_epochs(steepest.late_epochs)}. Longer training could change the answer.",
            rerun(about, "--set", f"epochs={2 * max(len(trend.loss) for trend in trends.values())}"),
        )


def _overfitting(about: About, trends: dict[str, Trend]) -> Iterator[Diagnosis]:
    past_best = {option: trend.best_epoch for option, trend in trends.items() if trend.is_overfitting()}
    if not past_best:
        return
    epoch = min(past_best.values())
    if "dropout" in about.fixed and not about.fixed["dropout"]:
        advice, command = "Dropout may help.", vary(about, "dropout", "0,0.1,0.3")
    elif "weight_decay" in about.fixed and not about.fixed["weight_decay"]:
        advice, command = "Weight decay may help.", vary(about, "weight_decay", "0,0.0001,0.001")
    else:
        advice, command = "Stopping earlier may help.", vary(about, "epochs", f"{epoch},{2 * epoch}")
    yield Diagnosis(
        "Overfitting",
        f"Validation loss rose again for {named(about, *past_best)}, from epoch {epoch}, "
        f"while training loss kept falling. {advice}",
        command,
    )


def _search_unsettled(record: StudyRecord) -> Iterator[Diagnosis]:
    about, metric = record.about, record.about.scoring
    scores = merits(about, record.trials.sort_values("trial"))
    early = scores.iloc[: math.ceil(0.75 * len(scores))]
    if about.sampler != "grid" and (gain := scores.max() - early.max()) >= metric.point(about.data.chance) / 5:
        yield Diagnosis(
            "Search not settled",
            f"The last quarter of the trials still gained {metric.gap(gain)} on validation. More may gain more.",
            rerun(about, "--trials", 2 * len(scores)),
        )


def _far_apart(about: About, options: pd.DataFrame) -> Iterator[Diagnosis]:
    metric = about.scoring
    gaps = options[metric.val] - options[metric.test]
    far = gaps.abs() > ((options["high"] - options["low"]) / 2).clip(lower=2 * metric.point(about.data.chance))
    if not far.any():
        return
    gap = max(gaps[far], key=abs)
    whose = named(about, *options["option"][far])
    cause = (
        "choosing the best trial flattered it" if metric.sign * gap > 0 else "the finals gained from their extra rows"
    )
    yield Diagnosis(
        "Validation and test far apart",
        f"Validation {metric.noun} is {'up to ' if far.sum() > 1 else ''}{metric.gap(abs(gap))} "
        f"{'above' if gap > 0 else 'below'} test {metric.noun} for {whose}. "
        f"Either {cause}, or the test rows differ from the training rows; quote the test figure. "
        "A gap that is luck shrinks with more seeds.",
        rerun(about, "--seeds", 2 * about.seeds),
    )


def _more_seeds(record: StudyRecord, verdict: Verdict) -> Iterator[Diagnosis]:
    about = record.about
    if settled := verdict.settled_by_seeds:
        text = f"more final seeds would probably tell {named(about, verdict.top)} from {named(about, *settled)}."
        yield Diagnosis("Close call", capital(text), rerun(about, "--final-seeds", max(settled.values())))
    elif verdict.score.seeds < ENOUGH_SEEDS and not record.has_only_diverged:
        text = f"The intervals rest on {count(verdict.score.seeds, 'final seed')}; they are dependable from ten."
        yield Diagnosis("Few seeds", text, rerun(about, "--final-seeds", ENOUGH_SEEDS))
