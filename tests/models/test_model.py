import csv
import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from nnlib.common.errors import InputError
from nnlib.core import fit
from nnlib.data import load_dataset
from nnlib.models import Model, confusion, write_submission
from tests.data.helpers import DIGITS, IMAGES, PIXELS, WINE, write
from tests.models.helpers import trained

FORMAT_1 = Path(__file__).with_name("format-1") / "pair.npz"


def test_a_saved_model_answers_for_raw_rows_in_any_form(digits, digits_model, tmp_path):
    digits_model.save(tmp_path / "model")
    model = Model.load(tmp_path / "model")
    expected = digits_model.network.probabilities(digits.train.inputs[:200])
    for raw in (PIXELS, IMAGES, PIXELS.astype(float), PIXELS.tolist()):
        np.testing.assert_array_equal(model.probabilities(raw), expected)
    assert np.mean(model.predict(PIXELS) == DIGITS) > 0.95
    assert model.predict(IMAGES[3]).tolist() == model.predict(PIXELS[3]).tolist() == [3]
    assert model.features(model.example()).shape == (3, 40)
    assert (model.settings, model.preparation.framing) == (digits_model.settings, digits.preparation.framing)


@pytest.mark.parametrize("top", [1, 255])
def test_pixels_whose_range_is_beyond_doubt_are_rescaled(top, digits_model):
    expected = digits_model.probabilities(PIXELS)
    np.testing.assert_allclose(digits_model.probabilities(PIXELS / 16 * top), expected, atol=1e-5)
    np.testing.assert_allclose(digits_model.probabilities(pd.DataFrame(PIXELS[:1] / 16 * top)), expected[:1], atol=1e-5)


@pytest.mark.parametrize("pixels", [PIXELS > 8, PIXELS * 4, PIXELS / 8 - 1, PIXELS * 100.0])
def test_pixels_whose_range_is_in_doubt_are_refused(pixels, digits_model):
    with pytest.raises(InputError, match="but the training data's run from 0 to 16"):
        digits_model.predict(pixels)


