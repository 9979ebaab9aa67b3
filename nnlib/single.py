"""One network from end to end: train it, save it, log it and write its report."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nnlib import machine
from nnlib.core import Curves, Rows, Stack, State, Task, advance
from nnlib.data import Dataset
from nnlib.digests import digest
from nnlib.errors import InputError
from nnlib.files import file_stem, require_writable
from nnlib.models import Model, portrait, write_submission
from nnlib.progress import Progress
from nnlib.records import NetworkRecord
from nnlib.search.definition import Definition
from nnlib.search.estimate import check_feasible
from nnlib.search.problem import Problem
from nnlib.search.recipes import command_options, running_script, to_recipe
from nnlib.tracking import Publisher
from nnlib.versions import library_versions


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
    return train_definition(
        network, Path(workspace), save=Path(save) if save else None, register=register, report=report
    )


def train_definition(
    definition: Definition, workspace: Path, *, save: Path | None, register: str | None, report: bool
) -> NetworkResult:
    """`train`, for a definition that fixes every setting."""
    problem = Problem.of(definition)
    check_feasible(problem, machine.memory())
    dataset, chosen, folder = problem.dataset, problem.design.settings({}), workspace.resolve()
    stack = Stack((chosen,), (definition.seed,))
    if save:
        _check_destination(save, [definition.data, definition.test])
    require_writable(folder)

    # Another network is another file, so that no earlier model or report is lost.
    origin = [problem.design.identity(), dataset.split_key, dataset.scaling.written()]
    stem = f"{file_stem(definition.name)}-{digest(origin)[:8]}"
    with Progress() as progress:
        for note in dataset.facts().notes:
            progress.say(note)
        state, curves = _fit(dataset, stack, progress)

    with Publisher(folder) as publisher:
        publisher.start()  # only now: it would have slowed the epochs that were being timed
        model = model_path = submission = None
        if not state.diverged.any():
            model = Model.of(state.network(stack, 0, 0), chosen, dataset)
            model.save(model_path := save.resolve() if save else folder / "models" / f"{stem}.npz")
            if dataset.unlabelled is not None:
                write_submission(model, dataset, submission := folder / "reports" / f"{stem}-submission.csv")
        record = _record(problem, curves, model)
        params = {**record.settings, "seed": record.seed}
        publication = publisher.network(record.name, params, _tracked(record), record.data, record.versions, not model)
        if model_path:
            publication.add_model(model_path, register)
        page = None
        if report:
            from nnlib.report import draw_network

            page = draw_network(record, model.network if model else None, dataset)
        links, report_path = publication.links(), folder / "reports" / f"{stem}.html"
        if page:
            page.write(report_path, links)
        verdict = f"Test accuracy {curves['test_accuracy'][-1]:.2%}." if model else "Training diverged."
        publication.finish(
            verdict, {"parameters": record.parameters}, {"report.html": report_path} if page else {}, True
        )
    if publisher.problem:
        progress.say(publisher.problem)
    return NetworkResult(record, model, model_path, submission, report_path if page else None, links.run_id if links else None)


def _fit(dataset: Dataset, stack: Stack, progress: Progress) -> tuple[State, dict[str, list[float]]]:
    rows, scored = (Rows(part.inputs, part.labels) for part in (dataset.train, dataset.test))
    task = Task(rows, scored, len(dataset.classes), dataset.image_shape)
    progress.begin("training")
    progress.expect(stack.shared.epochs)
    state: State | None = None
    parts: list[Curves] = []
    while state is None or (state.epoch < stack.shared.epochs and not state.diverged.any()):
        state, part = advance(task, stack, state, stack.shared.epochs, threads=machine.cores(), seconds=0.25)
        parts.append(part)
        progress.advance(len(part.epoch_seconds))
    names = {
        "train_loss": "train_loss",
        "test_loss": "loss",
        "test_accuracy": "accuracy",
        "epoch_seconds": "epoch_seconds",
    }
    return state, {
        column: np.concatenate([getattr(part, name).ravel() for part in parts]).tolist()
        for column, name in names.items()
    }


def _record(problem: Problem, curves: dict[str, list[float]], model: Model | None) -> NetworkRecord:
    import pandas as pd

    dataset, settings, study = problem.dataset, problem.design.settings({}), problem.study
    is_typable = to_recipe(study) is not None
    return NetworkRecord(
        name=study.name,
        data=dataset.facts(),
        settings=settings.written(),
        seed=study.seed,
        widths=list(settings.widths(dataset.features, len(dataset.classes))),
        parameters=problem.costs.parameters(settings),
        curves=pd.DataFrame({"epoch": range(1, len(curves["train_loss"]) + 1), **curves}),
        diverged=model is None,
        portrait=portrait(model, dataset) if model else None,
        command=f"nnlib train {command_options(study, Definition('train'))}".strip()
        if is_typable
        else f"python {running_script()}",
        versions=library_versions(),
        notes=study.notes,
    )


def _tracked(record: NetworkRecord) -> dict[str, list[float]]:
    curves = record.curves.assign(solo_seconds=record.curves["epoch_seconds"].cumsum())
    return {
        name: curves[name].dropna().tolist() for name in ("train_loss", "test_loss", "test_accuracy", "solo_seconds")
    }


def _check_destination(path: Path, sources: list[Any]) -> None:
    if path.is_dir() or any(
        isinstance(one, str | os.PathLike) and Path(one).resolve() == path.resolve() for one in sources
    ):
        raise InputError(f"Cannot save the model as {path}: that is a folder, or the data.")
    require_writable(path.parent)
