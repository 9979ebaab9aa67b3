import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

from nnlib.cli.app import app
from nnlib.common.errors import InputError
from nnlib.common.system.outputs import checked_output
from nnlib.data import load_dataset
from tests.data.helpers import IMAGES, PIXELS, WINE, kaggle_frame, write

MARKUP = "[bold]\x1b[2J"


@pytest.fixture
def nnlib(digits_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    digits_model.save("model.npz")
    kaggle_frame().drop(columns="label").to_csv("test.csv", index=False)
    Image.fromarray(255 - IMAGES[3] * 15).resize((80, 80)).save("three.png")
    return lambda line: CliRunner().invoke(app, line.split())


def test_predict_writes_kaggles_submission(nnlib, digits_model):
    assert nnlib("predict model.npz test.csv -o submission.csv").exit_code == 0
    expected = {"ImageId": list(range(1, 201)), "Label": digits_model.predict(PIXELS).tolist()}
    assert pd.read_csv("submission.csv").to_dict("list") == expected


def test_predict_adds_probabilities_and_features_and_repeats_a_files_ids(nnlib, digits_model):
    kaggle_frame().set_axis(range(500, 700)).to_csv("labelled.csv", index_label="id")
    table = pd.read_csv(io.StringIO(nnlib("predict model.npz labelled.csv --probabilities --features").stdout))
    assert table["id"].tolist() == list(range(500, 700))
    np.testing.assert_allclose(table.filter(like="p_"), digits_model.probabilities(PIXELS), rtol=1e-6)
    np.testing.assert_allclose(table.filter(like="feature_"), digits_model.features(PIXELS), rtol=1e-6)


def test_predict_rescales_pixels_whose_range_is_beyond_doubt(nnlib):
    np.savetxt("unit.csv", PIXELS / 16)
    assert nnlib("predict model.npz unit.csv").stdout == nnlib("predict model.npz test.csv").stdout != ""


def test_inverted_images_are_refused_by_every_route(nnlib, digits_model):
    np.savetxt("inverted.csv", 16 - PIXELS)
    assert "are dark on light" in str(nnlib("predict model.npz inverted.csv").exception)
    with pytest.raises(InputError, match="are dark on light"):
        digits_model.predict(16 - PIXELS)
    with pytest.raises(InputError, match="are dark on light"):
        load_dataset("digits", "inverted.csv")


def test_pictures_are_prepared_in_subfolders_and_archives_too(nnlib, tmp_path):
    write(tmp_path / "drawn/3/a.png", (tmp_path / "three.png").read_bytes())
    shutil.make_archive("drawn", "zip", "drawn")
    alone = nnlib("predict model.npz three.png").stdout.removeprefix("three.png")
    for source in ("drawn", "drawn.zip"):
        assert nnlib(f"predict model.npz {source}").stdout.endswith(f"a.png{alone}")


@pytest.mark.parametrize("line", ["test.csv -o ./test.csv", "test.csv -o model.npz", ". -o three.png"])
def test_predict_never_overwrites_an_input(line, nnlib, tmp_path):
    before = (tmp_path / line.split()[-1]).read_bytes()
    assert nnlib(f"predict model.npz {line}").exit_code != 0
    assert (tmp_path / line.split()[-1]).read_bytes() == before


def test_one_picture_is_predicted_without_heavy_imports(nnlib):
    code = "import sys; from nnlib.cli.app import app; app(standalone_mode=False); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code, "predict", "model.npz", "three.png"], text=True)
    assert printed.startswith("three.png: 3 (")
    assert not {"pandas", "pyarrow", "numba", "scipy", "sklearn", "mlflow"} & set(printed.split())


def test_predict_expands_the_wildcards_that_a_shell_left(nnlib):
    shutil.copy("three.png", "[a].png")
    assert nnlib("predict model.npz *.png").stdout == nnlib("predict model.npz [a].png three.png").stdout != ""
    assert nnlib("predict model.npz [a]*").stdout.startswith("[a].png: 3 (")


def test_redirected_predictions_are_utf_8_whatever_the_code_page(nnlib, digits_model):
    replace(digits_model, classes=["猫±"] * 10).save("model.npz")
    command = [sys.executable, "-m", "nnlib", "predict", "model&#46;npz", "three.png", "--probabilities", "--escaped"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert printed.decode().splitlines()[1].endswith(",猫±")


@pytest.mark.parametrize("name", ["why?.csv", "run 12:30.csv", "Aux.csv"])
def test_a_name_that_windows_forbids_is_refused_there(name, tmp_path, monkeypatch):
    monkeypatch.setattr("nnlib.common.system.outputs.sys", SimpleNamespace(platform="win32"))
    with pytest.raises(InputError, match="on Windows, no name"):
        checked_output(tmp_path / name, tmp_path, [])
    assert checked_output(tmp_path / "auxiliary.csv", tmp_path, []).name == "auxiliary.csv"


def test_labels_stay_text_in_the_terminal(nnlib, digits_model):
    replace(digits_model, classes=[MARKUP] * 10).save("model.npz")
    WINE.replace({"target": {0: MARKUP}}).to_csv("wine.csv", index=False)
    for line in ("predict model.npz three.png", "data wine.csv"):
        assert r"[bold]\x1b[2J (" in nnlib(line).stdout


def test_data_prints_one_json_object(nnlib, digits):
    summary = json.loads(nnlib("data digits --test test.csv --json").stdout)
    assert (summary["rows"], summary["features"], summary["unlabelled_rows"]) == (1797, 64, 200)
    assert (summary["classes"]["0"], summary["fingerprint"]) == (178, digits.fingerprint)
