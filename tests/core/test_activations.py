import numpy as np
import pytest
from joblib.externals.loky.backend.reduction import dumps, loads

from nnlib.common.errors import InputError
from nnlib.core import ACTIVATIONS, Activation, Settings, advance
from tests.core.helpers import stack_of, task_of
from tests.core.reference import FUNCTIONS


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_built_in_activations_follow_their_definitions(name):
    x = np.linspace(-20, 20, 401, dtype=np.float32)
    np.testing.assert_allclose(ACTIVATIONS[name].function(x), FUNCTIONS[name](x.astype(float)), atol=2e-7)
    ACTIVATIONS[name].check()


def test_a_users_activation_travels_to_a_worker_and_trains_like_the_built_in_one():
    own = Activation("own", lambda x: np.tanh(x.astype(float)), lambda x, y: 1 / np.cosh(x) ** 2)
    _, curves = advance(task_of(), loads(dumps(stack_of(activation=own))), None, 3)
    np.testing.assert_allclose(curves.loss, advance(task_of(), stack_of(activation="tanh"), None, 3)[1].loss, rtol=1e-5)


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


@pytest.mark.parametrize("raises_in", ["function", "derivative"])
def test_an_activation_that_raises_in_training_is_named(raises_in):
    def fragile(x):
        if x.size > 100:
            raise RuntimeError("too many")
        return np.exp(x)

    function, derivative = (fragile, np.exp) if raises_in == "function" else (np.exp, fragile)
    stack = stack_of(activation=Activation("fragile", function, lambda x, y: derivative(x)))
    with pytest.raises(InputError, match="'fragile' raised RuntimeError: too many"):
        advance(task_of(), stack, None, 1)
