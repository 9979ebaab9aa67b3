"""Successive halving, replayed on the curves of an unpruned MNIST search: epochs saved, and accuracy given up."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from nnlib import Range, Study
from nnlib.search.halving import halve
from nnlib.store.backends import Store
from nnlib.store.revisions import find
from nnlib.store.trials import Curves

study = Study(
    "unpruned",
    data="mnist",
    tune={"width": [32, 64, 128], "activation": ["relu", "tanh", "sigmoid"], "learning_rate": Range(1e-4, 3e-2)},
    fixed={"batch_size": 128, "epochs": 18},
    sampler="quasi-random",
    trials=48,
    seeds=1,
    final_seeds=1,
)


def replay(trials):
    """The share of the epochs that halving would train, and the points by which its best trial trails the true best."""
    epochs = study.fixed["epochs"]

    def cut_short(rivals, share):
        until = max(1, round(share * epochs))
        return [replace(trial, curves=Curves(*(curve[:, :until] for curve in trial.curves))) for trial in rivals]

    reached = halve(trials, cut_short)
    found = max(trial.score for trial in reached if trial.epochs == epochs)
    spent = sum(trial.epochs for trial in reached) / (epochs * len(trials))
    return spent, 100 * (max(trial.score for trial in trials) - found)


if __name__ == "__main__":
    outcomes = []
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(sys.argv[1] if len(sys.argv) > 1 else folder)
        for seed in range(3):
            study.run(workspace=workspace, seed=seed)
            outcomes.append(replay(find(Store(workspace), study.name).counted()))
            print("seed {}: {:.0%} of the epochs, {:.2f} points given up".format(seed, *outcomes[-1]), flush=True)
    print("mean: {:.0%} of the epochs, {:.2f} points given up".format(*np.mean(outcomes, axis=0)))
