import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_digits

from nnlib.common.errors import InputError
from nnlib.data import load_dataset
from nnlib.data.summary import summarise
from tests.data.helpers import DIGITS, IMAGES, PIXELS, WINE, kaggle_frame


def test_digits_are_scikit_learns_scaled_and_cut_at_1200():
    pixels, labels = load_digits(return_X_y=True)
    dataset = load_dataset("digits")
    assert (len(dataset.train), len(dataset.test), dataset.image_shape) == (1200, 597, (8, 8))
    assert dataset.train.inputs.dtype == np.float32
    np.testing.assert_array_equal(dataset.labelled().inputs, pixels / 16)
    np.testing.assert_array_equal(dataset.labelled().labels, labels)
    assert dataset.facts().chance == np.mean(labels[1200:] == np.bincount(labels[:1200]).argmax())
    assert load_dataset(dataset) is dataset


def test_digits_load_without_heavy_imports():
    code = "import sys, nnlib.data; nnlib.data.load_dataset('digits'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "sklearn", "scipy", "pyarrow", "PIL"} & set(loaded)


def test_a_sorted_table_is_held_out_by_class_and_by_seed():
    first, again, other = (load_dataset(WINE, seed=seed) for seed in (0, 0, 1))
    assert first.held_out
    assert np.bincount(first.test.labels).tolist() == [12, 14, 10]
    assert any("held out" in note for note in first.notes)
    assert first.fingerprint == other.fingerprint
    assert first.split_key == again.split_key != other.split_key


def test_the_fingerprint_follows_every_value_and_label():
    pixels, labels = PIXELS.copy(), DIGITS.copy()
    pixels[199, 63] += 1
    labels[199] = (labels[199] + 1) % 10
    changes = [(PIXELS, DIGITS), (pixels, DIGITS), (PIXELS, labels), (PIXELS, DIGITS + 1)]
    assert len({load_dataset(pair).fingerprint for pair in changes}) == 4


@pytest.mark.parametrize("top", [1, 16, 255])
def test_pixels_are_divided_by_their_range(top):
    dataset = load_dataset((IMAGES / 16 * top, DIGITS), (IMAGES[:9] / 16 * top, DIGITS[:9]))
    np.testing.assert_allclose(dataset.train.inputs, PIXELS / 16, atol=1e-6)
    assert "9 of the 9 test rows also occur" in dataset.facts().notes[-1]


@pytest.mark.parametrize("columns", [4, 16, 63])
def test_a_small_table_of_whole_numbers_is_no_image(columns):
    assert load_dataset((PIXELS[:, :columns], DIGITS)).image_shape is None


def test_64_columns_with_names_of_their_own_are_no_image():
    frame = kaggle_frame().rename(columns={"pixel3": "age"})
    assert load_dataset(frame).image_shape is None


@pytest.mark.parametrize("side", [4, 3])
def test_shrinking_takes_the_mean_of_each_area(side):
    dataset = load_dataset((IMAGES, DIGITS), (IMAGES, DIGITS), shrink=side)
    fine = IMAGES.repeat(side, axis=1).repeat(side, axis=2) / 16
    expected = fine.reshape(-1, side, 8, side, 8).mean(axis=(2, 4))
    np.testing.assert_allclose(dataset.train.inputs.reshape(-1, *dataset.image_shape), expected, atol=1e-6)


def test_an_unlabelled_test_set_is_kept_beside_a_held_out_one():
    summary = summarise(kaggle_frame(), kaggle_frame()[:30].drop(columns="label"))
    assert [summary[key] for key in ("rows", "train_rows", "test_rows", "unlabelled_rows")] == [200, 160, 40, 30]
    assert list(summary["classes"].values()) == np.bincount(DIGITS).tolist()


def test_an_unlabelled_file_can_be_described_but_not_trained_on():
    assert (summarise(PIXELS)["rows"], summarise(PIXELS)["classes"]) == (200, {})
    with pytest.raises(InputError, match="no labels"):
        load_dataset(PIXELS)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("mnsit", {}, "Did you mean 'mnist'"),
        ("no/such.csv", {}, "There is no file"),
        ((PIXELS, 0 * DIGITS), {}, "single class"),
        ((PIXELS, DIGITS[:5]), {}, "200 rows"),
        ((PIXELS, np.arange(200) / 7), {"task": "classification"}, "looks like a measurement"),
        ((PIXELS, [None, *map(str, DIGITS[1:])]), {}, "row 1: the label is missing"),
        (([[1, 2], [3, np.inf]], [0, 1]), {}, "row 2, column 2"),
        (([[1], [2]], [0, 1]), {}, "too few"),
        ((np.where(IMAGES == 16, np.nan, IMAGES), DIGITS), {}, "nan is not a finite number"),
        (WINE, {"task": "regresion"}, "Did you mean 'regression'"),
        (WINE, {"folds": 500}, "too few rows"),
        (WINE, {"split": "ordered", "drop": ["ash"], "category": ["ash"]}, "two roles"),
        (WINE[:140], {"split": "ordered"}, "Only the last rows have the label '2'"),
        (WINE.assign(site=1), {"group": "site"}, "too few to hold any out"),
        ("digits", {"drop": "1"}, "columns of a table"),
        ((PIXELS, DIGITS), {"test": (PIXELS[:, 1:], DIGITS)}, "63 features a row, but the training data has 64"),
        ((PIXELS, DIGITS), {"test": (PIXELS, DIGITS + 1)}, "row 10: .* lacks: '10'"),
        ((PIXELS, DIGITS), {"test": (PIXELS * 3, DIGITS)}, "from 0 to 48, but the training data's run from 0 to 16"),
        ((PIXELS, DIGITS), {"shrink": 9}, "1 to 8"),
        (WINE, {"shrink": 2}, "Only images"),
    ],
)
def test_bad_data_is_refused_with_its_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        load_dataset(data, **options)


def test_a_loaded_dataset_is_read_again_with_other_arguments():
    expected = load_dataset("digits", (PIXELS[:9], DIGITS[:9]), shrink=4)
    again = load_dataset(load_dataset("digits"), (PIXELS[:9] / 16, DIGITS[:9]), shrink=4)
    assert (again.split_key, again.image_shape, len(again.test)) == (expected.split_key, (4, 4), 9)
    assert load_dataset(again, load_dataset("digits")).test.inputs.shape == (597, 16)
    assert load_dataset(load_dataset(WINE.assign(oak=[0, 1] * 89)), label="oak").classes == ["0", "1"]


def test_the_key_follows_the_scaling_and_the_image_shape():
    frame = (kaggle_frame() / 16).assign(label=DIGITS)
    forms = [frame, frame.rename(columns={"pixel3": "age"}), (PIXELS.reshape(-1, 4, 16), DIGITS)]
    assert len({load_dataset(form).split_key for form in forms}) == 3
    assert load_dataset(frame).split_key == load_dataset((IMAGES, DIGITS)).split_key


def test_labels_given_beside_a_table_that_still_holds_them_are_no_feature():
    assert load_dataset((WINE, WINE["target"])).fingerprint == load_dataset(WINE).fingerprint
