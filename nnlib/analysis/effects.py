"""Which settings matter, in units of the validation score."""

import numpy as np
import pandas as pd

from nnlib.analysis.wording import Printed, count, listing, setting_name
from nnlib.common.records import About, Axis, StudyRecord

_MOST_LEVELS = 18  # of a tuned setting; more are pooled, as sampled ones are


def is_numeric(values: "pd.Series[float]") -> bool:
    return pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)


def merits(about: About, trials: pd.DataFrame) -> "pd.Series[float]":
    """Validation scores, signed so that higher is better."""
    return about.scoring.sign * trials[about.scoring.val]


def is_off_scale(about: About, table: pd.DataFrame) -> "pd.Series[bool]":
    """Where a diverged seed makes a score so vast that it would hide every other. A share has no such scores."""
    return (table["diverged_seeds"] > 0) & (not about.scoring.is_share)


def levels(values: "pd.Series[float]", axis: Axis, bins: int) -> "pd.Series[float]":
    """Each trial's value of a setting. Sampled values are pooled in equally full bins, each known by its median."""
    if axis.values or not is_numeric(values) or values.nunique() <= bins:
        return values
    return values.groupby(pd.qcut(values, bins, labels=False, duplicates="drop")).transform("median")


def unpruned(trials: pd.DataFrame) -> pd.DataFrame:
    """A pruned trial's score is that of a few epochs, which says little of its settings."""
    return trials[trials["status"] != "pruned"]


def setting_levels(record: StudyRecord, name: str) -> "pd.Series[float]":
    """For each unpruned trial. The effects and the heat map share them, and so agree."""
    values, tuned = unpruned(record.trials)[name], record.about.tune.get(name)
    if tuned is None:
        return values
    return levels(values, tuned if values.nunique() <= _MOST_LEVELS else Axis([]), bins=8)


def score_grid(record: StudyRecord, rows: "pd.Series[str]", name: str) -> pd.DataFrame:
    """The best merit for each of the `rows`, which label trials, and each level of a setting."""
    return merits(record.about, unpruned(record.trials)).groupby([rows, setting_levels(record, name)]).max().unstack()


def effects(record: StudyRecord) -> pd.DataFrame:
    """For each setting, the scores of its `best` and `worst` values, each with the best other settings tried.

    A tuned setting's are means over the options that have two values of it. `noise` is the typical standard deviation
    between the seeds of those trials, or NaN with one seed.
    """
    about, trials, sign = record.about, unpruned(record.trials), record.about.scoring.sign
    deviations = record.trial_seeds.groupby("trial")[about.scoring.val].std()
    scores, is_off = merits(about, trials), is_off_scale(about, trials)
    scores = scores.mask(is_off, min([sign * about.data.validation_chance, *scores[~is_off]]))
    deviations = deviations.drop(trials["trial"][is_off], errors="ignore")
    rows = []
    for name in about.compare | about.tune:
        within = trials["option"] if name in about.tune else pd.Series("", trials.index)
        level = setting_levels(record, name)  # NaN where the setting does not apply
        if not (is_varied := level.notna() & (level.groupby(within).transform("nunique") > 1)).any():
            continue
        leaders = scores[is_varied].groupby([within, level], sort=False).idxmax()
        best, worst = scores.loc[leaders].groupby(within).agg(["max", "min"]).mean()
        spread = deviations.reindex(trials["trial"].loc[leaders]).dropna()
        rows.append((name, best - worst, spread.median() if len(spread) else np.nan, sign * best, sign * worst))
    table = pd.DataFrame(rows, columns=["setting", "effect", "noise", "best", "worst"])
    return table.sort_values("effect", ascending=False, kind="stable", ignore_index=True)


def effects_summary(record: StudyRecord, table: pd.DataFrame) -> list[str]:
    """Sentences on the trials' scores, and on their table of `effects`."""
    about, metric, trials = record.about, record.about.scoring, unpruned(record.trials)
    scores = trials[metric.val][~is_off_scale(about, trials)]
    if table.empty or scores.empty:
        return []
    printed = Printed(metric, metric.sign * (metric.sign * scores).max())
    which = f"{count(len(scores), 'trial')}{' that ran to the end' * (len(scores) < len(record.trials))}"
    said = [f"Over the {which}, validation {metric.noun} is {printed.span(*scores)}."]
    is_idle, first = (table["effect"] <= table["noise"]) | (table["effect"] == 0), table.iloc[0]
    if len(table) > 1 and not is_idle[0]:
        most = "as much as any" if np.isclose(table["effect"][1], first["effect"], atol=0) else "most"
        averaged = ", on average over the options," * bool(about.compare and first["setting"] in about.tune)
        said.append(
            f"The choice of {setting_name(first['setting'])} matters {most}: its best value scores{averaged} "
            f"{printed.score(first['best'])} and its worst {printed.score(first['worst'])}, "
            f"a gap of {printed.gap(first['best'], first['worst'])}."
        )
    if is_idle.any():
        idle = listing(map(setting_name, table["setting"][is_idle]))
        said.append(f"On validation, the effect of {idle} is within the spread between single seeds.")
    return said
