"""Successive halving, replayed on the curves of an unpruned MNIST search: epochs saved, and accuracy given up."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from nnlib import Range, Study
from nnlib.search.halving import RUNGS, rung_epochs, survivors
from nnlib.search.storage import Storage
from nnlib.search.store import find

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


def replay(curves):
    """The share of the epochs that halving would train, and the points by which its best trial trails the true best."""
    epochs, going_on, spent = study.fixed["epochs"], set(curves), {}
    for share in RUNGS:
        until = rung_epochs(epochs, share)
        spent |= dict.fromkeys(going_on, until)
        so_far = {
            slot: replace(scores, accuracy=scores.accuracy[:, :until], loss=scores.loss[:, :until])
            for slot, scores in curves.items()
            if slot in going_on
        }
        going_on = survivors(so_far)
    best, found = (max(scores.mean_accuracy for scores in among.values()) for among in (curves, so_far))
    return sum(spent.values()) / (epochs * len(curves)), 100 * (best - found)


if __name__ == "__main__":
    outcomes = []
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(sys.argv[1] if len(sys.argv) > 1 else folder)
        for seed in range(3):
            study.run(workspace=workspace, seed=seed)
            results = find(Storage(workspace), study.name).trials.results
            outcomes.append(replay({slot: result.scores for slot, result in results.items()}))
            print("seed {}: {:.0%} of the epochs, {:.2f} points given up".format(seed, *outcomes[-1]), flush=True)
    print("mean: {:.0%} of the epochs, {:.2f} points given up".format(*np.mean(outcomes, axis=0)))
