"""What the finals show: the top option, those that cannot be told from it, and by how much the rest lose."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nnlib.analysis.effects import is_off_scale
from nnlib.analysis.estimates import Estimate, Sample, difference, score
from nnlib.analysis.wording import role_of, settings_text
from nnlib.common.metrics import ACCURACY, BEST_BALANCE
from nnlib.common.records import StudyRecord

ENOUGH_SEEDS = 10  # the test's calibration is shown at this many


@dataclass(frozen=True)
class Verdict:
    top: str
    scores: dict[str, Estimate]
    leads: dict[str, Estimate]  # of the top over each other option, the closest first
    unstable: frozenset[str] = frozenset()  # a diverged seed's vast error would hide any lead over these

    @property
    def score(self) -> Estimate:
        return self.scores[self.top]

    @property
    def tied(self) -> list[str]:
        return [option for option, lead in self.leads.items() if not (lead.is_significant or option in self.unstable)]

    @property
    def beaten(self) -> list[str]:
        tied = self.tied
        return [option for option in self.leads if option not in tied]

    @property
    def best(self) -> list[str]:
        return [self.top, *self.tied]

    @property
    def widest_gap(self) -> float:
        """The most by which one of the best may really trail the top: the far end of their intervals."""
        return max((self.leads[option].mean + self.leads[option].margin for option in self.tied), default=0)


def judge(record: StudyRecord, options: Iterable[str]) -> Verdict:
    """Compare these finals, correcting for all the pairs in the study."""
    sample = Sample.of(record)
    terms = {option: record.terms(option) for option in options}
    top, *rest = sorted(terms, key=lambda option: -sample.metric.sign * terms[option].mean())
    leads = {option: difference(terms[top], terms[option], len(record.finals), sample) for option in rest}
    unstable = frozenset(record.finals["option"][is_off_scale(record.about, record.finals)])
    scores = {option: score(own, sample) for option, own in terms.items()}
    return Verdict(top, scores, leads, frozenset() if top in unstable else unstable)


def recommended_option(record: StudyRecord, verdict: Verdict) -> str | None:
    """Of the best options, the first in the trials' ranking; in a trade-off, the best balance. It must have a model."""
    finals = record.finals.sort_values("rank")
    sound = [one for one in finals["option"][finals["diverged_seeds"] < verdict.score.seeds] if one in verdict.scores]
    balanced = [option for option in sound if record.about.trade_off and role_of(option) == BEST_BALANCE]
    best = set(verdict.best)
    return next(iter([*balanced, *(option for option in sound if option in best), *sound]), None)


def does_not_matter(record: StudyRecord, verdict: Verdict) -> bool:
    """Whether the best options tie within a small margin: a third of the error, and from a quarter to two points."""
    metric, top = record.about.scoring, record.terms(verdict.top)
    point = metric.point(record.about.data.chance)
    small = np.clip(abs(metric.perfect - verdict.score.mean) / 3, point / 4, 2 * point)
    are_alike = all(np.array_equal(record.terms(option), top) for option in verdict.tied)
    return bool(verdict.tied and verdict.widest_gap <= (2 * point if are_alike else small))


_COLUMNS = [
    *("option", "params", "test", "low", "high", "seconds", "settings", "best", "behind", "behind_margin"),
    *("val", "seconds_low", "seconds_high", "epochs", "flops", "memory", "diverged_seeds", "trial"),
]


def options_table(record: StudyRecord, verdict: Verdict | None) -> pd.DataFrame:
    """A row for each final, in the study's order. `behind` is its distance from the top one."""
    metric = record.about.scoring
    columns = [{"test": metric.test, "val": metric.val}.get(name, name) for name in _COLUMNS]
    if metric.task == "classification" and metric is not ACCURACY:
        columns += [ACCURACY.test, ACCURACY.val]
    if verdict is None:
        return pd.DataFrame(columns=columns)
    best, rows = set(verdict.best), []
    for final in record.finals.to_dict("records"):
        option, epochs = final["option"], final["epochs_trained"]
        own, lead = verdict.scores[option], verdict.leads.get(option)
        rows.append(
            final
            | {
                "params": final.get("params", final["parameters"]),
                ACCURACY.test: record.correct[option].mean() if record.correct else None,
                metric.test: own.mean,
                "low": own.interval[0],
                "high": own.interval[1],
                "seconds": epochs * final["epoch_seconds"],
                "seconds_low": epochs * final["epoch_seconds_low"],
                "seconds_high": epochs * final["epoch_seconds_high"],
                "epochs": epochs,
                "settings": settings_text({name: final[name] for name in record.shown_settings}),
                "best": option in best,
                "behind": lead.mean if lead else 0.0,
                "behind_margin": lead.margin if lead else 0.0,
            }
        )
    return pd.DataFrame(rows, columns=columns)
