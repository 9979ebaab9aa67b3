import re
from dataclasses import replace

import numpy as np
import pytest

from nnlib.analysis import analyse
from nnlib.common.records import Axis
from tests.analysis.synthetic import EVERY_SHAPE, RATES, by_shape, efficiency, study, widened

PAIR = {"activation": Axis(["tanh", "relu"])}


def pair(tanh, relu):
    return analyse(replace(study(PAIR), correct={"tanh": tanh, "relu": relu}))


def right_on_first(counts):
    return np.arange(600) < np.array(counts)[:, None]


@pytest.mark.parametrize("shape", EVERY_SHAPE)
def test_every_shape_of_study_gets_an_answer_in_words(shape):
    record = EVERY_SHAPE[shape]()
    findings = analyse(record)
    words = " ".join([findings.answer, *(f"{found.text} {found.command}" for found in findings.diagnoses)])
    assert findings.answer.endswith(".")
    assert not re.search(r"\b(nan|inf|None(?! of))\b|np\.", words)
    assert list(findings.options["option"]) == list(record.finals["option"])
    assert ("unfinished" in findings.answer.lower()) != record.finished


def test_a_clear_winner_is_named_with_its_lead():
    findings = pair(right_on_first([480] * 10), right_on_first([540] * 10))
    assert findings.best == ["relu"]
    assert re.search(r"winner is relu, with 90.0% test accuracy: 10.0 points .* ahead of tanh", findings.answer)
    assert "approximate" not in findings.answer


def test_a_tie_from_noisy_seeds_asks_for_more_seeds():
    noisy = np.random.default_rng(0).random((10, 600)) < np.array([0.78, 0.97] * 5)[:, None]
    findings = pair(noisy, np.random.default_rng(1).random((10, 600)) < 0.92)
    assert findings.best == ["relu", "tanh"]
    seeds = re.search(r"could be hiding; about (\d+) final seeds would probably settle it", findings.answer)[1]
    assert f"nnlib run shape --final-seeds {seeds}" in [found.command for found in findings.diagnoses]


def test_a_tie_from_different_rows_asks_for_more_test_data():
    findings = pair(right_on_first([540] * 10), right_on_first([546] * 10)[:, ::-1])
    assert "cannot be told apart" in findings.answer
    assert "only more test data" in findings.answer


def test_identical_options_tie():
    findings = analyse(EVERY_SHAPE["identical"]())
    assert len(findings.best) == 4
    assert "exactly the same test rows" in findings.answer


def test_a_diverged_seed_counts_against_its_option():
    findings = pair(right_on_first([0] + [600] * 9), right_on_first([570] * 10))
    assert list(findings.options["test_accuracy"]) == pytest.approx([0.9, 0.95])


@pytest.mark.parametrize(
    ("relu_seconds", "expected"),
    [
        (0.001, "cheapest of the best is relu, which trains in 0.020 s against 0.040 s"),
        (0.00195, "cheapest of the best is relu, by arithmetic; the quickest timings overlap"),
        (0.002, "None of the best is measurably cheaper"),
    ],
)
def test_faster_needs_a_gap_beyond_the_spread_between_seeds(relu_seconds, expected):
    record = study(PAIR, seed_noise=0, seconds=lambda s: relu_seconds if s["activation"] == "relu" else 0.002)
    assert expected in analyse(record).answer


def test_few_seeds_make_the_verdict_approximate():
    assert "only 3 final seeds the verdict is approximate" in analyse(study(final_seeds=3)).answer


def test_a_widened_comparison_has_two_answers():
    stated, wider, *_ = analyse(widened()).sentences
    assert re.match(r"Within the stated 0.01 to 0.1, .* and 0.1 cannot be told apart", stated)
    assert "0.32" not in stated
    assert "widened, the winner is learning rate 0.32" in wider


def test_widened_tuning_is_answered_on_validation():
    rates = {"learning_rate": replace(RATES["learning_rate"], values=[0.01, 0.03], high=0.01)}
    assert "(hidden neurons 20x1, learning rate 0.01); widening the range raised it to 93.0%" in (
        analyse(study(tune=rates)).answer
    )


def test_a_trade_off_names_each_recommendation():
    answer = analyse(efficiency()).answer
    assert all(role in answer for role in ("most accurate", "fastest within a point", "best balance"))


def test_speed_counts_the_seeds_that_never_arrive():
    record = study(PAIR, target=0.5)
    curves = record.final_curves
    arrival = np.where(curves["option"] == "tanh", 3 + curves["seed"] % 2, np.where(curves["seed"] < 4, 2, 99))
    findings = analyse(replace(record, final_curves=curves.assign(test_accuracy=1.0 * (curves["epoch"] >= arrival))))
    speed = findings.speed.table
    assert speed[["reached", "epochs", "seconds"]].to_numpy().tolist() == [[10, 3, 0.006], [4, np.inf, np.inf]]
    assert "is tanh, in 3 epochs; with relu, most seeds never do" in findings.answer


def test_fewer_epochs_may_still_take_longer():
    record = study(PAIR, target=0.5, seconds=lambda s: 0.01 if s["activation"] == "tanh" else 0.001)
    curves = record.final_curves
    arrived = curves["epoch"] >= np.where(curves["option"] == "tanh", 2, 5)
    summary = analyse(replace(record, final_curves=curves.assign(test_accuracy=1.0 * arrived))).speed.summary
    assert "tanh, in 2 epochs, against 5 for relu. By the clock, relu gets there first" in summary


def test_effects_are_in_accuracy_and_zero_for_a_setting_that_does_nothing():
    effects = analyse(study(tune=RATES | PAIR, skill=by_shape)).effects.set_index("setting")
    assert effects["effect"].to_dict() == pytest.approx(
        {"hidden": 0.23, "learning_rate": 0.02 * np.log(0.1 / 0.03), "activation": 0}
    )
    assert list(effects["noise"]) == pytest.approx([0.003 * np.std(range(5), ddof=1)] * 3)


def test_a_handful_of_test_rows_is_owned_up_to():
    record = study()
    few = replace(record, correct={option: right[:, :8] for option, right in record.correct.items()})
    assert "only 8 test rows" in analyse(few).answer
    assert "test rows, the intervals" not in analyse(record).answer
