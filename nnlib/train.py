"""One network from end to end: train it, save it, log it and write its report."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nnlib import engine
from nnlib.common.progress import Progress
from nnlib.common.records import Params
from nnlib.common.system import machine
from nnlib.common.system.files import is_stream, require_writable
from nnlib.common.system.outputs import checked_output
from nnlib.common.system.workspace import report_path
from nnlib.core.settings import applicable
from nnlib.execution.alone import Fitted, train_alone
from nnlib.execution.folds import Purpose
from nnlib.models import Model
from nnlib.results.network import NetworkResult, network_record
from nnlib.results.saving import Models
from nnlib.search.definition.fields import Definition
from nnlib.search.forecast import check_feasible
from nnlib.search.plan import Plan
from nnlib.tracking import ModelCard, Publisher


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
    model = model_path = submission = report_file = None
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
        record = network_record(plan, dataset, fitted, model, is_refitted)
        params = {**applicable(record.settings), "seed": seed}
        publication = publisher.network(record.name, params, _tracked(fitted), record.data, record.versions, not model)
        if model_path:
            publication.add_model(model_path, ModelCard(record.metric, record.score), register)
        if report:
            from nnlib.report import draw_network

            page = draw_network(record, network, dataset.excerpt())
            page.write(report_file := report_path(workspace, stem), publication.links())
        from nnlib.analysis.sentences.network import score_text

        verdict = f"{score_text(record)}." if model else "Training diverged."
        files: dict[str, Path | str] = {"report.html": report_file} if report_file else {}
        figures: dict[str, float] = {"parameters": record.parameters}
        figures |= {"best_epoch": record.best_epoch} if record.best_epoch else {}
        publication.finish(verdict, figures, files, finished=True)
        links = publication.links()
    if publisher.problem:
        progress.say(publisher.problem)
    run_id = links.run_id if links else None
    return NetworkResult(record, model, model_path, submission, report_file, run_id, dataset.excerpt())


def _tracked(fitted: Fitted) -> dict[str, list[float]]:
    tracked = dict(fitted.curves)
    tracked["solo_seconds"] = tracked.pop("epoch_seconds").cumsum()
    return {name: curve[np.isfinite(curve)].tolist() for name, curve in tracked.items()}
