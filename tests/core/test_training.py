import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import chisquare, kstest

from nnlib.common.errors import InputError
from nnlib.core import MLP, Rule, Settings, fit, training
from nnlib.core.randomness import Random, draw, shuffle, uniform
from nnlib.core.schedules import learning_rates
from tests.core.helpers import blobs


@pytest.mark.parametrize("batch_size", [1, 4, 10, 99, "all"])
def test_each_epoch_meets_each_row_once_in_a_new_order(batch_size, monkeypatch):
    met = []
    monkeypatch.setattr(training, "step", lambda learner, inputs, labels, batch, rate: met.extend(batch))
    fit(*blobs(10), batch_size=batch_size, epochs=2)
    assert sorted(met[:10]) == sorted(met[10:]) == list(range(10))
    assert met[:10] != met[10:]


@pytest.mark.parametrize(("rows", "sizes"), [(16, [8, 8]), (17, [8, 5, 4]), (19, [8, 6, 5]), (20, [8, 8, 4]), (3, [3])])
def test_no_step_is_taken_on_a_few_leftover_rows(rows, sizes, monkeypatch):
    met = []
    monkeypatch.setattr(training, "step", lambda learner, inputs, labels, batch, rate: met.append(len(batch)))
    fit(*blobs(rows), batch_size=8, epochs=1)
    assert met == sizes


def test_the_generator_is_splitmix64():
    published = np.array([0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F], np.uint64)  # from seed 0
    np.testing.assert_allclose(draw(np.arange(1, 4, dtype=np.uint64)), published / 2**64, atol=2**-31)


def test_draws_are_uniform_and_every_order_is_as_likely():
    random = Random.of(0, "order")
    assert kstest(uniform(random, np.empty((100, 1)), 50).ravel(), "uniform").pvalue > 0.001
    orders = np.tile(np.arange(4), (2400, 1))
    with np.errstate(over="ignore"):
        for order in orders:
            shuffle(order, random)
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 24 and chisquare(counts).pvalue > 0.001


def test_batch_norm_survives_a_last_batch_of_one_row():
    inputs, labels = blobs(9)
    assert np.isfinite(fit(inputs, labels, batch_norm=True, batch_size=2, epochs=2).scores(inputs)).all()


@pytest.mark.parametrize(
    ("init", "activation", "deviation", "bias_deviation"),
    [
        ("auto", "relu", (2 / 300) ** 0.5, 0),
        ("auto", "tanh", (2 / 800) ** 0.5, 0),
        ("he", "tanh", (2 / 300) ** 0.5, 0),
        ("glorot", "relu", (2 / 800) ** 0.5, 0),
        ("normal", "sigmoid", 1, 1),
    ],
)
def test_first_weights_have_the_published_spread(init, activation, deviation, bias_deviation):
    network = MLP(Settings.of(hidden=500, init=init, activation=activation), 300, 10).network()
    assert network.weights[0].std() == pytest.approx(deviation, rel=0.01)
    assert abs(network.weights[0].mean()) < deviation / 100
    assert network.biases[0].std() == pytest.approx(bias_deviation, abs=0.1)


def test_a_cosine_schedule_falls_by_the_epoch_and_stays_at_zero_past_its_end():
    rates = learning_rates(Settings.of(schedule="cosine", epochs=2, learning_rate=4), np.arange(8), steps_an_epoch=2)
    np.testing.assert_allclose(rates, [4, 4, 2, 2, 0, 0, 0, 0], atol=1e-12)


def test_a_rule_of_ones_own_replaces_the_update():
    def heavy_ball(weights, gradient, moments, optimizer):
        velocity = 0.5 * moments[0] + gradient
        return weights - optimizer.rate * velocity, [velocity]

    own = fit(*blobs(), optimizer=Rule("ball", heavy_ball), learning_rate=0.1)
    built_in = fit(*blobs(), optimizer="sgd", momentum=0.5, learning_rate=0.1)
    np.testing.assert_array_equal(own.weights[0], built_in.weights[0])


def test_fit_learns_exclusive_or_from_integer_and_one_hot_labels_alike():
    inputs, labels = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    plain, one_hot = (fit(inputs, y, hidden=16, learning_rate=0.05, epochs=100) for y in (labels, np.eye(2)[labels]))
    assert plain.predict(inputs).tolist() == labels
    np.testing.assert_array_equal(plain.probabilities(inputs), one_hot.probabilities(inputs))


@pytest.mark.parametrize(
    ("inputs", "labels", "settings", "message"),
    [
        ([[1], [np.nan]], [0, 1], {}, "finite"),
        ([[1], [2]], ["cat", "dog"], {}, "numbers"),
        ([[1], [2]], [0.5, 1], {}, "whole numbers"),
        ([[1], [2]], [0, 1, 1], {}, "a row for each label"),
        ([[1], [2]], [0, 1], {"augment": "affine"}, "not images"),
        ([[1], [2]], [0, 1], {"seed": -1}, "0 or above"),
        ([[1], [2]], [0, 1], {"learning_rate": 1e30}, "diverged"),
    ],
)
def test_fit_says_what_is_wrong(inputs, labels, settings, message):
    with pytest.raises(InputError, match=message):
        fit(inputs, labels, **settings)


def test_the_core_trains_where_nothing_but_numpy_can_be_imported():
    script = """
import sys

class OnlyNumPy:
    def find_spec(self, name, path, target=None):
        if name.partition(".")[0] not in {"nnlib", "numpy", *sys.stdlib_module_names}:
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, OnlyNumPy())
from nnlib.core import fit

images = [[[0, 0], [1, 1]], [[1, 1], [0, 0]]]
network = fit(images, [0, 1], batch_norm=True, dropout=0.1, augment="elastic", learning_rate=0.01)
print(*network.predict([[0, 0, 1, 1], [1, 1, 0, 0]]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["0", "1"], done.stderr
