"""One network from end to end: train it, save it, log it and write its report."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nnlib import engine
from nnlib.common import machine
from nnlib.common import workspace as own
from nnlib.common.files import is_stream, require_writable
from nnlib.common.outputs import checked_output
from nnlib.common.progress import Progress
from nnlib.common.records import NetworkRecord, Params
from nnlib.common.versions import library_versions
from nnlib.core.settings import applicable
from nnlib.data import Dataset
from nnlib.data.dataset import Excerpt
from nnlib.execution.alone import Fitted, train_alone
from nnlib.execution.folds import Purpose
from nnlib.models import Model, confusion
from nnlib.results.saving import Models
from nnlib.search.definition import Definition
from nnlib.search.forecast import check_feasible
from nnlib.search.plan import Plan
from nnlib.search.recipes import command_options, differences, running_script, to_recipe
from nnlib.tracking import ModelCard, Publisher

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


def train(
    data: Any = "digits",
    test: Any = None,
    *,
    label: str | None = None,
    shrink: int | None = None,
    task: str | None = None,
    drop: Sequence[str] | None = None,
    category: Sequence[str] | None = None,
    group: str | None = None,
    split: str | None = None,
    metric: str | None = None,
    seed: int = 0,
    name: str = "train",
    notes: str = "",
    save: str | os.PathLike[str] | None = None,
    register: str | None = None,
    report: bool = True,
    workspace: str | os.PathLike[str] = ".",
    **settings: Any,
) -> NetworkResult:
    """Train on all training rows and on all cores, scoring on the test rows after each epoch.

    With `early_stopping`, a fifth of the training rows is scored instead, and the best epoch's weights are kept.
    """
    reading: dict[str, Any] = {"task": task, "drop": drop, "category": category, "group": group, "split": split}
    reading |= {"metric": metric}
    network = Definition(
        name, data=data, test=test, label=label, shrink=shrink, seed=seed, fixed=settings, notes=notes, **reading
    )
    return train_definition(network, Path(workspace).resolve(), Path(save) if save else None, register, report)


def train_definition(
    definition: Definition, workspace: Path, save: Path | None, register: str | None, report: bool
) -> NetworkResult:
    """`train`, for a definition that fixes every setting."""
    plan = Plan(definition)
    plan.dataset = replace(plan.dataset, folds=1)  # one network has one set of test rows
    check_feasible(plan, machine.memory(), validates=False)
    save = save and checked_output(save, workspace, [definition.data, definition.test], is_for_model=True)
    require_writable(workspace)

    seed = definition.seed
    model = model_path = submission = report_path = None
    is_refitted = False
    with Progress() as progress:
        for note in plan.notes():
            progress.say(note)
        engine.prepare(progress.say)

        def fit(params: Params, purpose: Purpose) -> Fitted:
            return train_alone(plan.data, plan.settings(params), seed, purpose, progress)

        models = Models(plan, workspace, lambda params, _, purpose: [fit(params, purpose).network])
        stem = models.stem({}, [seed], "final")
        fitted = fit({}, "final")
        dataset = replace(plan.dataset, standard=fitted.fold.prepared)  # it may have learnt from fewer rows
        if network := fitted.network:
            model = Model.of(network, plan.settings({}), dataset)
            if save and is_stream(save):  # MLflow needs a copy that it can read
                model.save(save)
                save = None
            model.save(model_path := save or models.path({}, [seed], "final"))
            chosen: Params = {"stop_epoch": fitted.best_epoch} if fitted.best_epoch else {}
            submission, is_refitted = models.submit(model, chosen, [seed], stem)

    with Publisher(workspace) as publisher:
        publisher.start()  # only now: it would have slowed the epochs that were being timed
        record = _record(plan, dataset, fitted, model, is_refitted)
        params = {**applicable(record.settings), "seed": seed}
        publication = publisher.network(record.name, params, _tracked(fitted), record.data, record.versions, not model)
        if model_path:
            publication.add_model(model_path, ModelCard(record.metric, record.score), register)
        if report:
            from nnlib.report import draw_network

            page = draw_network(record, network, dataset.excerpt())
            page.write(report_path := own.report_path(workspace, stem), publication.links())
        from nnlib.analysis.convergence import score_text

        verdict = f"{score_text(record)}." if model else "Training diverged."
        files: dict[str, Path | str] = {"report.html": report_path} if report_path else {}
        figures: dict[str, float] = {"parameters": record.parameters}
        figures |= {"best_epoch": record.best_epoch} if record.best_epoch else {}
        publication.finish(verdict, figures, files, finished=True)
        links = publication.links()
    if publisher.problem:
        progress.say(publisher.problem)
    run_id = links.run_id if links else None
    return NetworkResult(record, model, model_path, submission, report_path, run_id, dataset.excerpt())


def _record(plan: Plan, dataset: Dataset, fitted: Fitted, model: Model | None, is_refitted: bool) -> NetworkRecord:
    import pandas as pd

    settings, study = plan.settings({}), plan.study
    options = {name: value for name, value in differences(study).items() if name != "name" or value != "train"}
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
        command=f"nnlib train {command_options(options)}".strip() if to_recipe(study) else f"python {running_script()}",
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


def _tracked(fitted: Fitted) -> dict[str, list[float]]:
    tracked = dict(fitted.curves)
    tracked["solo_seconds"] = tracked.pop("epoch_seconds").cumsum()
    return {name: curve[np.isfinite(curve)].tolist() for name, curve in tracked.items()}
