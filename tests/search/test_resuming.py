import shutil
from concurrent.futures import Future
from pathlib import Path

import psutil
import pytest

from nnlib import InputError, Range, load_study
from nnlib.common.errors import NnlibError
from nnlib.search import dispatch, jobs
from nnlib.search.store import Shelf
from nnlib.search.workers import LocalWorkers
from tests.search.helpers import Listener, search, small

FIXTURE = Path(__file__).with_name("format-1.journal")


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("unbroken")
    return (workspace / "optuna" / "small.journal"), search(small(), workspace).bits


class StopsAfter(Listener):
    def __init__(self, steps):
        self.steps = steps

    def advanced(self, cost):
        self.steps -= 1
        if not self.steps:
            raise KeyboardInterrupt


class EpochByEpoch(LocalWorkers):
    """Runs jobs here, where a test can make a checkpoint fall due after every epoch."""

    def share(self, data, folder):
        self.data, self.epochs = data, 0

    def submit(self, function, *arguments):
        self.epochs += function is jobs.work
        future = Future()
        future.set_result(function(self.data, *arguments))
        return future

    def reset(self):
        pass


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


def test_a_long_stack_goes_on_from_its_checkpoint(unbroken, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        search(small(), tmp_path, StopsAfter(4), EpochByEpoch(1))
    workers = EpochByEpoch(1)
    assert search(small(), tmp_path, workers=workers).bits == unbroken[1]
    assert workers.epochs == 4 * 3 - 4


def test_the_last_stacks_take_turns_to_the_same_bits(tmp_path, monkeypatch):
    study, whole, in_turns = small(compare={"hidden": [2, 3, 4, 5]}), EpochByEpoch(2), EpochByEpoch(2)
    whole.count = in_turns.count = 2  # whatever this machine has
    bits = search(study, tmp_path / "whole", workers=whole).bits
    monkeypatch.setattr(dispatch, "_WORTH_A_TURN", 0)
    assert search(study, tmp_path / "in turns", workers=in_turns).bits == bits
    assert (whole.epochs, in_turns.epochs) == (2 * 4, 2 * (1 + 3 * 3))  # trials, then finals


@pytest.mark.parametrize("steps", [1, 3, 5])
def test_halving_resumes_to_the_same_bits(steps, tmp_path):
    study = small(tune={"learning_rate": Range(0.01, 0.3, points=6)}, fixed={"epochs": 6}, halving=True)
    with pytest.raises(KeyboardInterrupt):
        search(study, tmp_path / "broken", StopsAfter(steps), EpochByEpoch(1))
    assert search(study, tmp_path / "broken").bits == search(study, tmp_path / "whole").bits


def test_a_failure_to_record_stops_the_workers(tmp_path, monkeypatch):
    class StuckAfterOne(EpochByEpoch):
        resets = 0

        def submit(self, *arguments):
            return Future() if self.epochs else super().submit(*arguments)

        def reset(self):
            self.resets += 1

    def full_disk(*arguments):
        raise OSError("full")

    monkeypatch.setattr(Shelf, "add", full_disk)
    with pytest.raises(OSError, match="full") as kept:  # as a notebook keeps its last traceback
        search(small(), tmp_path, workers=(workers := StuckAfterOne(1)))
    assert kept.traceback
    assert workers.resets == 1


def kill_workers():
    for child in psutil.Process().children():
        if child.pid in LocalWorkers._pools[LocalWorkers(2).count]._processes:
            child.kill()


def test_a_killed_worker_is_replaced(unbroken, tmp_path):
    class KillsOnce(Listener):
        kills = 0

        def waiting(self):
            if not self.kills:
                self.kills += 1
                kill_workers()

    listener = KillsOnce()
    assert search(small(), tmp_path, listener).bits == unbroken[1]
    assert listener.kills == 1


def test_workers_that_keep_dying_end_the_run_with_advice(tmp_path):
    class KillsAlways(Listener):
        def waiting(self):
            kill_workers()

    with pytest.raises(NnlibError, match="fewer --workers"):
        search(small(fixed={"epochs": 3000}), tmp_path, KillsAlways())


def test_a_journal_damaged_in_the_middle_is_left_alone(unbroken, tmp_path):
    copy = tmp_path / "optuna" / "small.journal"
    copy.parent.mkdir()
    copy.write_bytes(damaged := unbroken[0].read_bytes().replace(b'"user_attr"', b"user_attr", 1))
    with pytest.raises(NnlibError, match="is damaged"):
        search(small(), tmp_path)
    assert copy.read_bytes() == damaged


def test_a_study_stored_in_format_1_opens_whole(tmp_path):
    (tmp_path / "optuna").mkdir()
    shutil.copy(FIXTURE, tmp_path / "optuna" / "stored.journal")
    result = load_study("stored", tmp_path)
    assert result.findings.record.finished
    assert list(result.options["option"]) == ["4", "2"]
    assert (len(result.trials), len(result.curves)) == (4, 2 * 2 * 3)
    assert result.options["test_accuracy"].tolist() == pytest.approx([18 / 24, 13 / 24])


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "optuna").mkdir()
    (tmp_path / "optuna" / "stored.journal").write_text(FIXTURE.read_text().replace('"format":1', '"format":2'))
    with pytest.raises(InputError, match="format 2 by a newer nnlib"):
        load_study("stored", tmp_path)
