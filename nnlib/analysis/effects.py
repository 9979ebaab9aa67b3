"""Which settings matter, in units of the validation score."""

import numpy as np
import pandas as pd

from nnlib.common.records import About, Axis, StudyRecord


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


def effects(record: StudyRecord) -> pd.DataFrame:
    """For each setting, what its worst value loses to its best when the other settings are the best tried with each.

    A tuned setting's effect is the mean over the options. `noise` is the typical standard deviation between the seeds
    of those trials, or NaN with one seed.
    """
    about, trials = record.about, record.trials
    deviations = record.trial_seeds.groupby("trial")[about.scoring.val].std()
    scores, is_off = merits(about, trials), is_off_scale(about, trials)
    scores = scores.mask(is_off, min([about.scoring.sign * about.data.validation_chance, *scores[~is_off]]))
    deviations = deviations.drop(trials["trial"][is_off], errors="ignore")
    rows = []
    for name, axis in (about.compare | about.tune).items():
        if trials[name].nunique() < 2:
            continue
        within = trials["option"] if name in about.tune else pd.Series("", trials.index)
        within = within.where(trials[name].notna())  # only where the setting applies
        best = scores.groupby([within, levels(trials[name], axis, bins=4)], sort=False).idxmax()
        leaders = trials.loc[best]
        effect = scores.loc[best].groupby(within).agg(np.ptp).mean()
        spread = deviations.reindex(leaders["trial"]).dropna()
        rows.append((name, effect, spread.median() if len(spread) else np.nan))
    table = pd.DataFrame(rows, columns=["setting", "effect", "noise"])
    return table.sort_values("effect", ascending=False, kind="stable", ignore_index=True)
