"""The answer in words: a headline, then what qualifies it."""

import numpy as np
import pandas as pd

from nnlib.analysis import cautions
from nnlib.analysis.effects import is_off_scale, merits
from nnlib.analysis.estimates import SEED_BUDGETS
from nnlib.analysis.speed import is_slower
from nnlib.analysis.verdict import ENOUGH_SEEDS, Verdict, judge
from nnlib.analysis.wording import MOST_NAMED, capital, count, duration, named, rounded, settings_text
from nnlib.common.records import About, StudyRecord


def sentences(record: StudyRecord, verdict: Verdict | None, options: pd.DataFrame) -> list[str]:
    if verdict is None:
        return _without_finals(record)
    about = record.about
    if record.has_only_diverged:
        said = ["There is no answer: every seed of every final diverged."]
    elif not about.compare:
        said = _recommendations(record, verdict, options)
    else:
        said = _comparison(record, verdict, options)
    if not record.has_only_diverged:
        said += [
            _diverged(about, options),
            _below_chance(about, verdict),
            _widened_tuning(record),
            _approximate(verdict),
        ]
        said += [cautions.few_rows(about.data, verdict.score), cautions.other_choices(record)]
        said += cautions.of_rows(record, named(about, verdict.top), record.predictions.get(verdict.top))
    if not record.finished:
        said[0] = f"Unfinished, so provisional. {said[0]}"
    return [sentence for sentence in said if sentence]


def _without_finals(record: StudyRecord) -> list[str]:
    about, metric, trials = record.about, record.about.scoring, record.trials
    opening = "There is no answer" if record.finished else "This study is unfinished"
    if trials.empty:
        return [f"{opening}: no trial has been recorded."]
    leader = trials.iloc[int(merits(about, trials).argmax())]
    settings = settings_text({name: leader[name] for name in about.compare | about.tune}) or "the fixed settings"
    return [
        f"{opening}: after {count(len(trials), 'trial')}, nothing has been scored on the test rows.",
        f"The best validation {metric.noun} is {metric.text(leader[metric.val])}, with {settings}.",
    ]


def _comparison(record: StudyRecord, verdict: Verdict, options: pd.DataFrame) -> list[str]:
    about, trials = record.about, record.trials
    in_range = set(trials["option"][trials["widening"] == 0])
    stated = [option for option in options["option"] if option in in_range]
    said = [capital(_ranking(about, verdict))]
    if 0 < len(stated) < len(options):
        said = [
            f"Within {_stated_ranges(about, compared=True)}, {_ranking(about, judge(record, stated))}",
            f"With the range widened, {_ranking(about, verdict)}",
        ]
    if verdict.tied:
        said += [_losers(about, verdict), _tie(record, verdict), _cheapest(about, options[options["best"]])]
    return said


def _ranking(about: About, verdict: Verdict) -> str:
    top, metric = named(about, verdict.top), about.scoring
    score = metric.phrase(metric.text(verdict.score.mean))
    if not verdict.leads:
        return f"the only option, {top}, reaches {score} (±{metric.gap(verdict.score.margin)})."
    if verdict.tied:
        ends = sorted(verdict.scores[option].mean for option in (verdict.top, verdict.tied[-1]))
        span = metric.phrase(" to ".join(dict.fromkeys(map(metric.text, ends))))
        text = f"there is no single winner: {named(about, *verdict.best)} cannot be told apart, at {span}"
        is_long = len(verdict.best) > MOST_NAMED
        return f"{text}; {top} scores {'highest' if metric.sign > 0 else 'best'}." if is_long else f"{text}."
    (second, lead), *rest = verdict.leads.items()
    if second in verdict.unstable:
        return f"the winner is {top}, with {score}."
    text = (
        f"the winner is {top}, with {score}: "
        f"{metric.gap(lead.mean)} (±{metric.gap(lead.margin, unit='')}) ahead of {named(about, second)}"
    )
    return f"{text} and {metric.gap(rest[-1][1].mean)} ahead of {named(about, rest[-1][0])}." if rest else f"{text}."


def _losers(about: About, verdict: Verdict) -> str:
    if not verdict.beaten:
        return ""
    least, most = (about.scoring.gap(verdict.leads[verdict.beaten[end]].mean) for end in (0, -1))
    span = most if least == most else f"{least.split()[0]} to {most}"
    return f"The top scorer, {named(about, verdict.top)}, does beat {named(about, *verdict.beaten)}, by {span}."


def _tie(record: StudyRecord, verdict: Verdict) -> str:
    """How large a difference could be hiding, and what would bring it out."""
    leads = [verdict.leads[option] for option in verdict.tied]
    bound = max(lead.mean + lead.margin for lead in leads)
    metric = record.about.scoring
    is_bounded = bound < 50 * metric.point(record.about.data.chance)
    hiding = (
        f"{f'A difference of up to {metric.gap(bound)}' if is_bounded else 'Almost any difference'} could be hiding"
    )
    if all(np.array_equal(record.terms(option), record.terms(verdict.top)) for option in verdict.tied):
        same = "get exactly the same test rows right" if metric.is_percentage else "score the same on every test row"
        return f"They {same}." + f" {hiding} in other rows; only more test data would show it." * (bound > 0)
    if verdict.score.seeds == 1:
        return f"{hiding}; more final seeds are the first step to settling it."
    if settled := verdict.settled_by_seeds:
        remedy = f"{hiding}; about {max(settled.values())} final seeds would probably"
        if len(settled) == len(leads):
            return f"{remedy} settle it."
        return f"{remedy} rule out {named(record.about, *settled)}, but settling the rest needs more test data."
    if any(lead.margin_with(SEED_BUDGETS[-1]) < lead.margin / 2 for lead in leads):
        return f"{hiding}; more seeds would narrow that, but settling it needs more test data too."
    return f"{hiding}; more seeds would not settle it, only more test data."