def test_an_image_as_dim_as_a_training_image_is_taken_as_it_is():
    images = np.concatenate([IMAGES * 15.0, IMAGES / 16])
    dataset = load_dataset((images, np.arange(400) // 200), (images[-1:], [1]))
    np.testing.assert_allclose(dataset.test.inputs[0], images[-1].ravel() / 255, rtol=1e-6)


def test_a_model_of_several_networks_averages_them(digits, digits_model, tmp_path):
    other = fit(digits.train.inputs, digits.train.labels, hidden="5-5", epochs=1)
    replace(digits_model, networks=[digits_model.network, other]).save(tmp_path / "both.npz")
    expected = (digits_model.probabilities(PIXELS) + other.probabilities(PIXELS / 16)) / 2
    np.testing.assert_allclose(Model.load(tmp_path / "both.npz").probabilities(PIXELS), expected, atol=1e-6)


@pytest.mark.parametrize("name", ["table", "images"])
def test_format_1_answers_as_the_release_that_wrote_it(name, tmp_path):
    rows = WINE.iloc[[0, 70, 170]].assign(proline=[700, -9999, 1e5]) if name == "table" else PIXELS[:3]
    expected = json.loads(FORMAT_1.with_name("answers.json").read_text())[name]
    model = Model.load(FORMAT_1.with_stem(name))
    model.save(tmp_path / "again.npz")
    for one in (model, Model.load(tmp_path / "again.npz")):
        np.testing.assert_allclose(one.probabilities(rows), expected, atol=1e-6)


def test_a_model_of_shrunk_images_takes_them_at_full_size():
    assert np.mean(trained(load_dataset((IMAGES, DIGITS), shrink=4)).predict(PIXELS) == DIGITS) > 0.8


def test_a_dataframes_columns_are_matched_by_name():
    model = trained(load_dataset(WINE))
    expected = model.probabilities(WINE.drop(columns="target").to_numpy())
    np.testing.assert_array_equal(model.probabilities(WINE[WINE.columns[::-1]]), expected)
    np.testing.assert_allclose(model.probabilities(WINE.iloc[0][::-1]), expected[:1], atol=1e-6)
    with pytest.raises(InputError, match="14 features a row, but the training data has 13"):
        model.predict(WINE.to_numpy())


def test_a_leading_id_is_not_taken_for_a_feature_where_training_had_its_labels_last():
    model = trained(load_dataset(pd.DataFrame(WINE.to_numpy())))
    rows = WINE.to_numpy()[[0, 70, 170]]
    np.testing.assert_array_equal(model.probabilities(pd.DataFrame(rows)), model.probabilities(rows[:, :-1]))
    with pytest.raises(InputError, match="14 features a row"):
        model.predict(pd.DataFrame(np.c_[[7, 8, 9], rows[:, :-1]]))


def test_a_held_out_mistake_is_numbered_as_in_its_file():
    dataset = load_dataset((PIXELS, labels := np.random.default_rng(0).permutation(DIGITS)))
    mistakes = confusion(trained(dataset), dataset).mistakes
    assert len(mistakes) > 10
    assert [mistake.truth for mistake in mistakes] == [str(labels[mistake.row - 1]) for mistake in mistakes]


def test_format_1_still_loads_and_needs_only_numpy():
    """The fixture standardises (a, b) by (10, 2) and (20, 4), and answers 007 where a is then the larger."""
    code = f"""
import sys
sys.modules.update(dict.fromkeys("pandas pyarrow PIL psutil numba scipy sklearn joblib threadpoolctl".split()))
from nnlib.models import Model
print(*Model.load({str(FORMAT_1)!r}).predict([[12, 23], [12, 25]]))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["007", "-1"]


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 3}, "format 3.*Upgrade"), ({"classes": ["a"]}, "do not match"), ({"scaling": {}}, "damaged")],
)
def test_a_newer_or_inconsistent_model_is_refused(change, message, tmp_path):
    arrays = dict(np.load(FORMAT_1))
    arrays["metadata"] = json.dumps(json.loads(arrays["metadata"].item()) | change)
    np.savez(tmp_path / "model.npz", **arrays)
    with pytest.raises(InputError, match=message):
        Model.load(tmp_path / "model.npz")


def test_a_damaged_model_is_refused_or_answers_as_before(tmp_path):
    whole, path = FORMAT_1.read_bytes(), tmp_path / "model.npz"
    expected = Model.load(FORMAT_1).probabilities([[12, 23]])
    for place in range(0, len(whole), 11):
        with pytest.raises(InputError, match=r"model\.npz"):
            Model.load(write(path, whole[:place]))
        with suppress(InputError):
            model = Model.load(write(path, whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]))
            np.testing.assert_array_equal(model.probabilities([[12, 23]]), expected)


def test_a_data_file_is_not_taken_for_a_model(tmp_path):
    np.savez(tmp_path / "data.npz", x=PIXELS, y=DIGITS)
    with pytest.raises(InputError, match="not a model"):
        Model.load(tmp_path / "data.npz")


def test_the_confusion_counts_as_scikit_learn_does(digits, digits_model):
    drawn = confusion(digits_model, digits)
    assert (
        drawn.confusion == confusion_matrix(digits.test.labels, digits_model.predict(digits.test.inputs * 16)).tolist()
    )
    assert drawn.mistakes == sorted(drawn.mistakes, key=lambda mistake: -mistake.confidence)
    worst = drawn.mistakes[0]
    assert worst.predicted != worst.truth == str(digits.test.labels[worst.row - 1])
    np.testing.assert_allclose(np.ravel(worst.picture), digits.test.inputs[worst.row - 1] * 255, atol=0.5)


def test_a_submission_keeps_ordinary_labels_and_defuses_formulas(digits_model, tmp_path):
    classes = ["-1", "007", "+", "a,b", 'say "x"', "=1+1", "@SUM(A1)", "-2+3", " =A1", "x\r=A1"]
    write_submission(replace(digits_model, classes=classes), load_dataset("digits", PIXELS[:10]), tmp_path / "s.csv")
    with (tmp_path / "s.csv").open(newline="") as file:
        ids, labels = zip(*csv.reader(file), strict=True)
    assert ids == ("ImageId", *map(str, range(1, 11)))
    assert labels == ("Label", *classes[:5], "'=1+1", "'@SUM(A1)", "'-2+3", "' =A1", "x\n=A1")
