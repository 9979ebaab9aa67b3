"""Trials as Optuna's trials, and back. This is the stored format: changing it needs a new FORMAT and a migration."""

import base64
import math
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState, create_trial

from nnlib.common.records import About, Axis, DataFacts, Value, Vitals
from nnlib.store.trials import Curves, Trial, rounded

FORMAT = 2
Stored = dict[str, Any]

_PLAIN = ("key", "first_seed", "params", "settings", "metric", "parameters", "flops", "cost", "memory", "widening")


def to_optuna(trial: Trial, about: About, values: list[float]) -> FrozenTrial:
    """`trial` and `scores` are the same in every run of a study; `timing` is not."""
    axes = about.compare | about.tune
    curves = ("train_loss", "loss", *about.scoring.curves("val").values())
    scores = {name: getattr(trial.whole_curves, name) for name in curves}
    scores |= {"correct": trial.correct, "predictions": trial.predictions}
    seconds = packed(trial.whole_curves.seconds)
    searched = {name: value for name, value in trial.params.items() if name in axes}
    frozen = create_trial(
        state=TrialState.PRUNED if trial.status == "pruned" else TrialState.COMPLETE,
        values=values,
        params=searched,
        distributions={name: _distribution(axes[name], value) for name, value in searched.items()},
        intermediate_values=dict(enumerate(map(rounded, trial.whole_curves.score.mean(axis=0, dtype=float)), 1)),
        user_attrs={
            "option": trial.option,
            "status": trial.status,
            **({} if trial.fold is None else {"fold": trial.fold}),
            **({"vitals": [one and list(one) for one in trial.vitals]} if trial.vitals else {}),
            **({"stop_epoch": trial.epochs} if trial.overrun else {}),
            "trial": {name: getattr(trial, name) for name in _PLAIN},
            "scores": {name: packed(array) for name, array in scores.items() if array is not None},
            "timing": {"span": [trial.started, trial.ended], "epoch": trial.epoch_seconds, "seconds": seconds},
        },
    )
    frozen.datetime_start, frozen.datetime_complete = map(datetime.fromtimestamp, (trial.started, trial.ended))
    return frozen


def trial_from(stored: Stored, number: int) -> Trial:
    scores, timing = {name: unpacked(array) for name, array in stored["scores"].items()}, stored["timing"]
    accuracy = scores.get("accuracy", scores["score"])
    whole = Curves(scores["train_loss"], scores["loss"], scores["score"], accuracy, unpacked(timing["seconds"]))
    curves, overrun = whole.cut(stored["stop_epoch"]) if "stop_epoch" in stored else (whole, None)
    return Trial(
        **stored["trial"],
        option=stored["option"],
        status=stored["status"],
        epoch_seconds=timing["epoch"],
        started=timing["span"][0],
        ended=timing["span"][1],
        curves=curves,
        overrun=overrun,
        correct=scores.get("correct"),
        predictions=scores.get("predictions"),
        vitals=tuple(one and Vitals(*one) for one in stored.get("vitals", ())),
        fold=stored.get("fold"),
        number=number,
    )


def about_from(stored: Stored) -> About:
    axes = {role: {name: Axis(**axis) for name, axis in stored[role].items()} for role in ("compare", "tune")}
    return About(**{**stored, **axes, "data": DataFacts(**stored["data"])})


def packed(array: NDArray[Any]) -> Stored:
    """Any array of numbers as JSON. A truth value takes one bit."""
    content = np.packbits(array) if array.dtype == bool else array
    return {"shape": array.shape, "type": array.dtype.str, "base64": base64.b64encode(content.tobytes()).decode()}


def unpacked(stored: Stored) -> NDArray[Any]:
    content, shape = base64.b64decode(stored["base64"]), stored["shape"]
    if np.dtype(stored["type"]) == bool:
        return np.unpackbits(np.frombuffer(content, np.uint8), count=math.prod(shape)).astype(bool).reshape(shape)
    return np.frombuffer(content, stored["type"]).reshape(shape)


def _distribution(axis: Axis, value: Value) -> BaseDistribution:
    if axis.low is None or axis.high is None:
        return CategoricalDistribution(axis.values)
    low, high = min(axis.low, float(value)), max(axis.high, float(value))  # the range may have widened
    if isinstance(value, int):
        return IntDistribution(round(low), round(high), log=axis.log)
    return FloatDistribution(low, high, log=axis.log)
