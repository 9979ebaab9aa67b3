"""Studies of 1,000 and 10,000 trials: the cost a trial, the memory, and running and reporting them again.

The coordinator's share is measured first; set STORAGE to a database URL to measure it with that.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

from watch import NNLIB, watch

from nnlib import Range, Study


def coordinator_milliseconds(url):
    """The coordinating thread's processor time a trial, with a database or with a journal."""
    study = Study("cost", tune={"learning_rate": Range(0.001, 0.1, 1000)}, fixed={"hidden": 4, "batch_size": "all"})
    with tempfile.TemporaryDirectory() as folder:
        study.run(workspace=folder, storage=url, name="warm", trials=1)
        started = time.thread_time()
        study.run(workspace=folder, storage=url)
        return time.thread_time() - started  # seconds for 1,000 trials


if __name__ == "__main__":
    print(f"The coordinator spends {coordinator_milliseconds(os.environ.get('STORAGE')):.1f} ms a trial.\n")
    print("| trials | whole run | a trial | memory | run again | `nnlib report` | report |\n" + "| --- " * 7 + "|")
    for trials in map(int, sys.argv[1:] or (1000, 10_000)):
        study = f"run --compare hidden=8,16 --tune learning_rate=0.001..0.1:{trials // 2} --set epochs=10 --seeds 2"
        with tempfile.TemporaryDirectory() as folder:
            first, again = (watch(*NNLIB, *study.split(), "--json", cwd=folder) for _ in range(2))
            report = watch(*NNLIB, "report", cwd=folder)
            summary = json.loads(again.output)
            assert (summary["trials"], summary["networks_trained"]) == (trials, 0)
            print(
                f"| {trials:,} | {first.seconds:.0f} s | {1000 * first.seconds / trials:.1f} ms "
                f"| {max(first.memory, again.memory, report.memory):.2f} GB | {again.seconds:.1f} s "
                f"| {report.seconds:.1f} s | {Path(summary['report']).stat().st_size / 1e6:.2f} MB |",
                flush=True,
            )
