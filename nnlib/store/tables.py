"""A stored revision as tidy tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nnlib.common.records import About, Baseline, ErrorAnalysis, Importance, Mistake, ScoredRows, StudyRecord
from nnlib.core.settings import applicable
from nnlib.store.encoding import unpacked
from nnlib.store.revisions import Revision
from nnlib.store.trials import Trial, pareto_front, rounded

_SIZES = ("parameters", "flops", "cost", "memory", "widening")
_TIMINGS = ("epoch_seconds_low", "epoch_seconds", "epoch_seconds_high")


def read_record(revision: Revision) -> StudyRecord:
    about, trials = revision.about, revision.counted()
    chosen = {option: best for option, (best, _) in revision.chosen().items()}
    finals = {option: final for option, (_, final) in revision.chosen().items()}
    val, test = about.scoring.curves("val"), about.scoring.curves("test")

    front, implied = set(pareto_front(trials)), about.implied
    columns = ["trial", "option", "status", *about.compare, *about.tune, *implied, *val, "diverged_seeds"]
    columns += ["epochs_trained", *_sizes(about), *_TIMINGS, "on_front", "rank", "chosen"]
    if "stop_epoch" not in columns and any(trial.overrun for trial in trials):
        columns.append("stop_epoch")
    rows = {one: _settings(one, implied) | _row(about, one, val) | {"on_front": one in front} for one in trials}
    picked = set(chosen.values())
    for rank, trial in enumerate(sorted(trials, key=lambda one: one.order(is_chosen=one in picked)), 1):
        rows[trial] |= {"rank": rank, "chosen": trial in picked}
    final_rows = [rows[chosen[option]] | {"option": option} | _measured(final) for option, final in finals.items()]
    seed_rows = [(trial.number, *seed) for trial in trials for seed in enumerate(trial.curves.score[:, -1].tolist())]
    finished = bool(revision.get("finished"))
    model, choice = (finished and revision.get("model")) or {}, revision.get("choice") or {}
    scored = {name: unpacked(one) for name, one in revision.get("scored", {}).items()}
    mistakes = [Mistake(**one) for one in model.get("mistakes", ())]
    baselines = revision.get("baselines", {}) if about.baselines and model else {}
    importance = revision.get("importance", {}).get("measured") if baselines else None
    return StudyRecord(
        about=about,
        finished=finished,
        trials=pd.DataFrame(list(rows.values()), columns=columns),
        trial_seeds=pd.DataFrame(seed_rows, columns=["trial", "seed", about.scoring.val]),
        finals=pd.DataFrame(final_rows, columns=columns),
        final_curves=_curves(finals, {"train_loss": "train_loss", **test}),
        tuning_curves=_curves(chosen, {"train_loss": "train_loss", "val_loss": "loss", **val}),
        correct={option: final.correct for option, final in finals.items() if final.correct is not None},
        winner=model.get("option"),
        errors=ErrorAnalysis(model["confusion"], mistakes) if "confusion" in model else None,
        scored=ScoredRows(**scored) if scored else None,
        predictions={option: final.predictions for option, final in finals.items() if final.predictions is not None},
        final_settings={option: final.settings for option, final in finals.items()},
        fold_params=choice.get("folds", {}),
        vitals={option: list(filter(None, final.vitals)) for option, final in finals.items()},
        is_refitted=model.get("is_refitted", False),
        baselines={
            name: Baseline(**one | {"predictions": unpacked(one["predictions"])}) for name, one in baselines.items()
        },
        importance=Importance(**importance) if importance else None,
        saved_networks=model.get("networks", 1),
        train_command=model.get("command"),
    )


def _settings(trial: Trial, names: list[str]) -> dict[str, Any]:
    return {name: value for name, value in applicable(trial.settings).items() if name in names} if names else {}


def _sizes(about: About) -> dict[str, str]:
    """A trial's fields by column. A compared or tuned `parameters` has taken that name."""
    return {"params" if name in about.compare | about.tune else name: name for name in _SIZES}


def _row(about: About, trial: Trial, scores: dict[str, str]) -> dict[str, Any]:
    row = {"trial": trial.number, "option": trial.option, "status": trial.status, "epochs_trained": trial.epochs}
    row |= {column: rounded(getattr(trial.curves, name)[:, -1].mean(dtype=float)) for column, name in scores.items()}
    row |= {column: getattr(trial, name) for column, name in _sizes(about).items()}
    return row | {"stop_epoch": trial.epochs} | trial.params | _measured(trial)


def _measured(trial: Trial) -> dict[str, Any]:
    timings = zip(_TIMINGS, trial.epoch_seconds or [np.nan] * 3, strict=True)
    return {"diverged_seeds": int(trial.diverged.sum()), **dict(timings)}


def _curves(trials: Mapping[str, Trial], columns: dict[str, str]) -> pd.DataFrame:
    tables = []
    for option, trial in trials.items():
        seed, epoch = np.indices(trial.whole_curves.score.shape).reshape(2, -1)
        curves = {column: getattr(trial.whole_curves, name).ravel().astype(float) for column, name in columns.items()}
        tables.append(pd.DataFrame({"option": option, "seed": seed, "epoch": epoch + 1, **curves}))
    return (
        pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["option", "seed", "epoch", *columns])
    )
