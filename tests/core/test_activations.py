import numpy as np
import pytest

from nnlib.common.errors import InputError
from nnlib.core import ACTIVATIONS, Activation, Settings
from tests.core.reference import FUNCTIONS


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_built_in_activations_follow_their_definitions(name):
    x = np.linspace(-20, 20, 401, dtype=np.float32)
    np.testing.assert_allclose(ACTIVATIONS[name].function(x), FUNCTIONS[name](x.astype(float)), 2e-7, 3e-7)
    ACTIVATIONS[name].check()


@pytest.mark.parametrize(
    ("activation", "message"),
    [
        (Activation("own", np.sin, lambda x, y: -np.cos(x)), "derivative of activation 'own'"),
        (Activation("own", lambda x: x - x.mean(), lambda x, y: 1), "on its own"),
        (Activation("own", lambda x: max(x, 0), lambda x, y: x > 0), "'own' raised ValueError"),
        (Activation("tanh", np.sin, lambda x, y: np.cos(x)), "another name"),
    ],
)
def test_a_faulty_activation_is_refused(activation, message):
    with pytest.raises(InputError, match=message):
        Settings.of(activation=activation)
