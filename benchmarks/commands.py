"""Whole commands, from start to exit. Name some of: study, workers, default, quick."""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw
from watch import NNLIB, watch

from nnlib import load_study

STUDY = "run shape --set batch_size=16 --set epochs=30".split()  # noqa: SIM905
SAME_ACCURACY = 0.02  # of the best shape; the deep narrow ones vary by several points with the seeds


def in_new_workspace(*command):
    with tempfile.TemporaryDirectory() as folder:
        return watch(*command, cwd=folder)


def row(work, measured):
    print(f"| {work} | {measured} |", flush=True)


def study(folder):
    ours = [in_new_workspace(*NNLIB, *STUDY) for _ in range(3)]
    peer = in_new_workspace(sys.executable, Path(__file__).resolve().with_name("peer_study.py"))
    seconds = statistics.median(run.seconds for run in ours)
    row("800 networks, start to report", f"{seconds:.1f} s; peer {peer.seconds:.0f} s; {peer.seconds / seconds:.1f}x")
    watch(*NNLIB, *STUDY, cwd=folder)
    best = load_study("shape", folder).trials.query("activation == 'tanh'").groupby("option")["val_accuracy"].max()
    theirs = json.loads(peer.output)
    pairs = ", ".join(f"{shape} {accuracy:.1%} / {theirs[shape]:.1%}" for shape, accuracy in best.items())
    row("best validation accuracy with tanh, nnlib / peer", pairs)
    if abs(best.max() - max(theirs.values())) > SAME_ACCURACY:
        sys.exit(f"The best accuracies differ by more than {SAME_ACCURACY:.0%}.")


def workers(folder):
    command = [*NNLIB, "run", "--compare", "hidden=1000,2000", "--tune", "learning_rate=0.001..0.01:4"]
    one, two = (in_new_workspace(*command, "--set", "epochs=400", "--workers", count).seconds for count in (1, 2))
    row("two workers against one", f"{one:.0f} s / {two:.0f} s = {one / two:.2f}x")


def default(folder):
    run = in_new_workspace(*NNLIB, "run")
    row("`nnlib run`, new workspace", f"{run.seconds:.1f} s, {run.memory:.2f} GB")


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
    benchmarks = {benchmark.__name__: benchmark for benchmark in (study, workers, default, quick)}
    in_new_workspace(*NNLIB, *STUDY, "--set", "epochs=1")  # fills Numba's and Matplotlib's caches
    print("| work | measured |\n| --- | --- |")
    with tempfile.TemporaryDirectory() as shared:
        for name in sys.argv[1:] or benchmarks:
            benchmarks[name](shared)
