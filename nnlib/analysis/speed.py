"""Speed of learning: epochs and seconds until a final first reaches a target score."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nnlib.analysis.estimates import alpha_for_pairs, critical_t
from nnlib.analysis.wording import briefly, count, duration, rounded
from nnlib.common.metrics import Metric
from nnlib.common.records import About, StudyRecord


@dataclass(frozen=True)
class Speed:
    target: float
    table: pd.DataFrame  # option, target, reached, seeds, epochs, seconds: the median seed's, infinite for "never"
    sentences: list[str]  # the first says who is first

    @property
    def summary(self) -> str:
        return " ".join(self.sentences)


def learning_speed(record: StudyRecord, top: float) -> Speed | None:
    """None where no target is named and nothing was learnt to set one by."""
    about, metric, curves = record.about, record.about.scoring, record.final_curves
    target = _default_target(metric, top, about.data.chance) if about.target is None else about.target
    if target is None:
        return None
    finals = record.finals.set_index("option")
    is_there = metric.sign * (curves[metric.test] - target) >= -1e-7 * abs(target)  # curves are in single precision
    arrivals = (
        curves.assign(epoch=curves["epoch"].where(is_there, np.inf))
        .pivot_table(index="seed", columns="option", values="epoch", aggfunc="min")
        .reindex(columns=finals.index)
    )
    epochs = arrivals.quantile(0.5, interpolation="lower")  # "never" once most seeds never get there
    table = pd.DataFrame(
        {
            "target": target,
            "reached": (arrivals < np.inf).sum(),
            "seeds": len(arrivals),
            "epochs": epochs,
            "seconds": epochs * finals["epoch_seconds"],
        }
    )
    return Speed(target, table.reset_index(), list(filter(None, _sentences(about, target, table, arrivals, finals))))


def is_slower(shortest: "pd.Series[float] | float", longest: "pd.Series[float] | float") -> "pd.Series[bool]":
    """Whether one's quickest seed is slower than another's slowest, by a tenth more for the machine's own drift."""
    return pd.Series(shortest > 1.1 * longest)


def target_text(metric: Metric, target: float) -> str:
    return metric.phrase(f"{metric.scale * target:,.10g}{'%' * metric.is_percentage}")


def _default_target(metric: Metric, top: float, chance: float) -> float | None:
    """A round score a little short of the top option's: demanding, yet within its reach."""
    halfway = (top + chance) / 2
    if metric.perfect:
        target = min(math.floor(100 * max(1 - 1.5 * (1 - top), halfway)), 99) / 100
    else:
        target = float(rounded(min(1.1 * top, halfway), 2))
    return target if metric.sign * chance < metric.sign * target < metric.sign * top else None


def _sentences(
    about: About, target: float, table: pd.DataFrame, arrivals: pd.DataFrame, finals: pd.DataFrame
) -> list[str]:
    goal = target_text(about.scoring, target)
    epochs = table["epochs"].sort_values(kind="stable")
    arriving, never = list(epochs.index[epochs < np.inf]), list(epochs.index[epochs == np.inf])
    if not arriving:
        return [f"Nothing here reaches {goal} with most of its seeds."]
    first, *later = arriving
    if len(epochs) == 1:
        return [f"The median seed reaches {goal} in {count(epochs[first], 'epoch')}."]

    censored = arrivals.clip(upper=finals["epochs_trained"].max() + 1)  # the soonest that "never" could be
    firsts = [option for option in arriving if epochs[option] == epochs[first]]
    level = [option for option in later if not _is_sooner(censored[first], censored[option], len(epochs))]
    text = f"The first to reach {goal} {'are' if firsts[1:] else 'is'} {briefly(about, *firsts)}"
    text += f", in {count(epochs[first], 'epoch')}"
    if level := [option for option in level if option not in firsts]:
        text += f", though not reliably sooner than {briefly(about, *level)}"
    elif following := arriving[len(firsts) :]:
        text += f", against {epochs[following[0]]:.0f} for {briefly(about, following[0])}"
    stragglers = f"With {briefly(about, *never)}, most seeds never reach the target." if never else ""
    return [f"{text}.", stragglers, _by_the_clock(about, first, table.loc[arriving], finals)]


def _is_sooner(first: "pd.Series[float]", second: "pd.Series[float]", options: int) -> bool:
    """A paired t-test over seeds."""
    gaps = (second - first).to_numpy()
    if len(gaps) < 2:
        return False
    margin = critical_t(len(gaps) - 1, alpha_for_pairs(options)) * gaps.std(ddof=1) / math.sqrt(len(gaps))
    return bool(gaps.mean() > margin)


def _by_the_clock(about: About, first: str, table: pd.DataFrame, finals: pd.DataFrame) -> str:
    """Fewer epochs may still take longer. Says so where the gap is beyond the spread between seeds."""
    at_most = (table["epochs"] * finals["epoch_seconds_high"]).dropna()
    quicker = at_most[is_slower(table["epochs"][first] * finals["epoch_seconds_low"][first], at_most)]
    if quicker.empty:
        return ""
    quickest, seconds = str(quicker.idxmin()), table["seconds"]
    return (
        f"By the clock, {briefly(about, quickest)} reaches the target sooner: "
        f"{duration(seconds[quickest])} against {duration(seconds[first])} for {briefly(about, first)}."
    )
