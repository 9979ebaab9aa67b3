import threading

import numpy as np
import pytest

from nnlib import engine
from nnlib.common.progress import Progress
from nnlib.engine import fallback
from nnlib.execution.checkpoints import Checkpoints
from nnlib.execution.dispatch import Dispatcher
from nnlib.execution.jobs import log_probabilities
from nnlib.execution.workers import Threads
from nnlib.search.plan import Plan
from nnlib.store.revisions import Revision
from tests.engine.test_own_settings import ELU, LION, SOFTSIGN
from tests.search.helpers import search, small


class Watched(Threads):
    def __init__(self):
        super().__init__(2, print)
        self.sizes, self.futures, self.most_at_once = [], [], 0

    def submit(self, data, starts):
        self.sizes.append(len(starts))
        self.futures.append(super().submit(data, starts))
        self.most_at_once = max(self.most_at_once, 1 + sum(not future.done() for future in self.futures[:-1]))
        return self.futures[-1]


def wait_for_no_workers():
    for thread in threading.enumerate():
        if thread.name == "nnlib-worker":
            thread.join(60)
            assert not thread.is_alive()


def test_results_do_not_depend_on_the_workers_or_the_memory(tmp_path):
    workers = Watched()
    workers.memory = 1
    assert search(small(), tmp_path / "a", workers).bits == search(small(), tmp_path / "b").bits
    assert workers.most_at_once == 1


def test_small_jobs_travel_together_leave_no_file_and_come_back_in_order(tmp_path):
    plan, workers = Plan(small(seeds=40, fixed={"epochs": 1})), Watched()
    jobs = plan.jobs({"hidden": "4", "learning_rate": 0.1}, "trial")
    outcomes = list(Dispatcher(workers, Checkpoints(tmp_path)).run(plan.data, jobs))
    assert 2 * workers.count <= len(workers.sizes) <= 2 * workers.count + 1
    assert not list(tmp_path.iterdir())
    for job, outcome in zip(jobs[::13], outcomes[::13], strict=True):
        (alone := plan.data.fold("trial", job.seed).training(job.settings, job.seed)).advance(1)
        assert outcome.curves[0] == np.float32(alone.curves.train_loss)
    wait_for_no_workers()


def test_a_failure_to_record_stops_the_workers(tmp_path, monkeypatch):
    def full_disk(*arguments):
        raise OSError("full")

    monkeypatch.setattr(Revision, "add", full_disk)
    study = small(compare={"epochs": [1, 1_000_000]}, fixed={"hidden": 500, "learning_rate": 0.01}, seeds=1)
    with pytest.raises(OSError, match="full") as _kept:  # as a notebook keeps its last traceback, and all in it
        search(study, tmp_path, workers := Watched())
    assert workers.futures[-1].cancelled()
    wait_for_no_workers()


def test_stored_probabilities_keep_their_digits_and_their_likeliest_class():
    close = [0.5 - 1e-6, 0.5 + 1e-6, 0]
    given = np.vstack([close, [1e-30, 1e-3, 0.999], np.random.default_rng(0).dirichlet([1, 1, 1], 500)], dtype="f")
    logs = log_probabilities(given)
    assert (logs.argmax(axis=1) == given.argmax(axis=1)).all()
    np.testing.assert_allclose(np.exp(logs, dtype=float), given, atol=5e-4)
    assert logs[1] == pytest.approx(np.log(given[1]), rel=1e-3)


def test_compiling_is_not_taken_for_training(monkeypatch, capsys):
    clock, plan, progress = [1.0], Plan(small(seeds=8)), Progress()
    progress._bar.get_time = lambda: clock[0]
    monkeypatch.setattr(engine, "prepare", lambda *_: clock.__setitem__(0, 1000.0))
    progress.begin("study")
    jobs = plan.jobs({"hidden": "4", "learning_rate": 0.1}, "trial")
    for _ in Dispatcher(Watched(), Checkpoints(), progress).run(plan.data, jobs):
        clock[0] += 0.1
    assert progress._bar.tasks[0].elapsed < 1 and "study:" not in capsys.readouterr().err


def test_no_worker_compiles_an_activation_or_a_rule(tmp_path, monkeypatch):
    """Compiling swaps the warning filters of the whole process, as drawing a report does meanwhile."""
    compilers = []
    monkeypatch.setattr(fallback, "_compiled", {})
    monkeypatch.setattr(fallback, "_attempt", lambda *_: compilers.append(threading.current_thread()))
    search(small(compare={"activation": ["tanh", SOFTSIGN, ELU], "optimizer": ["sgd", LION]}), tmp_path)
    assert set(compilers) == {threading.current_thread()}
