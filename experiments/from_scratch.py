"""Kaggle's digits with `nnlib.core` and pandas alone, for coursework that forbids toolkits. Nothing is tracked.

python experiments/from_scratch.py [train.csv [test.csv]]
"""

import sys
import time
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from nnlib.core import MLP, Network, Optimizer, Settings, backward, cross_entropy, forward, update

WIDTHS = (10, 1000, 10000)
EPOCHS, BATCH_SIZE, CLASSES = 5, 128, 10


def pixels_of(rows: pd.DataFrame) -> np.ndarray:
    return np.asarray(rows.drop(columns="label", errors="ignore") / 255, np.float32)


def trained(rows: pd.DataFrame, width: int) -> Network:
    pixels, targets = pixels_of(rows), np.eye(CLASSES, dtype=np.float32)[rows["label"]]
    settings = Settings.of(hidden=width, activation="sigmoid", optimizer="adam")
    mlp = MLP(settings, features=pixels.shape[1], classes=CLASSES)
    optimizer, random = Optimizer(settings, mlp.parameters.size), np.random.default_rng(0)
    for _ in range(EPOCHS):
        for batch in np.split(random.permutation(len(rows)), range(BATCH_SIZE, len(rows), BATCH_SIZE)):
            scores = forward(mlp, pixels[batch])  # the forward pass
            _, delta = cross_entropy(scores, targets[batch])  # the loss, and its gradient with respect to the scores
            backward(mlp, delta)  # the backward pass, which fills mlp.gradient
            update(optimizer, mlp.parameters, mlp.gradient)  # plain SGD would be: mlp.parameters -= 0.1 * mlp.gradient
    return mlp.network()


def main(train_csv: str = "train.csv", test_csv: str = "") -> None:
    paths = [Path(train_csv), Path(test_csv) if test_csv else Path(train_csv).with_name("test.csv")]
    if missing := [str(path) for path in paths if not path.is_file()]:
        sys.exit(f"Missing: {', '.join(missing)}. Get Kaggle's files, or write them with experiments/kaggle_files.py.")
    labelled, unlabelled = map(pd.read_csv, paths)
    validation = labelled.groupby("label").sample(frac=0.2, random_state=0)

    results = []
    for width in WIDTHS:
        started = time.perf_counter()
        network = trained(labelled.drop(validation.index), width)
        seconds = time.perf_counter() - started
        results.append((width, (network.predict(pixels_of(validation)) == validation["label"]).mean(), seconds))
    table = pd.DataFrame(results, columns=["hidden units", "validation accuracy", "seconds"])
    print(table.round(4).to_string(index=False))

    best = WIDTHS[int(table["validation accuracy"].argmax())]
    labels = trained(labelled, best).predict(pixels_of(unlabelled))
    names = (f"submission-{number}.csv".replace("-1.", ".") for number in count(1))
    name = next(name for name in names if not Path(name).exists())  # an earlier one may be the user's own
    pd.DataFrame({"ImageId": range(1, len(labels) + 1), "Label": labels}).to_csv(name, index=False)
    print(f"Wrote {name} with {best} hidden units, trained on all {len(labelled):,} rows.")


if __name__ == "__main__":
    main(*sys.argv[1:])
