"""Every script in experiments/, unchanged, on a stand-in for MNIST: the 8x8 digits, enlarged to 28x28."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import zoom
from sklearn.datasets import load_digits

from tests.data.helpers import idx_bytes, write

EXPERIMENTS = Path(__file__).parents[1] / "experiments"
TRAINING, ALL = 200, 300
LABELS = load_digits().target[:ALL].astype(np.uint8)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One for all, so that MLflow's database is made once."""
    folder = tmp_path_factory.mktemp("experiments")
    images = np.pad(zoom(load_digits().images[:ALL], (1, 2.5, 2.5), order=1) * 255 / 16, [(0, 0), (4, 4), (4, 4)])
    for part, rows in {"train": slice(TRAINING), "t10k": slice(TRAINING, ALL)}.items():
        write(folder / f"data/mnist/{part}-images-idx3-ubyte", idx_bytes(images[rows].astype(np.uint8)))
        write(folder / f"data/mnist/{part}-labels-idx1-ubyte", idx_bytes(LABELS[rows]))
    return folder


@pytest.fixture
def run(folder, monkeypatch, capsys):
    """Runs a script, and returns what it printed."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("NNLIB_DATA", str(folder / "data"))
    monkeypatch.syspath_prepend(EXPERIMENTS)
    for table in folder.glob("*.csv"):
        table.unlink()

    def run(name):
        monkeypatch.setattr(sys, "argv", [script := str(EXPERIMENTS / f"{name}.py")])
        runpy.run_path(script, run_name="__main__")
        return capsys.readouterr().out

    return run


def percentages(pattern, printed):
    return [float(found) for found in re.findall(pattern.replace("#", r"([\d.]+)%"), printed)]


def named(what, printed):
    return Path(re.search(f"{what}: (.+)", printed)[1])


def report(printed):
    return named("Report", printed).read_text(encoding="utf-8")


def submitted_accuracy(path):
    submission = pd.read_csv(path)
    assert list(submission) == ["ImageId", "Label"]
    assert submission["ImageId"].tolist() == list(range(1, 121))
    return (submission["Label"] == LABELS[180:]).mean()


def test_every_script_has_a_test():
    scripts = {path.stem for path in EXPERIMENTS.glob("*.py") if "__main__" in path.read_text(encoding="utf-8")}
    assert {path.stem for path in EXPERIMENTS.glob("*.py")} - scripts == {"reproduction"}
    assert {f"test_{script}" for script in scripts} <= globals().keys()


def test_kaggle_files(run):
    run("kaggle_files")
    train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")
    assert list(train) == ["label", *test] == ["label", *(f"pixel{index}" for index in range(784))]
    assert (train["label"].tolist(), len(test), test.max(axis=None)) == (LABELS[:180].tolist(), 120, 255)
    with pytest.raises(SystemExit, match=r"already a train\.csv"):
        run("kaggle_files")


def test_small_sigmoid(run):
    printed = run("small_sigmoid")
    assert percentages("Test accuracy #", printed)[0] > 85
    assert "A 64-20-10 network on digits" in report(printed)


def test_wide(run):
    printed = run("wide")
    assert percentages("Test accuracy #", printed)[0] > 70
    assert "A 784-784-10 network on mnist" in report(printed)


def test_deep(run):
    run("kaggle_files")
    printed = run("deep")
    assert percentages("Test accuracy #", printed)[0] > 70
    assert all(text in report(printed) for text in ("A 784-512-512-512-10 network", "t-SNE"))
    assert submitted_accuracy(named("Submission", printed)) > 0.7


def test_from_scratch(run):
    run("kaggle_files")
    printed = run("from_scratch")
    assert re.findall(r"^ *(\d+) +[01]\.\d+", printed, re.MULTILINE) == ["10", "1000", "10000"]
    assert submitted_accuracy("submission.csv") > 0.3


def test_perceptron(run):
    printed = run("perceptron")
    learnt, never, mlp = percentages("#", printed)
    assert never == pytest.approx(100 * (LABELS[TRAINING:] != 5).mean())
    assert learnt > never <= mlp
    assert "on 8 of the 8 kinds" in report(printed)


def reproduced(printed, published, at_least):
    assert percentages("where # was published", printed) == published
    means = percentages("gets # on average", printed)
    assert len(means) == len(published)
    assert min(means) > at_least
    assert all(text in report(printed) for text in ("Learning curves", "seed 2", f"{means[0]:.2f}% on average"))
    return means


def test_nielsen(run):
    printed = run("nielsen")
    assert percentages("# at best", printed) >= reproduced(printed, [95.4], at_least=40)


def test_keras_mlp(run):
    reproduced(run("keras_mlp"), [98.4], at_least=70)


def test_simard(run):
    assert len(set(reproduced(run("simard"), [98.4, 98.9, 99.3], at_least=70))) > 1


def test_ensemble(run):
    printed = run("ensemble")
    assert percentages("The ensemble gets #", printed)[0] > 80
    assert "ensemble of 4" in report(printed)
