from hypothesis import given
from hypothesis import strategies as st

from nnlib import Range
from nnlib.search.plan import Plan
from nnlib.search.selection import recommend
from nnlib.search.widening import widen
from nnlib.store.trials import pareto_front
from tests.search.helpers import made_up, small


@given(st.sets(st.tuples(st.integers(0, 20), st.integers(1, 20)), min_size=1))
def test_the_front_is_what_nothing_dominates(points):
    front = pareto_front(made_up([right / 20], cost=cost) for right, cost in points)
    undominated = {a for a in points if not any(b != a and b[0] >= a[0] and b[1] <= a[1] for b in points)}
    assert {(round(one.score * 20), one.cost) for one in front} == undominated


def test_recommendations_follow_their_rules():
    points = {"useless": (0.2, 1), "small": (0.9, 10), "knee": (0.96, 20), "close": (0.97, 300), "top": (0.98, 1000)}
    picks = recommend([made_up([accuracy], cost=cost, name=name) for name, (accuracy, cost) in points.items()], 0.1)
    named = {role: pick.params["name"] for role, pick in picks.items()}
    assert named == {"most accurate": "top", "fastest within a point": "close", "best balance": "knee"}


def widened(name, span, **options):
    plan = Plan(small(tune={name: span}))
    dimension = plan.space.tune[name]
    results = [
        made_up(accuracies, option, **{name: value})
        for option, scores in options.items()
        for value, accuracies in zip(dimension.values, scores, strict=True)
    ]
    return widen(plan, dimension, results).values


def test_a_range_widens_only_where_an_edge_holds_up():
    span, peak = Range(0.01, 0.03, points=3), [[0.5, 0.51], [0.9, 0.91], [0.6, 0.62]]
    rising, flat = [[0.5, 0.51], [0.8, 0.81], [0.9, 0.9]], [[0.9, 0.88], [0.89, 0.91], [0.9, 0.88]]
    assert widened("learning_rate", span, a=peak) == [0.01, 0.02, 0.03]
    assert widened("learning_rate", span, a=peak, b=rising) == [0.01, 0.02, 0.03, 0.06, 0.15, 0.3]
    assert widened("learning_rate", span, a=flat) == [0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.06, 0.15, 0.3]


def test_a_sampled_range_that_widens_is_sampled_in_its_new_part():
    wider = Plan(small(tune={"learning_rate": Range(0.01, 0.1)})).space.tune["learning_rate"].widened("low", bool)
    assert (wider.pick(0), wider.pick(0.5), wider.pick(1)) == (0.001, 0.01, 0.1)


def test_a_range_never_widens_into_impossible_values():
    assert widened("dropout", Range(0, 0.4, points=2), a=[[0.9], [0.9]]) == [0, 0.4, 0.8]
