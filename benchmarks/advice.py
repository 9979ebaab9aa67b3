"""How often each kind of note delivers: small random studies on real data, each note followed as it is printed.

python benchmarks/advice.py TABLES [FIRST_STUDY [STUDIES]]

TABLES is a folder with the files of DATA. What counts as delivering is in `delivers`.
"""

import random
import shlex
import sys
import tempfile
from collections import Counter
from contextlib import closing
from functools import cache
from pathlib import Path
from unittest.mock import Mock, patch

from nnlib.analysis import analyse
from nnlib.cli.app import app
from nnlib.execution.workers import Threads
from nnlib.runner import Runner
from nnlib.store.backends import Store
from nnlib.store.tables import read_record

DATA = {
    "digits": "",
    "titanic_train.csv": "--label Survived --folds 1",
    "vehicle.csv": "--folds 1",
    "concrete.csv": "--folds 1",
    "penguins.csv": "--label species --folds 1",
    "winequality_white.csv": "--task regression",
}
COMPARED = [
    *("hidden=4,16", "hidden=16,8x2,4x4", "hidden=none,16", "hidden=6x2,6x3", "hidden=8,32"),
    *("activation=sigmoid,relu", "activation=tanh,relu", "optimizer=sgd,adam", "batch_size=32,128", "dropout=0,0.3"),
]
MOST_STEPS = 10


def random_study(number, tables):
    """As a newcomer might put it: the rate is fixed, tuned or compared, and anywhere from far too low to too high."""
    choose = random.Random(number).choice
    data, compared, optimizer = choose([*DATA, "digits"]), choose(COMPARED), choose(["sgd", "adam"])
    rate = choose([0.1, 0.3, 1, 1, 3, 10, 30]) * (0.1 if optimizer == "sgd" else 0.01)
    low, high = f"{rate / 3:.1g}", f"{rate * 3:.1g}"
    search = choose(
        [
            *[f"--compare {compared} --set learning_rate={rate:g}"] * 5,
            f"--compare {compared} --tune learning_rate={low},{rate:g},{high}",
            f"--compare {compared} --tune learning_rate={rate / 10:g}..{rate:g}:3",
            f"--compare learning_rate={rate / 10:g}..{rate:g}:3",
            f"--tune learning_rate={rate / 30:g}..{high} --tune width=4..32 --trials 12",
        ]
    )
    fixed = {"hidden": choose([8, 32, "16x2"]), "activation": choose(["relu", "tanh", "sigmoid"])}
    fixed |= {"optimizer": optimizer, "epochs": choose([5, 10, 20, 40, 40]), "batch_size": 64 if "wine" in data else 32}
    sets = [f"--set {name}={value}" for name, value in fixed.items() if name not in search.replace("width", "hidden")]
    source = shlex.quote(data if data == "digits" else str(tables / data))
    return f"nnlib run --data {source} {DATA[data]} {search} {' '.join(sets)} --seeds 3 --seed {number}"


def run(command, workspace):
    """The findings of a command, without MLflow or a report."""
    with patch.object(Runner, "estimate", return_value=[]) as asked:
        app([*shlex.split(command)[1:], "--dry-run", "--json"], standalone_mode=False)
    [plan] = asked.call_args.args[0]
    with closing(Threads(1, print)) as workers:
        revision, _, _ = Runner(Store(workspace), progress=Mock()).search(plan, workers, Mock())
    return analyse(read_record(revision))


def delivers(note, before, after):
    """A note on a tie must break one that it names. Any other must improve the recommended option's test score by a
    point, or bring an option that it names a point closer to the top and at least halfway there."""
    if note.kind in ("Close call", "Too few rows"):
        return any(not {before.verdict.top, option} <= set(after.best) for option in note.options)
    metric = before.record.about.scoring
    point = metric.point(before.record.about.data.chance)
    old, new = (one.verdict.scores[one.recommended or one.verdict.top].mean for one in (before, after))
    lags = [one.options.set_index("option")["behind"] for one in (before, after)]
    closed = [
        lags[0][name] - lags[1][name] >= max(point, lags[0][name] / 2) for name in note.options if name in lags[1]
    ]
    return bool(metric.sign * (new - old) >= point or any(closed))


def follow(command, outcomes, to_the_end):
    """Follow each of a study's notes. `to_the_end`, go on with the first again and again, and count the steps."""
    with tempfile.TemporaryDirectory() as folder:
        findings_of = cache(lambda command: run(command, Path(folder)))
        for note in findings_of(command).diagnoses:
            outcomes[note.kind, delivers(note, findings_of(command), findings_of(note.command))] += 1
        for steps in range(MOST_STEPS if to_the_end else 0):
            if not (notes := findings_of(command).diagnoses):
                return steps
            if steps:
                outcomes[notes[0].kind, delivers(notes[0], findings_of(command), findings_of(notes[0].command))] += 1
            command = notes[0].command
    assert not to_the_end, f"The advice does not end: {command}"
    return None


def main(tables, first=1000, studies=200):
    outcomes = Counter()
    numbers = range(int(first), int(first) + int(studies))
    steps = Counter(follow(random_study(one, Path(tables).resolve()), outcomes, one % 5 == 0) for one in numbers)
    del steps[None]
    for kind in sorted({kind for kind, _ in outcomes}):
        print(f"{kind}: delivered {outcomes[kind, True]} of {outcomes[kind, True] + outcomes[kind, False]}")
    print("Studies by the notes followed until done:", dict(sorted(steps.items())))


if __name__ == "__main__":
    main(*sys.argv[1:])
