"""The core against finite differences and against PyTorch's formulas."""

import numpy as np
import pytest
from sklearn.neural_network import MLPRegressor

from nnlib.core import ACTIVATIONS, MLP, Settings, backward, cross_entropy, forward, training
from nnlib.core.schedules import learning_rates
from tests.core.helpers import blobs
from tests.core.reference import Reference, tensors


def assert_gradients_match_finite_differences(**settings):
    inputs, labels = blobs(9)
    mlp = MLP(Settings.of(init="normal", **settings), 5, 3)
    for name, values in tensors(mlp).items():
        if name.startswith(("gain", "shift", "scales")):
            values += np.random.default_rng(1).uniform(-0.5, 0.5, values.shape)
    reference = Reference(mlp)

    loss, delta = mlp.loss(forward(mlp, inputs), np.eye(3, dtype=np.float32)[labels])
    backward(mlp, delta)

    masks = [layer.mask != 0 for layer in mlp.layers[:-1] if mlp.dropout]
    assert loss == pytest.approx(reference.loss(inputs, labels, masks=masks), rel=1e-5)
    expected = reference.gradients(inputs, labels, masks)
    assert abs(expected["weights_0"]).max() > 1e-3
    for name, gradient in tensors(mlp, "gradient").items():
        np.testing.assert_allclose(gradient, expected[name], rtol=1e-4, atol=3e-6, err_msg=name)


@pytest.mark.parametrize("batch_norm", [False, True])
@pytest.mark.parametrize("loss", ["cross_entropy", "squared_error"])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_gradients_match_finite_differences(activation, loss, batch_norm):
    assert_gradients_match_finite_differences(hidden="4-3", activation=activation, loss=loss, batch_norm=batch_norm)


@pytest.mark.parametrize(
    "settings",
    [{"hidden": "none"}, {"hidden": "6x2", "dropout": 0.3, "activation": "tanh"}, {"hidden": 4, "input_scales": True}],
)
def test_gradients_without_a_hidden_layer_and_through_dropout_and_scales(settings):
    assert_gradients_match_finite_differences(**settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "sgd"},
        {"optimizer": "sgd", "momentum": 0.9, "weight_decay": 0.1},
        {"optimizer": "sgd", "momentum": 0.5, "batch_norm": True, "schedule": "cosine"},
        {"optimizer": "adam"},
        {"optimizer": "adam", "weight_decay": 0.1, "schedule": "cosine"},
        {"optimizer": "adamw", "weight_decay": 0.5, "beta1": 0.7, "beta2": 0.9, "label_smoothing": 0.2},
        {"optimizer": "adamw", "weight_decay": 0.5, "input_scales": True, "layer_rates": "fan_in"},
        {"optimizer": "sgd", "ema_decay": 0.6, "batch_norm": True, "input_scales": True},
        {"optimizer": "rmsprop"},
        {"optimizer": "rmsprop", "rms_decay": 0.9, "momentum": 0.5, "weight_decay": 0.01},
    ],
    ids=str,
)
def test_several_steps_match_an_independent_implementation(settings, monkeypatch):
    inputs, labels = blobs(14)
    taken, step = [], training.step

    def noting(learner, inputs, labels, batch, rate):
        taken.append((learner.mlp, Reference(learner.mlp), batch))
        return step(learner, inputs, labels, batch, rate)

    monkeypatch.setattr(training, "step", noting)
    shared = {"hidden": 4, "activation": "tanh", "learning_rate": 0.02, "batch_size": 8, "epochs": 3}
    network = training.fit(inputs, labels, **shared, **settings)

    mlp, reference, _ = taken[0]
    for (*_, batch), cosine in zip(taken, [1, 1, 0.75, 0.75, 0.25, 0.25], strict=True):
        reference.step(inputs[batch], labels[batch], 0.02 * (cosine if "schedule" in settings else 1))
    for name, values in tensors(mlp).items():
        np.testing.assert_allclose(values, (reference.learnt | reference.running)[name], atol=2e-5, err_msg=name)
    scores = reference.scores(inputs, training=False)
    np.testing.assert_allclose(forward(mlp, inputs, training=False), scores, atol=1e-4)
    reference.learnt = reference.average
    np.testing.assert_allclose(network.scores(inputs), reference.scores(inputs, training=False), atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "factors"),
    [
        ({"schedule": "cosine_by_step"}, [1, 0.85355, 0.5, 0.14645]),  # PyTorch's CosineAnnealingLR(T_max=4)
        ({"schedule": "linear"}, [1, 0.75, 0.5, 0.25]),  # LinearLR(1, 0, 4)
        ({"schedule": "cyclic"}, [0, 0.49349, 0.07362, 0.87566]),  # pytabkit's coslog4
        ({"warmup": 0.75}, [1 / 3, 2 / 3, 1, 1]),  # LinearLR(1 / 3, 1, 2)
        ({"warmup": 0.5, "schedule": "linear"}, [0.5, 0.75, 0.5, 0.25]),  # ChainedScheduler
    ],
    ids=str,
)
def test_schedules_by_the_step(settings, factors):
    rates = learning_rates(Settings.of(learning_rate=0.1, epochs=2, **settings), np.arange(4), 2)
    np.testing.assert_allclose(rates / 0.1, factors, atol=1e-5)


