"""However a study is broken off, changed or continued, it ends as an unbroken one, and trains nothing twice."""

import pytest

from nnlib import Range, Study
from nnlib.engine import Training
from nnlib.execution import checkpoints, jobs
from tests.search.helpers import Inline, StopsAfter, search, small

EPOCHS = 3 * (6 * 2 + 2 * 3)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("unbroken")
    return (workspace / "optuna" / "small.journal"), search(small(), workspace).bits


@pytest.fixture
def _a_checkpoint_an_epoch(monkeypatch):
    advance = Training.advance
    monkeypatch.setattr(Training, "advance", lambda training, until, seconds: advance(training, training.epoch + 1))
    monkeypatch.setattr(jobs, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "WORTH_A_FILE", 0)


def test_a_journal_cut_at_any_line_or_within_it_resumes_to_the_same_bits(unbroken, tmp_path):
    journal, bits = unbroken
    lines = journal.read_bytes().splitlines(keepends=True)
    for kept in range(len(lines)):
        copy = tmp_path / str(kept) / "optuna" / journal.name
        copy.parent.mkdir(parents=True)
        copy.write_bytes(b"".join(lines[:kept]) + lines[kept][: 40 * (kept % 2)])
        resumed = search(small(), tmp_path / str(kept))
        assert resumed.bits == bits, f"cut after line {kept}"
        assert resumed.record.finished


@pytest.mark.usefixtures("_a_checkpoint_an_epoch")
@pytest.mark.parametrize("epochs", [4, 30, EPOCHS - 7, EPOCHS])
def test_long_networks_go_on_from_their_checkpoints(unbroken, tmp_path, epochs):
    with pytest.raises(KeyboardInterrupt):
        search(small(), tmp_path, Inline(), StopsAfter(epochs))
    assert search(small(), tmp_path, workers := Inline()).bits == unbroken[1]
    assert workers.epochs == EPOCHS - epochs
    assert not (tmp_path / "optuna" / "checkpoints" / "small").exists()


@pytest.mark.usefixtures("_a_checkpoint_an_epoch")
def test_only_nnlibs_own_checkpoints_are_removed_and_a_damaged_one_is_done_again(unbroken, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        search(small(), tmp_path, Inline(), StopsAfter(2))
    folder = tmp_path / "optuna" / "checkpoints" / "small"
    for path in folder.iterdir():
        path.write_bytes(path.read_bytes()[:100])
    for name in (mine := ["best.npz", "inputs.npy", "notes.txt"]):
        (folder / name).write_text("mine")
    assert search(small(), tmp_path).bits == unbroken[1]
    assert {path.name: path.read_text() for path in folder.iterdir()} == dict.fromkeys(mine, "mine")


HALVED = small(tune={"learning_rate": Range(0.01, 0.3, points=6)}, fixed={"epochs": 6}, halving=True)


@pytest.mark.usefixtures("_a_checkpoint_an_epoch")
@pytest.mark.parametrize("epochs", [1, 27, 40])
def test_halving_resumes_to_the_same_bits(epochs, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        search(HALVED, tmp_path / "broken", Inline(), StopsAfter(epochs))
    assert search(HALVED, tmp_path / "broken").bits == search(HALVED, tmp_path / "whole").bits


@pytest.mark.parametrize(("before", "after"), [(4, 12), (12, 2)])
@pytest.mark.parametrize("sampler", ["grid", "tpe"])
def test_halving_under_another_budget_is_the_contest_of_that_budget(sampler, before, after, tmp_path):
    search(HALVED.changed(trials=before, sampler=sampler), tmp_path / "steps")
    study = HALVED.changed(trials=after, sampler=sampler)
    continued, at_once = search(study, tmp_path / "steps"), search(study, tmp_path / "once")
    assert sorted(map(repr, continued.bits)) == sorted(map(repr, at_once.bits))
    assert search(study, tmp_path / "steps").networks == 0


def test_a_changed_study_is_a_new_revision_that_trains_only_what_is_new(unbroken, tmp_path, capsys):
    search(small(), tmp_path)
    changed = small(compare={"hidden": ["8x1", "4x2", "2"]}, fixed={"dropout": 0, "init": "auto"})
    second = search(changed, tmp_path)
    assert (second.revision.reference, second.networks) == ("small@2", 3 * 2 + 3)
    assert "reused 6 unchanged trials" in capsys.readouterr().err
    assert second.bits == search(changed, tmp_path / "afresh").bits
    assert search(small(fixed={"dropout": 0.0}), tmp_path).revision.reference == "small@1"


def test_more_seeds_train_only_the_added_ones(tmp_path):
    search(small(tune={"learning_rate": [0.1]}), tmp_path)
    more = small(tune={"learning_rate": [0.1]}, seeds=3, final_seeds=5)
    searched = search(more, tmp_path)
    assert searched.networks == 2 * (1 + 2)
    assert searched.bits == search(more, tmp_path / "afresh").bits


def test_another_engine_reuses_nothing(tmp_path, monkeypatch, capsys):
    first = search(small(), tmp_path)
    monkeypatch.setattr("nnlib.engine.VERSION", 1000)
    second = search(small(), tmp_path)
    assert (second.revision.reference, second.networks) == ("small@2", first.networks)
    assert "another version of nnlib" in capsys.readouterr().err


def test_a_setting_with_no_effect_costs_no_training(tmp_path):
    compare, tune = {"optimizer": ["adam", "sgd"]}, {"momentum": [0.5, 0.9]}
    searched = search(Study("m", compare=compare, tune=tune, fixed={"epochs": 1}, seeds=1, final_seeds=1), tmp_path)
    assert (len(searched.record.trials), searched.networks) == (1 + 2, 1 + 2 + 2)
