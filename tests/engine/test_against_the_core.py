"""For the same rows, settings and seed, the engine trains the network that the core does in NumPy."""

import ctypes
import mmap
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nnlib.core import ACTIVATIONS, SETTING_NAMES, Settings, fit
from nnlib.engine import Examples, Training, binding
from tests.engine.helpers import images, probabilities, trained

VALUES = {
    "hidden": ["none", 1, "4x5", 17, 32, "33-130-7", "300-20-300"],
    "activation": list(ACTIVATIONS),
    "learning_rate": [0.03],
    "optimizer": ["sgd", "adam", "adamw", "rmsprop"],
    "momentum": [0.8],
    "batch_size": [1, 7, 19, "all"],
    "epochs": [1],
    "loss": ["cross_entropy", "squared_error"],
    "init": ["glorot", "he", "lecun", "normal"],
    "batch_norm": [True],
    "dropout": [0.3],
    "weight_decay": [0.1],
    "schedule": ["cosine", "cosine_by_step", "linear", "cyclic"],
    "augment": ["affine", "elastic"],
    "rms_decay": [0.8],
    "class_weight": ["balanced"],
    "beta1": [0.5],
    "beta2": [0.8],
    "label_smoothing": [0.2],
    "warmup": [0.5],
    "ema_decay": [0.7],
    "bins": [1, 5],
    "input_scales": [True],
    "layer_rates": ["fan_in"],
    "stop_epoch": [2],
    "train_share": [1],  # this and the next two are for whoever picks the rows
    "early_stopping": [False],
    "patience": [1],
}
BASE = {"hidden": "20-9", "activation": "tanh", "optimizer": "sgd", "learning_rate": 0.01, "epochs": 3}


def assert_trains_as_the_core(examples, **chosen):
    ours, split = trained(examples, seed=5, **chosen), 2 * len(examples.labels) // 3
    one_hot = np.eye(examples.classes)[examples.labels[:split]]
    core = fit(examples.inputs[:split].reshape(-1, *examples.image_shape), one_hot, seed=5, **chosen)
    for weights, expected in zip(ours.network().weights, core.weights, strict=True):
        np.testing.assert_allclose(weights, expected, rtol=1e-4, atol=2e-5)
    shares, labels = core.probabilities(examples.inputs[split:]), examples.labels[split:]
    np.testing.assert_allclose(probabilities(ours), shares, atol=1e-4)
    assert ours.curves.score[-1] == np.mean(ours.network().predict(examples.inputs[split:]) == labels)
    if chosen.get("loss") != "squared_error":
        assert ours.curves.loss[-1] == pytest.approx(-np.log(shares[range(len(labels)), labels]).mean(), 1e-3, 1e-5)


def test_every_setting_is_tried():
    assert set(VALUES) == set(SETTING_NAMES)


@pytest.mark.parametrize("optimizer", ["sgd", "rmsprop"])
@pytest.mark.parametrize(("name", "value"), [(name, value) for name in VALUES for value in VALUES[name]])
def test_each_setting(name, value, optimizer):
    if optimizer == "rmsprop" and name not in ("momentum", "rms_decay", "weight_decay"):
        optimizer = "adam" if name in ("activation", "schedule", "dropout", "beta1", "beta2", "layer_rates") else None
    assert_trains_as_the_core(
        images(), **BASE | ({"optimizer": optimizer} if optimizer else {"momentum": 0.5}) | {name: value}
    )


@pytest.mark.parametrize("classes", [2, 3, 20])
def test_classes_of_unequal_size_weighted(classes):
    examples = images(classes=classes)
    examples.labels[::2] = 0
    assert_trains_as_the_core(examples, **BASE, class_weight="balanced", batch_size=29)


def test_regression_with_a_scorer():
    labels = images().inputs[:, :3].sum(axis=1)
    examples, chosen, seen = Examples(images().inputs, labels, 1), BASE | {"loss": "mse"}, []

    def mae(outputs):
        seen.extend(outputs.copy())
        return abs(outputs[..., 0] - labels[60:]).mean(axis=1)

    training = Training(examples, Settings.of(**chosen), 0, np.arange(60), np.arange(60, 90), scorer=mae)
    training.advance(1)
    training.advance(3)
    for epochs in (1, 2, 3):
        outputs = fit(examples.inputs[:60], labels[:60], **chosen | {"epochs": epochs}).scores(examples.inputs[60:])
        np.testing.assert_allclose(seen[epochs - 1], outputs, atol=1e-5)
        assert training.curves.score[epochs - 1] == pytest.approx(abs(outputs[:, 0] - labels[60:]).mean(), 1e-5)
        assert training.curves.loss[epochs - 1] == pytest.approx(((outputs[:, 0] - labels[60:]) ** 2).mean(), 1e-5)
    np.testing.assert_array_equal(training.outputs(), seen[-1])


def test_the_training_loss_is_the_mean_over_the_rows_as_they_were_met():
    examples = images()
    barely = trained(examples, learning_rate=1e-12, batch_size=7, epochs=1)
    shares = barely.network().probabilities(examples.inputs[:60])
    assert barely.curves.train_loss[0] == pytest.approx(-np.log(shares[range(60), examples.labels[:60]]).mean(), 1e-5)


def before_a_wall(spare, rows, columns):
    """Zeros whose spare room ends where any access is a crash."""
    size = 4 * (rows * columns + spare)
    memory = mmap.mmap(-1, (wall := -(-size // mmap.PAGESIZE) * mmap.PAGESIZE) + mmap.PAGESIZE)
    whole = np.frombuffer(memory, np.uint8)
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(whole.ctypes.data + wall), mmap.PAGESIZE, 0) == 0
    return whole[wall - size : wall].view(np.float32)[: rows * columns].reshape(rows, columns)


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@settings(max_examples=120)
@given(
    shape=st.sampled_from([(1, 1), (2, 5), (3, 4, 3), (12, 12), (17, 19)]),
    rows=st.integers(12, 450),
    classes=st.sampled_from([2, 3, 16, 37]),
    lit=st.sampled_from([0.1, 1.0]),
    chosen=st.fixed_dictionaries(
        {
            "hidden": st.lists(st.integers(1, 40) | st.integers(41, 300) | st.just(1100), max_size=3),
            "batch_size": st.sampled_from([6, 33, 64, "all"]),
            "dropout": st.sampled_from([0, 0.6]),
            "loss": st.sampled_from(VALUES["loss"]),
            "augment": st.sampled_from(["none", "none", "elastic"]),
            "batch_norm": st.booleans(),
            "bins": st.sampled_from([0, 0, 3]),
            "input_scales": st.booleans(),
            "label_smoothing": st.sampled_from([0, 0.1]),
            "ema_decay": st.sampled_from([0, 0.5]),
            "layer_rates": st.sampled_from(["equal", "fan_in"]),
        }
    ),
)
def test_any_mix_of_sizes_and_settings_within_its_memory(shape, rows, classes, lit, chosen):
    if chosen["batch_norm"]:  # of a few rows that are nearly alike, it magnifies rounding a thousandfold
        chosen["batch_size"], rows, lit = "all", max(rows, 60), lit if shape[0] > 3 else 1
    examples = images(rows, shape, classes, lit)
    data = before_a_wall(0, *examples.inputs.shape)
    data[:] = examples.inputs
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(binding, "_padded_zeros", lambda spare, *size: before_a_wall(spare - 16, *size))
        assert_trains_as_the_core(
            replace(examples, inputs=data), **BASE | {"epochs": 1, "learning_rate": 0.003} | chosen
        )
