import io

import numpy as np
import pytest
from scipy.special import expit, softmax

from nnlib.common.errors import InputError
from nnlib.core import Activation, Network, fit
from tests.core.helpers import blobs

INPUTS, LABELS = blobs(2500)
INPUTS[:1500, 2] = 0  # blank in a whole block of rows


def reloaded(network):
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **network.arrays())
    file.seek(0)
    return Network.from_arrays(np.load(file))


@pytest.mark.parametrize("loss", ["cross_entropy", "squared_error"])
def test_a_saved_network_computes_what_its_weights_say(loss):
    network = reloaded(fit(INPUTS, LABELS, hidden=300, activation="tanh", loss=loss, epochs=1))
    features = np.tanh(INPUTS @ network.weights[0].T + network.biases[0])
    scores = features @ network.weights[1].T + network.biases[1]
    expected = softmax(scores, axis=1) if loss == "cross_entropy" else expit(scores) / expit(scores).sum(1)[:, None]
    np.testing.assert_allclose(network.features(INPUTS), features, atol=1e-6)
    np.testing.assert_allclose(network.probabilities(INPUTS), expected, atol=1e-6)
    np.testing.assert_array_equal(network.predict(INPUTS), expected.argmax(1))


def test_a_users_activation_is_saved_as_a_table():
    softplus = Activation("softplus", lambda x: np.log1p(np.exp(x)), lambda x, y: expit(x))
    network = fit(INPUTS, LABELS, hidden="7x2", activation=softplus, epochs=1)
    twice = reloaded(reloaded(network))
    np.testing.assert_allclose(twice.scores(5 * INPUTS), network.scores(5 * INPUTS), atol=2e-5)


@pytest.mark.parametrize(
    "damage",
    [
        {"biases_0": np.zeros(1)},
        {"weights_1": np.zeros((3, 2))},
        {"weights_2": np.zeros((3, 3))},
        {"activation": np.array("x")},
    ],
)
def test_damaged_arrays_are_refused(damage):
    with pytest.raises(InputError, match="not a whole network"):
        Network.from_arrays(fit(INPUTS, LABELS, epochs=1).arrays() | damage)


def test_the_wrong_number_of_features_is_refused():
    with pytest.raises(InputError, match="rows of 5 features"):
        fit(INPUTS, LABELS, epochs=1).predict(INPUTS[:, :4])


def test_it_prints_without_its_weights():
    assert len(repr(Network([np.zeros((30, 30), np.float32)], [np.zeros(30, np.float32)], np.tanh))) < 100