def _cheapest(about: About, best: pd.DataFrame) -> str:
    """By the clock where the gap is beyond the spread between seeds, and otherwise by arithmetic."""
    quickest = best[~is_slower(best["seconds_low"], best["seconds_high"].min())]  # the untimed stay in the running
    if len(quickest) == 1:
        least, following = map(duration, best["seconds"].nsmallest(2))
        name = named(about, *quickest["option"])
        return f"The cheapest of the best is {name}, which trains in {least} against {following} for the next."
    lightest = quickest[quickest["flops"] == quickest["flops"].min()]["option"]
    if len(lightest) == 1:
        return f"The cheapest of the best is {named(about, *lightest)}, by arithmetic; the quickest timings overlap."
    if len(lightest) < len(best):
        return f"The cheapest of the best are {named(about, *lightest)}."
    time = f" (about {duration(best['seconds'].median())} each)" if best["seconds"].notna().all() else ""
    return f"None of the best is measurably cheaper to train than the others{time}."


def _recommendations(record: StudyRecord, verdict: Verdict, options: pd.DataFrame) -> list[str]:
    """Validation chose these; the test rows only say how they do."""
    said: list[str] = []
    metric, top = record.about.scoring, named(record.about, verdict.top)
    side = "below" if metric.sign > 0 else "above"
    for final in options.to_dict("records"):
        role, *more = final["option"].split(", ") if record.about.trade_off else ["best"]
        subject = f"The {role}" if said else f"The {role} of {count(len(record.trials), 'trial')}"
        subject += " on validation" if role == metric.recommendations[1] else ""
        subject += f", which is also the {' and the '.join(more)}," if more else ""
        subject = f"{subject} has {final['settings']}. It" if final["settings"] else "The one configuration tried"
        time = f" after {duration(final['seconds'])} of training" if pd.notna(final["seconds"]) else ""
        loss = "" if final["best"] else f", {metric.gap(final['behind'])} {side} {top}"
        said.append(f"{subject} reaches {metric.phrase(metric.text(final[metric.test]))}{time}{loss}.")
    if verdict.tied:
        said += [f"The test rows cannot tell {named(record.about, *verdict.best)} apart.", _tie(record, verdict)]
    elif not verdict.leads:
        said.append(f"Its 95% interval is {' to '.join(map(metric.text, verdict.score.interval))}.")
    return said


def _widened_tuning(record: StudyRecord) -> str:
    """Only validation can speak for the stated ranges: the finals come from the wider ones."""
    about, metric, trials = record.about, record.about.scoring, record.trials
    stated = trials[trials["widening"] == 0]
    wider = trials[trials["option"].isin(stated["option"])]
    if len(wider) == len(stated):
        return ""
    before, after = (table.iloc[int(merits(about, table).argmax())] for table in (stated, wider))
    text = (
        f"Within {_stated_ranges(about, compared=False)}, the best validation {metric.noun} was "
        f"{metric.text(before[metric.val])} ({settings_text({n: before[n] for n in about.compare | about.tune})})"
    )
    does, did = ("raise", "raised") if metric.sign > 0 else ("lower", "lowered")
    if after[metric.val] != before[metric.val]:
        return f"{text}; widening the range {did} it to {metric.text(after[metric.val])}."
    return f"{text}; widening the range did not {does} it."


def _stated_ranges(about: About, *, compared: bool) -> str:
    axes = about.compare if compared else about.tune
    ranges = [(axis.low, axis.high) for axis in axes.values() if axis.low is not None and axis.high is not None]
    return f"the stated {rounded(ranges[0][0])} to {rounded(ranges[0][1])}" if len(ranges) == 1 else "the stated ranges"


def _diverged(about: About, options: pd.DataFrame) -> str:
    failed = options["option"][is_off_scale(about, options)]
    return f"With {named(about, *failed)}, a diverged seed counts as the worst possible score." if len(failed) else ""


def _below_chance(about: About, verdict: Verdict) -> str:
    metric = about.scoring
    if metric.sign * (verdict.score.mean - about.data.chance) > verdict.score.margin:
        return ""
    return f"Nothing here is shown to beat always answering {metric.constant} ({metric.text(about.data.chance)})."


def _approximate(verdict: Verdict) -> str:
    seeds = verdict.score.seeds
    if seeds == 1:
        return "With one final seed the verdict is approximate: luck between seeds is not measured at all."
    return f"With only {seeds} final seeds the verdict is approximate." if seeds < ENOUGH_SEEDS else ""
