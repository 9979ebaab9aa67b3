"""One network from end to end: train it, save it, log it and write its report."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nnlib.common import machine
from nnlib.common import workspace as own
from nnlib.common.digests import digest
from nnlib.common.files import file_stem, is_stream, require_writable
from nnlib.common.outputs import checked_output
from nnlib.common.progress import Progress
from nnlib.common.records import NetworkRecord
from nnlib.common.versions import library_versions
from nnlib.core import Curves, Rows, Stack, State, Task, advance
from nnlib.data import Examples
from nnlib.models import Model, confusion, submission_name, write_submission
from nnlib.search.definition import Definition
from nnlib.search.estimate import check_feasible
from nnlib.search.problem import Problem
from nnlib.search.recipes import command_options, differences, running_script, to_recipe
from nnlib.tracking import Publisher

History = dict[str, list[float]]
_COLUMNS = {
    "train_loss": "train_loss",
    "test_loss": "loss",
    "test_accuracy": "accuracy",
    "epoch_seconds": "epoch_seconds",
}


@dataclass(frozen=True)
class NetworkResult:
    record: NetworkRecord
    model: Model | None  # None if training diverged
    model_path: Path | None
    submission: Path | None
    report: Path | None
    mlflow_run_id: str | None

    @property
    def test_accuracy(self) -> float:
        return float(self.record.curves["test_accuracy"].iloc[-1])

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        paths = {"report": self.report, "model": self.model_path, "submission": self.submission}
        return {
            "test_accuracy": self.test_accuracy,
            "diverged": self.record.diverged,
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
    seed: int = 0,
    name: str = "train",
    notes: str = "",
    save: str | os.PathLike[str] | None = None,
    register: str | None = None,
    report: bool = True,
    workspace: str | os.PathLike[str] = ".",
    **settings: Any,
) -> NetworkResult:
    """Train on all training rows and on all cores, scoring on the test rows after each epoch."""
    network = Definition(name, data=data, test=test, label=label, shrink=shrink, seed=seed, fixed=settings, notes=notes)
    return train_definition(network, Path(workspace).resolve(), Path(save) if save else None, register, report)


def train_definition(
    definition: Definition, workspace: Path, save: Path | None, register: str | None, report: bool
) -> NetworkResult:
    """`train`, for a definition that fixes every setting."""
    problem = Problem.of(definition)
    check_feasible(problem, machine.memory())
    save = save and checked_output(save, workspace, [definition.data, definition.test], is_for_model=True)
    require_writable(workspace)

    # Another network is another file, so that no earlier model or report is lost.
    dataset = problem.dataset
    origin = digest([problem.design.identity(), dataset.split_key, dataset.scaling.written()])
    stem = f"{file_stem(definition.name)}-{origin[:8]}"
    model_path = submission = report_path = None
    with Progress() as progress:
        for note in dataset.facts().notes:
            progress.say(note)
        model, history = _fit(problem, dataset.train, progress, "training")
        if model:
            if save and is_stream(save):  # MLflow needs a copy that it can read
                model.save(save)
                save = None
            model.save(model_path := save or own.model_path(workspace, stem))
        if model and dataset.unlabelled is not None:
            refitted, _ = _fit(problem, dataset.labelled(), progress, "refitting on all labelled rows")
            submission = workspace / "reports" / submission_name(stem, dataset)
            submission = write_submission(refitted or model, dataset, submission)

    with Publisher(workspace) as publisher:
        publisher.start()  # only now: it would have slowed the epochs that were being timed
        record = _record(problem, history, model)
        params = {**record.settings, "seed": record.seed}
        publication = publisher.network(record.name, params, _tracked(history), record.data, record.versions, not model)
        if model_path:
            publication.add_model(model_path, register)
        if report:
            from nnlib.report import draw_network

            page = draw_network(record, model.network if model else None, dataset)
            page.write(report_path := own.report_path(workspace, stem), publication.links())
        verdict = f"Test accuracy {history['test_accuracy'][-1]:.2%}." if model else "Training diverged."
        files: dict[str, Path | str] = {"report.html": report_path} if report_path else {}
        publication.finish(verdict, {"parameters": record.parameters}, files, finished=True)
        links = publication.links()
    if publisher.problem:
        progress.say(publisher.problem)
    return NetworkResult(record, model, model_path, submission, report_path, links.run_id if links else None)


def _fit(problem: Problem, examples: Examples, progress: Progress, doing: str) -> tuple[Model | None, History]:
    dataset, settings = problem.dataset, problem.design.settings({})
    stack = Stack((settings,), (problem.study.seed,))
    rows, scored = (Rows(part.inputs, part.labels) for part in (examples, dataset.test))
    task = Task(rows, scored, len(dataset.classes), dataset.image_shape)
    progress.begin(doing)
    progress.expect(settings.epochs)
    state: State | None = None
    parts: list[Curves] = []
    while state is None or (state.epoch < settings.epochs and not state.diverged.any()):
        state, part = advance(task, stack, state, settings.epochs, threads=machine.cores(), seconds=0.25)
        parts.append(part)
        progress.advance(len(part.epoch_seconds))
    history = {
        column: np.concatenate([getattr(part, name).ravel() for part in parts]).tolist()
        for column, name in _COLUMNS.items()
    }
    return None if state.diverged.any() else Model.of(state.network(stack, 0, 0), settings, dataset), history


def _record(problem: Problem, history: History, model: Model | None) -> NetworkRecord:
    import pandas as pd

    dataset, settings, study = problem.dataset, problem.design.settings({}), problem.study
    options = {field: value for field, value in differences(study).items() if field != "name" or value != "train"}
    return NetworkRecord(
        name=study.name,
        data=dataset.facts(),
        settings=settings.written(),
        seed=study.seed,
        widths=list(settings.widths(dataset.features, len(dataset.classes))),
        parameters=problem.costs.parameters(settings),
        curves=pd.DataFrame({"epoch": range(1, len(history["train_loss"]) + 1), **history}),
        diverged=model is None,
        portrait=confusion(model, dataset) if model else None,
        command=f"nnlib train {command_options(options)}".strip() if to_recipe(study) else f"python {running_script()}",
        versions=library_versions(),
        notes=study.notes,
    )


def _tracked(history: History) -> History:
    curves = {name: history[name] for name in ("train_loss", "test_loss", "test_accuracy")}
    curves["solo_seconds"] = np.cumsum(history["epoch_seconds"]).tolist()
    return {name: [point for point in curve if np.isfinite(point)] for name, curve in curves.items()}