@pytest.mark.parametrize(("share", "scale"), [(0.2, 1.25), (0.5, 2)])
def test_dropout_silences_its_share_and_keeps_the_mean(share, scale):
    mlp, ones = MLP(Settings.of(hidden=99, activation="sigmoid", dropout=share), 1, 2), np.ones((301, 1), np.float32)
    kept = []
    for is_training in (True, True, False):
        forward(mlp, ones, is_training)
        kept.append(mlp.layers[1].inputs / mlp.layers[0].outputs)
    assert (kept[0] == 0).mean() == pytest.approx(share, abs=0.01)
    assert kept[0].max() == pytest.approx(scale)
    assert (kept[0] != kept[1]).any() and (kept[2] == 1).all()


@pytest.mark.parametrize("loss", ["cross_entropy", "squared_error"])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_nothing_is_promoted_to_float64(activation, loss):
    inputs, labels = blobs()
    mlp = MLP(Settings.of(hidden=3, activation=activation, loss=loss, batch_norm=True, dropout=0.1), 5, 3)
    _, delta = mlp.loss(scores := forward(mlp, inputs), np.eye(3, dtype=np.float32)[labels])
    seen = [held for layer in mlp.layers for held in vars(layer).values() if isinstance(held, np.ndarray)]
    seen += [scores, delta, ACTIVATIONS[activation].function(inputs), *mlp.network().weights, *mlp.network().biases]
    assert {array.dtype for array in seen} == {np.dtype(np.float32)}


def test_regression_follows_scikit_learns_gradient():
    inputs, targets = blobs(9)[0], np.linspace(-1, 1, 9, dtype=np.float32)
    chosen = {"hidden": 4, "activation": "tanh", "optimizer": "sgd", "batch_size": "all", "loss": "mse", "epochs": 1}
    first = MLP(Settings.of(**chosen), 5, 1).network()
    peer = MLPRegressor(
        hidden_layer_sizes=4, activation="tanh", solver="sgd", alpha=0, momentum=0, learning_rate_init=0.2
    )
    peer.partial_fit(inputs, targets)
    peer.coefs_, peer.intercepts_ = [weights.T.copy() for weights in first.weights], first.biases
    peer.partial_fit(inputs, targets)  # its loss is half of PyTorch's
    ours = training.fit(inputs, targets, learning_rate=0.1, **chosen)
    np.testing.assert_allclose(ours.scores(inputs)[:, 0], peer.predict(inputs), atol=1e-6)


def test_balanced_weights_learn_as_if_the_rare_class_were_repeated():
    inputs, labels = blobs(8)[0], np.array([0] * 6 + [1] * 2)
    repeated, chosen = [*range(8), 6, 7, 6, 7], {"optimizer": "sgd", "learning_rate": 0.1, "batch_size": "all"}
    weighted = training.fit(inputs, labels, class_weight="balanced", **chosen)
    np.testing.assert_allclose(
        weighted.weights[0], training.fit(inputs[repeated], labels[repeated], **chosen).weights[0], atol=1e-6
    )


def test_the_softmax_is_stable_for_each_example():
    loss, delta = cross_entropy(np.float32([[5000, 10000], [-5000, -10000], [0, 0]]), np.float32([[1, 0]] * 3))
    assert 3 * loss == pytest.approx(5000 + 0 + np.log(2), abs=1e-3)
    np.testing.assert_allclose(3 * delta, [[-1, 1], [0, 0], [-0.5, 0.5]], atol=1e-6)
