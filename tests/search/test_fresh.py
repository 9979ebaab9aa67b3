"""`--fresh` reuses nothing, and what it began goes on without it."""

import pytest

from nnlib import load_study
from nnlib.cli.catalog import named
from nnlib.search.description import describe
from nnlib.store.backends import Store
from nnlib.store.revisions import begin, find
from nnlib.tracking.run_specs import study_spec
from tests.search.helpers import Inline, StopsAfter, search, small

TINY = small(tune={"learning_rate": [0.1]}, seeds=1, final_seeds=1)


def test_all_is_trained_again_as_a_revision_with_its_own_model_and_run(tmp_path, capsys):
    first, again = search(TINY, tmp_path), search(TINY, tmp_path, fresh=True)
    assert "afresh, as small@2" in capsys.readouterr().err
    assert (again.revision.reference, again.networks, again.bits) == ("small@2", first.networks, first.bits)
    assert len(list(tmp_path.glob("models/*"))) == 2 * 2  # each option's, of each revision
    assert study_spec(first.revision.about).key != study_spec(again.revision.about).key

    repeated = search(TINY, tmp_path)
    assert (repeated.revision.about, repeated.networks) == (again.revision.about, 0)
    assert load_study("small", tmp_path).model != load_study("small@1", tmp_path).model

    with (store := Store(tmp_path)).writing("small", print) as storage:
        assert begin(storage, describe(named("small@1", {}, store)))[0].reference == "small@1"
    assert find(store, "small").reference == "small@1"


def test_after_an_interruption_the_plain_command_goes_on_and_still_borrows_nothing(tmp_path):
    first = search(TINY, tmp_path)
    with pytest.raises(KeyboardInterrupt):
        search(TINY, tmp_path, Inline(), StopsAfter(3), fresh=True)
    recorded = len(find(Store(tmp_path), "small@2").recorded())
    resumed = search(TINY, tmp_path)
    assert (resumed.revision.reference, resumed.bits) == ("small@2", first.bits)
    assert 0 < resumed.networks == first.networks - recorded < first.networks
