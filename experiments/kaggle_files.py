"""Cut MNIST into files shaped like Kaggle's: train.csv with 42,000 labelled rows, test.csv with 28,000 unlabelled."""

import sys
from pathlib import Path

import pandas as pd

from nnlib import load_dataset

if __name__ == "__main__":
    if present := [name for name in ("train.csv", "test.csv") if Path(name).exists()]:
        sys.exit(f"There is already a {present[0]} here.")
    mnist = load_dataset("mnist").labelled()
    pixels = pd.DataFrame((mnist.inputs * 255).round().astype("uint8")).add_prefix("pixel")
    labelled = pd.concat([pd.Series(mnist.labels, name="label"), pixels], axis=1)
    cut = len(labelled) * 3 // 5
    labelled[:cut].to_csv("train.csv", index=False)
    pixels[cut:].to_csv("test.csv", index=False)
