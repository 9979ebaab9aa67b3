import pytest

from nnlib.common.colours import option_colours
from nnlib.store.runs import standings, stored_runs
from tests.search.helpers import search, small


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    return search(small(), tmp_path_factory.mktemp("runs"))


def test_the_runs_stand_as_the_record_has_them(searched):
    record, found = searched.record, standings(searched.revision, "4x2")  # though "8" scores higher
    chosen = dict(zip(record.finals["option"], record.finals["trial"], strict=True))
    assert {key: one.chosen for key, one in found.items() if one.chosen} == {
        f"trial-{chosen['8']}": "best of its option",
        f"trial-{chosen['4x2']}": "recommended",
        "final-1-4x2": "recommended",
    }
    listed = sorted(record.trials["trial"], key=lambda number: found[f"trial-{number}"].text)
    rest = [number for number in record.trials.sort_values("rank")["trial"] if number != chosen["4x2"]]
    assert listed == [chosen["4x2"], *rest]


def test_runs_have_their_options_colours_from_the_start(searched):
    colours, found = option_colours(["8", "4x2"]), standings(searched.revision, None)
    for run in stored_runs(searched.revision):
        assert run.standing.colour == found[run.key].colour == colours[run.option]
