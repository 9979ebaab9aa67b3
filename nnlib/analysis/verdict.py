"""What the finals show: the top option, those that cannot be told from it, and by how much the rest lose."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from nnlib.analysis.estimates import Estimate, accuracy, difference
from nnlib.analysis.wording import settings_text
from nnlib.common.records import StudyRecord

ENOUGH_SEEDS = 10  # the test's calibration is shown at this many


@dataclass(frozen=True)
class Verdict:
    top: str
    score: Estimate
    leads: dict[str, Estimate]  # of the top over each other option, the closest first

    @property
    def tied(self) -> list[str]:
        return [option for option, lead in self.leads.items() if not lead.is_significant]

    @property
    def beaten(self) -> list[str]:
        return [option for option, lead in self.leads.items() if lead.is_significant]

    @property
    def best(self) -> list[str]:
        return [self.top, *self.tied]

    @property
    def settled_by_seeds(self) -> dict[str, int]:
        """The ties that more final seeds would probably break, and how many each would take.

        If seeds cannot break them all, these are the ones that go first.
        """
        needed = {option: seeds for option in self.tied if (seeds := self.leads[option].seeds_to_settle())}
        if len(needed) == len(self.tied):
            return needed
        return {option: seeds for option, seeds in needed.items() if seeds == min(needed.values())}


def judge(record: StudyRecord, options: Iterable[str]) -> Verdict:
    """Compare these finals, correcting for all the pairs in the study."""
    correct = record.correct
    top, *rest = sorted(options, key=lambda option: -correct[option].mean())
    leads = {option: difference(correct[top], correct[option], len(correct)) for option in rest}
    return Verdict(top, accuracy(correct[top]), leads)


_COLUMNS = [
    *("option", "params", "test_accuracy", "low", "high", "seconds", "settings", "best", "behind", "behind_margin"),
    *("val_accuracy", "seconds_low", "seconds_high", "epochs", "flops", "memory", "diverged_seeds", "trial"),
]


def options_table(record: StudyRecord, verdict: Verdict | None) -> pd.DataFrame:
    """A row for each final, in the study's order. `behind` is its distance from the top one."""
    if verdict is None:
        return pd.DataFrame(columns=_COLUMNS)
    best, rows = set(verdict.best), []
    for final in record.finals.to_dict("records"):
        option, epochs = final["option"], final["epochs_trained"]
        score, lead = accuracy(record.correct[option]), verdict.leads.get(option)
        rows.append(
            final
            | {
                "params": final["parameters"],
                "test_accuracy": score.mean,
                "low": max(score.mean - score.margin, 0.0),
                "high": min(score.mean + score.margin, 1.0),
                "seconds": epochs * final["epoch_seconds"],
                "seconds_low": epochs * final["epoch_seconds_low"],
                "seconds_high": epochs * final["epoch_seconds_high"],
                "epochs": epochs,
                "settings": settings_text({name: final[name] for name in record.about.tune}),
                "best": option in best,
                "behind": lead.mean if lead else 0.0,
                "behind_margin": lead.margin if lead else 0.0,
            }
        )
    return pd.DataFrame(rows, columns=_COLUMNS)
