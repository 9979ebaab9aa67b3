"""Reading a Kaggle-sized CSV, beside pandas, and how its cost grows with the rows: `python benchmarks/reading.py`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from nnlib.data import load_dataset

ROWS = 42_000
REPEATS = 3
READERS = {
    "pandas.read_csv": "pandas.read_csv(path)",
    "nnlib load_dataset": "load_dataset(path).facts()",  # also checks, splits, scales, fingerprints and finds repeats
}
# In a fresh interpreter, so that the peak is this reading's alone. Imports are left out of both figures.
PROBE = """
import sys, threading, time
import pandas, psutil
import nnlib.data.readers.delimited, nnlib.data.tables.roles
from nnlib.data import load_dataset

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


def write_kaggle_csv(path: Path, rows: int) -> None:
    train = load_dataset("mnist").train
    table = np.column_stack([train.labels[:rows], np.rint(train.inputs[:rows] * 255)]).astype(np.uint8)
    header = ",".join(["label", *(f"pixel{index}" for index in range(784))])
    np.savetxt(path, table, fmt="%d", delimiter=",", header=header, comments="")


def measure(reader: str, path: Path) -> tuple[float, float]:
    """The least seconds and the least peak bytes of a few tries."""
    command = [sys.executable, "-c", PROBE.format(reader=reader), str(path)]
    tries = [subprocess.check_output(command, text=True).split() for _ in range(REPEATS)]
    seconds, peak = np.array(tries, float).min(axis=0)
    return seconds, peak


def main() -> None:
    print(f"{'reader':<20} {'rows':>7} {'seconds':>8} {'peak MB':>8}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "train.csv"
        for rows in (ROWS // 10, ROWS):
            write_kaggle_csv(path, rows)
            for name, reader in READERS.items():
                seconds, peak = measure(reader, path)
                print(f"{name:<20} {rows:>7,} {seconds:>8.2f} {peak / 1e6:>8.0f}")


if __name__ == "__main__":
    main()
