"""Why a network failed, from what was measured on it. Where nothing was, no cause is claimed."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from nnlib.analysis.effects import merits
from nnlib.analysis.trends import chance_ceiling
from nnlib.analysis.wording import capital, count, named, rounded
from nnlib.common.records import About, NetworkRecord, Params, StudyRecord, Vitals
from nnlib.core import parsing
from nnlib.core.settings import SETTINGS

_LAG = 5  # points behind the best option, on validation
_ENOUGH_UNITS = 100  # a layer with so many that fire can spare the rest


@dataclass(frozen=True)
class Cause:
    kind: Literal["Diverged", "Dead units", "Saturation", "Rate too high", "Fading gradients", "Rate too low"]
    brief: str  # for a headline, after "with relu, "
    evidence: str

    @property
    def text(self) -> str:
        return f"{self.brief}: {self.evidence}"

    def sentence(self, about: About, option: str) -> str:
        return (
            f"With {named(about, option)}, {self.text}."
            if about.compare or about.trade_off
            else f"{capital(self.text)}."
        )

    @property
    def wants_lower_rate(self) -> bool:
        return self.kind not in ("Fading gradients", "Rate too low")


def study_causes(record: StudyRecord) -> dict[str, Cause]:
    """For each final that failed for a reason that shows, the worst on validation first."""
    about, metric, scores = record.about, record.about.scoring, merits(record.about, record.finals)
    ceiling = chance_ceiling(metric, about.data.validation_chance, about.validation_rows)
    lags = (scores <= ceiling) | (scores < scores.max() - _LAG * metric.point(about.data.validation_chance))
    found = {}
    for at in scores.sort_values(kind="stable").index:
        final = record.finals.loc[at]
        option, cause = final["option"], None
        curves = record.final_curves[record.final_curves["option"] == option]
        if diverged := final["diverged_seeds"]:
            cause = Cause(
                "Diverged", "the loss blew up", f"{diverged} of {count(curves['seed'].nunique(), 'seed')} diverged"
            )
        elif typical := Vitals.typical(record.vitals.get(option, ())):
            losses = curves.groupby("epoch")["train_loss"].median()
            cause = cause_of(typical, losses, settings_of(record, final), lags=lags[at])
        if cause and not _is_ruled_out(record, final, cause, lags=lags[at]):
            found[option] = cause
    return found


def network_cause(record: NetworkRecord) -> str:
    """A sentence, or nothing."""
    if record.vitals is None:
        return ""
    metric, data = record.scoring, record.data
    lags = metric.sign * record.score <= chance_ceiling(metric, data.chance, data.test_rows)
    cause = cause_of(record.vitals, record.curves["train_loss"], record.settings, lags=lags)
    return f"{capital(cause.text)}." if cause else ""


def settings_of(record: StudyRecord, trial: "pd.Series[float]") -> Params:
    """Of a row of the trials or the finals."""
    about = record.about
    return about.fixed | {name: trial[name] for name in (*about.compare, *about.tune, *about.implied)}


def cause_of(vitals: Vitals, train_losses: "pd.Series[float]", settings: Params, *, lags: bool) -> Cause | None:
    """Sound networks have some dead and saturated units too, so it takes more to blame them where nothing `lags`."""
    dead, saturated, gradient, moved, loss = vitals
    losses = train_losses.to_numpy(float)
    if not lags and loss < 0.1:  # it has learnt its rows
        return None
    widths = _widths(settings)
    if dead >= (0.5 if lags else 0.75) and (lags or (1 - dead) * min(widths, default=0) < _ENOUGH_UNITS):
        return Cause("Dead units", "the units died", f"{dead:.0%} of the units in a hidden layer never fire")
    if saturated >= (0.85 if lags else 0.97):
        evidence = f"{saturated:.0%} of a hidden layer's outputs lie where the activation is flat"
        return Cause("Saturation", "the units saturated", evidence)
    if loss > 1.1:
        evidence = f"the training loss ended at {rounded(loss, 2)} times its start"
        return Cause("Rate too high", "the learning rate was too high", evidence)
    if lags and loss > 0.1 and moved > 5 and losses[-1] > 1.2 * losses.min():
        evidence = f"the training loss ended at {rounded(losses[-1] / losses.min(), 2)} times its lowest"
        return Cause("Rate too high", "the learning rate was too high", evidence)
    if moved > 0.3 or loss < (0.5 if lags else 0.75):
        return None
    stillness = f"weights moved by {rounded(100 * moved, 2)}%"
    # Other optimizers scale a small gradient up again.
    if lags and gradient < 0.05 and len(widths) > 1 and settings.get("optimizer") == "sgd":
        evidence = f"the first layer's began at {rounded(100 * gradient, 2)}% of the last's, and its {stillness}"
        return Cause("Fading gradients", "the gradients faded", evidence)
    is_falling = losses[len(losses) // 2] - losses[-1] > 0.15 * (losses[0] - losses[-1]) > 0
    if is_falling or (lags and moved < 0.05):
        evidence = f"the first layer's {stillness}, and {loss:.0%} of the training loss was left"
        return Cause("Rate too low", "the learning rate was too low", evidence)
    return None


def _widths(settings: Params) -> tuple[int, ...]:
    if "hidden" in settings:
        return parsing.hidden("hidden", settings["hidden"])
    return (int(settings.get("width", SETTINGS["width"].default)),) * int(settings.get("depth", 1))


def _is_ruled_out(record: StudyRecord, final: "pd.Series[float]", cause: Cause, *, lags: bool) -> bool:
    """Where tuning went further that way and did no better, a rate is not to blame, nor a good network's idle units."""
    is_of_the_rate = cause.kind.startswith("Rate") or (not lags and cause.kind in ("Dead units", "Saturation"))
    if "learning_rate" not in record.about.tune or not is_of_the_rate:
        return False
    trials = record.trials
    rates = (
        trials["learning_rate"][trials["option"] == final["option"]]
        if record.about.compare
        else trials["learning_rate"]
    )
    return bool(final["learning_rate"] != (rates.min() if cause.wants_lower_rate else rates.max()))
