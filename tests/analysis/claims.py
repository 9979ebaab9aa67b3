"""Reads the numbers and claims back out of a study's sentences, and holds them to its record.

A sentence that no rule here can read fails, so a new one needs its rule.
"""

import math
import re
from decimal import Decimal

import numpy as np

from nnlib.analysis.causes import study_causes
from nnlib.analysis.effects import effects_summary
from nnlib.analysis.wording import briefly, role_of, setting_name, settings_text

PARTS = {
    "N": r"(-?\d[\d,]*(?:\.\d+)?)%?",
    "SCORE": r"(?:a test [\w² ]+? of )?(-?\d[\d,]*(?:\.\d+)?)(?:% test(?: balanced)? accuracy)?",
    "SPAN": r"((?:under )?-?\d[\d,.]*%?(?: to -?\d[\d,.]*%?)?)(?: points)?",
    "X": r"(.+?)",
}
RULES = []


def reads(pattern):
    def register(rule):
        RULES.append((re.compile(re.sub(r"<(\w+)>", lambda part: PARTS[part[1]], pattern) + r"\.", re.DOTALL), rule))
        return rule

    return register


def check(findings):
    """Returns the names of the rules that were used."""
    assert 0 < len(findings.answer.split()) <= 60
    study, used = Study(findings), set()
    said = [*findings.sentences, *findings.details, *effects_summary(findings.record, findings.effects)]
    for sentence in said + (findings.speed.sentences if findings.speed else []):
        text = sentence.removeprefix("Unfinished, so provisional. ")
        found = next(((match, rule) for pattern, rule in RULES if (match := pattern.fullmatch(text))), None)
        assert found, f"No rule reads: {sentence}"
        assert found[1](study, *found[0].groups()), sentence
        used.add(found[1].__name__)
    if findings.recommended:
        asks_speed = findings.record.about.target is not None
        assert not asks_speed or findings.sentences[0].endswith(findings.speed.sentences[0])
        assert re.search(r"\b[Uu]se |The one configuration|^The saved ensemble", findings.answer)
        assert findings.record.finished != findings.answer.startswith("Unfinished")
    return used


def number(text):
    return Decimal(text.replace(",", "").rstrip("%"))


