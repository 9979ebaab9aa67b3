import re
from dataclasses import replace

import numpy as np
import pytest

from nnlib.analysis import analyse
from nnlib.analysis.wording import Printed
from nnlib.common.metrics import ACCURACY
from nnlib.common.records import Axis
from tests.analysis.claims import check
from tests.analysis.synthetic import EVERY_SHAPE, RATES, by_shape, efficiency, study, widened, with_model

PAIR = {"activation": Axis(["tanh", "relu"])}


def pair(tanh, relu):
    return analyse(with_model(replace(study(PAIR), correct={"tanh": tanh, "relu": relu})))


def right_on_first(counts):
    return np.arange(600) < np.array(counts)[:, None]


@pytest.mark.parametrize("shape", EVERY_SHAPE)
def test_every_shape_of_study_gets_an_answer_in_words(shape):
    record = EVERY_SHAPE[shape]()
    findings = analyse(record)
    words = " ".join(
        [findings.answer, *findings.details, *(f"{found.text} {found.command}" for found in findings.diagnoses)]
    )
    check(findings)
    assert not re.search(r"\b(nan|inf|None(?! of))\b|np\.", words)
    assert list(findings.options["option"]) == list(record.finals["option"])
    assert ("unfinished" in findings.answer.lower()) != record.finished


def test_a_clear_winner_is_named_with_its_lead():
    findings = pair(right_on_first([480] * 10), right_on_first([540] * 10))
    assert findings.best == ["relu"]
    assert findings.sentences[:2] == [
        "Use relu: it wins, with 90.0% test accuracy.",
        "The winner clearly beats tanh, by 10.0 points.",
    ]
    assert "Validation preferred tanh" not in findings.answer  # they tied there
    assert "approximate" not in findings.answer


def test_a_printed_gap_is_that_of_the_printed_scores():
    printed = Printed(ACCURACY, 0.9266)
    assert (printed.span(0.9266, 0.9104), printed.gap(0.9266, 0.9104)) == ("91.0% to 92.7%", "1.7 points")


def test_validation_chooses_among_the_best_but_never_a_beaten_option():
    record = study(PAIR, skill=lambda settings: 0.9 + 0.05 * (settings["activation"] == "tanh"))
    rows = right_on_first([540] * 10)
    tie = analyse(replace(record, correct={"tanh": rows, "relu": right_on_first([546] * 10)[:, ::-1]}))
    assert (tie.best, tie.recommended) == (["relu", "tanh"], "tanh")
    assert tie.answer.startswith("Use tanh, which reaches 90.0% test accuracy. There is no clear winner")
    assert "could still differ" in tie.answer
    shifted = analyse(with_model(replace(record, correct={"tanh": right_on_first([300] * 10), "relu": rows})))
    assert shifted.recommended == "relu"
    assert "Validation preferred tanh, but the test rows do not bear that out." in shifted.answer


def test_identical_options_tie_and_the_choice_does_not_matter():
    findings = analyse(EVERY_SHAPE["identical"]())
    assert len(findings.best) == 4
    assert (
        "(100.00%), so validation chose, on a tie-break. The choice among the best does not matter" in findings.answer
    )


def test_a_diverged_seed_counts_against_its_option():
    findings = pair(right_on_first([0] + [600] * 9), right_on_first([570] * 10))
    assert list(findings.options["test_accuracy"]) == pytest.approx([0.9, 0.95])


@pytest.mark.parametrize(("relu_seconds", "is_quicker"), [(0.001, True), (0.00195, False)])
def test_quicker_needs_a_gap_beyond_the_spread_between_seeds(relu_seconds, is_quicker):
    record = study(PAIR, seed_noise=0, seconds=lambda s: relu_seconds if s["activation"] == "relu" else 0.002)
    assert ("relu trains quickest: 0.020 s against 0.040 s" in analyse(record).answer) == is_quicker
    assert ("quickest" in analyse(record).answer) == is_quicker


