import numpy as np
import pytest
from joblib.externals.loky.backend.reduction import dumps, loads
from scipy.special import erf

from nnlib.common.errors import InputError
from nnlib.core import Activation, Rule, Schedule
from nnlib.engine.own import own_activation, own_rule
from tests.engine.helpers import assert_same_bits, images, trained, untrained
from tests.engine.test_against_the_core import BASE, assert_trains_as_the_core

SOFTSIGN = Activation("softsign", lambda x: x / (1 + abs(x)), lambda x, y: (1 - abs(y)) ** 2)
ELU = Activation("elu", lambda x: np.where(x > 0, x, np.exp(x) - 1), lambda x, y: np.where(x > 0, 1, y + 1))
SINE = Activation("sine", np.sin, lambda x, y: np.cos(x))
ERF = Activation("erf", lambda x: erf(x.astype(float)), lambda x, y: 2 / np.sqrt(np.pi) * np.exp(-x * x))
# In NumPy, True + True is True.
TRUTHS = Activation("truths", lambda x: np.maximum(x, 0), lambda x, y: (x > 0) + (x > 1))


@pytest.mark.parametrize(
    ("activation", "is_compiled"), [(SOFTSIGN, True), (ELU, True), (SINE, True), (ERF, False), (TRUTHS, False)], ids=str
)
def test_it_is_compiled_where_numba_can_and_trains_as_in_numpy_either_way(activation, is_compiled):
    assert own_activation(activation).is_compiled == is_compiled
    assert_trains_as_the_core(images(), **BASE | {"activation": activation})


def test_a_copy_in_a_worker_is_not_compiled_again_but_another_constant_is():
    def leaky(slope):
        return Activation("leaky", lambda x: np.maximum(x, slope * x), lambda x, y: np.where(x > 0, 1, slope))

    first = own_activation(leaky(0.1)).addresses
    assert own_activation(loads(dumps(leaky(0.1)))).addresses == first != own_activation(leaky(0.2)).addresses


def test_threads_change_no_bit_of_one_that_is_called_back():
    one, two = (
        trained(images(300), threads, hidden="400x2", batch_size=100, activation=ERF, epochs=1) for threads in (1, 2)
    )
    assert_same_bits(one, two)


@pytest.mark.parametrize("raises_in", ["function", "derivative"])
def test_one_that_raises_in_training_is_named(raises_in):
    def fragile(x):
        if x.size > 100:
            raise RuntimeError("too many")
        return np.exp(x)

    function, derivative = (fragile, np.exp) if raises_in == "function" else (np.exp, fragile)
    with pytest.raises(InputError, match="'fragile' raised RuntimeError: too many"):
        trained(images(), activation=Activation("fragile", function, lambda x, y: derivative(x)))


def capped(cap):
    return Activation("capped", lambda x: np.minimum(np.maximum(x, 0), cap), lambda x, y: (x > 0) * (x < cap))


def test_a_constant_that_shows_only_for_large_sums_is_not_taken_from_an_earlier_one():
    examples = images()
    examples.inputs[:] *= 100
    for cap in (40.0, 80.0):
        training = trained(examples, activation=capped(cap), epochs=1)
        np.testing.assert_allclose(training.outputs(), training.network().scores(examples.inputs[60:]), atol=1e-3)


def test_one_that_looks_past_its_table_is_named():
    table = np.linspace(-50, 50, 101)
    lookup = Activation("lookup", lambda x: x + 0 * table[np.int64(x + 50)], lambda x, y: 1 + 0 * x)
    examples = images()
    examples.inputs[:] *= 1e9
    with pytest.raises(InputError, match="'lookup' raised IndexError"):
        trained(examples, activation=lookup)


def test_one_that_writes_into_its_argument_trains_as_in_numpy():
    def steep(x):
        x *= 2
        return np.tanh(x)

    activation = Activation("steep", steep, lambda x, y: 2 - 2 * np.tanh(x) ** 2)
    assert_trains_as_the_core(images(), **BASE | {"activation": activation})


def lion_step(weights, gradient, moments, optimizer):
    direction = np.sign(optimizer.beta1 * moments[0] + (1 - optimizer.beta1) * gradient)
    velocity = 0.99 * moments[0] + 0.01 * gradient
    return weights - optimizer.rate * (direction + optimizer.weight_decay * weights), (velocity,)


def looking_back(weights, gradient, moments, optimizer):
    """Its moments are the arrays that it was given."""
    step = (gradient + moments[0] + moments[1]) / np.sqrt(1 + moments[3]) + (weights - moments[2]) ** 2
    return weights - optimizer.rate * step, (gradient, moments[0], weights, moments[3] + gradient**2)


LION = Rule("lion", lion_step)
BOUNDED = Rule("bounded", lambda w, g, m, o: (w - o.rate * erf(g + m[0]) / o.first_correction, [o.momentum * g]))
DROP = Schedule("drop", lambda progress: np.where(progress < 0.5, 1, 0.1))


@pytest.mark.parametrize(
    ("rule", "is_compiled"), [(LION, True), (Rule("back", looking_back), True), (BOUNDED, False)], ids=str
)
def test_a_rule_trains_as_in_numpy_and_goes_on_from_a_checkpoint(rule, is_compiled):
    assert own_rule(rule).is_compiled == is_compiled
    chosen = BASE | {"optimizer": rule, "schedule": DROP, "weight_decay": 0.1, "beta1": 0.7, "momentum": 0.5}
    for more in ({}, {"layer_rates": "fan_in", "ema_decay": 0.5, "activation": ERF}):
        assert_trains_as_the_core(images(), **chosen | more)
    resumed = untrained(images(), checkpoint=trained(images(), **chosen, stop_epoch=1).checkpoint(), **chosen)
    resumed.advance(3)
    assert_same_bits(resumed, trained(images(), **chosen))


def test_a_rule_that_raises_in_training_is_named():
    def fragile(weights, gradient, moments, optimizer):
        if weights.size > 100:
            raise RuntimeError("too many")
        return weights, ()

    with pytest.raises(InputError, match="Rule 'fragile' raised RuntimeError: too many"):
        trained(images(), optimizer=Rule("fragile", fragile))
