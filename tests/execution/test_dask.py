"""Dask's real scheduler and workers, within this process."""

import threading
from concurrent.futures import Future

import numpy as np
import pytest
from distributed import Client, LocalCluster

from nnlib import Activation, InputError
from nnlib.common.errors import NnlibError
from nnlib.common.progress import Progress
from nnlib.execution import cluster
from nnlib.execution.cluster import DaskWorkers
from nnlib.search.plan import Plan
from tests.engine.test_own_settings import DROP, LION
from tests.search.helpers import search, small
from tests.tracking.helpers import wait_until

ROWS = np.random.default_rng(0).normal(size=(100, 3))


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "processes": False}
    folder = tmp_path_factory.mktemp("dask")
    with LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=4e9, local_directory=folder, **local) as started:
        yield started


@pytest.fixture
def client(dask):
    with Client(dask, set_as_default=False) as connected:
        yield connected


def copies_of_data(dask):
    holders = [dask.scheduler.worker_plugins, *(worker.plugins for worker in dask.workers.values())]
    return sum(name.startswith("nnlib-data") for plugins in holders for name in list(plugins))


@pytest.mark.parametrize(
    "changes",
    [
        {"halving": True, "fixed": {"early_stopping": True, "patience": 1, "train_share": 0.5}},
        {"data": (ROWS, ROWS.sum(axis=1)), "folds": 2, "metric": "mae", "fixed": {"optimizer": LION, "schedule": DROP}},
    ],
)
def test_it_gives_the_local_bits_and_leaves_no_data(changes, dask, client, tmp_path):
    study = small(**changes)
    assert search(study, tmp_path / "dask", DaskWorkers(client)).bits == search(study, tmp_path / "local").bits
    assert copies_of_data(dask) == 0


def test_the_data_of_a_command_that_vanishes_is_dropped(dask, client, monkeypatch):
    monkeypatch.setattr(cluster, "_LEASE_SECONDS", 0.02)
    workers, plan = DaskWorkers(client), Plan(small())
    workers.result(workers.submit(plan.data, [(plan.jobs({}, "trial")[0], None)]))
    assert copies_of_data(dask) == 3
    client.close()  # all that the scheduler sees of a kill
    wait_until(lambda: copies_of_data(dask) == 0)


def test_a_network_must_fit_one_worker(client, tmp_path, monkeypatch):
    monkeypatch.setattr("nnlib.engine.memory_needed", lambda *sizes: 3 * 10**9)
    with pytest.raises(InputError, match=r"needs 6\.0 GB to train, but 4\.0 GB is free"):
        small().run(workspace=tmp_path, scheduler=client)


def test_another_version_on_the_workers_is_refused(client, monkeypatch):
    monkeypatch.setattr(cluster, "own_version", lambda: 9 if threading.current_thread().name == "MainThread" else 8)
    with pytest.raises(NnlibError, match=r"worker has nnlib 8 .* this is nnlib 9"):
        DaskWorkers(client)


def test_an_activation_that_cannot_travel_is_refused_before_anything_is_written(client, tmp_path):
    lock = threading.Lock()
    locked = Activation("locked", lambda x: x * (not lock.locked()), lambda x, y: 1)
    with pytest.raises(InputError, match=r"'locked' cannot be sent"):
        small(fixed={"activation": locked}).run(workspace=tmp_path, scheduler=client)
    assert not list(tmp_path.iterdir())


def test_losing_the_scheduler_ends_the_search_with_advice(client, tmp_path):
    class Disconnects(Progress):
        def advance(self, work):
            if work:
                client.close()

    with pytest.raises(NnlibError, match="scheduler is gone"):
        search(small(), tmp_path, DaskWorkers(client), Disconnects())


def test_so_does_a_lost_scheduler_whose_futures_never_end(client, tmp_path):
    class Forsaken(DaskWorkers):
        def submit(self, data, starts):
            client.close()
            return Future()

    with pytest.raises(NnlibError, match="scheduler is gone"):
        search(small(), tmp_path, Forsaken(client))
