import io
import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from nnlib.cli.app import app
from nnlib.common.errors import InputError
from nnlib.core import Network, Settings
from nnlib.data import load_dataset
from nnlib.models import Model, write_submission
from tests.data.helpers import WINE, shop_frame, write
from tests.models.helpers import trained

SHOP = shop_frame()


def nnlib(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    trained(load_dataset(SHOP, label="bought")).save(path := tmp_path_factory.mktemp("shop") / "model.npz")
    return path


def test_a_mixed_row_gets_the_same_answer_in_any_form_and_any_company(saved):
    model, dataset = Model.load(saved), load_dataset(SHOP, label="bought")
    expected = model.outputs(dataset.standard.inputs)[np.argsort(dataset.positions)]
    assert (model.predict(SHOP) == SHOP["bought"]).mean() > 0.95
    through_pandas = pd.read_csv(io.StringIO(SHOP.to_csv()))  # which loses the town NA and the postcodes' zeros
    for form in (SHOP[SHOP.columns[::-1]], through_pandas, SHOP.to_dict("records"), SHOP.iloc[:, 1:6].to_numpy()):
        np.testing.assert_allclose(model.probabilities(form), expected, atol=1e-6)
    for row in range(6):
        for form in (SHOP.iloc[row], SHOP.iloc[row].to_dict(), SHOP.iloc[row, 1:6].tolist()):
            np.testing.assert_allclose(model.probabilities(form)[0], expected[row], atol=1e-6)
    assert len(model.predict(model.example())) == 3


@pytest.mark.parametrize(
    "text",
    [
        "OrderId,town,postcode,member,day,amount\n7,Rye,,TRUE,,\n8,Hay,99999,FALSE,,\n",
        "7,Rye,,TRUE,,,a\n8,Hay,99999,FALSE,,,b\n",
    ],
)
def test_new_categories_new_gaps_and_empty_columns_just_work(text, saved, tmp_path):
    printed = nnlib("predict", saved, write(tmp_path / "new.csv", text)).split()
    assert [line.split(",")[-1] for line in printed] == ["bought", "yes", "no"]


@pytest.mark.parametrize("end", ["", ",\n"], ids=["even", "ragged"])
def test_an_empty_row_shifts_no_counted_id(end, saved, tmp_path):
    text = f"town,postcode,member,day,amount\nRye,,TRUE,,\n,,,,\n\n,,,,\nHay,99999,FALSE,,\n,,,,\n{end}"
    rows = pd.read_csv(path := write(tmp_path / "new.csv", text))[:4]
    printed = pd.read_csv(io.StringIO(nnlib("predict", saved, path, "--probabilities")), index_col="Id")
    assert list(printed["bought"][[1, 4]]) == ["yes", "no"]
    np.testing.assert_allclose(printed[["p_no", "p_yes"]], Model.load(saved).probabilities(rows), atol=1e-6)


def test_the_decimal_mark_is_trainings(tmp_path):
    sizes = [f"1.{n:03};2,5;big\n{n};3,5;small\n" for n in range(1, 300, 3)]
    trained(load_dataset(write(tmp_path / "a.csv", "a;b;label\n" + "".join(sizes)))).save(model := tmp_path / "m.npz")
    assert nnlib("predict", model, write(tmp_path / "one.csv", "a;b\n1.065;2\n")) == "Id,label\n1,big\n"
    with pytest.raises(InputError, match=r"row 2, column 1 .*'1\.065' is unclear"):
        nnlib("predict", model, write(tmp_path / "two.csv", "a;b\n1.065;2\n7;2.5\n"))


def test_other_rows_set_no_decimal_mark_where_training_showed_none(saved):
    model, rows = Model.load(saved), SHOP[:2].assign(amount=["1.065", "2,5"])
    assert model.probabilities(rows[:1]).tolist() == model.probabilities(rows[:1].assign(amount=1.065)).tolist()
    with pytest.raises(InputError, match=r"'1\.065' is unclear"):
        model.predict(rows)


def test_a_measurement_comes_back_in_its_own_units(tmp_path):
    frame = WINE[["ash", "hue"]].assign(price=50_000 * WINE["hue"] + 9000).rename_axis("LotId").reset_index()
    dataset = load_dataset(frame, frame.drop(columns="price"))
    inputs = np.c_[dataset.train.inputs, np.ones(len(dataset.train))]
    line = np.linalg.lstsq(inputs, dataset.standard.targets[: len(inputs)])[0].astype(np.float32)
    Model.of(Network([line[None, :2]], [line[2:]], np.tanh), Settings(), dataset).save(tmp_path / "m.npz")

    model = Model.load(tmp_path / "m.npz")
    assert np.abs(model.predict(frame) - frame["price"]).mean() < 500
    submission = pd.read_csv(write_submission(model, dataset, tmp_path / "s.csv"))
    assert list(submission) == ["LotId", "price"]
    np.testing.assert_allclose(submission["price"], model.predict(frame), rtol=1e-7)
    with pytest.raises(InputError, match="no probabilities"):
        model.probabilities(frame)


def test_the_data_command_shows_and_corrects_the_columns(tmp_path):
    path = write(tmp_path / "shop.csv", SHOP.to_csv(index=False))
    assert "amount    number         13  " in nnlib("data", path, "--label", "bought")
    options = "--label member --drop day --drop bought --category amount --group town --task regression --folds 2"
    summary = json.loads(nnlib("data", path, *options.split(), "--json"))
    assert (summary["task"], summary["folds"]) == ("regression", 2)
    assert list(summary["columns"].values())[1:6] == ["group", "category", "label", "left out", "category"]


def test_a_label_of_booleans_comes_back_as_booleans():
    frame = SHOP.assign(bought=SHOP["bought"] == "yes")
    assert (trained(load_dataset(frame, label="bought")).predict(frame) == frame["bought"]).mean() > 0.95
