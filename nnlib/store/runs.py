"""Recorded trials as runs for MLflow: means over seeds, under readable names."""

import math
from dataclasses import replace

from nnlib.common.metrics import METRICS
from nnlib.common.records import About, Run
from nnlib.core.settings import applicable
from nnlib.store.revisions import Revision
from nnlib.store.trials import Trial, rounded


def stored_runs(revision: Revision) -> list[Run]:
    finals = [final_run(option, best, final) for option, (best, final) in revision.chosen().items()]
    return [*(trial_run(revision.about, trial) for trial in revision.trials.values()), *finals]


def trial_run(about: About, trial: Trial) -> Run:
    tuned = [f"{name}={trial.params[name]}" for name in about.tune if name in trial.params]
    name = " ".join([f"#{trial.number}", *([trial.option] if about.compare else []), *tuned])
    return _run(trial, name, "val")


def final_run(option: str, best: Trial, final: Trial) -> Run:
    run = _run(final, f"final: {option}", "test")
    params = run.params | {"trial": best.number}
    return replace(run, kind="final", key=f"final-{final.number}-{option}", option=option, params=params)


def _run(trial: Trial, name: str, rows: str) -> Run:
    means = {name: curve.mean(axis=0, dtype=float) for name, curve in trial.curves._asdict().items()}
    curves = {"train_loss": means["train_loss"]}
    curves |= {column: means[name] for column, name in METRICS[trial.metric].curves(rows).items()}
    curves |= {"solo_seconds": means["seconds"].cumsum()} if trial.epoch_seconds else {}
    summary = {"parameters": trial.parameters, "flops": trial.flops, "diverged_seeds": int(trial.diverged.sum())}
    return Run(
        kind="trial",
        key=f"trial-{trial.number}",
        name=name,
        option=trial.option,
        status=trial.status,
        params={**applicable(trial.settings), **trial.final_params, "seeds": len(trial.seeds)},
        summary={name: float(value) for name, value in summary.items()},
        curves={name: [rounded(x) for x in curve.tolist() if math.isfinite(x)] for name, curve in curves.items()},
        started=trial.started,
        ended=trial.ended,
    )
