"""Whole commands, from start to exit. Name some of: study, default, seeds, python, compiling, workers, quick, peer."""

import json
import os
import statistics
import sys
import tempfile
import timeit
import warnings
from functools import partial
from pathlib import Path

import release
from PIL import Image, ImageDraw
from watch import NNLIB, watch

from nnlib import load_study

STUDY = "run shape --set batch_size=16 --set epochs=30".split()  # noqa: SIM905
ONE_CORE = ["taskset", "-c", "0"] if sys.platform == "linux" else []
SAME_ACCURACY = 0.02  # of the best shape; the deep narrow ones vary by several points with the seeds


def in_new_workspace(*command, **environment):
    with tempfile.TemporaryDirectory() as folder:
        return watch(*command, cwd=folder, env=os.environ | environment)


def beside_the_release(work, arguments, goes):
    """They take turns, and the medians count."""
    pairs = [
        (in_new_workspace(*NNLIB, *arguments), in_new_workspace(*NNLIB, *arguments, PYTHONPATH=str(release.folder())))
        for _ in range(goes)
    ]
    (ours, memory), (theirs, their_memory) = (
        (statistics.median(run.seconds for run in runs), max(run.memory for run in runs))
        for runs in zip(*pairs, strict=True)
    )
    row(work, f"{ours:.1f} s, {memory:.2f} GB; the release {theirs:.1f} s, {their_memory:.2f} GB; {theirs / ours:.2f}x")


def row(work, measured):
    print(f"| {work} | {measured} |", flush=True)


def study(folder):
    beside_the_release("800 networks, start to report", STUDY, goes=5)


def peer(folder):
    ours = [in_new_workspace(*NNLIB, *STUDY) for _ in range(3)]
    usual = in_new_workspace(sys.executable, Path(__file__).resolve().with_name("peer_study.py"))
    seconds = statistics.median(run.seconds for run in ours)
    row(
        "800 networks, against Optuna, scikit-learn and MLflow",
        f"{seconds:.1f} s; peer {usual.seconds:.0f} s; {usual.seconds / seconds:.1f}x",
    )
    watch(*NNLIB, *STUDY, cwd=folder)
    best = load_study("shape", folder).trials.query("activation == 'tanh'").groupby("option")["val_accuracy"].max()
    theirs = json.loads(usual.output)
    pairs = ", ".join(f"{shape} {accuracy:.1%} / {theirs[shape]:.1%}" for shape, accuracy in best.items())
    row("best validation accuracy with tanh, nnlib / peer", pairs)
    if abs(best.max() - max(theirs.values())) > SAME_ACCURACY:
        sys.exit(f"The best accuracies differ by more than {SAME_ACCURACY:.0%}.")


def workers(folder):
    command = [*NNLIB, "run", "--compare", "hidden=1000,2000", "--tune", "learning_rate=0.001..0.01:4"]
    one, two = (in_new_workspace(*command, "--set", "epochs=400", "--workers", count).seconds for count in (1, 2))
    row("two workers against one", f"{one:.0f} s / {two:.0f} s = {one / two:.2f}x")


def default(folder):
    beside_the_release("`nnlib run`, new workspace", ["run"], goes=1)


def seeds(folder):
    """To set beside the row `sweep` of training.py, which has the same networks."""
    command = [*NNLIB, "run", "--compare", "hidden=20x1,10x2,5x4,4x5", "--tune", "learning_rate=0.01..0.1:10"]
    command += ["--set=activation=tanh", "--set=optimizer=sgd", "--set=batch_size=16", "--workers=1", "--seeds"]
    few, many = (min(in_new_workspace(*ONE_CORE, *command, count).seconds for _ in range(2)) for count in (5, 105))
    row("a network more through `nnlib run`, on one core", f"{(many - few) / 4:.2f} ms")


def python(folder):
    import optuna
    from sklearn import neural_network

    from nnlib import MLPClassifier, Range, Study, load_dataset

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    small = {"hidden": 20, "activation": "tanh", "optimizer": "sgd", "batch_size": 16}
    objective = Study("timed", tune={"learning_rate": Range(0.01, 0.1)}, fixed=small).objective
    seconds = min(timeit.repeat(lambda: optuna.create_study().optimize(objective, 20), number=1, repeat=3))
    row("`study.objective`, 64-20-10", f"{seconds / 20 * 1e3:.1f} ms a trial of five seeds")
    for data, hidden, batch_size, epochs in ("digits", 20, 16, 30), ("mnist", 300, 128, 2):
        train = load_dataset(data).train
        estimators = (
            MLPClassifier(hidden, batch_size=batch_size, epochs=epochs),
            neural_network.MLPClassifier(hidden, batch_size=batch_size, max_iter=epochs, n_iter_no_change=epochs),
        )
        with warnings.catch_warnings(action="ignore"):  # that it has not converged
            ours, theirs = (
                min(timeit.repeat(partial(one.fit, train.inputs, train.labels), number=1, repeat=3))
                for one in estimators
            )
        work = f"`MLPClassifier({hidden})`, {epochs} epochs of {data}"
        row(work, f"{ours * 1e3:.1f} ms; scikit-learn's {theirs * 1e3:.0f} ms; {theirs / ours:.1f}x")


def compiling(folder):
    load = [sys.executable, "-c", "from nnlib.engine import program; program.load()"]
    first, later = (in_new_workspace(*load, NUMBA_CACHE_DIR=folder).seconds for _ in range(2))
    row("loading the engine", f"{first:.1f} s on first use, then {later:.2f} s")


def quick(folder):
    model = json.loads(watch(*NNLIB, *STUDY, "--json", cwd=folder).output)["model"]
    picture = Image.new("RGB", (300, 300), "white")
    ImageDraw.Draw(picture).ellipse((90, 40, 210, 260), outline="black", width=30)
    picture.save(Path(folder, "zero.png"))
    commands = {
        "a finished study run again": STUDY,
        "`nnlib list`": ["list"],
        "`nnlib predict`, one picture": ["predict", model, "zero.png"],
        "`nnlib --help`": ["--help"],
    }
    for work, arguments in commands.items():
        row(work, f"{statistics.median(watch(*NNLIB, *arguments, cwd=folder).seconds for _ in range(3)):.2f} s")


if __name__ == "__main__":
    benchmarks = {
        benchmark.__name__: benchmark for benchmark in (study, default, seeds, python, compiling, workers, quick, peer)
    }
    for path in ([], [str(release.folder())]):  # fills Numba's and Matplotlib's caches
        in_new_workspace(*NNLIB, "run", "activation", "--set", "epochs=1", PYTHONPATH=os.pathsep.join(path))
    print("| work | measured |\n| --- | --- |")
    with tempfile.TemporaryDirectory() as shared:
        for name in sys.argv[1:] or benchmarks:
            benchmarks[name](shared)
