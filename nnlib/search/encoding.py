"""Results as Optuna trials, and back. This is the stored format: changing it needs a new FORMAT and a migration."""

import base64
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState, create_trial

from nnlib.common.records import About, Axis, DataFacts, Value
from nnlib.search.trials import Result, Scores, Trial

FORMAT = 1


def to_optuna(result: Result, about: About, values: Sequence[float]) -> FrozenTrial:
    axes = {**about.compare, **about.tune}
    scores = {name: _packed(array) for name, array in result.scores.arrays().items()}
    frozen = create_trial(
        state=TrialState.PRUNED if result.is_pruned else TrialState.COMPLETE,
        values=values,
        params=result.trial.params,
        distributions={name: _distribution(axes[name], value) for name, value in result.trial.params.items()},
        intermediate_values=dict(enumerate(result.scores.accuracy.mean(axis=0, dtype=float).round(6).tolist(), 1)),
        user_attrs={
            "option": result.trial.option,
            "status": result.status,
            "trial": asdict(result.trial),
            "group": [result.group, result.position, result.group_size],
            "times": [result.started, result.ended],
            "scores": scores,
        },
    )
    frozen.datetime_start, frozen.datetime_complete = map(datetime.fromtimestamp, (result.started, result.ended))
    return frozen


def from_optuna(frozen: FrozenTrial) -> Result:
    stored = frozen.user_attrs
    scores = Scores(**{name: _unpacked(**packed) for name, packed in stored["scores"].items()})
    (group, position, group_size), (started, ended) = stored["group"], stored["times"]
    return Result(Trial(**stored["trial"]), scores, group, position, group_size, started, ended, frozen.number)


def about_from(stored: dict[str, Any]) -> About:
    axes = {role: {name: Axis(**axis) for name, axis in stored[role].items()} for role in ("compare", "tune")}
    return About(**{**stored, **axes, "data": DataFacts(**stored["data"])})


def _distribution(axis: Axis, value: Value) -> BaseDistribution:
    if axis.low is None or axis.high is None:
        return CategoricalDistribution(axis.values)
    low, high = min(axis.low, float(value)), max(axis.high, float(value))  # the range may have widened
    if isinstance(value, int):
        return IntDistribution(round(low), round(high), log=axis.log)
    return FloatDistribution(low, high, log=axis.log)


def _packed(array: NDArray[Any]) -> dict[str, Any]:
    is_bits = array.dtype == bool
    content = np.packbits(array) if is_bits else array.astype("<f4")
    return {"shape": array.shape, "bits" if is_bits else "floats": base64.b64encode(content.tobytes()).decode()}


def _unpacked(shape: list[int], bits: str | None = None, floats: str = "") -> NDArray[Any]:
    if bits is None:
        return np.frombuffer(base64.b64decode(floats), "<f4").reshape(shape)
    content = np.frombuffer(base64.b64decode(bits), np.uint8)
    return np.unpackbits(content, count=int(np.prod(shape))).astype(bool).reshape(shape)
