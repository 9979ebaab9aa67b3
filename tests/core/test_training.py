import io
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from nnlib.common.errors import InputError
from nnlib.core import Rows, Stack, State, Task, advance, fit
from nnlib.core.epoch import Epoch
from tests.core.helpers import assert_same_state, blobs, stack_of, task_of

EVERYTHING = {"batch_norm": True, "dropout": 0.2, "augment": "elastic", "schedule": "cosine", "weight_decay": 0.01}


@pytest.mark.parametrize(
    ("shared", "mate"),
    [
        ({"optimizer": "sgd", "hidden": "4x5"}, {"weight_decay": 0.5}),
        ({"optimizer": "rmsprop", "momentum": 0.5, "hidden": 20}, {"momentum": 0.9, "rms_decay": 0.5}),
        ({"optimizer": "adam", "hidden": "70-9", **EVERYTHING}, {"dropout": 0.6}),
    ],
)
def test_a_network_alone_matches_itself_in_a_stack_beside_a_diverging_mate(shared, mate):
    task = task_of(features=9, image_shape=(3, 3))
    shared = shared | {"batch_size": 7, "learning_rate": 0.05}
    alone, alone_curves = advance(task, stack_of(seeds=(7,), **shared), None, 3)
    diverging = {"learning_rate": 1e38, "weight_decay": 1}
    state, curves = advance(task, stack_of(diverging, {}, mate, seeds=(2**70, 7), **shared), None, 3)

    for name, tensor in alone.tensors.items():
        np.testing.assert_allclose(state.tensors[name][1, :, 1], tensor[0, :, 0], rtol=1e-5, atol=1e-6, err_msg=name)
    np.testing.assert_allclose(curves.train_loss[1, 1], alone_curves.train_loss[0, 0], rtol=1e-5)
    np.testing.assert_array_equal(curves.correct[1, 1], alone_curves.correct[0, 0])
    assert len(set(curves.loss[:, 1:, -1].ravel())) == 4
    assert curves.diverged.tolist() == [[True, False, False]] * 2
    assert np.isnan(curves.loss[:, 0]).all() and np.isnan(curves.train_loss[:, 0]).all()
    assert not curves.accuracy[:, 0].any() and not curves.correct[:, 0].any()


def test_divergence_in_the_very_last_step_is_seen_without_scored_rows():
    task = Task(task_of().train, None, 3)
    stack = stack_of(optimizer="sgd", batch_size="all", learning_rate=1e38, weight_decay=1e3)
    assert advance(task, stack, None, 1)[1].diverged.all()


@pytest.mark.parametrize("extras", [{}, EVERYTHING])
def test_no_bit_depends_on_threads_or_on_where_training_pauses(extras):
    task = task_of(rows=300, features=400, image_shape=(20, 20))
    stack = stack_of(hidden="400-300", batch_size=128, epochs=3, **extras)
    whole, whole_curves = advance(task, stack, None, 3)

    state, first = advance(task, stack, None, 3, threads=2, seconds=0)
    assert state.epoch == len(first.epoch_seconds) == 1
    saved = io.BytesIO()
    np.savez(saved, **state.arrays())
    saved.seek(0)
    state, rest = advance(task, stack, State.from_arrays(np.load(saved)), 3, threads=3)

    assert_same_state(state, whole)
    assert_same_state(advance(task, stack, None, 3, threads=11)[0], whole)
    np.testing.assert_array_equal(np.dstack([first.loss, rest.loss]), whole_curves.loss)


