"""The training path against finite differences and against PyTorch's formulas."""

import numpy as np
import pytest

from nnlib.core import ACTIVATIONS, State, advance
from nnlib.core.epoch import Epoch
from nnlib.core.layers import Dropout
from tests.core.helpers import stack_of, task_of
from tests.core.reference import Reference


def assert_one_step_follows_the_gradient(**settings):
    """At rate 1, a step of SGD subtracts exactly the gradient."""
    task = task_of(rows=9)
    stack = stack_of(optimizer="sgd", learning_rate=1, init="normal", **settings)
    state = State.initial(stack, task.features, task.classes)
    for name, tensor in state.tensors.items():
        if name.startswith(("gain", "shift")):
            tensor += np.random.default_rng(1).uniform(-0.5, 0.5, tensor.shape)
    reference = Reference(stack.shared, state)
    inputs, labels = task.train.inputs, task.train.labels

    epoch = Epoch(task, stack, state, 1)
    losses = epoch.step(inputs[None, :, None], labels[None])

    masks = [layer.mask[0, :, 0] != 0 for layer in epoch.layers if isinstance(layer, Dropout)]
    assert losses.item() / 9 == pytest.approx(reference.loss(inputs, labels, masks=masks), rel=1e-5)
    gradients = reference.gradients(inputs, labels, masks)
    assert abs(gradients["weights_0"]).max() > 1e-3
    for name, gradient in gradients.items():
        change = reference.learnt[name] - state.tensors[name][0, :, 0]
        np.testing.assert_allclose(change, gradient, rtol=1e-4, atol=3e-6, err_msg=name)


@pytest.mark.parametrize("batch_norm", [False, True])
@pytest.mark.parametrize("loss", ["cross_entropy", "squared_error"])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_gradients_match_finite_differences(activation, loss, batch_norm):
    assert_one_step_follows_the_gradient(hidden="4-3", activation=activation, loss=loss, batch_norm=batch_norm)


@pytest.mark.parametrize("settings", [{"hidden": "none"}, {"hidden": "6x2", "dropout": 0.3, "activation": "tanh"}])
def test_gradients_without_a_hidden_layer_and_through_dropout(settings):
    assert_one_step_follows_the_gradient(**settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "sgd"},
        {"optimizer": "sgd", "momentum": 0.9, "weight_decay": 0.1},
        {"optimizer": "sgd", "momentum": 0.5, "batch_norm": True, "schedule": "cosine"},
        {"optimizer": "adam"},
        {"optimizer": "adam", "weight_decay": 0.1, "schedule": "cosine"},
        {"optimizer": "rmsprop"},
        {"optimizer": "rmsprop", "rms_decay": 0.9, "momentum": 0.5, "weight_decay": 0.01},
    ],
    ids=str,
)
def test_several_steps_match_an_independent_implementation(settings):
    task = task_of(rows=14)
    stack = stack_of(hidden=4, activation="tanh", learning_rate=0.02, batch_size=8, epochs=3, **settings)
    state = State.initial(stack, task.features, task.classes)
    reference = Reference(stack.shared, state)

    for number, cosine in enumerate([1, 0.75, 0.25]):
        for inputs, labels in Epoch(task, stack, state, 1).batches():
            reference.step(np.asarray(inputs)[0, :, 0], labels[0], 0.02 * (cosine if "schedule" in settings else 1))
        state, curves = advance(task, stack, state, number + 1)

    for name, values in (reference.learnt | reference.running).items():
        np.testing.assert_allclose(state.tensors[name][0, :, 0], values, atol=2e-5, err_msg=name)
    inputs, labels = task.scored.inputs, task.scored.labels
    scores = reference.scores(inputs, training=False)
    assert curves.loss.item() == pytest.approx(reference.loss(inputs, labels, training=False), rel=1e-4)
    np.testing.assert_array_equal(curves.correct[0, 0], scores.argmax(1) == labels)
    np.testing.assert_allclose(state.network(stack, 0, 0).scores(inputs), scores, atol=1e-4)


def test_dropout_keeps_each_trials_share_and_the_mean():
    dropout = Dropout(np.array([0.2, 0.5], np.float32), [np.random.default_rng(0)])
    ones = np.ones((1, 301, 2, 99), np.float32)
    first, second = dropout.forward(ones, training=True), dropout.forward(ones, training=True)
    np.testing.assert_allclose((first == 0).mean(axis=(0, 1, 3)), [0.2, 0.5], atol=0.01)
    np.testing.assert_allclose(first.max(axis=(0, 1, 3)), [1.25, 2])
    assert (first != second).any()
    assert (dropout.forward(ones, training=False) == 1).all()


@pytest.mark.parametrize("loss", ["cross_entropy", "squared_error"])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_nothing_is_promoted_to_float64(activation, loss):
    task = task_of(features=4, image_shape=(2, 2))
    stack = stack_of(hidden=3, activation=activation, loss=loss, batch_norm=True, dropout=0.1, augment="elastic")
    state = State.initial(stack, task.features, task.classes)
    epoch = Epoch(task, stack, state, 1)
    signal, labels = next(epoch.batches())
    seen = [
        signal,
        ACTIVATIONS[activation].function(signal),
        signal * ACTIVATIONS[activation].derivative(signal, signal),
    ]
    for layer in epoch.layers:
        seen.append(layer.forward(seen[-1], training=True))
    for layer in reversed(epoch.layers):
        seen.append(layer.backward(seen[-1]))
    seen += [epoch.loss(epoch.scores(signal, training=True), labels)[1], *state.tensors.values()]
    seen.append(state.network(stack, 0, 0).probabilities(np.zeros((2, 4))))
    assert {array.dtype for array in seen} == {np.dtype(np.float32)}


def test_the_softmax_is_stable_for_each_example():
    task = task_of(rows=2, features=1, classes=2)
    stack = stack_of(hidden="none")
    state = State.initial(stack, 1, 2)
    state.tensors["weights_0"][0, :, 0] = [[1, 2], [0, 0]]
    inputs = np.array([5000, -5000, 0], np.float32).reshape(1, 3, 1, 1)
    losses = Epoch(task, stack, state, 1).step(inputs, np.array([[0, 0, 0]]))
    assert losses.item() == pytest.approx(5000 + 0 + np.log(2), abs=1e-4)
    assert np.isfinite(state.tensors["weights_0"]).all()
