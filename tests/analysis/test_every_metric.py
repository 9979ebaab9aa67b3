import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import root_mean_squared_error

from nnlib.analysis import analyse
from nnlib.analysis.wording import Printed
from nnlib.common.metrics import METRICS
from nnlib.common.records import ErrorAnalysis
from nnlib.results.study import StudyResult
from tests.analysis.rescored import rescored
from tests.analysis.synthetic import EVERY_SHAPE, by_shape, study

USUAL = study()


@pytest.mark.parametrize("name", METRICS)
def test_the_better_option_wins_in_the_metrics_own_terms(name, tmp_path):
    record, metric = rescored(USUAL, name), METRICS[name]
    result = StudyResult(analyse(record), tmp_path, tmp_path, None, None, 0, 0)
    scores = metric.score(record.predictions["20x1"], record.scored.labels)
    assert (
        f"Use 20x1: it wins, with {metric.phrase(Printed(metric, scores.mean()).score(scores.mean()))}" in result.answer
    )
    assert (result.options["behind"].diff()[1:] > 0).all()
    assert result.findings.speed.table["reached"][0] == 10
    summary = result.summary()
    top = summary["options"][0]
    assert (summary["metric"], summary["model_score"]) == (name, pytest.approx(scores[0]))
    assert top["interval"][0] < top["score"] == pytest.approx(scores.mean())
    assert top.get("test_accuracy") == (record.correct["20x1"].mean() if record.correct else None)


@pytest.mark.parametrize("shape", ["widened", "trade-off", "all diverged", "identical", "no finals", "one seed"])
def test_an_error_is_never_worded_as_an_accuracy(shape):
    findings = analyse(rescored(EVERY_SHAPE[shape](), "rmse"))
    texts = [findings.answer, *findings.details, findings.context, *(one.text for one in findings.diagnoses)]
    assert not re.findall(r"accura|points?\b|(?<!95)%|\bnan\b|highest|raised", " ".join(texts))


def test_the_labels_unit_changes_no_conclusion():
    record = study(skill=lambda settings: by_shape(settings) + settings["learning_rate"], pace=8)
    large, tiny = (analyse(rescored(record, "mae", unit)) for unit in (1e9, 1e-9))
    assert large.best == tiny.best
    assert [one.command for one in large.diagnoses] == [one.command for one in tiny.diagnoses] != []
    np.testing.assert_allclose(large.options["behind_margin"], 1e18 * tiny.options["behind_margin"])
    assert list(large.speed.table["epochs"]) == list(tiny.speed.table["epochs"])


def test_a_diverged_option_comes_last():
    findings = analyse(rescored(study(skill=lambda s: by_shape(s) * (s["hidden"] != "20x1")), "rmse"))
    assert (findings.best, findings.verdict.beaten[-1]) == (["10x2"], "20x1")
    assert "With 20x1, a diverged seed" in findings.answer
    assert findings.effects["effect"].max() < findings.record.about.data.chance


def test_repeated_rows_and_a_refit_are_in_the_answer():
    record = replace(rescored(USUAL, "rmse", repeats=np.arange(600) < 200), is_refitted=True)
    rest = np.mean([root_mean_squared_error(record.scored.labels[200:], p[200:]) for p in record.predictions["20x1"]])
    findings = analyse(record)
    assert f"200 repeat a training row; on the rest, 20x1 scores {rest:,.0f}." in findings.answer
    assert "The submission comes from a refit" in findings.details[-1]


def test_classes_that_are_not_scored_or_mostly_missed_or_rare_are_named():
    record = rescored(study(rows=100), "balanced_accuracy")
    about = replace(record.about, data=replace(record.about.data, classes=["no", "yes", "maybe"]))
    findings = analyse(replace(record, about=about, errors=ErrorAnalysis([[80, 0, 0], [12, 8, 0], [0, 0, 0]], [])))
    assert "No test row is of “maybe”, so it is not scored." in findings.details
    assert "With only 20 test rows of “yes”" in " ".join(findings.sentences + findings.details)
    assert findings.context.endswith("misses most test rows of “yes” (recall 40.0%: 8 of 20).")
    assert "50.0% test balanced accuracy" in findings.context


def test_a_log_loss_near_zero_is_not_written_out_to_its_last_digit():
    assert METRICS["log_loss"].text(1.8e-10) == "0.000000"
    assert METRICS["rmse"].text(1.8e-10) == "0.0000000001800"
