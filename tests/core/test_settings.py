import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nnlib.common.errors import InputError
from nnlib.core import MLP, SETTING_NAMES, Settings
from tests.core.reference import tensors


@pytest.mark.parametrize(
    ("given", "widths", "written"),
    [
        ("4x5", (4,) * 5, "4x5"),
        ("20", (20,), "20x1"),
        (np.int64(20), (20,), "20x1"),
        ("512-256", (512, 256), "512-256"),
        ([8, 8], (8, 8), "8x2"),
        ("None", (), "none"),
    ],
)
def test_hidden_layers_have_one_spelling(given, widths, written):
    read = Settings.of(hidden=given)
    assert (read.hidden, read.written()["hidden"]) == (widths, written)


def test_text_and_python_values_read_alike():
    typed = Settings.of(activation=" ReLU", learning_rate="1e-2", batch_norm="True", batch_size="ALL", epochs="5")
    assert typed == Settings.of(learning_rate=np.float32(0.01), batch_norm=np.True_, batch_size="all", epochs=5.0)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"learnig_rate": 1}, "Did you mean 'learning_rate'"),
        ({"activation": "tahn"}, "Did you mean 'tanh'"),
        ({"optimizer": "adan"}, "Did you mean 'adam'"),
        ({"hidden": "9x999999999"}, "from 1 to 1,000"),
        ({"hidden": "0x2"}, "width"),
        ({"hidden": "wide"}, "like 100"),
        ({"learning_rate": "nan"}, "above 0"),
        ({"learning_rate": 0}, "above 0"),
        ({"dropout": 1}, "below 1"),
        ({"epochs": 2.5}, "whole number"),
        ({"batch_size": True}, "or 'all'"),
        ({"batch_norm": "maybe"}, "true, false"),
        ({"batch_norm": True, "batch_size": 1}, "2 or more"),
    ],
)
def test_bad_settings_name_the_cause(given, message):
    with pytest.raises(InputError, match=message):
        Settings.of(**given)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(SETTING_NAMES), st.text("0123456789x-.e ", max_size=6) | st.text() | st.floats() | st.integers())
def test_any_value_is_refused_or_survives_being_written(name, value):
    try:
        read = Settings.of(**{name: value})
    except InputError as error:
        assert name in str(error)
    else:
        assert Settings.of(**read.written()) == read


def test_width_and_depth_stand_in_for_hidden():
    assert Settings.of(width=7, depth=2).hidden == (7, 7)
    with pytest.raises(InputError, match="either hidden, or width and depth"):
        Settings.of(hidden=3, depth=2)


def test_parameters_and_flops_are_counted():
    chosen = Settings.of(hidden="20-5", optimizer="sgd", batch_norm=True)
    learnt = sum(gradient.size for gradient in tensors(MLP(chosen, 64, 10), "gradient").values())
    assert chosen.parameters(64, 10) == learnt == 1515
    assert chosen.flops(64, 10) == 2 * (2 * 1280 + 3 * 100 + 3 * 50)