@pytest.mark.parametrize("layer", ["default", "workqueue"])
def test_threads_serve_two_callers_at_once_and_a_forked_child(layer):
    script = """
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from nnlib.core import fit, threads

threads.WORTH_A_QUEUE = 0

def train(threads):
    return fit(np.eye(300), np.arange(300) % 3, hidden=300, epochs=9, threads=threads).weights[0].tobytes()

results = [train(1), train(2), *ThreadPoolExecutor(3).map(train, [2, 2, 2])]
if "fork" in multiprocessing.get_all_start_methods():
    results.append(multiprocessing.get_context("fork").Pool(1).apply_async(train, [2]).get(60))
assert len(set(results)) == 1
"""
    chosen = os.environ | {"NUMBA_THREADING_LAYER": layer}
    done = subprocess.run([sys.executable, "-c", script], env=chosen, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_selected_trials_carry_on_as_they_would_have():
    task, stack = task_of(), stack_of(*({"learning_rate": rate} for rate in (0.1, 0.2, 0.3)), seeds=(0, 1))
    kept = advance(task, stack, None, 1)[0].select([2, 0])
    kept, _ = advance(task, Stack((stack.trials[2], stack.trials[0]), stack.seeds), kept, 2)
    assert_same_state(kept, advance(task, stack, None, 2)[0].select([2, 0]))


@pytest.mark.parametrize("batch_size", [1, 4, 10, 99, "all"])
def test_each_seed_meets_each_of_its_rows_once_in_a_new_order(batch_size):
    picks = np.array([range(10), range(5, 15)])
    task = Task(Rows(np.arange(15, dtype=np.float32)[:, None], np.zeros(15, int), picks), None, 2)
    stack = stack_of(seeds=(0, 1), batch_size=batch_size)
    state = State.initial(stack, 1, 2)
    orders = []
    for state.epoch in range(2):
        orders.append(np.hstack([inputs for inputs, _ in Epoch(task, stack, state, 1).batches()])[:, :, 0, 0])
        np.testing.assert_array_equal(np.sort(orders[-1]), picks)
    assert (orders[0] != orders[1]).any()


def test_picks_from_a_read_only_memory_map_equal_the_rows_themselves(tmp_path):
    inputs, labels = blobs(1500)
    np.save(tmp_path / "inputs.npy", inputs)
    mapped = np.load(tmp_path / "inputs.npy", mmap_mode="r")
    order = np.array([np.arange(1500), np.arange(1500)[::-1]])
    task = Task(Rows(mapped, labels, order[:, :99]), Rows(mapped, labels, order[:, 99:]), 3)
    _, curves = advance(task, stack_of(seeds=(0, 1)), None, 2)

    train, scored = order[1, :99], order[1, 99:]
    task = Task(Rows(inputs[train], labels[train]), Rows(inputs[scored], labels[scored]), 3)
    stack = stack_of(seeds=(1,))
    state, _ = advance(task, stack, None, 2)
    np.testing.assert_array_equal(
        curves.correct[1, 0], state.network(stack, 0, 0).predict(inputs[scored]) == labels[scored]
    )


def test_batch_norm_survives_a_last_batch_of_one_row():
    _, curves = advance(task_of(rows=9), stack_of(batch_norm=True, batch_size=4), None, 2)
    assert np.isfinite(curves.loss).all()


@pytest.mark.parametrize(
    ("init", "activation", "deviation", "bias_deviation"),
    [
        ("auto", "relu", (2 / 300) ** 0.5, 0),
        ("auto", "tanh", (2 / 800) ** 0.5, 0),
        ("he", "tanh", (2 / 300) ** 0.5, 0),
        ("glorot", "relu", (2 / 800) ** 0.5, 0),
        ("normal", "sigmoid", 1, 1),
    ],
)
def test_first_weights_have_the_published_spread(init, activation, deviation, bias_deviation):
    stack = stack_of(hidden=500, init=init, activation=activation)
    network = State.initial(stack, 300, 10).network(stack, 0, 0)
    assert network.weights[0].std() == pytest.approx(deviation, rel=0.01)
    assert abs(network.weights[0].mean()) < deviation / 100
    assert network.biases[0].std() == pytest.approx(bias_deviation, abs=0.1)


@pytest.mark.parametrize(
    "settings",
    [
        {"hidden": 3000},
        {"hidden": "200x3", "batch_size": "all", "activation": "isru", **EVERYTHING},
        {"hidden": 2000, "optimizer": "sgd", "batch_size": 128, "activation": "sigmoid"},
    ],
)
def test_the_memory_estimate_covers_the_peak_without_great_excess(settings):
    task = task_of(rows=400, features=100, image_shape=(10, 10))
    stack = stack_of({}, {"learning_rate": 0.01}, seeds=(0, 1), **settings)
    advance(task, stack, None, 1)  # loads the compiled loops
    tracemalloc.start()
    advance(task, stack, None, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= stack.memory(100, 3, 400) <= 2.5 * peak


def test_mismatches_are_refused_before_training():
    task, stack = task_of(), stack_of()
    inputs, labels = blobs()
    for message, arguments in {
        "from 0 to 1": (Task(task.train, None, 2), stack, None),
        "no rows": (Task(Rows(inputs[:0], labels[:0]), None, 3), stack, None),
        "shape": (Task(task.train, Rows(inputs[:, :2], labels), 3), stack, None),
        "2 seeds": (Task(Rows(inputs, labels, np.zeros((2, 3), int)), None, 3), stack, None),
        "from 0 to 23": (Task(Rows(inputs, labels, np.array([[24]])), None, 3), stack, None),
        "not images": (task, stack_of(augment="affine"), None),
        "another stack": (task, stack, State.initial(stack_of(hidden=7), 5, 3)),
    }.items():
        with pytest.raises(InputError, match=message):
            advance(*arguments, 1)
    with pytest.raises(InputError, match="differ only in scalars"):
        stack_of({"hidden": 2}, {"hidden": 3})


@pytest.mark.parametrize(
    ("labels", "picks"),
    [([0, np.nan, 12], None), ([0, 1.5, 1], None), ([[0], [1], [1]], None), ([0, 1, 1], [[True]]), ([0, 1, 1], [0, 1])],
)
def test_labels_and_picks_that_could_not_serve_as_indices_are_refused(labels, picks):
    with pytest.raises(InputError, match="Picks" if picks else "Labels"):
        Rows(np.ones((3, 2)), np.array(labels), picks and np.array(picks))


def test_the_types_and_strides_of_the_arrays_change_nothing():
    inputs, labels = blobs(9000)
    plain, odd = Rows(inputs, labels), Rows(np.asfortranarray(inputs, float), labels.astype(np.uint64))
    states = [advance(Task(rows, None, 3), stack_of(batch_size=12), None, 1)[0] for rows in (plain, odd)]
    np.testing.assert_array_equal(*(state.tensors["weights_0"] for state in states))


def test_a_cosine_schedule_stays_at_zero_past_its_end():
    task, stack = task_of(), stack_of(schedule="cosine", epochs=2)
    at_the_end, later = (advance(task, stack, None, epochs)[0].tensors["weights_0"] for epochs in (2, 5))
    np.testing.assert_array_equal(at_the_end, later)


def test_fit_learns_exclusive_or_from_integer_and_one_hot_labels_alike():
    inputs, labels = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    plain, one_hot = (fit(inputs, y, hidden=16, learning_rate=0.05, epochs=100) for y in (labels, np.eye(2)[labels]))
    assert plain.predict(inputs).tolist() == labels
    np.testing.assert_array_equal(plain.probabilities(inputs), one_hot.probabilities(inputs))


@pytest.mark.parametrize(
    ("inputs", "labels", "settings", "message"),
    [
        ([[1], [np.nan]], [0, 1], {}, "finite"),
        ([[1], [2]], ["cat", "dog"], {}, "numbers"),
        ([[1], [2]], [0.5, 1], {}, "whole numbers"),
        ([[1], [2]], [0, 1, 1], {}, "a row for each label"),
        ([[1], [2]], [0, 1], {"learning_rate": 1e30}, "diverged"),
    ],
)
def test_fit_says_what_is_wrong(inputs, labels, settings, message):
    with pytest.raises(InputError, match=message):
        fit(inputs, labels, **settings)


def test_importing_the_core_loads_no_toolkit():
    script = "import sys, nnlib.core; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in loaded
    assert not {"numba", "scipy", "sklearn", "pandas"} & set(loaded)


def test_training_needs_no_writable_cache_and_no_particular_processor():
    # A locator that finds no folder for an ordinary file is what a read-only installation and home leave Numba with.
    bare = {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator", "NUMBA_CPU_NAME": "generic"}
    script = """
import numba
import numpy as np
from nnlib.core import fit
network = fit(np.eye(70), np.arange(70) % 3, hidden="90-50", optimizer="sgd", learning_rate=0.1, epochs=3)
print(numba.config.CPU_NAME, *network.scores(np.eye(70)).ravel())
"""
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | bare, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    processor, *scores = done.stdout.split()
    here = fit(np.eye(70), np.arange(70) % 3, hidden="90-50", optimizer="sgd", learning_rate=0.1, epochs=3)
    assert processor == "generic"
    np.testing.assert_allclose(np.array(scores, float), here.scores(np.eye(70)).ravel(), atol=1e-5)
