"""A user's file under a name that nnlib wants is left as it is."""

import re
import shutil
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage
from typer.testing import CliRunner

from nnlib import load_model, load_study, publish_experiment
from nnlib.cli.app import app
from nnlib.common.system.workspace import is_model, journal_path, journal_paths
from nnlib.report import Page
from tests.data.helpers import kaggle_frame, write

TESTS = Path(__file__).parents[1]


def nnlib(line):
    done = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_every_output_steps_aside_and_is_printed_and_found_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kaggle_frame().to_csv("train.csv", index=False)
    kaggle_frame().drop(columns="label").to_csv("test.csv", index=False)
    options = "--data train.csv --test test.csv --set epochs=1"
    study = f"run --name a --compare hidden=2,3 --seeds 2 --final-seeds 2 --workers 1 {options}"

    def everything():
        printed = nnlib(study) + nnlib(f"train {options} --set hidden=none")
        experiment = publish_experiment("e", "Title", "Answer.", pd.DataFrame({"a": [1]}))
        paths = re.findall(r"^(?:Model|Submission|Report|All reports): (.+?)(?: \(\d\))?$", printed, re.M)
        return [experiment, *map(Path, paths)]

    everything()
    theirs = [path for folder in ("reports", "models") for path in Path(folder).rglob("*.*") if path.is_file()]
    theirs.append(Path("optuna/a.journal"))
    for path in theirs:
        path.write_text("Mine")

    printed = everything()
    assert {path.suffix for path in printed} == {".html", ".npz", ".csv"}
    assert all(".nnlib." in path.name and path.stat().st_size > 100 for path in printed)
    assert tmp_path / "reports/index.nnlib.html" in printed
    assert [Path(line).name for line in nnlib("report").splitlines()] == ["a.nnlib.html", "index.nnlib.html"]
    assert all(path.read_text() == "Mine" for path in theirs)
    assert load_study("a").report in printed
    assert len(load_model("a").classes) == 10
    assert 'href="index.nnlib.html"' in load_study("a").report.read_text(encoding="utf-8")
    listed = re.findall(r'href="(.*?html)"', Path("reports/index.nnlib.html").read_text(encoding="utf-8"))
    assert set(listed) == {path.name for path in printed if path.suffix == ".html"} - {"index.nnlib.html"}


def written(path):
    return Page("study", "shape", "About shape", ["New answer."], []).write(path).name


def test_a_report_is_replaced_until_someone_edits_it(tmp_path):
    path = tmp_path / "shape.html"
    assert written(path) == written(path) == "shape.html"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert written(path) == "shape.html"
    path.write_bytes(edited := path.read_bytes().replace(b"New answer", b"My remark"))
    assert written(path) == written(path) == "shape.nnlib.html"
    assert path.read_bytes() == edited


def test_a_page_of_the_first_release_is_known(tmp_path):
    shutil.copy(TESTS / "report/index-0.1.html", tmp_path / "index.html")
    written(tmp_path / "shape.html")
    assert "New answer." in (tmp_path / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("content", ["", "[1]", '{"file": "shape.html"}', "7"])
def test_the_index_passes_over_what_is_no_card(tmp_path, content):
    write(tmp_path / ".index/notes.json", content)
    written(tmp_path / "shape.html")
    assert (tmp_path / "index.html").read_text(encoding="utf-8").count("<article>") == 1


def test_a_users_own_optuna_journal_is_neither_written_nor_listed(tmp_path):
    (tmp_path / "optuna").mkdir()
    for name, study in {"theirs": "theirs", "ours": "ours@1"}.items():
        storage = JournalStorage(JournalFileBackend(str(tmp_path / f"optuna/{name}.journal")))
        optuna.create_study(study_name=study, storage=storage)
    assert journal_path(tmp_path, "theirs").name == "theirs.nnlib.journal"
    assert journal_paths(tmp_path) == [journal_path(tmp_path, "ours")] == [tmp_path / "optuna/ours.journal"]


def test_a_model_of_the_first_release_is_known_and_other_arrays_are_not(tmp_path):
    np.savez(tmp_path / "theirs.npz", metadata=np.arange(3))
    assert is_model(TESTS / "models/format-1/images.npz")
    assert not is_model(tmp_path / "theirs.npz")
