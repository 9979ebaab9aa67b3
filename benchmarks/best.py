"""`nnlib run --data` beside RealMLP and scikit-learn on nine tables: `python benchmarks/best.py [TABLE ...]`.

With `--one`, a single network with RealMLP-TD-S's settings beside pytabkit's, on one core.
"""

import json
import logging
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytabkit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from tables import TABLES, UNSEEN
from watch import NNLIB, watch

from nnlib import Study, engine
from nnlib.common.progress import Progress
from nnlib.core import Settings
from nnlib.execution.alone import train_alone
from nnlib.search.plan import Plan

REALMLP_TD_S = {
    "hidden": "256x3",
    "init": "lecun",
    "input_scales": True,
    "layer_rates": "fan_in",
    "beta2": 0.95,
    "schedule": "cyclic",
    "batch_size": 256,
    "epochs": 256,
    "early_stopping": True,
}
FOR_TASK = {
    "classification": {"activation": "selu", "learning_rate": 0.04, "label_smoothing": 0.1},
    "regression": {"activation": "mish", "learning_rate": 0.07},
}


def fitted(table, paths, classifier, regressor, **arguments):
    """An estimator's test error, and its seconds."""
    train, labels, test, truth = table.frames(paths)
    estimator = (regressor if table.task == "regression" else classifier)(random_state=0, **arguments)
    started = time.perf_counter()
    predicted = estimator.fit(train, labels).predict(test)
    return table.error(predicted, truth), time.perf_counter() - started


def options_of(table, paths):
    metric = "rmse" if table.task == "regression" else "accuracy"
    return {"test": paths[1], "label": table.label, "task": table.task, "metric": metric}


def error_of(table, score):
    return score if table.task == "regression" else 1 - score


def whole_command(table, paths):
    options = [f"--{name}={value}" for name, value in options_of(table, paths).items()]
    options += [f"--drop={column}" for column in table.dropped]
    watched = watch(*NNLIB, "run", "--data", paths[0], *options, "--json", cwd=paths[0].parent)
    return {
        "nnlib": (error_of(table, json.loads(watched.output)["model_score"]), watched.seconds),
        "RealMLP-TD": fitted(table, paths, pytabkit.RealMLP_TD_Classifier, pytabkit.RealMLP_TD_Regressor),
        "boosting": fitted(table, paths, HistGradientBoostingClassifier, HistGradientBoostingRegressor),
    }


def one_network(table, paths):
    """Both are timed without reading or tracking, hold out a fifth of the rows, and keep the best epoch."""
    study = Study("one", data=paths[0], **options_of(table, paths), fixed=REALMLP_TD_S | FOR_TASK[table.task])
    plan = Plan(study.changed(drop=table.dropped))
    truth, started = plan.dataset.test.labels, time.perf_counter()
    ours = train_alone(plan.data, plan.settings({}), 0, "final", Progress())
    seconds = time.perf_counter() - started
    peer = fitted(table, paths, pytabkit.RealMLP_TD_S_Classifier, pytabkit.RealMLP_TD_S_Regressor, n_threads=1)
    return {"nnlib": (error_of(table, plan.metric.score(ours.predictions, truth)), seconds), "RealMLP-TD-S": peer}


def main():
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)
    measure, rows = one_network if "--one" in sys.argv else whole_command, {}
    if measure is one_network:
        psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[-1:])
    engine.prepare(print, Settings())
    for name in [word for word in sys.argv[1:] if word != "--one"] or TABLES:
        with tempfile.TemporaryDirectory() as folder:
            table = (TABLES | UNSEEN)[name]
            rows[name] = measure(table, table.write(Path(folder)))
        print(
            name, *(f"{who} {error:.5g} in {seconds:.1f} s" for who, (error, seconds) in rows[name].items()), sep=" | "
        )
    logs = pd.DataFrame(rows).T.map(np.log)
    for peer in logs.columns[1:]:
        error, seconds = np.exp(np.mean(list(logs["nnlib"] - logs[peer]), axis=0))
        print(f"Geometric means, against {peer}: {error:.3f} times the error, {1 / seconds:.2f} times as fast")


if __name__ == "__main__":
    main()
