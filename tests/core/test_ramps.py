import numpy as np

from nnlib.core import Network, fit
from nnlib.core.ramps import encode, fit_ramps


def test_each_bin_has_a_ramp_from_the_training_rows_alone():
    inputs = np.float32([[0, 0], [0, 1], [0, 0], [1, 1], [2, 0], [6, 1], [8, 1], [-50, 0], [50, 7]])
    encoded = encode(inputs, fit_ramps(inputs, np.arange(7), bins=2))
    ramps = np.column_stack([np.interp(inputs[:, 0], edges, [0, 1]) for edges in ([0, 2], [2, 8])])
    np.testing.assert_array_equal(encoded[:, :2], inputs)
    np.testing.assert_allclose(encoded[:, 2:], (ramps - ramps[:7].mean(axis=0)) / 2**0.5, atol=1e-6)


def test_with_bins_a_linear_network_learns_a_zigzag_and_keeps_it_in_its_arrays():
    x = np.linspace(-2, 2, 81)[:, None]
    zigzag = np.interp(x[:, 0], range(-2, 3), [0, 1, 0, 1, 0])
    network = fit(x, zigzag, hidden="none", loss="mse", bins=4, learning_rate=0.05, epochs=300)
    np.testing.assert_allclose(Network.from_arrays(network.arrays()).scores(x)[:, 0], zigzag, atol=0.02)
