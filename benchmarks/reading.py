"""Reading and preparing large CSV files, beside pandas and scikit-learn: `python benchmarks/reading.py`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from nnlib.data import load_dataset

REPEATS = 3
NNLIB = "load_dataset(path).facts()"  # also checks, splits, fingerprints and finds repeats
PEER = """
frame = pandas.read_csv(path, parse_dates=["day"]).drop(columns=["id", "label"])
frame["day"] = frame["day"].astype("int64")
numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), RobustScaler())
words = OneHotEncoder(max_categories=65, sparse_output=False, dtype="float32")
kinds = [make_column_selector(dtype_include="number"), make_column_selector(dtype_exclude="number")]
make_column_transformer((numbers, kinds[0]), (words, kinds[1])).fit_transform(frame)
"""
# In a fresh interpreter, so that the peak is this reading's alone. Imports are left out of both figures.
PROBE = """
import sys, threading, time
import clevercsv, pandas, psutil
import nnlib.data.readers.delimited, nnlib.data.tables.matching
from nnlib.data import load_dataset
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, RobustScaler

path, process = sys.argv[1], psutil.Process()
sizes = [process.memory_info().rss]
def watch():
    while True:
        sizes.append(process.memory_info().rss)
        time.sleep(0.005)
threading.Thread(target=watch, daemon=True).start()
start = time.perf_counter()
{reader}
print(time.perf_counter() - start, max(sizes) - sizes[0])
"""


def write_pixels(path: Path, rows: int = 42_000) -> None:
    """MNIST, as Kaggle has it."""
    train = load_dataset("mnist").train
    table = np.column_stack([train.labels[:rows], np.rint(train.inputs[:rows] * 255)]).astype(np.uint8)
    header = ",".join(["label", *(f"pixel{index}" for index in range(784))])
    np.savetxt(path, table, fmt="%d", delimiter=",", header=header, comments="")


def write_mixed(path: Path, rows: int = 1_000_000) -> None:
    """An id, ten numbers of which three have gaps, five categories of 2 to 100,000 values, a date and a label."""
    random = np.random.default_rng(0)
    columns = {"id": np.arange(rows)} | {f"number{at}": random.lognormal(at, 1, rows).round(3) for at in range(10)}
    for at in range(3):
        columns[f"number{at}"][random.random(rows) < 0.1] = np.nan
    for count in (2, 5, 12, 40, 100_000):
        columns[f"one_of_{count}"] = np.char.add("word", random.integers(count, size=rows).astype(str))
    columns["day"] = np.datetime64("2020-01-01") + random.integers(1500, size=rows)
    pd.DataFrame(columns).assign(label=random.choice(["no", "yes"], rows)).to_csv(path, index=False)


def measure(reader: str, path: Path) -> tuple[float, float]:
    """The least seconds and the least peak bytes of a few tries."""
    command = [sys.executable, "-c", PROBE.format(reader=reader), str(path)]
    tries = [subprocess.check_output(command, text=True).split() for _ in range(REPEATS)]
    seconds, peak = np.array(tries, float).min(axis=0)
    return seconds, peak


def main() -> None:
    print(f"{'table':<8} {'reader':<8} {'seconds':>8} {'peak MB':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for table, write, peer in (("pixels", write_pixels, "pandas.read_csv(path)"), ("mixed", write_mixed, PEER)):
            write(path := Path(folder) / "train.csv")
            for name, reader in (("peer", peer), ("nnlib", NNLIB)):
                seconds, peak = measure(reader, path)
                print(f"{table:<8} {name:<8} {seconds:>8.2f} {peak / 1e6:>8.0f}")


if __name__ == "__main__":
    main()