class Study:
    """The facts, worked out afresh from the record. Only the test of significance is taken from the verdict."""

    def __init__(self, findings):
        self.findings, self.verdict, self.record = findings, findings.verdict, findings.record
        self.about, self.metric = self.record.about, self.record.about.scoring
        self.pick, self.finals = findings.recommended, self.record.finals.set_index("option")
        self.score = {option: float(self.record.terms(option).mean()) for option in self.finals.index}
        self.top = max(self.score.values(), key=lambda score: self.metric.sign * score, default=0)
        self.val = self.metric.sign * self.finals[self.metric.val]
        self.seconds = self.finals["epoch_seconds"] * self.finals["epochs_trained"]
        self.unpruned = self.record.trials.query("status != 'pruned'")

    def shows(self, text, value, scale=None):
        """Whether the text is the value, rounded."""
        half = 10.0 ** number(text).as_tuple().exponent / 2
        return abs(float(number(text)) - (scale or self.metric.scale) * value) <= half * 1.001

    def spans(self, text, values):
        ends = text.split(" to ")
        return self.shows(ends[0], min(values)) and self.shows(ends[-1], max(values))

    def gaps(self, text, score, others):
        """Whether the text is what a reader gets by subtracting the printed scores."""
        ends = text.split(" to ")
        places = -number(ends[-1].removeprefix("under ")).as_tuple().exponent
        first, *rest = (Decimal(f"{self.metric.scale * one:.{places}f}") for one in (score, *others))
        gaps = sorted(abs(first - other) for other in rest)
        return [0 if end.startswith("under") else number(end) for end in (ends[0], ends[-1])] == [gaps[0], gaps[-1]]

    def names(self, text, *options):
        return bool(options) and text == briefly(self.about, *options)

    def role(self, text):
        return next(option for option in self.score if role_of(option) == text)

    def arrival(self, option):
        """The median seed's first epoch at the target."""
        curves, target = self.record.final_curves.query("option == @option"), self.findings.speed.target
        is_there = self.metric.sign * (curves[self.metric.test] - target) >= -1e-7 * abs(target)
        firsts = sorted(curves["epoch"].where(is_there, math.inf).groupby(curves["seed"]).min())
        return firsts[(len(firsts) - 1) // 2]

    @property
    def arrivals(self):
        return dict(sorted(((option, self.arrival(option)) for option in self.score), key=lambda pair: pair[1]))


@reads(r"Use the <X>: it trains in <N> s and reaches <SCORE>")
def balance(s, role, seconds, score):
    is_balance = role == "best balance" or not any(
        "best balance" in one and s.finals["diverged_seeds"][one] < s.about.final_seeds for one in s.score
    )
    is_true = s.shows(seconds, s.seconds[s.pick], 1) and s.shows(score, s.score[s.pick])
    return is_balance and s.role(role) == s.pick and is_true


@reads(r"(?:Use the \w+ \w+ of <N> trials, which|The one configuration tried) reaches <SCORE>")
def searched(s, trials, score):
    is_first = s.val[s.pick] == (s.metric.sign * s.unpruned[s.metric.val]).max()
    return number(trials or "1") == len(s.record.trials) and is_first and s.shows(score, s.score[s.pick])


@reads(r"(?:Use|For the best score, use) <X>(: it wins, with|, which reaches) <SCORE>")
def headline(s, name, how, score):
    wins = len(s.score) > 1 and s.verdict.best == [s.pick] and s.score[s.pick] == s.top
    is_sound = s.pick in s.verdict.best and s.val[s.pick] == s.val[s.verdict.best].max()
    return s.names(name, s.pick) and s.shows(score, s.score[s.pick]) and ("wins" in how) == wins and is_sound


@reads(r"There is no clear winner among <X> \(<SPAN>\), so validation chose(, on a tie-break)?")
def tie(s, names, span, by_rule):
    others = [option for option in s.verdict.best if option != s.pick]
    is_level = s.val[others].max() == s.val[s.pick]
    is_true = s.spans(span, [s.score[option] for option in s.verdict.best]) and bool(by_rule) == is_level
    return s.names(names, s.pick, *others) and is_true


@reads(r"The best options could still differ by up to <SPAN>")
def hiding(s, bound):
    leads = [s.verdict.leads[option] for option in s.verdict.tied]
    step, widest = 10.0 ** number(bound).as_tuple().exponent, max(lead.mean + lead.margin for lead in leads)
    return -step / 1000 <= float(number(bound)) - s.metric.scale * widest <= step


@reads(r"(?:The|For the final score, the) choice among the best does not matter: they differ by at most <SPAN>")
def indifferent(s, bound):
    return hiding(s, bound) and s.verdict.widest_gap <= 2 * s.metric.point(s.about.data.chance)


@reads(r"Almost any difference could be hiding among the best")
def unbounded(s):
    return max(s.verdict.leads[option].margin for option in s.verdict.tied) > 25 * s.metric.point(s.about.data.chance)


@reads(r"The (winner|top score) clearly beats <X>, by <SPAN>")
def losers(s, subject, names, gaps):
    beaten = [one for one, lead in s.verdict.leads.items() if lead.mean > lead.margin and one not in s.verdict.unstable]
    is_true = s.gaps(gaps, s.top, [s.score[option] for option in beaten])
    return s.names(names, *beaten) and is_true and (subject == "winner") == (len(s.verdict.best) == 1)


@reads(r"(Nothing was|The learning rate was not) tuned, so other settings could change the order")
def untuned(s, what):
    return "learning_rate" not in s.about.tune | s.about.compare and (what == "Nothing was") == (not s.about.tune)


@reads(r"(Nothing was|The learning rate was not) tuned, and <X> failed to learn(?: \(<X>\))?, so the .* unfair")
def failure(s, what, names, cause):
    def progress(score, chance, best):
        return (score - chance) / (best - chance)

    data, sign = s.about.data, s.metric.sign
    failed = [
        option
        for option in s.verdict.beaten
        if progress(s.score[option], data.chance, s.top) < 0.5
        and progress(s.val[option], sign * data.validation_chance, s.val.max()) < 0.5
    ]
    is_measured = not cause or all(study_causes(s.findings.record)[option].brief == cause for option in failed)
    return untuned(s, what) and s.names(names, *failed) and is_measured


@reads(r"Validation preferred <X>, but the test rows do not bear that out")
def overruled(s, name):
    return any(s.names(name, one) and s.val[one] == s.val.max() > s.val[s.pick] for one in s.verdict.beaten)


@reads(r"(The pick lies|The search also went) beyond the stated <N> to <N>")
def widened(s, what, low, high):
    is_within = [float(low) <= float(option) <= float(high) for option in (s.pick, *s.score)]
    return is_within[0] == ("also" in what) and not all(is_within)


@reads(r"If you must keep to the stated <N> to <N>, take .* <N>, which reaches <N>")
def within_range(s, low, high, option, score):
    return float(low) <= float(option) <= float(high) and s.shows(score, s.score[option])


@reads(r"Of the best, <X> trains quickest: <N> s against <N> s for the next")
def quickest(s, name, least, following):
    seconds = s.seconds[s.verdict.best].sort_values()
    is_true = s.shows(least, seconds.iloc[0], 1) and s.shows(following, seconds.iloc[1], 1)
    return s.names(name, seconds.index[0]) and is_true and seconds.iloc[1] > 1.1 * seconds.iloc[0]


@reads(r"(?:For <X>, tuning|Validation) chose <X>")
def tuned(s, name, settings, option=None):
    trial = s.record.trials.set_index("trial").loc[s.finals["trial"][option or s.pick]]
    is_named = not name or s.names(name, s.pick)
    return is_named and settings.startswith(settings_text({one: trial[one] for one in s.about.tune}))


@reads(r"The (best balance|most accurate|best scoring|fastest [\w ]+?) has <X>")
def role_settings(s, role, settings):
    return tuned(s, None, settings, s.role(role))


@reads(r"On validation, the <X> is also the <X>")
def roles(s, role, more):
    return {role, *more.split(" and the ")} == set(s.role(role).split(", "))


@reads(r"The <X> on validation trains in <N> s and reaches <N>(?: too|: <SPAN> (better|worse)(, which may be luck)?)")
def alternative(s, role, seconds, score, gap, side, doubt):
    own, other = s.score[option := s.role(role)], s.score[s.pick]
    if not (s.shows(seconds, s.seconds[option], 1) and s.shows(score, own)):
        return False
    if not gap:
        return s.shows(score, other)
    lead = s.verdict.leads.get(s.pick if option == s.verdict.top else option)
    is_fair = s.verdict.top not in (option, s.pick) or bool(doubt) != lead.is_significant
    return s.gaps(gap, own, [other]) and (side == "better") == (s.metric.sign * (own - other) > 0) and is_fair


@reads(r"The .+'s 95% interval is <SPAN>")
def interval(s, span):
    return s.spans(span, s.verdict.scores[s.pick].interval)


@reads(r"The first to reach <SCORE> (is|are) <X>, in <N> epochs?(?:, against <N> for <X>|, though not reliably .+)?")
def first(s, target, verb, names, epochs, later, runner_up):
    arrivals = s.arrivals
    firsts = [option for option, epoch in arrivals.items() if epoch == min(arrivals.values())]
    following = list(arrivals)[len(firsts) :][:1]
    is_next = not later or (s.names(runner_up, *following) and number(later) == arrivals[following[0]])
    is_first = s.names(names, *firsts) and (verb == "are") == (len(firsts) > 1) and int(epochs) == arrivals[firsts[0]]
    return s.shows(target, s.findings.speed.target) and is_first and is_next


@reads(r"(?:Nothing here reaches .+ with most of its seeds|The median seed reaches .+ in <N> epochs?)")
def arrival(s, epochs):
    return set(s.arrivals.values()) == {float(epochs or "inf")}


@reads(r"With <X>, most seeds never reach the target")
def never(s, names):
    return s.names(names, *(option for option, epoch in s.arrivals.items() if epoch == math.inf))


@reads(r"By the clock, <X> reaches the target sooner: <N> s against <N> s for <X>")
def clock(s, name, less, more, other):
    seconds = {option: epoch * s.finals["epoch_seconds"][option] for option, epoch in s.arrivals.items()}
    return number(less) <= number(more) and all(
        any(s.names(text, option) and s.shows(time, seconds[option], 1) for option in seconds)
        for text, time in ((name, less), (other, more))
    )


@reads(r"Over the <N> trials?(?: that ran to the end)?, validation .+ is <SPAN>")
def trials(s, count, span):
    scores = s.unpruned[s.metric.val][s.metric.is_share | (s.unpruned["diverged_seeds"] == 0)]
    return number(count) == len(scores) and s.spans(span, scores)


@reads(r"The choice of <X> matters (most|as much as any): its best .+ <N> and its worst <N>, a gap of <SPAN>")
def effect(s, name, how, best, worst, gap):
    first, second = s.findings.effects.iloc[0], s.findings.effects.iloc[1]
    is_apart = gap.startswith("under") or abs(number(best) - number(worst)) == number(gap)
    is_most = name == setting_name(first["setting"]) and (how != "most" or first["effect"] > second["effect"])
    return is_apart and is_most and s.shows(best, first["best"]) and s.shows(worst, first["worst"])


@reads(r"On validation, the effect of <X> is within the spread between single seeds")
def idle(s, names):
    effects = s.findings.effects
    return all(
        one.effect <= np.nan_to_num(one.noise) for one in effects.itertuples() if setting_name(one.setting) in names
    )


@reads(r"Within the stated .+, the best validation .+? was <N> \(.+\); widening the range (?:did not .+|.+ to <N>)")
def widened_tuning(s, before, after):
    def best(trials):
        return s.metric.sign * (s.metric.sign * trials[s.metric.val]).max()

    stated = s.unpruned.query("widening == 0")
    wider = s.unpruned[s.unpruned["option"].isin(stated["option"])]
    return before != after and s.shows(before, best(stated)) and s.shows(after or before, best(wider))


@reads(r"The saved ensemble of <N> networks reaches <SCORE> \(95% interval <N> to <N>\)")
def ensemble(s, networks, score, low, high):
    own = s.metric.score(s.record.model_predictions, s.record.scored.labels)
    return int(networks) == len(s.record.saved_seeds) and s.shows(score, own) and number(low) <= number(high)


@reads(r"Of <N> trials?, validation chose <X>")
def ensemble_settings(s, trials, settings):
    return number(trials) == len(s.record.trials) and tuned(s, None, settings)


@reads(r"One network by itself averages <N>")
def single(s, score):
    return s.shows(score, s.score[s.pick])


@reads(r"((?:A network (?:was|is) |The (?:ensemble|saved network \(.+\)) beats).+)")
def worth(s, text):
    nouns = {"answer": "constant", "model": "linear", "boosting": "boosting"}
    scores = {
        noun: s.metric.score(s.record.baselines[name].predictions, s.record.scored.labels)
        for noun, name in nouns.items()
    }
    scores["network"] = own = s.metric.score(s.record.model_predictions, s.record.scored.labels)
    named = dict(re.findall(rf"(answer|model|boosting|network) \({PARTS['N']}\)", text))
    gap, rivals = re.search(f"by {PARTS['N']}", text), [scores[noun] for noun in named if noun != "network"]
    is_apart = not gap or (
        s.gaps(gap[1], own, rivals) and ("not worth" in text) == (s.metric.sign * (own - rivals[0]) < 0)
    )
    return is_apart and all(s.shows(shown, scores[noun]) for noun, shown in named.items())


@reads(r"The saved network is one seed, and a poor one: it scores <N>")
def poor_seed(s, score):
    own = s.record.terms(s.record.winner)[s.record.saved_seeds].mean()
    return s.shows(score, own) and s.metric.sign * (own - s.score[s.record.winner]) < 0


@reads(r"The saved model is another: an earlier nnlib chose <X>")
def saved_earlier(s, name):
    return s.record.winner != s.pick and s.names(name, s.record.winner)


@reads(r"Nothing here is shown to beat always answering .+ \(<N>\)")
def chance(s, score):
    beats = [s.metric.sign * (one.mean - s.about.data.chance) > one.margin for one in s.verdict.scores.values()]
    return s.shows(score, s.about.data.chance) and not any(beats)


@reads(r"With <X>, a diverged seed counts as the worst possible score")
def diverged(s, names):
    return s.names(names, *s.finals.index[s.finals["diverged_seeds"] > 0])


@reads(r"With (?:only <N>|one) final seeds? the verdict is approximate.*")
def few_seeds(s, seeds):
    return int(seeds or 1) == s.record.final_curves["seed"].nunique() < 10


@reads(r"With only <N> (test rows?|groups? of test rows)(?: of “<X>”)?, the intervals may be far too narrow")
def few_rows(s, count, what, name):
    if name:
        return int(count) == (s.record.scored.labels == s.about.data.classes.index(name)).sum()
    return int(count) == (len(set(s.record.scored.groups)) if "group" in what else s.record.test_rows)


@reads(r"Of the <N> test rows, <N> repeats? a training row; on the rest, <X> scores <N>")
def repeats(s, rows, repeated, name, score):
    is_new, labels = ~s.record.scored.repeats, s.record.scored.labels
    is_ensemble = name == "the ensemble"
    predictions = s.record.model_predictions[None] if is_ensemble else s.record.predictions[s.pick]
    rest = s.metric.score(predictions[:, is_new], labels[is_new]).mean()
    is_counted = (number(rows), number(repeated)) == (len(labels), (~is_new).sum())
    return is_counted and (is_ensemble or s.names(name, s.pick)) and s.shows(score, rest)


@reads(r"The (submission comes from a refit|settings named were chosen on all rows).+")
def method(s, what):
    return s.record.is_refitted if "refit" in what else s.about.folds > 1


@reads(r"There is no answer: every seed of every final diverged")
def no_answer(s):
    return (
        s.record.final_curves["train_loss"]
        .isna()
        .groupby([s.record.final_curves[one] for one in ("option", "seed")])
        .any()
        .all()
    )


@reads(r"This study is unfinished: (?:no trial has been recorded|after <N> trials?, nothing has been scored .+)")
def unfinished(s, trials):
    return not s.record.finished and not s.score and number(trials or "0") == len(s.record.trials)


@reads(r"The best validation .+? is <N>, with .+")
def leader(s, score):
    return s.shows(score, s.metric.sign * (s.metric.sign * s.unpruned[s.metric.val]).max())
