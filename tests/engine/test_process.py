"""The engine as a guest in a user's process, and on any machine."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from nnlib.engine import cache, program
from tests.engine.helpers import images, probabilities, trained

PRELUDE = "from tests.engine.helpers import *\n"
ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _compiled():
    program.load()


def run(script, **environment):
    command = [sys.executable, "-c", PRELUDE + script]
    done = subprocess.run(command, env=os.environ | environment, cwd=ROOT, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("layer", ["default", "workqueue"])
def test_threads_serve_two_callers_and_a_forked_child_and_leave_the_settings_alone(layer):
    script = """
import multiprocessing, os
from concurrent.futures import ThreadPoolExecutor
import numba

def settings():
    return dict(os.environ), {name: value for name, value in vars(numba.config).items() if name.isupper()}

before = settings()
from nnlib.engine import threads
threads._PATIENCE = 0

def train(threads):
    return trained(images(200, (20, 20)), threads, hidden=300, epochs=9).network().weights[0].tobytes()

results = [train(1), train(2), *ThreadPoolExecutor(3).map(train, [2, 2, 2])]
if "fork" in multiprocessing.get_all_start_methods():
    results.append(multiprocessing.get_context("fork").Pool(1).apply_async(train, [2]).get(60))
assert len(set(results + [train(3)])) == 1
assert settings() == before and numba.get_num_threads() == 4
"""
    assert run(script, NUMBA_THREADING_LAYER=layer, NUMBA_NUM_THREADS="4").stderr == ""


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
def test_a_forked_child_trains_after_the_users_own_code_has_started_numbas_threads():
    script = """
import multiprocessing, numba

def train():
    assert trained(images(200, (20, 20)), 2, hidden=300, epochs=2).epoch == 2

numba.get_num_threads()
(child := multiprocessing.get_context("fork").Process(target=train)).start()
child.join()
assert child.exitcode == 0
"""
    run(script, NUMBA_NUM_THREADS="2")


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize("activation", ['"tanh"', "ERF"])
def test_ctrl_c_ends_an_epoch_that_would_take_hours(activation):
    script = f"""
import threading
from tests.engine.test_own_settings import ERF
settings = Settings.of(hidden="2000x2", batch_size=1, activation={activation})
training = Training(images(), settings, 0, np.zeros(10**7, int))
threading.Timer(0.3, lambda: print(flush=True)).start()
training.advance(1)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": ROOT}
    handling = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    with subprocess.Popen([sys.executable, "-c", handling + PRELUDE + script], **pipes) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
        finally:
            process.kill()


def test_training_needs_no_writable_cache_and_no_particular_processor():
    chosen = {"hidden": "20-90-50", "optimizer": "sgd", "dropout": 0.5, "epochs": 2}
    script = f"""
from nnlib.engine.extensions.vectors import LANES
print(LANES, *probabilities(trained(images(90, (12, 12), lit=0.2), **{chosen})).ravel())
"""
    # A locator that finds no folder for an ordinary file is what a read-only installation and home leave Numba with.
    done = run(script, NUMBA_CACHE_LOCATOR_CLASSES="IPythonCacheLocator", NUMBA_CPU_NAME="generic")
    lanes, *shares = done.stdout.split()
    assert lanes == "8" and done.stderr.count("Compiling") == 1
    here = probabilities(trained(images(90, (12, 12), lit=0.2), **chosen))
    np.testing.assert_allclose(np.array(shares, float), here.ravel(), atol=1e-5)


def test_a_damaged_cache_is_compiled_again(tmp_path):
    script = """
from nnlib.engine import program
from nnlib.engine.twins import reductions
from nnlib.engine.extensions import compiling, matrices
with program.cache_guard():
    print(compiling.compiled(reductions.sum_columns, matrices.KERNEL_SIGNATURE).cache_hits)
"""

    def outcome():
        return run(script, NUMBA_CACHE_DIR=str(tmp_path)).stdout.strip()

    assert (outcome(), outcome()) == ("0", "1")
    for pattern in ("*.nbc", "*.nbi"):
        [path] = tmp_path.rglob(pattern)
        path.write_bytes(path.read_bytes()[:-200])
        assert outcome() == "0"


def test_the_cache_is_named_after_the_core_and_the_engine():
    assert {path.parent.name for path in cache._FILES} == {"core", "engine", "extensions", "twins"}
    assert all(code.__qualname__.endswith(cache.SOURCES) for code in program.load().code.values())
