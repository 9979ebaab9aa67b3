"""The whole study with Optuna, scikit-learn and MLflow: float32, a process a core, and runs logged in batches.

It records less than nnlib does: no validation curve, no finals and no report. Prints the best accuracy of each shape.
"""

import json
import os
import time
import warnings
from itertools import product

import numpy as np
from joblib import Parallel, delayed

SHAPES = {"20x1": (20,), "10x2": (10,) * 2, "5x4": (5,) * 4, "4x5": (4,) * 5}
GRID = {"hidden": list(SHAPES), "repeat": [0, 1, 2, 3], "rate": np.linspace(0.01, 0.1, 10).tolist()}


def train(inputs, labels, params):
    from sklearn.model_selection import train_test_split
    from sklearn.neural_network import MLPClassifier

    warnings.simplefilter("ignore")
    accuracies, losses = [], []
    for seed in range(5):
        x, x_val, y, y_val = train_test_split(inputs, labels, test_size=0.2, stratify=labels, random_state=seed)
        network = MLPClassifier(
            SHAPES[params["hidden"]], "tanh", solver="sgd", learning_rate_init=params["rate"], momentum=0, alpha=0,
            batch_size=16, max_iter=30, n_iter_no_change=30, random_state=seed,
        ).fit(x, y)  # fmt: skip
        accuracies.append(network.score(x_val, y_val))
        losses.append(network.loss_curve_)
    return float(np.mean(accuracies)), np.mean(losses, axis=0).tolist()


def main():
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    import optuna
    from mlflow import MlflowClient
    from mlflow.entities import Metric, Param
    from sklearn.datasets import load_digits

    digits = load_digits()
    inputs, labels = (digits.data[:1200] / 16).astype(np.float32), digits.target[:1200]
    storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend("peer.journal"))
    study = optuna.create_study(direction="maximize", storage=storage)
    for cell in product(*GRID.values()):
        study.enqueue_trial(dict(zip(GRID, cell, strict=True)))
    space = {name: optuna.distributions.CategoricalDistribution(values) for name, values in GRID.items()}
    trials = [study.ask(space) for _ in product(*GRID.values())]
    results = Parallel(-1, return_as="generator")(delayed(train)(inputs, labels, trial.params) for trial in trials)

    client = MlflowClient("sqlite:///mlflow.db")
    experiment = client.create_experiment("peer")
    for trial, (accuracy, losses) in zip(trials, results, strict=True):
        study.tell(trial, accuracy)
        run, now = client.create_run(experiment).info.run_id, int(time.time() * 1000)
        metrics = [Metric("train_loss", loss, now, epoch) for epoch, loss in enumerate(losses)]
        params = [Param(name, str(value)) for name, value in trial.params.items()]
        client.log_batch(run, [*metrics, Metric("val_accuracy", accuracy, now, 0)], params)
        client.set_terminated(run)
    print(json.dumps(study.trials_dataframe().groupby("params_hidden")["value"].max().to_dict()))


if __name__ == "__main__":
    main()
