import compileall
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from nnlib.common.system.garbage import collect_rarely
from nnlib.common.system.processes import _ONE_THREAD
from tests.tracking.helpers import PASSWORD, free_port, serving, wait_until

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# So that the workers end together. The first compiles the engine, if need be, while the second does without it.
LONGEST_FIRST = ["engine/test_process", "report/", "end_to_end/", "tracking/", "test_experiments", "search/", "engine/"]


def pytest_configure(config):
    collect_rarely()
    if not hasattr(config, "workerinput"):
        os.environ.update(_ONE_THREAD)  # for the workers: BLAS's and OpenMP's threads spin while they wait for a core
        # Under PYTHONDONTWRITEBYTECODE, each command that a test starts would compile these again.
        compileall.compile_dir(config.rootpath / "nnlib", quiet=2)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(f"tests/{start}") for start in LONGEST_FIRST])


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory, worker_id):
    """The same for all workers, and new for each run."""
    own = tmp_path_factory.getbasetemp()
    return own if worker_id == "master" else own.parent


@pytest.fixture(scope="session", autouse=True)
def _no_outside_tracking():
    """A developer's own tracking server must not receive the tests' runs."""
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"


@pytest.fixture(scope="session")
def postgres():
    if os.name != "posix":
        pytest.skip("this set-up of PostgreSQL needs POSIX users and signals")
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("PostgreSQL is not installed: no initdb on PATH or in /usr/lib/postgresql")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder}
        setup = "-D data -U nnlib --pwfile password --auth scram-sha-256 --no-sync -E UTF8"
        subprocess.run([initdb, *setup.split()], check=True, capture_output=True, **options)
        port, programs = free_port(), Path(initdb).resolve().parent
        with serving(programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", **options) as server:
            wait_until(
                lambda: not subprocess.run([programs / "pg_isready", "-qh", "127.0.0.1", f"-p{port}"]).returncode
            )
            yield f"postgresql://nnlib:{PASSWORD}@127.0.0.1:{port}/postgres"
            server.send_signal(2)  # or it waits for open connections
