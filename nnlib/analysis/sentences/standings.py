"""Which option to use, and how the others stand to it. Each sentence makes sense alone, as any may go below."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from nnlib.analysis.causes import study_causes
from nnlib.analysis.effects import merits
from nnlib.analysis.estimates import Sample, difference
from nnlib.analysis.speed import is_slower
from nnlib.analysis.verdict import Verdict, does_not_matter, judge, recommended_option
from nnlib.analysis.wording import (
    Printed,
    Sentence,
    Urgency,
    briefly,
    count,
    duration,
    role_of,
    rounded,
    stated_ranges,
)
from nnlib.common.records import StudyRecord


def standings(record: StudyRecord, verdict: Verdict, options: pd.DataFrame, recommended: str) -> Iterator[Sentence]:
    """The headline first."""
    printed = Printed(record.about.scoring, verdict.score.mean)
    said = _Standings(record, verdict, options.set_index("option"), recommended, printed)
    if record.about.compare:
        return said.of_a_comparison()
    return said.of_a_trade_off() if record.about.trade_off else said.of_a_search()


@dataclass(frozen=True)
class _Standings:
    record: StudyRecord
    verdict: Verdict
    options: pd.DataFrame  # by option
    recommended: str
    printed: Printed

    def of_a_comparison(self) -> Iterator[Sentence]:
        verdict, name, score = self.verdict, self._name(self.recommended), self._phrase(self.recommended)
        use = "Use" if self.record.about.target is None else "For the best score, use"
        outcome = f": it wins, with {score}" if verdict.leads and not verdict.tied else f", which reaches {score}"
        yield Sentence(f"{use} {name}{outcome}.", Urgency.HEADLINE)
        yield Sentence(self._more_rows(), Urgency.HEADLINE)
        if verdict.tied:
            yield Sentence(self._tie(), Urgency.VERDICT)
            yield self._stakes()
        yield Sentence(self._losers(), Urgency.SUPPORT if verdict.tied else Urgency.VERDICT)
        yield from self._untuned()
        yield Sentence(self._overruled(), Urgency.SUPPORT)
        yield from self._widened()
        yield from self._cheapest()
        if settings := self.options["settings"][self.recommended]:
            verb = "the network has" if self.record.about.is_sized else "tuning chose"  # a width is worked out
            yield Sentence(f"For {name}, {verb} {settings}.", Urgency.EXTRA)
        yield Sentence("" if verdict.leads else self._interval(), Urgency.EXTRA)

    def of_a_search(self) -> Iterator[Sentence]:
        trials, subject = len(self.record.trials), "The one configuration tried"
        if trials > 1:
            subject = f"Use the {self.recommended} of {count(trials, 'trial')}, which"
        yield Sentence(f"{subject} reaches {self._phrase(self.recommended)}.", Urgency.HEADLINE)
        if settings := self.options["settings"][self.recommended]:
            yield Sentence(f"Validation chose {settings}.", Urgency.SUPPORT)
        yield Sentence(self._interval(), Urgency.SUPPORT)

    def of_a_trade_off(self) -> Iterator[Sentence]:
        role = role_of(self.recommended)
        headline = f"Use the {role}: it {self._cost(self.recommended)} and reaches {self._phrase(self.recommended)}."
        yield Sentence(headline, Urgency.HEADLINE)
        for option in sorted(self.options.index, key=lambda option: option != self.recommended):
            is_recommended, role = option == self.recommended, role_of(option)
            if not is_recommended:
                yield Sentence(self._alternative(option), Urgency.SUPPORT)
            if settings := self.options["settings"][option]:
                yield Sentence(f"The {role} has {settings}.", Urgency.VERDICT if is_recommended else Urgency.DETAIL)
            if more := [other for other in option.split(", ") if other != role]:
                also = f"On validation, the {role} is also the {' and the '.join(more)}."
                yield Sentence(also, Urgency.DETAIL if self.verdict.leads else Urgency.SUPPORT)
        yield Sentence(self._interval())

    def _alternative(self, option: str) -> str:
        record, own, other = self.record, self._mean(option), self._mean(self.recommended)
        text = f"The {role_of(option)} on validation {self._cost(option)} and reaches {self.printed.score(own)}"
        if self.printed.score(own) == self.printed.score(other):
            return f"{text} too."
        lead = difference(record.terms(option), record.terms(self.recommended), len(self.options), Sample.of(record))
        doubt = "" if lead.is_significant else ", which may be luck"
        return f"{text}: {self.printed.gap(own, other)} {'better' if lead.mean > 0 else 'worse'}{doubt}."

    def _more_rows(self) -> str:
        """What a learning curve asks: whether its last step still gained."""
        record = self.record
        if list(record.about.compare) != ["train_share"] or len(record.finals) < 2:
            return ""
        *_, before, last = record.finals.sort_values("train_share")["option"]
        lead = difference(record.terms(last), record.terms(before), len(self.options), Sample.of(record))
        if lead.is_significant and lead.mean > 0:
            gain = self.printed.gap(self._mean(last), self._mean(before))
            return f"More rows would probably help: the last step still gained {gain}."
        return "The last step brought no clear gain, so more rows may not help."

    def _tie(self) -> str:
        best = sorted(self.verdict.best, key=lambda option: option != self.recommended)
        scores = self.options[self.record.about.scoring.val][best]
        how = ", on a tie-break" if (scores == scores[self.recommended]).sum() > 1 else ""
        span = self.printed.span(*map(self._mean, best))
        return f"There is no clear winner among {self._name(*best)} ({span}), so validation chose{how}."

    def _stakes(self) -> Sentence:
        """How far behind the top any of the best could really be."""
        about, bound = self.record.about, self.printed.bound(self.verdict.widest_gap)
        if does_not_matter(self.record, self.verdict):
            choice = "The choice" if about.target is None else "For the final score, the choice"
            text = f"{choice} among the best does not matter: they differ by at most {bound}."
            return Sentence(text, Urgency.VERDICT)
        if self.verdict.widest_gap >= 50 * about.scoring.point(about.data.chance):
            return Sentence("Almost any difference could be hiding among the best.", Urgency.SUPPORT)
        return Sentence(f"The best options could still differ by up to {bound}.", Urgency.SUPPORT)

    def _losers(self) -> str:
        verdict = self.verdict
        if not (beaten := [option for option in verdict.beaten if option not in verdict.unstable]):
            return ""
        gaps = self.printed.gap(verdict.score.mean, *map(self._mean, beaten))
        return f"The {'top score' if verdict.tied else 'winner'} clearly beats {self._name(*beaten)}, by {gaps}."

    def _untuned(self) -> Iterator[Sentence]:
        """At one fixed rate, an option may lose only because the rate does not suit it."""
        about = self.record.about
        tuned_bundles = [bundle for axis in about.tune.values() for bundle in axis.bundles.values()]
        if "learning_rate" in set().union(about.compare, about.tune, *tuned_bundles) or not self.verdict.leads:
            return
        untuned = "The learning rate was not tuned" if about.tune else "Nothing was tuned"
        if not (failed := self._failed()):
            urgency = Urgency.VERDICT if self.verdict.beaten else Urgency.EXTRA
            yield Sentence(f"{untuned}, so other settings could change the order.", urgency)
            return
        causes = study_causes(self.record)
        cause, *others = {causes[option].brief if option in causes else "" for option in failed}
        failure = f"{self._name(*failed)} failed to learn{f' ({cause})' if cause and not others else ''}"
        yield Sentence(f"{untuned}, and {failure}, so the comparison may be unfair.", Urgency.WARNING)

    def _failed(self) -> list[str]:
        """Those that got less than halfway from chance to the best, on validation and on the test rows alike."""
        about, metric = self.record.about, self.record.about.scoring
        validation, test = merits(about, self.options), metric.sign * self.options[metric.test]
        is_short = [
            (2 * scores < scores.max() + metric.sign * chance) & (scores.max() > metric.sign * chance)
            for scores, chance in ((validation, about.data.validation_chance), (test, about.data.chance))
        ]
        return [option for option in self.verdict.beaten if all(short[option] for short in is_short)]

    def _overruled(self) -> str:
        validation = merits(self.record.about, self.options)
        favourite = str(validation.idxmax())
        if validation[favourite] == validation[self.recommended] or favourite not in self.verdict.beaten:
            return ""
        return f"Validation preferred {self._name(favourite)}, but the test rows do not bear that out."

    def _widened(self) -> Iterator[Sentence]:
        record, trials = self.record, self.record.trials
        in_range, ranges = set(trials["option"][trials["widening"] == 0]), stated_ranges(record.about.compare)
        stated = [option for option in self.options.index if option in in_range]
        if not 0 < len(stated) < len(self.options):
            return
        if self.recommended in stated:
            yield Sentence(f"The search also went beyond {ranges}.")
            return
        yield Sentence(f"The pick lies beyond {ranges}.", Urgency.SUPPORT)
        if pick := recommended_option(record, judge(record, stated)):
            score = self.printed.score(self._mean(pick))
            yield Sentence(f"If you must keep to {ranges}, take {self._name(pick)}, which reaches {score}.")

    def _cheapest(self) -> Iterator[Sentence]:
        """Only where the gap is beyond the spread between seeds. The untimed stay in the running."""
        best = self.options.loc[self.verdict.best]
        quickest = best.index[~is_slower(best["seconds_low"], best["seconds_high"].min())]
        if len(quickest) == 1 < len(best):
            least, following = map(duration, best["seconds"].nsmallest(2))
            text = f"Of the best, {self._name(*quickest)} trains quickest: {least} against {following} for the next."
            yield Sentence(text, Urgency.EXTRA if quickest[0] == self.recommended else Urgency.VERDICT)

    def _interval(self) -> str:
        low, high = map(self.printed.score, self.verdict.scores[self.recommended].interval)
        subject = f"The {role_of(self.recommended)}'s" if self.record.about.trade_off else "The score's"
        return f"{subject} 95% interval is {low} to {high}."

    def _cost(self, option: str) -> str:
        if pd.isna(seconds := self.options["seconds"][option]):
            return f"trains in {rounded(self.options['flops'][option] / 1e9)} GFLOPs"
        return f"trains in {duration(seconds)}"

    def _name(self, *options: str) -> str:
        return briefly(self.record.about, *options)

    def _mean(self, option: str) -> float:
        return self.verdict.scores[option].mean

    def _phrase(self, option: str) -> str:
        return self.printed.metric.phrase(self.printed.score(self._mean(option)))
