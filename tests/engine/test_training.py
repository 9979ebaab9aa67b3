import io
import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from nnlib.common.errors import InputError
from nnlib.core import Settings
from nnlib.engine import Examples, Training, memory_needed, threads
from nnlib.engine import training as engine
from tests.engine.helpers import assert_same_bits, images, probabilities, trained, untrained
from tests.engine.test_own_settings import ERF

EVERYTHING = {"batch_norm": True, "dropout": 0.2, "augment": "elastic", "schedule": "cosine", "weight_decay": 0.01}


@pytest.mark.parametrize("extras", [{"hidden": "600-300"}, {"hidden": "20-2000"}, {"hidden": "400-30", **EVERYTHING}])
def test_no_bit_depends_on_threads_or_on_where_training_pauses(extras, monkeypatch):
    examples, chosen = images(450, (20, 20), lit=0.2), {"batch_size": 128, "epochs": 3, **extras}
    whole = trained(examples, **chosen)

    monkeypatch.setattr(engine, "_OPERATIONS_A_CALL", 0)  # a step at a time
    paused = untrained(examples, **chosen)
    paused.advance(3, threads=2, seconds=0)
    assert paused.epoch == len(paused.curves.seconds) == 1
    saved = io.BytesIO()
    np.savez(saved, allow_pickle=False, **paused.checkpoint())
    saved.seek(0)
    resumed = untrained(examples, checkpoint=np.load(saved), **chosen)
    resumed.advance(3, threads=2, seconds=0)
    assert resumed.epoch == 2
    resumed.advance(3, threads=11)

    assert_same_bits(resumed, whole)
    assert resumed.curves.seconds[0] == paused.curves.seconds[0] and (resumed.curves.seconds > 0).all()


def test_a_diverged_network_has_no_loss_and_nothing_right():
    training = trained(images(), learning_rate=1e38, weight_decay=1, optimizer="sgd", epochs=2)
    assert training.diverged and training.epoch == 2
    assert np.isnan([training.curves.train_loss, training.curves.loss]).all() and not training.curves.score.any()
    assert np.isnan(probabilities(training)).all()


def test_divergence_in_the_very_last_step_is_seen_without_scored_rows():
    chosen = Settings.of(optimizer="sgd", batch_size="all", learning_rate=1e38, weight_decay=1e3)
    training = Training(images(), chosen, 0, np.arange(90))
    training.advance(1)
    assert training.diverged


@pytest.mark.parametrize("hidden", [10, 50])
def test_a_network_depends_on_its_own_rows_alone_however_they_are_stored(hidden, tmp_path):
    examples, chosen = images(300, (12, 12), lit=0.2), Settings.of(hidden=hidden)
    rows, scored = np.arange(299, 200, -1), np.arange(50)
    others = examples.inputs.copy()
    others[50:201] = 1
    np.save(tmp_path / "inputs.npy", others)
    picked = np.concatenate([rows, scored])
    ways = [
        (replace(examples, inputs=np.load(tmp_path / "inputs.npy", mmap_mode="r")), rows, scored),
        (
            Examples(np.asfortranarray(examples.inputs[picked], float), np.uint8(examples.labels[picked]), 3),
            np.arange(99),
            99 + scored,
        ),
    ]
    one, other = (Training(given, chosen, 2**70, *split) for given, *split in ways)
    one.advance(2)
    other.advance(2)
    assert_same_bits(one, other)


def test_idle_moments_go_to_zero_and_not_through_denormal_numbers():
    examples = images(3000)
    examples.inputs[1:, 0] = 0
    moments = trained(examples, hidden=3, batch_size=1, epochs=1, activation="tanh", optimizer="sgd", momentum=0.5)
    assert not moments.checkpoint()["moments"][0, :3].any()


@pytest.mark.parametrize(
    "chosen",
    [
        {"hidden": 3000},
        {"hidden": "200x3", "batch_size": "all", "activation": "isru", **EVERYTHING},
        {"hidden": 2000, "optimizer": "sgd", "batch_size": 128, "activation": "sigmoid"},
    ],
)
def test_the_memory_estimate_covers_the_peak_without_great_excess(chosen):
    examples = images(600, (10, 10))
    trained(examples, epochs=1)  # loads the engine
    tracemalloc.start()
    trained(examples, epochs=2, **chosen)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= memory_needed(Settings.of(**chosen), 100, 3, 400) <= 1.5 * peak


def test_mismatches_are_refused_before_training():
    examples, rows = images(), np.arange(9)
    for message, (given, *picked) in [
        ("from 0 to 1", (replace(examples, classes=2), rows)),
        ("whole numbers", (replace(examples, labels=examples.labels / 1), rows)),
        ("for each of 5 labels", (replace(examples, labels=examples.labels[:5]), rows)),
        ("not images of", (replace(examples, image_shape=(4, 4)), rows)),
        ("no rows", (examples, rows[:0])),
        ("from 0 to 89", (examples, rows, rows + 82)),
        ("from 0 to 89", (examples, rows - 1)),
        ("from 0 to 89", (examples, rows > 3)),
        ("another network", (examples, rows, rows, untrained(examples, hidden=7).checkpoint())),
    ]:
        with pytest.raises(InputError, match=message):
            Training(given, Settings(), 0, *picked)


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(wall=0.0, processor=0.0)
    monkeypatch.setattr(
        threads, "time", SimpleNamespace(perf_counter=lambda: clock.wall, process_time=lambda: clock.processor)
    )
    monkeypatch.setattr(threads, "numba", SimpleNamespace(get_num_threads=lambda: 8, set_num_threads=int))
    return clock


def test_threads_do_not_give_way_to_a_coarse_clock(clock, monkeypatch):
    monkeypatch.setattr(threads, "_LEAST_SECONDS", 0.25)  # as on Windows
    team = threads.Team()
    for _ in range(300):
        with team.claim(4) as granted:
            clock.wall += 0.003
            clock.processor = 4 * int(clock.wall * 64) / 64
        assert granted == 4


def test_threads_give_way_while_other_programs_have_the_cores(clock):
    team = threads.Team()

    def second_with(free_cores):
        with team.claim(4) as granted:
            clock.wall, clock.processor = clock.wall + 1, clock.processor + min(granted, free_cores)
        return granted

    assert [second_with(4) for _ in range(3)] == [4, 4, 4]
    assert [second_with(2) for _ in range(13)] == [4, *[2] * 10, 4, 2]


@pytest.mark.parametrize(("scored", "activation"), [(300_000, "tanh"), (1, ERF)], ids=["scoring", "called back"])
def test_a_call_is_kept_short_whatever_takes_the_time(monkeypatch, scored, activation):
    """Ctrl-C waits for its end."""
    settings = Settings.of(hidden="4x40", batch_size=1, activation=activation)
    training, steps = Training(images(), settings, 0, np.arange(2), np.zeros(scored, int)), []
    monkeypatch.setattr(training._binding, "call", lambda entry, threads, rates, count, score: steps.append(count))
    training.advance(1000)
    assert sum(steps) == 2000 and max(steps) < 100
