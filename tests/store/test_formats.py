"""`format-1` is a workspace that nnlib 0.1 wrote. `expected.json` is what 0.1 read from it, whole and cut short."""

import io
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from nnlib import InputError, Study, load_dataset, load_model, load_study
from nnlib.common.errors import NnlibError
from nnlib.results import delivery
from nnlib.search.definition.writing import from_json
from nnlib.store.backends import Store
from nnlib.store.revisions import find
from nnlib.store.runs import stored_runs
from tests.analysis.claims import check
from tests.search.helpers import search, small

OLD = Path(__file__).with_name("format-1")
EXPECTED = json.loads((OLD / "expected.json").read_text())


@pytest.fixture
def old(tmp_path):
    shutil.copytree(OLD / "journals", tmp_path / "optuna")
    shutil.copytree(OLD / "networks", tmp_path / "models")
    return tmp_path


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    search(small(), workspace := tmp_path_factory.mktemp("new"))
    return workspace


@pytest.mark.parametrize("expected", EXPECTED["studies"], ids=lambda one: f"{one['name']}-{one['lines']}")
def test_format_1_opens_with_the_same_tables_and_verdict(expected, old):
    journal = old / "optuna" / f"{expected['name']}.journal"
    journal.write_bytes(content := b"".join(journal.read_bytes().splitlines(keepends=True)[: expected["lines"]]))
    result = load_study(expected["name"], old)
    found = [result.findings.record.finished, result.best, result.model and result.model.name]
    assert found == [expected[name] for name in ("finished", "best", "model")]
    check(result.findings)
    scores = {*re.findall(r"[\d.]+%", expected["answer"])} - {"95%"}
    assert scores <= {*re.findall(r"[\d.]+%", " ".join([result.answer, *result.details]))}
    assert [run.key for run in stored_runs(find(Store(old), expected["name"]))] == expected["runs"]
    for name, text in expected["tables"].items():
        if name == "effects":  # 0.1 counted pruned trials, and pooled sampled values in fewer bins
            continue
        table = pd.read_csv(io.StringIO(text))
        given = pd.read_csv(io.StringIO(result.tables[name].to_csv(index=False, float_format="%.7g")))
        given = given.sort_values("trial", ignore_index=True) if name == "trials" else given
        pd.testing.assert_frame_equal(given[table.columns], table, rtol=1e-5)
    assert journal.read_bytes() == content
    if result.model:
        assert np.sum(result.findings.record.errors.confusion) == 18


@pytest.mark.parametrize("name", EXPECTED["probabilities"])
def test_format_1_predicts_the_same(name, old):
    rows = pd.DataFrame(EXPECTED["rows"], columns=list("abc"))
    np.testing.assert_allclose(load_model(name, old).probabilities(rows), EXPECTED["probabilities"][name], atol=1e-5)


def test_format_1_owns_up_to_a_saved_model_that_is_not_the_recommended_one(old):
    result, saved = load_study("front", old), "most accurate, fastest within a point"
    assert (result.recommended, result.findings.record.winner) == ("best balance", saved)
    assert "The saved model is another: an earlier nnlib chose the “most accurate” network." in result.answer
    assert result.summary()["model_score"] == result.findings.record.correct[saved][0].mean()
    assert load_model("front:most accurate", old).settings == load_model("front", old).settings
    with pytest.raises(InputError, match=r"front@1:best balance has no model .* run: nnlib run"):
        load_model("front:best-balance", old)


def test_running_an_old_study_again_makes_a_revision_and_says_why(old, monkeypatch, capsys):
    monkeypatch.chdir(OLD)
    before = load_study("halved", old).answer
    searched = search(Study(**from_json(find(Store(old), "halved").get("recipe"))), old)
    assert "halved@1 was trained by another version of nnlib" in capsys.readouterr().err
    assert (searched.revision.reference, searched.networks) == ("halved@2", 6 * 6 * 2 + 5 * 2 * 2 + 2)  # cross-fitted
    assert load_study("halved@1", old).answer == before


def test_an_unfinished_old_study_is_not_promised_to_be_continued(old, monkeypatch):
    journal, said = old / "optuna" / "halved.journal", []
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:6]))
    monkeypatch.setattr(delivery, "Publisher", MagicMock())
    monkeypatch.setattr(delivery, "deliver", MagicMock())
    delivery.write_reports(["halved"], Store(old), said.append)
    assert said[0].startswith("halved@1 is unfinished. To train it anew in this version, run: ")


def test_a_newer_format_is_refused(old):
    journal = old / "optuna" / "front.journal"
    journal.write_text(journal.read_text().replace('"format":1', '"format":3'))
    with pytest.raises(InputError, match="format 3 by a newer nnlib"):
        load_study("front", old)


def test_any_metric_can_be_computed_from_a_finals_predictions(new):
    result, test = load_study("small", new), load_dataset("digits").test
    record = result.findings.record
    assert (record.scored.labels == test.labels).all()
    for option, predictions in record.predictions.items():
        accuracies = result.curves.set_index(["option", "seed", "epoch"]).loc[option, :, 3]["test_accuracy"]
        np.testing.assert_allclose(
            (predictions.argmax(axis=2) == record.scored.labels).mean(axis=1), accuracies, atol=1e-6
        )
    exact = log_loss(test.labels, load_model("small", new).network.probabilities(test.inputs))
    stored = -record.predictions[record.winner][0, np.arange(len(test)), record.scored.labels].mean(dtype=float)
    assert stored == pytest.approx(exact, rel=1e-3)


def test_every_trial_has_its_own_seconds_and_a_final_those_of_its_own_seeds(new):
    revision, record = find(Store(new), "small"), load_study("small", new).findings.record
    finals = [final for _, final in revision.chosen().values()]
    for table, trials in ((record.trials, revision.counted()), (record.finals, finals)):
        means = np.array([trial.curves.seconds.mean(axis=1) for trial in trials])
        expected = np.quantile(means, [0, 0.5, 1], axis=1).T
        np.testing.assert_allclose(table[["epoch_seconds_low", "epoch_seconds", "epoch_seconds_high"]], expected, 1e-5)
        assert means.min() > 0


def test_a_journal_damaged_in_the_middle_is_left_alone(new, tmp_path):
    copy = Path(shutil.copytree(new / "optuna", tmp_path / "optuna"), "small.journal")
    copy.write_bytes(damaged := copy.read_bytes().replace(b'"user_attr"', b"user_attr", 1))
    with pytest.raises(NnlibError, match="is damaged"):
        search(small(), tmp_path)
    assert copy.read_bytes() == damaged


def test_a_database_of_another_schema_is_named_and_left_as_it_is(tmp_path):
    path = tmp_path / "old.db"
    optuna.storages.RDBStorage(url := f"sqlite:///{path}").engine.dispose()
    with closing(sqlite3.connect(path)) as database:
        database.executescript("UPDATE alembic_version SET version_num = 'v2.4.0.a'; DROP TABLE trial_heartbeats")
    content = path.read_bytes()
    for attempt in (lambda: search(small(), tmp_path, url=url), lambda: load_study("small", tmp_path, url)):
        with pytest.raises(NnlibError, match=r"schema v2\.4\.0\.a.*optuna storage upgrade"):
            attempt()
    assert path.read_bytes() == content


def test_reading_a_database_adds_no_tables_to_it(tmp_path):
    (path := tmp_path / "empty.db").touch()
    with pytest.raises(InputError, match="nothing has been run"):
        load_study("small", tmp_path, f"sqlite:///{path}")
    assert not path.read_bytes()
