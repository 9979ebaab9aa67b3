"""`study.objective` in an Optuna study of one's own."""

import pickle

import optuna
import pytest

from nnlib import Range
from nnlib.search import objective
from tests.search.helpers import search, small


@pytest.mark.parametrize("direction", ["maximize", "minimize"])
def test_it_gives_the_scores_of_a_run_in_either_direction(direction, tmp_path):
    grid = {"hidden": ["8", "4x2"], "learning_rate": [0.03, 0.1, 0.3]}
    own = optuna.create_study(
        direction=direction, sampler=optuna.samplers.GridSampler(grid), pruner=optuna.pruners.NopPruner()
    )
    own.optimize(small().objective, n_trials=6)
    scores = search(small(), tmp_path).record.trials.set_index(list(grid))["val_accuracy"]
    for trial in own.trials:
        score = scores[*trial.params.values()]
        assert trial.value == (score if direction == "maximize" else 1 - score)
        assert trial.intermediate_values.keys() == {1, 2, 3}


def test_a_pruner_stops_training_and_nothing_is_trained_twice(monkeypatch):
    monkeypatch.setattr(objective, "_WORTH_A_STOP", 1)
    study = small(tune={"width": Range(8, 9)}, fixed={"learning_rate": 0.1, "epochs": 50})
    own = optuna.create_study(direction="maximize", pruner=optuna.pruners.ThresholdPruner(2, n_warmup_steps=4))
    own.enqueue_trial({"width": 8})
    own.optimize(study.objective, n_trials=1)
    assert (own.trials[0].state.name, own.trials[0].last_step) == ("PRUNED", 4)

    monkeypatch.setattr("nnlib.execution.workers.work", None)
    own.enqueue_trial({"width": 8})
    own.optimize(study.objective, n_trials=1)
    assert own.trials[1].intermediate_values == own.trials[0].intermediate_values
    assert pickle.loads(pickle.dumps(study)).name == study.name
