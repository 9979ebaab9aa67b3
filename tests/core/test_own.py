"""A rule or a schedule of one's own is checked before any training."""

import numpy as np
import pytest

from nnlib.common.errors import InputError
from nnlib.core import Rule, Schedule, Settings
from nnlib.core.schedules import learning_rates


def in_place(weights, gradient, moments, optimizer):
    weights -= gradient
    return weights, ()


@pytest.mark.parametrize(
    ("optimizer", "message"),
    [
        (in_place, r'written nnlib.Rule\("mine", ...\)'),
        (Schedule("mine", np.cos), "not a Schedule"),
        (Rule("Adam", in_place), "built in"),
        (Rule(in_place, "mine"), "needs a name first"),
        (Rule("mine", in_place), "read-only. It is given arrays, and must return new ones"),
        (Rule("mine", lambda w, g: w - g), "raised TypeError"),
        (Rule("mine", lambda w, g, m, o: (w - o.lr * g, ())), "no attribute 'lr'"),
        (Rule("mine", lambda w, g, m, o: w - g), "must return `weights, "),
        (Rule("mine", lambda w, g, m, o: (w - g, m[0] + g)), "must return `weights, "),
        (Rule("mine", lambda w, g, m, o: (w - m[1], (g,))), "raised IndexError"),
        (Rule("mine", lambda w, g, m, o: (w, (g,) * 5)), "the limit is 4"),
        (Rule("mine", lambda w, g, m, o: (w - g / abs(g), ())), "finite numbers, even where"),
        (Rule("mine", lambda w, g, m, o: (w - g / (1 + np.linalg.norm(g)), ())), "each weight on its own"),
    ],
)
def test_a_bad_rule_is_refused_with_the_cause(optimizer, message):
    with pytest.raises(InputError, match=message):
        Settings.of(optimizer=optimizer)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda progress: 1 if progress < 0.5 else 0.1, "use np.where"),
        (lambda progress: 0.5 - progress, "gives -0.005 at a progress of 0.505"),
        (lambda progress: progress**-0.5, "gives inf at a progress of 0"),
        (np.cumsum, "on its own"),
        (lambda progress: 0, "0 throughout"),
    ],
)
def test_a_bad_schedule_is_refused_with_the_cause(function, message):
    with pytest.raises(InputError, match=message):
        Settings.of(schedule=Schedule("mine", function))


def test_a_schedule_scales_the_rate_at_each_step():
    settings = Settings.of(schedule=Schedule("mine", lambda progress: 1 + (progress >= 0.5) * 2), epochs=2)
    assert learning_rates(settings, np.arange(4), 2).tolist() == [0.001, 0.001, 0.003, 0.003]
    assert settings.written()["schedule"] == "mine"
