"""The tuned loops against plain NumPy, over shapes on both sides of every edge of a tile."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nnlib.core import ACTIVATIONS, State, advance, tiles
from nnlib.core.batches import Batch
from nnlib.core.elementwise import outputs_of, scale_by_slope
from nnlib.core.optimizers import Optimizer
from nnlib.core.products import descend, input_gradient, weighted_sums
from tests.core.helpers import stack_of, task_of

sizes = st.sampled_from([1, 2, 3, 4, 5, 8, 15, 16, 17, 33, 63, 64, 65, 80, 131, 300])
few = st.integers(1, 3)


def scattered(inputs, random):
    """The same inputs, as rows here and there in read-only data. Reading any other row would spoil the result."""
    seeds, examples, _, features = inputs.shape
    data = np.full((1, 2 * seeds * examples, 1, features), np.nan, np.float32)
    numbers = random.permutation(data.shape[1])[: seeds * examples].reshape(seeds, examples)
    data[0, numbers] = inputs
    data.flags.writeable = False
    return Batch(data, numbers)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(few, sizes, few, sizes, sizes, st.booleans(), st.sampled_from([0, 0.5, 0.95, 1]), st.sampled_from([2, 3, 7, 64]))
@example(seeds=1, examples=9, trials=1, features=131, units=1100, is_first=True, blank=0.5, parts=2)  # pieces and bands
@example(seeds=1, examples=9, trials=2, features=70, units=2100, is_first=False, blank=0.5, parts=7)
@example(seeds=1, examples=33, trials=3, features=300, units=5, is_first=False, blank=0, parts=2)  # joined rows
def test_the_three_products(seeds, examples, trials, features, units, is_first, blank, parts):
    random = np.random.default_rng(0)
    inputs = random.standard_normal((seeds, examples, 1 if is_first else trials, features), np.float32)
    inputs *= random.random(inputs.shape) >= blank
    delta = random.standard_normal((seeds, examples, trials, units), np.float32)
    delta *= random.random(delta.shape) >= blank / 2
    rates = [{"learning_rate": rate} for rate in range(1, trials + 1)]
    stack = stack_of(*rates, seeds=tuple(range(seeds)), hidden="none", optimizer="sgd", init="normal")

    def products(inputs, parts):
        state = State.initial(stack, features, units)
        optimizer = Optimizer(stack, state, 0)
        weights = optimizer.parameter("weights_0")
        results = weighted_sums(inputs, weights.values, parts), input_gradient(delta, weights.values, parts)
        descend(weights, inputs, delta, optimizer, parts)
        return *results, weights.values

    weights = State.initial(stack, features, units).tensors["weights_0"].astype(float).swapaxes(1, 2)
    x = np.concatenate([inputs, np.ones((*inputs.shape[:3], 1))], axis=3).swapaxes(1, 2)
    d = delta.astype(float).swapaxes(1, 2)
    plain = x @ weights, d @ weights[:, :, :-1].mT, weights - stack.scalars("learning_rate")[:, None, None] * (x.mT @ d)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "WORTH_A_THREAD", 1)
        patch.setattr("nnlib.core.products.plan", tiles.plan.__wrapped__)
        shared_out = products(scattered(inputs, random) if is_first else inputs, parts)
    for whole, in_parts, expected in zip(products(inputs, 1), shared_out, plain, strict=True):
        np.testing.assert_allclose(whole.swapaxes(1, 2), expected, rtol=1e-4, atol=2e-4)
        np.testing.assert_array_equal(whole, in_parts)


@pytest.mark.parametrize("shape", [(1, 1, 1, 1), (2, 9, 3, 5), (1, 33, 2, 333)])
@pytest.mark.parametrize("activation", ACTIVATIONS.values(), ids=str)
def test_compiled_activations_match_numpy(activation, shape):
    inputs, delta = 2 * np.random.default_rng(0).standard_normal((2, *shape), np.float32)
    inputs.flat[1:2] = np.nan  # a diverging network must stay visible
    outputs = outputs_of(activation, inputs)
    np.testing.assert_allclose(outputs, activation.function(inputs), rtol=1e-6)
    expected = delta * activation.derivative(inputs, outputs)
    scale_by_slope(delta, activation, inputs, outputs)
    np.testing.assert_allclose(delta, expected, rtol=1e-6)


def test_moments_of_an_idle_input_never_turn_denormal():
    task, stack = task_of(rows=100), stack_of(hidden="none", batch_size=1)
    state, _ = advance(task, stack, None, 1)
    task.train.inputs[:, 0] = 0
    assert state.tensors["weights_0_velocity"][0, 0].all()
    state, _ = advance(task, stack, state, 12)
    assert not state.tensors["weights_0_velocity"][0, 0].any()  # 0.9 times the least denormal rounds back to it
