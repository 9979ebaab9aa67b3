"""Fit the charges of nnlib/execution/costs.py to the engine's seconds, and show how well those in use predict them."""

import math

import numpy as np
from scipy.optimize import nnls

from nnlib import Study
from nnlib.core import ACTIVATIONS, Settings
from nnlib.search.plan import Plan

NETWORKS = 300

if __name__ == "__main__":
    plan, random = Plan(Study("costs")), np.random.default_rng(0)
    costs, counts, seconds, counted = plan.costs, [], [], []
    for _ in range(NETWORKS):
        settings = Settings.of(
            depth=random.choice([1, 2, 3, 5]),
            width=round(2 ** random.uniform(2, 9)),
            activation=random.choice(list(ACTIVATIONS)),
            optimizer=random.choice(["sgd", "adam"]),
            batch_size=random.choice([1, 8, 16, 32, 128, 256]),
        )
        training = plan.data.fold("final").training(settings, 0)
        training.advance(3)
        steps, layers = math.ceil(costs.rows / settings.batch_size), len(settings.hidden) + 1
        counts.append(
            [costs.epoch_flops(settings), steps * costs.parameters(settings), steps * layers, costs.rows * layers]
        )
        seconds.append(training.curves.seconds.min())
        counted.append(costs.epoch_cost(settings))
    flop, *charges = nnls(np.array(counts) / np.array(seconds)[:, None], np.ones(NETWORKS))[0]  # of relative errors
    print(
        "{:.2g} FLOPs a second; an update {:.0f}, a layer's step {:.0f}, its row {:.0f}".format(
            1 / flop, *charges / flop
        )
    )
    errors = np.log(np.divide(counted, seconds))
    factors = np.exp(np.quantile(abs(errors - np.median(errors)), [0.5, 0.9]))
    print(
        "The cost in use is within a factor of {:.2f} for half the networks, and {:.2f} for nine in ten.".format(
            *factors
        )
    )
