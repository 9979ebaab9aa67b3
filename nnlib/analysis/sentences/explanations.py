"""What explains a study's figures but calls for no further run. It stands in the report's text."""

from collections.abc import Iterator

import pandas as pd

from nnlib.analysis.causes import study_causes
from nnlib.analysis.effects import merits
from nnlib.analysis.trends import chance_ceiling, late_search_gains, validation_trends
from nnlib.analysis.wording import MOST_NAMED, count, listing, named, rounded, setting_name, value_text
from nnlib.common.records import About, StudyRecord


def explain(record: StudyRecord, options: pd.DataFrame) -> list[str]:
    about = record.about
    causes = [cause.sentence(about, option) for option, cause in study_causes(record).items()]
    return [
        *causes[:MOST_NAMED],
        *_diverged(record),
        *_at_chance(record),
        *_overfitting(record),
        *_unsettled(record),
        *_far_apart(about, options),
    ]


def _diverged(record: StudyRecord) -> Iterator[str]:
    trials = record.trials.assign(**record.about.fixed)
    if len(failed := trials[trials["diverged_seeds"] > 0]):
        rates = (
            f", at learning rates from {rounded(failed['learning_rate'].min())}" if "learning_rate" in failed else ""
        )
        yield (
            f"The loss blew up in {len(failed):,} of {count(len(trials), 'trial')}{rates}. "
            "A diverged seed gets the worst possible score, and stays in its trial's mean."
        )


def _at_chance(record: StudyRecord) -> Iterator[str]:
    """Trials are not measured, so this names what they share, and no cause."""
    about, trials = record.about, record.trials
    ceiling = chance_ceiling(about.scoring, about.data.validation_chance, about.validation_rows)
    if (stuck := trials[(trials["status"] == "complete") & (merits(about, trials) <= ceiling)]).empty:
        return
    shared = [
        f"{setting_name(name)} {' or '.join(map(value_text, stuck[name].unique()))}"
        for name in about.compare | about.tune
        if stuck[name].nunique() <= min(2, trials[name].nunique() / 2) and stuck[name].notna().all()
    ]
    which = f", {'all ' if len(stuck) > 1 else ''}with {listing(shared)}" if shared else ""
    yield (
        f"{len(stuck):,} of {count(len(trials), 'trial')} ended not clearly better than chance "
        f"({about.scoring.text(about.data.validation_chance)}){which}."
    )


def _overfitting(record: StudyRecord) -> Iterator[str]:
    about, metric = record.about, record.about.scoring
    if "stop_epoch" in record.finals:  # the later epochs were not kept
        return
    declines = {option: trend.decline for option, trend in validation_trends(record).items() if trend.is_overfitting()}
    if declines := {option: lost for option, lost in declines.items() if lost >= metric.point(about.data.chance)}:
        yield (
            f"There was overfitting with {named(about, *declines)}: validation {metric.noun} ended "
            f"{'up to ' if len(declines) > 1 else ''}{metric.gap(max(declines.values()))} worse than it had been, "
            "though training loss had fallen."
        )


def _unsettled(record: StudyRecord) -> Iterator[str]:
    about, metric = record.about, record.about.scoring
    gains = {one: gain for one, gain in late_search_gains(record).items() if gain >= metric.point(about.data.chance)}
    if gains:
        yield (
            f"The search had not settled for {named(about, *gains)}: the last quarter of the trials still gained "
            f"{'up to ' if len(gains) > 1 else ''}{metric.gap(max(gains.values()))} on validation."
        )


def _far_apart(about: About, options: pd.DataFrame) -> Iterator[str]:
    metric, options = about.scoring, options[options["diverged_seeds"] == 0]
    gaps = options[metric.val] - options[metric.test]
    far = gaps.abs() > ((options["high"] - options["low"]) / 2).clip(lower=2 * metric.point(about.data.chance))
    if not far.any():
        return
    gap = max(gaps[far], key=abs)
    far &= gaps * gap > 0
    reasons = ["the test rows may differ from the training rows"]
    if metric.sign * gap < 0:
        reasons.append("the finals learnt from more rows")
    elif about.tune:
        reasons.append("choosing the best trial flatters it")
    yield (
        f"Validation {metric.noun} is {'up to ' if far.sum() > 1 else ''}{metric.gap(abs(gap))} "
        f"{'above' if gap > 0 else 'below'} test {metric.noun} for {named(about, *options['option'][far])}: "
        f"{', and '.join(reasons)}. Quote the test figure."
    )
