"""A study of 1,000 trials and one of 10,000: the cost a trial, the memory, and running and reporting it again."""

import json
import sys
import tempfile
from pathlib import Path

from watch import NNLIB, watch

if __name__ == "__main__":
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
