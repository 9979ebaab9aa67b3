"""Recorded results as runs for MLflow: means over seeds, under readable names."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nnlib.common.records import Run
from nnlib.search.store import Revision
from nnlib.search.trials import Result


def stored_runs(revision: Revision) -> list[Run]:
    finals = [final_run(revision, final, option, chosen) for option, (chosen, final) in revision.chosen().items()]
    return [*(trial_run(revision, result) for result in revision.trials.results.values()), *finals]


def trial_run(revision: Revision, result: Result) -> Run:
    trial = result.trial
    tuned = " ".join(f"{name}={trial.params[name]}" for name in revision.about.tune)
    name = " ".join([f"#{result.number}", *([trial.option] if revision.about.compare else []), tuned]).strip()
    curves = {"val_accuracy": result.scores.accuracy}
    return _run(revision, result, "trial", f"trial-{result.number}", name, trial.option, curves)


def final_run(revision: Revision, final: Result, option: str, chosen: Result) -> Run:
    curves = {"test_accuracy": final.scores.accuracy}
    run = _run(revision, final, "final", f"final-{final.number}-{option}", f"final: {option}", option, curves)
    run.params["trial"] = chosen.number
    return run


def _run(
    revision: Revision,
    result: Result,
    kind: Literal["trial", "final"],
    key: str,
    name: str,
    option: str,
    by_seed: dict[str, NDArray[Any]],
) -> Run:
    trial, scores = result.trial, result.scores
    by_seed = {"train_loss": scores.train_loss, **by_seed}
    curves = {metric: array.mean(axis=0, dtype=float).round(7).tolist() for metric, array in by_seed.items()}
    summary = {"parameters": trial.parameters, "flops": trial.flops, "diverged_seeds": int(scores.diverged.sum())}
    if timing := revision.timing(trial):
        curves["solo_seconds"] = (timing[1] * np.arange(1, scores.epochs + 1)).tolist()
    return Run(
        kind=kind,
        key=key,
        name=name,
        option=option,
        status=result.status,
        params={**trial.settings, **trial.params, "seeds": len(scores.diverged)},
        summary={name: float(value) for name, value in summary.items()},
        curves={metric: [point for point in curve if math.isfinite(point)] for metric, curve in curves.items()},
        started=result.started,
        ended=result.ended,
    )
