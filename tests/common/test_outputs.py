"""`--save` and `-o` replace no input and no record, however it is named."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from nnlib import InputError, load_dataset, load_model, train
from nnlib.cli.app import app
from tests.data.helpers import DIGITS, IMAGES, PIXELS, idx_bytes, kaggle_frame, write

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
QUICK = {"hidden": 4, "epochs": 1, "report": False}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    write(folder / "arr/notes.txt", "About the arrays.")
    np.savez(folder / "arr/train.npz", x=PIXELS, y=DIGITS)
    write(folder / "test.csv", kaggle_frame().drop(columns="label").to_csv(index=False))
    write(folder / "sets/mnist/train-images-idx3-ubyte", idx_bytes(IMAGES))
    write(folder / "sets/mnist/train-labels-idx1-ubyte", idx_bytes(DIGITS))
    for link, target in {"soft": "test.csv", "linked": "arr", "links/train.npz": "arr/train.npz"}.items():
        (folder / link).parent.mkdir(exist_ok=True)
        (folder / link).symlink_to(folder / target)
    (folder / "hard").hardlink_to(folder / "test.csv")
    with closing(sqlite3.connect(folder / "studies.db")) as database:
        database.execute("CREATE TABLE studies (name)")
    train(folder / "arr", save=folder / "model.npz", workspace=folder, **QUICK)
    return folder


@pytest.fixture(autouse=True)
def _in_the_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("NNLIB_DATA", str(folder / "sets"))


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and "mlflow.db" not in path.name}


@pytest.mark.parametrize(
    ("data", "save", "cause"),
    [
        ("arr", "arr/train.npz", "input"),
        ("arr", "arr/notes.txt", "input"),
        ("~/arr", "new/../linked/train.npz", "input"),
        ("links", "~/arr/train.npz", "input"),
        ("mnist", "sets/mnist/train-images-idx3-ubyte", "input"),
        ("sets/mnist/train-images-idx3-ubyte", "sets/mnist/train-labels-idx1-ubyte", "input"),
        ("digits", "arr", "folder"),
        ("digits", "mlflow.db", "records"),
        ("digits", "mlruns/model.npz", "records"),
        ("digits", "optuna/shape.journal", "records"),
        ("digits", "models/shape-0123abcd.npz", "records"),
        ("digits", "studies.db", "database"),
    ],
)
def test_save_is_refused_before_anything_is_written(data, save, cause):
    before = files()
    with pytest.raises(InputError, match=f"would overwrite .*{cause}"):
        train(data, save=save, **QUICK)
    assert files() == before


def test_save_spares_the_file_behind_a_dataset():
    with pytest.raises(InputError, match="would overwrite the input"):
        train(load_dataset("arr"), save="arr/train.npz", **QUICK)


def test_save_replaces_an_earlier_model_even_among_the_data(tmp_path):
    write(tmp_path / "train.npz", Path("arr/train.npz").read_bytes())
    write(path := tmp_path / "model.npz", Path("model.npz").read_bytes())
    train(tmp_path, tmp_path / "train.npz", save=path, **QUICK | {"hidden": 3})
    assert load_model(path).settings["hidden"] == "3x1"


def test_save_writes_into_a_pipe_and_keeps_a_copy(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    result = train("arr", save=pipe, **QUICK)
    assert os.read(reader, 65_536) == result.model_path.read_bytes()
    os.close(reader)


@pytest.mark.parametrize("output", ["new/../test.csv", "~/test.csv", "soft", "hard", "~/model.npz", "mlflow.db"])
def test_predict_is_refused(output):
    before = files()
    done = CliRunner().invoke(app, ["predict", "model.npz", "test.csv", "-o", output])
    assert "would overwrite" in str(done.exception)
    assert files() == before
    assert not Path("new").exists()


def test_predict_replaces_its_earlier_output():
    write(Path("earlier.csv"), "ImageId,Label\n")
    assert CliRunner().invoke(app, ["predict", "model.npz", "test.csv", "-o", "~/earlier.csv"]).exit_code == 0
    assert len(Path("earlier.csv").read_text().splitlines()) == 201
