"""A user's table through the commands: a number to predict, and a rare class."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error, recall_score

from nnlib import train
from tests.end_to_end.helpers import nnlib
from tests.tracking.helpers import query


def test_a_built_in_study_learns_prices_and_submits_them_in_their_units(cli, workspace, monkeypatch):
    monkeypatch.chdir(workspace)
    random = np.random.default_rng(0)
    houses = pd.DataFrame(
        {"Id": range(400), "area": random.uniform(40, 200, 400), "town": random.choice([*"xyz"], 400)}
    )
    houses["price"] = (3000 * houses["area"] + 100_000 * (houses["town"] == "x")).round()
    houses[:300].to_csv(workspace / "train.csv", index=False)
    houses[300:].drop(columns="price").to_csv(workspace / "test.csv", index=False)
    options = "--data train.csv --test test.csv --metric mae --tune learning_rate=0.03 --seeds 1 --final-seeds 2"
    options += " --ensemble --baselines"
    found = cli("run", "batch-norm", *options.split(), "--set", "batch_size=16", "--set", "hidden=16", "--json")

    submission = pd.read_csv(found["submission"])
    assert list(submission) == ["Id", "price"]
    assert mean_absolute_error(houses["price"][300:], submission["price"]) < 30_000  # a constant is 120,000 off
    assert 100 < found["model_score"] < 30_000 < found["baselines"]["constant"]
    assert "refit" not in " ".join(found["details"])  # cross-fitted, so the saved model makes it
    predicted = pd.read_csv(io.StringIO(nnlib("predict", "batch-norm", "test.csv", cwd=workspace).stdout))
    assert predicted.equals(submission)
    logged = [score for (score,) in query(workspace, "SELECT value FROM latest_metrics WHERE key = 'test_mae'")]
    assert sorted(logged) == pytest.approx(sorted(option["score"] for option in found["options"]), rel=1e-5)


def test_a_rare_class_is_found_and_plain_accuracy_stands_beside_the_score(workspace, capsys):
    inputs = np.random.default_rng(0).normal(size=(3000, 2))
    labels = (inputs[:, 0] + np.random.default_rng(1).normal(size=3000) > 2.5).astype(int)
    data, (new, truth) = (inputs[:2000], labels[:2000]), (inputs[2000:], labels[2000:])
    result = train(data, (new, truth), epochs=10, report=False, workspace=workspace)
    predicted = result.model.predict(new)
    assert recall_score(truth, predicted) > 0.7
    assert result.score == pytest.approx(recall_score(truth, predicted, average="macro"))
    assert result.test_accuracy == pytest.approx(np.mean(predicted == truth))
    assert "Classification, scored by balanced accuracy, with classes weighted" in capsys.readouterr().err
