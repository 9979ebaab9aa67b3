from itertools import product

import numpy as np
import pytest

from nnlib.common.errors import InputError
from nnlib.core import Perceptron


def test_it_buys_a_car_that_is_cheap_and_either_red_or_a_ford():
    cars = list(product((0, 1), repeat=3))
    buys = Perceptron([1, 0.75, 0.25], threshold=1.24).predict(cars)
    assert buys.tolist() == [cheap and (red or ford) for cheap, red, ford in cars]


def test_the_rule_separates_what_a_plane_can_and_never_exclusive_or():
    corners = np.array(list(product((0, 1), repeat=2)))
    for targets, is_separable in ([0, 0, 0, 1], True), ([1, 1, 1, 0], True), ([0, 1, 1, 0], False):
        perceptron = Perceptron(np.zeros(2))
        mistakes = [perceptron.learn(corners, targets, epoch=epoch) for epoch in range(30)]
        assert (mistakes[-1] == 0) == is_separable == (perceptron.predict(corners).tolist() == targets)


def test_bad_targets_and_inputs_are_refused():
    with pytest.raises(InputError, match="0 or 1"):
        Perceptron([1]).learn([[1], [2]], [0, 5])
    with pytest.raises(InputError, match="takes 2 inputs"):
        Perceptron([1, 1]).predict([1, 2, 3])
