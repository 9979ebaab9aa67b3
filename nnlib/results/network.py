"""What training one network comes to: its record, and where its files are."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nnlib.common.records import NetworkRecord
from nnlib.common.system.versions import library_versions
from nnlib.data import Dataset
from nnlib.data.dataset import Excerpt
from nnlib.execution.alone import Fitted
from nnlib.models import Model, confusion
from nnlib.search.definition.writing import network_command, running_script, to_json
from nnlib.search.plan import Plan

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class NetworkResult:
    record: NetworkRecord
    model: Model | None  # None if training diverged
    model_path: Path | None
    submission: Path | None
    report: Path | None
    mlflow_run_id: str | None
    _excerpt: Excerpt = field(repr=False)

    @property
    def score(self) -> float:
        return self.record.score

    @property
    def test_accuracy(self) -> float:
        """Plain accuracy, whatever the metric; NaN for a measurement."""
        return (
            float(self.record.curves["test_accuracy"].iloc[self.record.epoch - 1])
            if self.record.data.classes
            else np.nan
        )

    def figures(self) -> "dict[str, Figure]":
        """The report's panels by title, drawn anew as Matplotlib figures to restyle."""
        from nnlib.report import network_figures

        return network_figures(self.record, self.model.network if self.model else None, self._excerpt)

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        paths = {"report": self.report, "model": self.model_path, "submission": self.submission}
        return {
            "metric": self.record.metric,
            "score": self.score,
            **({"test_accuracy": self.test_accuracy} if self.record.data.classes else {}),
            "diverged": self.record.diverged,
            **({"best_epoch": self.record.best_epoch} if self.record.best_epoch else {}),
            "epoch_seconds": self.record.curves["epoch_seconds"].tolist(),
            "params": self.record.parameters,
            "mlflow_run_id": self.mlflow_run_id,
            **{key: path and str(path) for key, path in paths.items()},
        }


def network_record(
    plan: Plan, dataset: Dataset, fitted: Fitted, model: Model | None, is_refitted: bool
) -> NetworkRecord:
    import pandas as pd

    settings, study = plan.settings({}), plan.study
    return NetworkRecord(
        name=study.name,
        data=dataset.facts(plan.metric),
        settings=settings.written(),
        seed=study.seed,
        widths=list(settings.widths(plan.costs.inputs(settings), dataset.outputs)),
        parameters=plan.costs.parameters(settings),
        curves=pd.DataFrame({"epoch": range(1, len(fitted.curves["train_loss"]) + 1), **fitted.curves}),
        diverged=model is None,
        errors=confusion(model, dataset) if model and dataset.classes else None,
        command=network_command(study) if to_json(study) else f"python {running_script()}",
        versions=library_versions(),
        notes=study.notes,
        metric=plan.metric.name,
        scored=dataset.scored(),
        predictions=fitted.predictions,
        is_refitted=is_refitted,
        vitals=fitted.vitals,
        train_rows=len(fitted.fold.split.train),
        best_epoch=fitted.best_epoch,
    )
