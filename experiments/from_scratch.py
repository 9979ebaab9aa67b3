"""Kaggle's digits with `nnlib.core` and pandas alone, for coursework that forbids toolkits. Nothing is tracked.

python experiments/from_scratch.py [train.csv [test.csv]]
"""

import os
import sys
import time
from pathlib import Path

import pandas as pd

from nnlib.core import Network, fit

WIDTHS = (10, 1000, 10000)


def trained(rows: pd.DataFrame, width: int) -> Network:
    pixels, threads = rows.drop(columns="label") / 255, os.cpu_count() or 1
    return fit(pixels, rows["label"], hidden=width, activation="sigmoid", batch_size=128, epochs=5, threads=threads)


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
        answers = network.predict(validation.drop(columns="label").to_numpy() / 255)
        results.append((width, (answers == validation["label"]).mean(), seconds))
    table = pd.DataFrame(results, columns=["hidden units", "validation accuracy", "seconds"])
    print(table.round(4).to_string(index=False))

    best = WIDTHS[int(table["validation accuracy"].argmax())]
    labels = trained(labelled, best).predict(unlabelled.to_numpy() / 255)
    pd.DataFrame({"ImageId": range(1, len(labels) + 1), "Label": labels}).to_csv("submission.csv", index=False)
    print(f"Wrote submission.csv with {best} hidden units, trained on all {len(labelled):,} rows.")


if __name__ == "__main__":
    main(*sys.argv[1:])
