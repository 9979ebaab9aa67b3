"""A stored revision as tidy tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nnlib.common.records import Mistake, Portrait, StudyRecord
from nnlib.search.selection import pareto_front
from nnlib.search.store import Revision
from nnlib.search.trials import Result

_TIMINGS = ("epoch_seconds_low", "epoch_seconds", "epoch_seconds_high")
_SIZES = ("parameters", "flops", "cost", "memory", "widening")


def read_record(revision: Revision) -> StudyRecord:
    """What counted in the last run, or all trials if that did not get as far as choosing."""
    about, choice = revision.about, revision.get("choice")
    results = list(revision.trials.results.values())
    chosen = {option: best for option, (best, _) in revision.chosen().items()}
    finals = {option: final for option, (_, final) in revision.chosen().items()}
    if choice:
        counted = set(choice["trials"])
        results = [result for result in results if result.number in counted]

    front = {result.number for result in pareto_front(results)}
    columns = ["trial", "option", "status", *about.compare, *about.tune, "val_accuracy", "diverged_seeds"]
    columns += ["epochs_trained", *_SIZES, *_TIMINGS, "on_front"]
    rows = {result.number: _row(revision, result) | {"on_front": result.number in front} for result in results}
    final_rows = [
        rows[chosen[option].number] | {"option": option, "diverged_seeds": int(final.scores.diverged.sum())}
        for option, final in finals.items()
    ]
    seed_rows = [
        (result.number, seed, accuracy)
        for result in results
        for seed, accuracy in enumerate(result.scores.accuracy[:, -1].tolist())
    ]
    finished = bool(revision.get("finished") and choice and len(finals) == len(choice["finals"]))
    model = revision.get("model") if finished else None
    return StudyRecord(
        about=about,
        finished=finished,
        trials=pd.DataFrame(list(rows.values()), columns=columns),
        trial_seeds=pd.DataFrame(seed_rows, columns=["trial", "seed", "val_accuracy"]),
        finals=pd.DataFrame(final_rows, columns=columns),
        final_curves=_curves(finals, {"train_loss": "train_loss", "test_accuracy": "accuracy"}),
        tuning_curves=_curves(chosen, {"train_loss": "train_loss", "val_loss": "loss", "val_accuracy": "accuracy"}),
        correct={option: final.scores.correct for option, final in finals.items()},
        winner=choice["winner"] if choice and choice["winner"] in finals else None,
        portrait=_portrait(**model["portrait"]) if model else None,
    )


def _row(revision: Revision, result: Result) -> dict[str, Any]:
    trial, scores = result.trial, result.scores
    return {
        "trial": result.number,
        "option": trial.option,
        "status": result.status,
        **trial.params,
        "val_accuracy": scores.mean_accuracy,
        "diverged_seeds": int(scores.diverged.sum()),
        "epochs_trained": scores.epochs,
        **{name: getattr(trial, name) for name in _SIZES},
        **dict(zip(_TIMINGS, revision.timing(trial) or [np.nan] * 3, strict=True)),
    }


def _curves(results: Mapping[str, Result], columns: dict[str, str]) -> pd.DataFrame:
    tables = []
    for option, result in results.items():
        seed, epoch = np.indices(result.scores.accuracy.shape).reshape(2, -1)
        curves = {column: getattr(result.scores, name).ravel().astype(float) for column, name in columns.items()}
        tables.append(pd.DataFrame({"option": option, "seed": seed, "epoch": epoch + 1, **curves}))
    return (
        pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["option", "seed", "epoch", *columns])
    )


def _portrait(confusion: list[list[int]], mistakes: list[dict[str, Any]]) -> Portrait:
    return Portrait(confusion, [Mistake(**mistake) for mistake in mistakes])
