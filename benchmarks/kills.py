"""Interrupt a study at random moments, finish it, and compare both stores with an unbroken run's.

Run it from the checkout: python -m benchmarks.kills [KILLS]
"""

import random
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.end_to_end.helpers import interrupt, journal, mlflow_runs, nnlib, optuna_trials

STUDY = "run shape --set epochs=20 --tune learning_rate=0.01..0.1:3 --seeds 3".split()  # noqa: SIM905
SIGNALS = [signal.SIGKILL] * 3 + [signal.SIGINT, signal.SIGTERM]
KILLS_A_WORKSPACE = 2


def stage(workspace):
    """How far a command had got, by the last of its files that exists."""
    marks = {"reports/*.html": "after the report", "models/*.npz": "publishing and drawing the report"}
    marks |= {"mlflow.db": "training and publishing", "optuna/*.journal": "training, and creating MLflow's database"}
    return next((name for pattern, name in marks.items() if any(workspace.glob(pattern))), "before the stores exist")


def stores(workspace):
    return optuna_trials(journal(workspace)), mlflow_runs(workspace)


def main(kills=50):
    chance, stages = random.Random(0), Counter()
    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        nnlib(*STUDY, cwd=folder)
        whole, expected = time.monotonic() - started, stores(Path(folder))
    while stages.total() < kills:
        with tempfile.TemporaryDirectory() as folder:
            workspace, left = Path(folder), whole
            for _ in range(min(KILLS_A_WORKSPACE, kills - stages.total())):
                delay = chance.uniform(0.2, left)
                due, left = time.monotonic() + delay, max(left - delay + 2, 2)
                status, _ = interrupt(STUDY, workspace, chance.choice(SIGNALS), lambda due=due: time.monotonic() > due)
                stages[stage(workspace)] += status != 0
            nnlib(*STUDY, cwd=workspace)
            assert stores(workspace) == expected, f"differs after {stages.total()} kills"
    print(f"{kills} kills; every study ended as the unbroken one did, and no process was left.")
    for name, count in stages.most_common():
        print(f"{count:4} {name}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
