"""Finding a score that still climbs at the edge of the values tried, and a command that goes beyond it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nnlib.analysis.advice.notes import Diagnosis, rerun, vary, worthwhile
from nnlib.analysis.effects import is_numeric, merits
from nnlib.analysis.trends import leader
from nnlib.analysis.wording import named, setting_name, value_text
from nnlib.common.records import About, StudyRecord
from nnlib.core.settings import SETTINGS
from nnlib.search.definition.checks import MOST_WIDENINGS, SAMPLERS

_LEAST_GAIN = 4  # points, over the last doubling or halving of the value
_LOWEST, _HIGHEST = 1e-6, 100  # of a fraction that is suggested


def edges(record: StudyRecord) -> Iterator[Diagnosis]:
    about = record.about
    for setting in about.compare | about.tune:
        trials = record.trials[record.trials["status"] == "complete"].dropna(subset=setting)  # where it applies
        if not is_numeric(trials[setting]) or setting not in SETTINGS:
            continue
        is_per_option = bool(about.compare) and setting in about.tune
        rivals = dict(list(trials.groupby("option", sort=False))) if is_per_option else {leader(record): trials}
        for end, upward in (("top", True), ("bottom", False)):
            edge = record.trials[setting].max() if upward else record.trials[setting].min()
            climbs = {str(option): _climb(about, own, setting, edge) for option, own in rivals.items()}
            gains = worthwhile(record, climbs, _LEAST_GAIN)
            if gains and (command := further(record, setting, upward=upward)):
                whose = f" for {named(about, *gains)}" if is_per_option else ""
                text = (
                    f"Validation {about.scoring.noun}{whose} was still improving at the {end} of the values of "
                    f"{setting_name(setting)} that were tried ({value_text(edge)}); a better one may lie beyond."
                )
                yield Diagnosis("Best at the edge", text, command, tuple(gains))


def further(record: StudyRecord, setting: str, *, upward: bool) -> str | None:
    """The command that keeps the stated values, and adds some past their edge. None at a natural limit."""
    about, tried = record.about, record.trials[setting]
    axis, known = (about.compare | about.tune)[setting], SETTINGS[setting]
    edge = (tried.max() if upward else tried.min()).item()
    beyond: list[float]
    if known.numbers is int:
        edge = int(edge)  # a column with gaps holds floats
        beyond = [edge + 1 if setting == "depth" else 2 * edge] if upward else [edge // 2]
        beyond = [value for value in beyond if value >= (2 if setting == "batch_size" else 1)]
    else:
        steps = (edge * factor if upward else edge / factor for factor in (3, 10))
        beyond = [min(float(f"{step:.1g}"), known.highest or step) for step in steps]
        beyond = [value for value in beyond if _LOWEST <= value <= _HIGHEST]
    if not (beyond := [value for value in dict.fromkeys(beyond) if (value > edge if upward else value < edge)]):
        return None
    if axis.low is not None and not known.highest and about.sampler in SAMPLERS:
        widenings = int(record.trials["widening"].max()) + 1
        return rerun(about, "--widen", widenings) if widenings <= MOST_WIDENINGS else None
    return (
        vary(about, setting, [*axis.values, *beyond] if upward else [*beyond[::-1], *axis.values])
        if axis.values
        else None
    )


def _climb(about: About, trials: pd.DataFrame, setting: str, edge: float) -> float:
    """What the last doubling or halving of the setting gained, if the best value is at the edge."""
    if trials.empty or edge <= 0 or (trials := trials[trials[setting] > 0]).empty:
        return 0.0
    scores, ratios = merits(about, trials), trials[setting] / edge
    distances = ratios.where(ratios >= 1, 1 / ratios)
    is_sampled = not (about.compare | about.tune)[setting].values
    inner = scores[distances >= 1.5]
    if inner.empty or distances.iloc[int(scores.argmax())] > (1.25 if is_sampled else 1):
        return 0.0
    return float((scores.max() - inner.max()) / max(np.log2(distances[inner.index].iloc[int(inner.argmax())]), 1))
