"""The answer in words: a headline, then what qualifies it."""

import pandas as pd

from nnlib.analysis.estimates import SEED_BUDGETS
from nnlib.analysis.speed import is_slower
from nnlib.analysis.verdict import ENOUGH_SEEDS, Verdict, judge
from nnlib.analysis.wording import MOST_NAMED, capital, count, duration, named, percent, points, rounded, settings_text
from nnlib.common.records import About, StudyRecord

_ENOUGH_ROWS = 30  # below this, the spread between rows is itself little more than a guess


def sentences(record: StudyRecord, verdict: Verdict | None, options: pd.DataFrame) -> list[str]:
    if verdict is None:
        return _without_finals(record)
    about = record.about
    if (options["diverged_seeds"] >= verdict.score.seeds).all():
        said = ["There is no answer: every seed of every final diverged."]
    elif not about.compare:
        said = _recommendations(record, verdict, options)
    else:
        said = _comparison(record, verdict, options)
    if verdict.score.mean > 0:
        said += [_below_chance(about, verdict), _widened_tuning(record), _approximate(verdict), _few_rows(verdict)]
    if not record.finished:
        said[0] = f"Unfinished, so provisional. {said[0]}"
    return [sentence for sentence in said if sentence]


def _without_finals(record: StudyRecord) -> list[str]:
    about, trials = record.about, record.trials
    opening = "There is no answer" if record.finished else "This study is unfinished"
    if trials.empty:
        return [f"{opening}: no trial has been recorded."]
    leader = trials.iloc[int(trials["val_accuracy"].argmax())]
    settings = settings_text({name: leader[name] for name in about.compare | about.tune}) or "the fixed settings"
    return [
        f"{opening}: after {count(len(trials), 'trial')}, nothing has been scored on the test rows.",
        f"The best validation accuracy is {percent(leader['val_accuracy'])}, with {settings}.",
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
    top, score = named(about, verdict.top), verdict.score
    if not verdict.leads:
        return f"the only option, {top}, reaches {percent(score.mean)} test accuracy (±{points(score.margin)})."
    if verdict.tied:
        lowest = percent(score.mean - verdict.leads[verdict.tied[-1]].mean)
        span = lowest if lowest == percent(score.mean) else f"{lowest} to {percent(score.mean)}"
        text = f"there is no single winner: {named(about, *verdict.best)} cannot be told apart, at {span} test accuracy"
        return f"{text}; {top} scores highest." if len(verdict.best) > MOST_NAMED else f"{text}."
    (second, lead), *rest = verdict.leads.items()
    text = (
        f"the winner is {top}, with {percent(score.mean)} test accuracy: "
        f"{points(lead.mean)} (±{points(lead.margin).split()[0]}) ahead of {named(about, second)}"
    )
    return f"{text} and {points(rest[-1][1].mean)} ahead of {named(about, rest[-1][0])}." if rest else f"{text}."


def _losers(about: About, verdict: Verdict) -> str:
    if not verdict.beaten:
        return ""
    least, most = (points(verdict.leads[verdict.beaten[end]].mean) for end in (0, -1))
    span = most if least == most else f"{least.split()[0]} to {most}"
    return f"The top scorer, {named(about, verdict.top)}, does beat {named(about, *verdict.beaten)}, by {span}."


def _tie(record: StudyRecord, verdict: Verdict) -> str:
    """How large a difference could be hiding, and what would bring it out."""
    leads = [verdict.leads[option] for option in verdict.tied]
    bound = max(lead.mean + lead.margin for lead in leads)
    hiding = f"{f'A difference of up to {points(bound)}' if bound < 0.5 else 'Almost any difference'} could be hiding"
    if all((record.correct[option] == record.correct[verdict.top]).all() for option in verdict.tied):
        return f"They get exactly the same test rows right. {hiding} in other rows; only more test data would show it."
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
    for final in options.to_dict("records"):
        role, *more = final["option"].split(", ") if record.about.trade_off else ["best"]
        subject = f"The {role}" if said else f"The {role} of {count(len(record.trials), 'trial')}"
        subject += " on validation" if role == "fastest within a point" else ""
        subject += f", which is also the {' and the '.join(more)}," if more else ""
        subject = f"{subject} has {final['settings']}. It" if final["settings"] else "The one configuration tried"
        time = f" after {duration(final['seconds'])} of training" if pd.notna(final["seconds"]) else ""
        loss = "" if final["best"] else f", {points(final['behind'])} below {named(record.about, verdict.top)}"
        said.append(f"{subject} reaches {percent(final['test_accuracy'])} test accuracy{time}{loss}.")
    if verdict.tied:
        said += [f"The test rows cannot tell {named(record.about, *verdict.best)} apart.", _tie(record, verdict)]
    elif not verdict.leads:
        said.append(f"Its 95% interval is {percent(options['low'].iloc[0])} to {percent(options['high'].iloc[0])}.")
    return said


def _widened_tuning(record: StudyRecord) -> str:
    """Only validation can speak for the stated ranges: the finals come from the wider ones."""
    about, trials = record.about, record.trials
    stated = trials[trials["widening"] == 0]
    wider = trials[trials["option"].isin(stated["option"])]
    if len(wider) == len(stated):
        return ""
    before, after = (table.iloc[int(table["val_accuracy"].argmax())] for table in (stated, wider))
    text = (
        f"Within {_stated_ranges(about, compared=False)}, the best validation accuracy was "
        f"{percent(before['val_accuracy'])} ({settings_text({n: before[n] for n in about.compare | about.tune})})"
    )
    if after["val_accuracy"] > before["val_accuracy"]:
        return f"{text}; widening the range raised it to {percent(after['val_accuracy'])}."
    return f"{text}; widening the range did not raise it."


def _stated_ranges(about: About, *, compared: bool) -> str:
    axes = about.compare if compared else about.tune
    ranges = [(axis.low, axis.high) for axis in axes.values() if axis.low is not None and axis.high is not None]
    return f"the stated {rounded(ranges[0][0])} to {rounded(ranges[0][1])}" if len(ranges) == 1 else "the stated ranges"


def _below_chance(about: About, verdict: Verdict) -> str:
    if verdict.score.mean - verdict.score.margin > about.data.chance:
        return ""
    return f"Nothing here is shown to beat always answering the commonest class ({percent(about.data.chance)})."


def _approximate(verdict: Verdict) -> str:
    seeds = verdict.score.seeds
    if seeds == 1:
        return "With one final seed the verdict is approximate: luck between seeds is not measured at all."
    return f"With only {seeds} final seeds the verdict is approximate." if seeds < ENOUGH_SEEDS else ""


def _few_rows(verdict: Verdict) -> str:
    rows = verdict.score.rows
    return f"With only {count(rows, 'test row')}, the intervals may be far too narrow." if rows < _ENOUGH_ROWS else ""
