"""The saved model, scored by itself and held against the baselines."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nnlib.analysis.estimates import Estimate, Sample, difference, score
from nnlib.analysis.wording import Printed, capital, listing
from nnlib.common.metrics import Metric
from nnlib.common.records import About, Importance, StudyRecord

_NOUNS = {"constant": "a constant answer", "linear": "a linear model", "boosting": "gradient boosting"}


@dataclass(frozen=True)
class Rival:
    """A baseline, and by how much the saved model is better."""

    name: str
    score: Estimate
    lead: Estimate
    method: str
    limit: str
    gap: str  # the size of the lead, as the printed scores give it

    @property
    def noun(self) -> str:
        return _NOUNS[self.name]

    @property
    def outcome(self) -> str:
        """The baseline's, against the saved model."""
        return "no clear difference" if not self.lead.is_significant else "worse" if self.lead.mean > 0 else "better"

    @property
    def label(self) -> str:
        return capital(self.noun.removeprefix("a "))

    @property
    def comparison(self) -> str:
        """For a table's cell."""
        margin = self.score.sample.metric.gap(self.lead.margin, unit="")
        text = f"{self.outcome}{', by' if self.lead.is_significant else ':'} {self.gap} (±{margin})"
        return f"{text}; it {self.limit}" if self.limit else text


@dataclass(frozen=True)
class SavedModel:
    """It is one model, whatever luck made it, so its interval is that of the test rows alone."""

    networks: int
    score: Estimate
    baselines: list[Rival]  # the simplest first
    printed: Printed

    @property
    def noun(self) -> str:
        """With its score where no summary gives it: one seed's is not its option's mean."""
        return "the ensemble" if self.networks > 1 else f"the saved network ({self.printed.score(self.score.mean)})"

    @property
    def label(self) -> str:
        return f"Saved ensemble of {self.networks}" if self.networks > 1 else "Saved network"

    @property
    def summary(self) -> str:
        text, (low, high) = self.printed.score, self.score.interval
        subject = f"The saved ensemble of {self.networks} networks" if self.networks > 1 else "The saved network"
        interval = f"95% interval {text(low)} to {text(high)}"
        return f"{subject} reaches {self._metric.phrase(text(self.score.mean))} ({interval})."

    @property
    def worth(self) -> str:
        """Whether a network was worth it, in one sentence. Empty without baselines."""
        if not self.baselines:
            return ""
        closest_first = sorted(self.baselines, key=lambda one: one.lead.mean)
        if better := [one for one in closest_first if one.outcome == "better"]:
            return f"A network was not worth it: {self._named(better[0])} beats {self.noun} by {better[0].gap}."
        if level := [one for one in self.baselines if one.outcome != "worse"]:
            names = listing(map(self._named, level))
            return f"A network is not shown to be worth it: {names} cannot be told apart from {self.noun}."
        closest = closest_first[0]
        beats = f"{self.noun} beats the best baseline, {self._named(closest)}, by {closest.gap}"
        if limited := [one.noun for one in self.baselines if one.limit]:
            return f"{capital(beats)}, but {listing(limited)} had to be cut down to save time."
        return f"A network was worth it: {beats}."

    def table(self) -> pd.DataFrame:
        """The saved model, then each baseline. `lead` is the saved model's over it."""
        own = "ensemble" if self.networks > 1 else "network", self.score.mean, *self.score.interval, None, None, "", ""
        rivals = [
            (one.name, one.score.mean, *one.score.interval, one.lead.mean, one.lead.margin, one.outcome, one.limit)
            for one in self.baselines
        ]
        columns = ["model", self._metric.test, "low", "high", "lead", "lead_margin", "outcome", "limit"]
        return pd.DataFrame([own, *rivals], columns=columns)

    @property
    def _metric(self) -> Metric:
        return self.score.sample.metric

    def _named(self, rival: Rival) -> str:
        return f"{rival.noun} ({self.printed.score(rival.score.mean)})"


def sole_ensemble(about: About, model: SavedModel | None) -> SavedModel | None:
    """The saved ensemble of a study that compares nothing: it is what was asked for."""
    return model if model and model.networks > 1 and not (about.compare or about.trade_off) else None


def importance_table(importance: Importance) -> pd.DataFrame:
    """The column that matters most first. `loss` is how much worse the score is once that is shuffled."""
    losses, margins = np.array(importance.losses), np.array(importance.margins)
    table = pd.DataFrame(
        {"column": importance.columns, "loss": losses, "low": losses - margins, "high": losses + margins}
    )
    return table.sort_values("loss", ascending=False, kind="stable", ignore_index=True)


def saved_model(record: StudyRecord) -> SavedModel | None:
    if record.winner is None or not (seeds := record.saved_seeds):
        return None
    sample, predictions = Sample.of(record), record.model_predictions
    if record.scored is None or predictions is None:  # stored in format 1
        alone = score(record.terms(record.winner)[seeds], sample)
        return SavedModel(1, alone, [], Printed(sample.metric, alone.mean))
    metric, labels = sample.metric, record.scored.labels
    own = metric.terms(predictions[None], labels)
    theirs = {name: metric.terms(one.predictions[None], labels) for name, one in record.baselines.items()}
    estimate, scores = score(own, sample), {name: score(terms, sample) for name, terms in theirs.items()}
    printed = Printed(metric, metric.sign * max(metric.sign * one.mean for one in (estimate, *scores.values())))
    rivals = []
    for name, baseline in record.baselines.items():
        lead = difference(own, theirs[name], 3, sample)  # three baselines are as many tests as three options' pairs
        gap = printed.gap(estimate.mean, scores[name].mean)
        rivals.append(Rival(name, scores[name], lead, baseline.method, baseline.limit, gap))
    return SavedModel(len(seeds), estimate, rivals, printed)
