"""Under onnxruntime, an exported model answers as nnlib does."""

import json
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from typer.testing import CliRunner

from nnlib.cli.app import app
from nnlib.common.errors import InputError
from nnlib.core import ACTIVATIONS, Network, Settings, fit
from nnlib.data import load_dataset
from nnlib.models import Model
from tests.data.helpers import DIGITS, IMAGES, PIXELS, WINE, shop_frame

SHOP = shop_frame()
FORMAT_1 = Path(__file__).with_name("format-1")


def untrained(dataset, activation=ACTIVATIONS["tanh"].function, loss="cross_entropy", networks=1, scale=1):
    """Random weights heed every input, which trained ones need not."""
    random, sizes = np.random.default_rng(0), list(pairwise([dataset.features, 9, 7, dataset.outputs]))

    def network():
        weights = [scale * random.standard_normal((units, fan), np.float32) / fan**0.5 for fan, units in sizes]
        return Network(weights, [random.standard_normal(units, np.float32) for _, units in sizes], activation, loss)

    return replace(Model.of(network(), Settings(), dataset), networks=[network() for _ in range(networks)])


@pytest.fixture
def exported(tmp_path):
    def run(model, rows):
        model.export(path := tmp_path / "model.onnx")
        onnx.checker.check_model(path, full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        session = onnxruntime.InferenceSession(path, options)
        types = {"tensor(float)": np.float32, "tensor(double)": float, "tensor(string)": str}
        feed = {
            one.name: np.asarray(rows if one.name == "X" else rows[[one.name.rstrip("_")]]).astype(types[one.type])
            for one in session.get_inputs()
        }
        return session.run(None, feed)

    return run


@pytest.fixture
def agrees(exported):
    def check(model, rows, given=None):
        outputs = exported(model, rows if given is None else given)
        if model.target:
            np.testing.assert_allclose(outputs[0][:, 0], model.predict(rows), atol=1e-5 * model.target.spread, rtol=0)
        else:
            np.testing.assert_allclose(outputs[1], model.probabilities(rows), atol=3e-5)
            assert outputs[0].tolist() == model.predict(rows).tolist()

    return check


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_every_activation(name, digits, agrees):
    agrees(untrained(digits, ACTIVATIONS[name].function, scale=3), PIXELS)


def test_bins(digits, agrees):
    network = fit(digits.train.inputs, digits.train.labels, bins=4, input_scales=True, hidden=9, epochs=1)
    agrees(Model.of(network, Settings(), digits), PIXELS)


def test_an_authors_activation_in_an_ensemble_with_sigmoid_outputs(digits, agrees):
    agrees(untrained(digits, lambda x: np.arcsinh(x) + np.sin(x), "squared_error", networks=3, scale=3), PIXELS)


@pytest.mark.parametrize(
    ("images", "shrink"), [(IMAGES, 3), (IMAGES - 20.0, None), (np.stack([IMAGES, IMAGES // 2, 16 - IMAGES], 3), 5)]
)
def test_images_come_raw_and_at_full_size(images, shrink, agrees):
    agrees(untrained(load_dataset((images, DIGITS), shrink=shrink)), images.reshape(len(images), -1))


@pytest.mark.parametrize("label", ["bought", "member", "price"])
def test_a_mixed_table_with_gaps_new_values_and_other_spellings(label, agrees):
    table = SHOP.assign(price=np.arange(120) * 1e3 + 1e9, town=["Hay", *SHOP["town"][1:]])
    odd = {
        "town": ["Ely", "ELY", " Rye", "Oslo", "", "nan", "NA", "Sète"],
        "postcode": ["01067", "1067", "1067.0", "10115.0", "99999", "", "?", "20095"],
        "member": ["true", "TRUE", "False", "", "True", "false", "FALSE", "maybe"],
        "day": ["2024-02-29", "", "NaT", "1900-03-01", "2023-01-01 9:05", "2000-12-31T23:59:59.5", "2024-03", "14:05"],
        "amount": [np.nan, 0, -1e300, 1e300, 5, 800, np.nan, 1e7],
    }
    model = untrained(load_dataset(table, label=label), loss="mse" if label == "price" else "cross_entropy", networks=2)
    agrees(model, pd.concat([table.astype({"day": str, "member": str}), table[:8].assign(**odd)]))


def test_timestamps_keep_their_seconds(agrees):
    seconds = np.random.default_rng(0).integers(0, 300, 120)
    moments = pd.Timestamp("2024-05-05 23:58") + pd.to_timedelta(seconds, "s")
    table = pd.DataFrame({"size": 1.7e9 + seconds + 0.5, "when": moments, "class": seconds % 2})
    agrees(untrained(load_dataset(table)), table, table.astype({"when": str}))


@pytest.mark.parametrize("date", ["31.03.2024", "2024-13-01", "2024-03-31 2:05 PM", "19813"])
def test_a_date_in_another_form_is_refused_by_name(date, exported):
    with pytest.raises(Exception, match="day takes text such as 2024-03-31"):
        exported(untrained(load_dataset(SHOP, label="bought")), SHOP[:2].assign(day=["2024-03-31", date]))


def test_tables_of_categories_alone_without_names_or_with_an_outputs_name(agrees):
    agrees(untrained(load_dataset(SHOP[["town", "bought"]], label="bought")), SHOP[["town"]])
    agrees(untrained(load_dataset((numbers := WINE.to_numpy()[:, :-1], WINE["target"]))), numbers)
    clashing = WINE.rename(columns={"ash": "label", "hue": "Add_7"})
    agrees(untrained(load_dataset(clashing, label="target")), clashing)


@pytest.mark.parametrize(("name", "rows"), [("table", WINE), ("images", PIXELS)])
def test_format_1(name, rows, agrees):
    agrees(Model.load(FORMAT_1 / f"{name}.npz"), rows)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("rows", [PIXELS.astype(np.float32), WINE.to_numpy()[:, :-1]], ids=["images", "table"])
@pytest.mark.parametrize("labels", [DIGITS % 3, np.array(list("abc"))[DIGITS % 3], DIGITS > 4, np.arange(200) / 7])
def test_names_types_and_shapes_are_those_of_skl2onnx(rows, labels, tmp_path):
    from skl2onnx import to_onnx
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    def ends(graph):
        return list(map(onnx.helper.printable_value_info, [*graph.input, *graph.output]))

    labels, is_regression = labels[: len(rows)], labels.dtype == float
    peer = (MLPRegressor if is_regression else MLPClassifier)(hidden_layer_sizes=2, max_iter=1).fit(rows, labels)
    untrained(load_dataset((rows, labels))).export(tmp_path / "model.onnx")
    expected = to_onnx(peer, rows, options=None if is_regression else {"zipmap": False})
    assert ends(onnx.load(tmp_path / "model.onnx").graph) == ends(expected.graph)


def test_the_command_says_what_the_graph_takes_and_replaces_no_model(tmp_path, monkeypatch):
    def export(output):
        return CliRunner().invoke(app, ["export", str(saved), "-o", str(output)], catch_exceptions=False).stderr

    untrained(load_dataset(SHOP, label="bought")).save(saved := tmp_path / "model.npz")
    printed = export(output := tmp_path / "model.onnx")
    assert "town, postcode, member: text, spelt as in the training data" in printed
    assert [json.loads(one.value) for one in onnx.load(output).metadata_props] == [["no", "yes"]]
    with pytest.raises(InputError, match="would overwrite a model"):
        export(saved)
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(InputError, match="install the extra `onnx`"):
        export(output)
