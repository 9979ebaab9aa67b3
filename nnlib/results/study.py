"""What a study comes to: its findings, and where its files are."""

from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from nnlib.analysis import Findings, analyse
from nnlib.common.workspace import report_path
from nnlib.store.revisions import Revision
from nnlib.store.tables import read_record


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
    def best(self) -> list[str]:
        """The options that were not shown to be worse than the top one."""
        return self.findings.best

    @property
    def options(self) -> pd.DataFrame:
        return self.findings.options

    @property
    def trials(self) -> pd.DataFrame:
        return self.findings.record.trials

    @property
    def curves(self) -> pd.DataFrame:
        """The finals, for each seed and epoch."""
        return self.findings.record.final_curves

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return self.findings.tables()

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        about = self.findings.record.about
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
            "best": self.best,
            "metric": about.metric,
            "options": options,
            "model_score": self.findings.model_score if self.model else None,
            "notes": [diagnosis.text for diagnosis in self.findings.diagnoses],
            "trials": self.trials_recorded,
            "networks_trained": self.networks_trained,
            "mlflow_run_id": self.mlflow_run_id,
            **{key: path and str(path) for key, path in paths.items()},
        }

    def table(self) -> pd.DataFrame:
        """The options, worded for reading."""
        metric = self.findings.record.about.scoring
        top = self.findings.verdict.score.mean if self.findings.verdict else 0
        text = ("{:.1%}" if metric.is_percentage else f"{{:z,.{metric.decimals(top)}f}}").format
        rows = [
            {
                "Option": row["option"],
                f"Test {metric.noun}": text(row[metric.test]),
                "95% interval": f"{text(row['low'])} to {text(row['high'])}",
                "Seconds": f"{row['seconds']:.3g}" if pd.notna(row["seconds"]) else "–",
                "Parameters": f"{row['params']:,}",
                "Chosen settings": row["settings"],
            }
            for row in self.options.to_dict("records")
        ]
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        table = self.table().to_string(index=False)
        return f"{self.answer}\n\n{table}\n\n{self.findings.context}\nReport: {self.report}"

    def _repr_html_(self) -> str:
        table = self.table().to_html(index=False, border=0)
        answer, context, report = map(escape, (self.answer, self.findings.context, str(self.report)))
        return f"<p><strong>{answer}</strong></p>{table}<p>{context}</p><p>Report: {report}</p>"
