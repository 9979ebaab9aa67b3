"""What a study comes to: its findings, and where its files are."""

from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from nnlib.analysis import Findings, analyse
from nnlib.analysis.saved_model import sole_ensemble
from nnlib.analysis.wording import Printed, seconds_text
from nnlib.common.system.workspace import report_path
from nnlib.store.revisions import Revision
from nnlib.store.tables import read_record

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class StudyResult:
    """In a notebook it displays as the answer and the table of options."""

    findings: Findings
    report: Path
    model: Path | None
    submission: Path | None
    mlflow_run_id: str | None
    trials_recorded: int
    networks_trained: int  # by this call

    @classmethod
    def of(cls, revision: Revision, workspace: Path, networks_trained: int = 0) -> "StudyResult":
        """The record, analysed."""
        record = read_record(revision)
        saved = (revision.get("model") if record.finished else None) or {}
        model, submission = (workspace / saved[key] if saved.get(key) else None for key in ("path", "submission"))
        report = report_path(workspace, revision.file_stem)
        return cls(analyse(record), report, model, submission, None, len(revision.trials), networks_trained)

    @property
    def answer(self) -> str:
        return self.findings.answer

    @property
    def details(self) -> list[str]:
        """The sentences that go below the answer."""
        return self.findings.details

    @property
    def recommended(self) -> str | None:
        """The one option to use."""
        return self.findings.recommended

    @property
    def best(self) -> list[str]:
        """The options that were not shown to be worse than the top one."""
        return self.findings.best

    @property
    def options(self) -> pd.DataFrame:
        return self.findings.options

    @property
    def trials(self) -> pd.DataFrame:
        """The best first."""
        return self.findings.trials

    @property
    def curves(self) -> pd.DataFrame:
        """The finals, for each seed and epoch."""
        return self.findings.record.final_curves

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return self.findings.tables()

    def figures(self) -> "dict[str, Figure]":
        """The report's panels by title, drawn anew as Matplotlib figures to restyle."""
        from nnlib.report import study_figures

        return study_figures(self.findings)

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        about, model = self.findings.record.about, self.findings.model
        keys = ["option", "params", "test_accuracy", "seconds", "settings"]
        paths = {"report": self.report, "model": self.model, "submission": self.submission}
        options = [
            {key: row[key] for key in keys if key in row}
            | {"score": row[about.scoring.test], "interval": [row["low"], row["high"]]}
            for row in self.options.to_dict("records")
        ]
        return {
            "study": about.name,
            "revision": about.revision,
            "answer": self.answer,
            "details": self.details,
            "recommended": self.recommended,
            "best": self.best,
            "metric": about.metric,
            "options": options,
            "model_score": self.findings.model_score if self.model else None,
            **(
                {"baselines": {one.name: one.score.mean for one in model.baselines}}
                if model and model.baselines
                else {}
            ),
            "notes": [diagnosis.text for diagnosis in self.findings.diagnoses],
            "trials": self.trials_recorded,
            "networks_trained": self.networks_trained,
            "mlflow_run_id": self.mlflow_run_id,
            **{key: path and str(path) for key, path in paths.items()},
        }

    def table(self) -> pd.DataFrame:
        """The options, worded for reading. Empty if the answer is about an ensemble, and so has no use for them."""
        about, verdict = self.findings.record.about, self.findings.verdict
        if sole_ensemble(about, self.findings.model):
            return pd.DataFrame()
        metric = about.scoring
        text = Printed(metric, verdict.score.mean if verdict else 0).score
        rows = [
            {
                "Option": row["option"],
                f"Test {metric.noun}": text(row[metric.test]),
                "95% interval": f"{text(row['low'])} to {text(row['high'])}",
                "Seconds": seconds_text(row["seconds"]),
                "Parameters": f"{row['params']:,}",
                "Chosen settings": row["settings"],
            }
            for row in self.options.to_dict("records")
        ]
        return pd.DataFrame(rows).replace("", None).dropna(axis=1, how="all").fillna("")

    def model_table(self) -> pd.DataFrame:
        """An ensemble's own score, and any baselines, worded for reading. Empty if there are neither."""
        metric, model = self.findings.record.about.scoring, self.findings.model
        if model is None or not (model.networks > 1 or model.baselines):
            return pd.DataFrame()
        text = model.printed.score
        named = [(model.label, model.score), *((one.label, one.score) for one in model.baselines)]
        rows = [(name, text(score.mean), " to ".join(map(text, score.interval))) for name, score in named]
        table = pd.DataFrame(rows, columns=["Model", f"Test {metric.noun}", "95% interval"])
        if model.baselines:
            table["Against the saved model"] = ["", *(one.comparison for one in model.baselines)]
        return table

    @property
    def footnote(self) -> str:
        """What is read below the tables."""
        return " ".join([*self.details, self.findings.context])

    def __repr__(self) -> str:
        table = "\n\n".join(one.to_string(index=False) for one in (self.table(), self.model_table()) if len(one))
        return f"{self.answer}\n\n{table}\n\n{self.footnote}\nReport: {self.report}"

    def _repr_html_(self) -> str:
        table = "".join(one.to_html(index=False, border=0) for one in (self.table(), self.model_table()) if len(one))
        answer, context, report = map(escape, (self.answer, self.footnote, str(self.report)))
        return f"<p><strong>{answer}</strong></p>{table}<p>{context}</p><p>Report: {report}</p>"
