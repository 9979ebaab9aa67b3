"""A rule and a schedule of one's own, in a study and in an estimator."""

import numpy as np
import pytest
from sklearn.base import clone

from nnlib import InputError, MLPClassifier, Rule, Schedule, load_dataset, load_model
from nnlib.core import fit
from nnlib.search.description import describe
from nnlib.search.plan import Plan
from tests.engine.test_own_settings import DROP, LION
from tests.search.helpers import search, small


def test_they_are_options_by_name_and_the_model_needs_neither(tmp_path):
    study = small(compare={"optimizer": ["sgd", LION]}, fixed={"schedule": DROP, "learning_rate": 0.003})
    record = search(study.changed(fixed={"hidden": 8}), tmp_path).record
    assert (record.winner, record.about.fixed["schedule"]) == ("lion", "drop")
    test, model = load_dataset("digits").test, load_model("small", tmp_path)
    np.testing.assert_array_equal(model.outputs(test.inputs).argmax(axis=1) == test.labels, record.correct["lion"][0])

    by_name = study.changed(fixed={"optimizer": "sgd"}).changed(fixed={"optimizer": "lion"})
    assert Plan(by_name).settings({}).own() == [LION, DROP]
    with pytest.raises(InputError, match="Did you mean 'lion'"):
        Plan(study.changed(fixed={"optimizer": "loin"}))


def test_a_changed_function_or_a_setting_that_it_may_read_changes_the_key():
    def keys(epsilon=1e-8, turn=0.5, **fixed):
        rule = Rule("mine", lambda w, g, m, o: (w - o.rate * g / (abs(g) + epsilon), ()))
        plan = Plan(small(fixed={"optimizer": rule, "schedule": Schedule("mine", lambda p: p < turn), **fixed}))
        return describe(plan).key, plan.jobs({}, "trial")[0].key

    assert keys() == keys()
    for changed in (keys(epsilon=1e-9), keys(turn=0.50001), keys(beta2=0.9)):
        assert not set(changed) & set(keys())


def test_an_estimator_takes_them():
    inputs, chosen = np.random.default_rng(0).normal(size=(50, 3)), {"optimizer": LION, "schedule": DROP, "epochs": 2}
    labels = inputs[:, 0] > 0
    ours, core = clone(MLPClassifier(4, **chosen)).fit(inputs, labels), fit(inputs, labels, hidden=4, **chosen)
    np.testing.assert_allclose(ours.predict_proba(inputs), core.probabilities(inputs), atol=1e-5)
