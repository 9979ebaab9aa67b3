"""Everything that is concluded from one study."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from nnlib.analysis.advice import Diagnosis, diagnose
from nnlib.analysis.effects import effects
from nnlib.analysis.saved_model import SavedModel, importance_table, saved_model
from nnlib.analysis.sentences.answer import answer
from nnlib.analysis.sentences.cautions import constant_answer, missed_classes
from nnlib.analysis.sentences.explanations import explain
from nnlib.analysis.speed import Speed, learning_speed
from nnlib.analysis.verdict import Verdict, judge, options_table, recommended_option
from nnlib.common.records import StudyRecord


@dataclass(frozen=True)
class Findings:
    record: StudyRecord = field(repr=False)
    sentences: list[str]  # the answer, the headline first
    details: list[str]  # the sentences that go below it
    verdict: Verdict | None  # None until there are finals
    options: pd.DataFrame
    speed: Speed | None
    effects: pd.DataFrame
    diagnoses: list[Diagnosis]
    model: SavedModel | None  # its own score, and how the baselines compare

    @property
    def answer(self) -> str:
        return " ".join(self.sentences)

    @property
    def best(self) -> list[str]:
        """The top option, then those not shown to be worse than it."""
        return self.verdict.best if self.verdict else []

    @cached_property
    def recommended(self) -> str | None:
        """The one option to use. The saved model is `record.winner`'s: the same, but for some studies of format 1."""
        return recommended_option(self.record, self.verdict) if self.verdict else None

    @property
    def trials(self) -> pd.DataFrame:
        """The best first."""
        return self.record.trials.sort_values("rank", ignore_index=True)

    @property
    def explanations(self) -> list[str]:
        return explain(self.record, self.options)

    @property
    def context(self) -> str:
        """What to read the scores against."""
        about = self.record.about
        constant = "" if self.record.baselines else constant_answer(about.data, about.scoring)  # it is one of them
        return f"{constant} {missed_classes(about.data, self.record.errors)}".strip()

    @property
    def model_score(self) -> float | None:
        """The saved model's on the test rows; if cross-fitted, that of its seeds over all folds."""
        return self.model.score.mean if self.model else None

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tidy tables, by name."""
        record = self.record
        tables = {
            "options": self.options,
            "trials": self.trials,
            "trial_seeds": record.trial_seeds,
            "final_curves": record.final_curves,
            "tuning_curves": record.tuning_curves,
            "effects": self.effects,
            "speed": self.speed.table if self.speed else None,
            "baselines": self.model.table() if self.model and record.baselines else None,
            "importance": importance_table(record.importance) if record.importance else None,
        }
        return {name: table for name, table in tables.items() if table is not None}


def analyse(record: StudyRecord) -> Findings:
    verdict = judge(record, record.finals["option"]) if len(record.finals) else None
    options = options_table(record, verdict)
    speed = learning_speed(record, verdict.score.mean) if verdict else None
    model, diagnoses = saved_model(record), diagnose(record, verdict)
    sentences, details = answer(record, verdict, options, speed, model)
    return Findings(record, sentences, details, verdict, options, speed, effects(record), diagnoses, model)