def test_few_seeds_make_the_verdict_approximate():
    assert "only 3 final seeds the verdict is approximate" in analyse(study(final_seeds=3)).answer


def test_a_widened_comparison_answers_for_the_stated_range_below():
    findings = analyse(widened())
    assert findings.answer.startswith("Use learning rate 0.32: it wins")
    assert "beyond the stated 0.01 to 0.1" in findings.answer
    assert findings.details[0].startswith("If you must keep to the stated 0.01 to 0.1, take learning rate 0.1,")


def test_widened_tuning_is_answered_on_validation():
    rates = {"learning_rate": replace(RATES["learning_rate"], values=[0.01, 0.03], high=0.01)}
    assert "(hidden neurons 20x1, learning rate 0.01); widening the range raised it to 93.0%" in (
        " ".join(analyse(study(tune=rates)).details)
    )


def test_a_trade_off_recommends_its_best_balance_and_leads_with_its_cost():
    findings = analyse(efficiency())
    assert findings.recommended == "fastest within a point, best balance"
    assert re.match(r"Use the best balance: it trains in [\d.]+ s and reaches", findings.answer)
    assert "The most accurate on validation" in findings.answer


def test_speed_counts_the_seeds_that_never_arrive():
    record = study(PAIR, target=0.5)
    curves = record.final_curves
    arrival = np.where(curves["option"] == "tanh", 3 + curves["seed"] % 2, np.where(curves["seed"] < 4, 2, 99))
    findings = analyse(replace(record, final_curves=curves.assign(test_accuracy=1.0 * (curves["epoch"] >= arrival))))
    speed = findings.speed.table
    assert speed[["reached", "epochs", "seconds"]].to_numpy().tolist() == [[10, 3, 0.006], [4, np.inf, np.inf]]
    assert findings.answer.startswith("The first to reach 50% test accuracy is tanh, in 3 epochs. With relu, most")


def test_fewer_epochs_may_still_take_longer():
    record = study(PAIR, target=0.5, seconds=lambda s: 0.01 if s["activation"] == "tanh" else 0.001)
    curves = record.final_curves
    arrived = curves["epoch"] >= np.where(curves["option"] == "tanh", 2, 5)
    summary = analyse(replace(record, final_curves=curves.assign(test_accuracy=1.0 * arrived))).speed.summary
    assert "tanh, in 2 epochs, against 5 for relu. By the clock, relu reaches the target sooner" in summary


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


def test_a_missing_model_is_said_to_have_diverged_only_if_it_did():
    record = replace(study(), winner=None)
    assert "The record names no saved model." in analyse(record).answer
    assert "its training on all rows diverged" in analyse(replace(record, saved_networks=0)).answer


def test_many_rates_that_tie_are_named_by_their_span():
    rates = {"learning_rate": Axis([0.01, 0.02, 0.03, 0.04, 0.05, 0.06])}
    assert "among 6 values of learning rate between 0.01 and 0.06" in analyse(study(rates, {}, lambda s: 0.9)).answer


@pytest.mark.parametrize(("first", "is_poor"), [(480, True), (545, False)])
def test_a_saved_seed_far_below_its_options_score_is_owned_up_to(first, is_poor):
    findings = pair(right_on_first([first] + [550] * 9), right_on_first([300] * 10))
    assert ("poor_seed" in check(findings)) == ("a poor one: it scores 80.0%" in findings.answer) == is_poor


@pytest.mark.parametrize(
    ("half", "sentence"),
    [
        (480, "More rows would probably help: the last step still gained 10.0 points."),
        (540, "The last step brought no clear gain, so more rows may not help."),
    ],
)
def test_a_learning_curve_says_whether_more_rows_would_help(half, sentence):
    record = study({"train_share": Axis([1.0, 0.25, 0.5])})
    right = {1.0: 540, 0.25: 400, 0.5: half}
    correct = {final.option: right_on_first([right[final.train_share]] * 10) for final in record.finals.itertuples()}
    assert analyse(with_model(replace(record, correct=correct))).sentences[1] == sentence
