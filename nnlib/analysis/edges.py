"""Finding a best value that lies at the edge of those tried, and values to try beyond it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nnlib.analysis.advice import Diagnosis, vary
from nnlib.analysis.effects import is_numeric, merits
from nnlib.analysis.wording import named, rounded, setting_name, value_text
from nnlib.common.records import About, Axis, StudyRecord
from nnlib.core.settings import SETTINGS

_SAMPLED_EDGE = 0.05  # of the range


def edges(record: StudyRecord) -> Iterator[Diagnosis]:
    about = record.about
    for setting, axis in (about.compare | about.tune).items():
        trials = record.trials.dropna(subset=setting)  # where it applies
        if not is_numeric(trials[setting]) or trials[setting].nunique() < 3:
            continue
        is_per_option = bool(about.compare) and setting in about.tune
        groups = dict(list(trials.groupby("option", sort=False))) if is_per_option else {"": trials}
        bests = {str(option): _best_values(about, group, setting) for option, group in groups.items()}
        for end, upward in (("top", True), ("bottom", False)):
            edge = trials[setting].max() if upward else trials[setting].min()
            at_edge = [option for option, best in bests.items() if _is_at(edge, best, axis)]
            keep = [value for best in bests.values() for value in best]
            if at_edge and (values := _beyond(setting, edge, min(keep) if upward else max(keep), upward=upward)):
                whose = f" for {named(about, *at_edge)}" if is_per_option else ""
                where = f"{'at' if axis.values else 'near'} the {end} of those tried ({value_text(edge)})"
                text = f"The best value of {setting_name(setting)}{whose} lies {where}; a better one may lie beyond."
                yield Diagnosis("Best at the edge", text, vary(about, setting, values))


def _best_values(about: About, trials: pd.DataFrame, setting: str) -> list[float]:
    """All that share the best validation score: a plateau that reaches far inward is not an edge."""
    complete = trials[trials["status"] == "complete"]
    scores = merits(about, complete)
    return list(complete[setting][scores >= scores.max() - 1e-4 * about.scoring.point(about.data.chance)])


def _is_at(edge: float, values: list[float], axis: Axis) -> bool:
    if axis.values or axis.low is None or axis.high is None:
        return edge in values and len(set(values)) <= max(len(axis.values) / 3, 1)
    scale = np.log if axis.log else np.asarray
    near = _SAMPLED_EDGE * (scale(axis.high) - scale(axis.low))
    return bool(values) and bool((np.abs(scale(values) - scale(edge)) <= near).all())


def _beyond(setting: str, edge: float, keep: float, *, upward: bool) -> str | None:
    """Values past the edge, reaching back to `keep` so that no option loses its best. None at a natural limit."""
    if SETTINGS[setting].numbers is int:
        further = (edge + 1, edge + 2) if setting == "depth" else (2 * edge, 4 * edge)
        if not upward:
            further = (max(edge // 2, 1), max(edge // 4, 1))
        return None if edge in further else ",".join(str(int(value)) for value in sorted({keep, edge, *further}))
    far = min(10 * edge, SETTINGS[setting].highest or np.inf) if upward else edge / 10
    if far <= edge if upward else edge == 0:
        return None
    return f"{rounded(min(keep, far))}..{rounded(max(keep, far))}:{5 if keep == edge else 8}"
