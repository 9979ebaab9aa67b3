"""`nnlib remove` takes all that nnlib made for a study, and nothing else."""

import shutil
from pathlib import Path

import optuna
import pandas as pd
import pytest
from typer.testing import CliRunner

from nnlib import InputError, Study, load_model, load_study
from nnlib.cli.app import app
from nnlib.common.errors import NnlibError
from nnlib.common.system.workspace import sealed
from nnlib.results.removal import remove_study
from nnlib.store.backends import Store
from nnlib.store.revisions import find, stored_revisions
from tests.data.helpers import WINE
from tests.end_to_end.helpers import mlflow_runs
from tests.search.helpers import search
from tests.tracking.helpers import query

OLD = Path(__file__).parents[1] / "store" / "format-1"
WINES = Study("wines", data=WINE, test=WINE.drop(columns="target")[:9], fixed={"epochs": 1}, seeds=1, final_seeds=1)
WINES = WINES.changed(folds=2)


def remove(reference, workspace, url=None):
    removals = []
    remove_study(reference, Store(workspace, url), removals.append)
    return removals[0]


def files(workspace):
    """But for locks, which are empty."""
    found = (path for folder in ("optuna", "models", "reports") for path in (workspace / folder).rglob("*"))
    return {path.relative_to(workspace).as_posix() for path in found if path.is_file() and path.stat().st_size}


def test_it_lists_and_asks_and_then_leaves_nothing(workspace, monkeypatch):
    def command(*more, answer=None):
        arguments = ["remove", "small", "--workspace", str(workspace), *more]
        return CliRunner().invoke(app, arguments, answer, catch_exceptions=False)

    before = files(workspace), mlflow_runs(workspace)
    with pytest.raises(InputError, match=r"no terminal.*--yes"):
        command(answer="y\n")
    monkeypatch.setattr("nnlib.cli.commands.remove._has_terminal", lambda: True)
    declined = command(answer="\n")
    assert (declined.exit_code, files(workspace), mlflow_runs(workspace)) == (1, *before)
    assert all(text in declined.stdout for text in ("small@1, with 4 trials", "small.html", "small-"))

    assert command(answer="y\n").stdout.endswith("Removed small.\n")
    assert (files(workspace), mlflow_runs(workspace)) == (set(), [])
    for table in ("experiments WHERE name = 'small' AND", "logged_models WHERE"):
        assert not query(workspace, f"SELECT * FROM {table} lifecycle_stage = 'active'")
    with pytest.raises(InputError, match="There is no study"):
        command("--yes")


def test_one_revision_goes_and_what_is_shared_or_the_users_stays(tmp_path):
    search(WINES, tmp_path)
    search(WINES.changed(seeds=2), tmp_path)  # the same final, and so the same model
    second = load_study("wines@2", tmp_path)
    shared, submission = second.model, second.submission
    pd.read_csv(submission).assign(target=1).to_csv(submission)
    page = sealed(b'<meta name="generator" content="nnlib">', "")
    for name in ("wines.html", "wines@2.nnlib.html", "wines+wines@2.html"):
        (tmp_path / "reports" / name).write_bytes(page)
    (tmp_path / "reports" / "wines@2.html").write_bytes(page + b"Mine.")
    (folder := tmp_path / "optuna" / "checkpoints" / "wines@2").mkdir(parents=True)
    for name in ("notes.npz", f"nnlib-{'0' * 16}-0.npz"):
        (folder / name).write_text("weights")

    before, removal = files(tmp_path), remove("wines@2", tmp_path)
    gone = {Path(name).name for name in before - files(tmp_path)}
    assert gone == {"wines@2.nnlib.html", "wines+wines@2.html", f"nnlib-{'0' * 16}-0.npz"}
    assert (removal.kept[shared], removal.kept[submission]) == ("wines@1 uses it", "it was edited")
    assert load_study("wines", tmp_path).model == shared

    assert search(WINES, tmp_path, fresh=True).revision.reference == "wines@2"
    remove("wines", tmp_path)
    mine = {f"reports/{submission.name}", "reports/wines@2.html", "optuna/checkpoints/wines@2/notes.npz"}
    assert files(tmp_path) == mine


@pytest.mark.xdist_group("postgres")
def test_in_postgres_it_waits_for_no_run_and_can_be_repeated_after_a_kill(postgres, tmp_path, monkeypatch):
    search(WINES, tmp_path, url=postgres)
    with Store(tmp_path / "elsewhere", postgres).writing("wines", print), pytest.raises(NnlibError, match="is running"):
        remove("wines", tmp_path, postgres)
    delete = optuna.delete_study

    def delete_and_die(**which):
        delete(**which)
        raise KeyboardInterrupt

    monkeypatch.setattr(optuna, "delete_study", delete_and_die)
    for _ in ("finals", "folds", "trials"):
        assert load_study("wines", tmp_path, postgres).answer
        with pytest.raises(KeyboardInterrupt):
            remove("wines", tmp_path, postgres)
    assert not [name for name in optuna.get_all_study_names(postgres) if "wines" in name]
    assert not files(tmp_path)


def test_a_running_study_or_a_broken_mlflow_costs_nothing(workspace):
    before = files(workspace)
    with Store(workspace).writing("small", print), pytest.raises(NnlibError, match="is running small"):
        remove("small", workspace)
    (workspace / "mlflow.db").write_text("damaged" * 100)
    with pytest.raises(NnlibError, match=r"It is damaged.*The study is kept"):
        remove("small", workspace)
    assert files(workspace) == before
    assert find(Store(workspace), "small").get("finished")


def test_format_1(tmp_path):
    shutil.copytree(OLD / "journals", tmp_path / "optuna")
    shutil.copytree(OLD / "networks", tmp_path / "models")
    (folder := tmp_path / "optuna" / "checkpoints" / "halved").mkdir(parents=True)
    (folder / f"{'a' * 16}-0-1.npz").write_text("weights")
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports" / ".halved.stamp").write_text("0" * 16)
    shutil.copy(OLD / "networks" / "halved-a186c13a.npz", unnoted := tmp_path / "models" / "halved-0123abcd.npz")
    assert list(remove("halved", tmp_path).kept) == [unnoted]
    unnoted.unlink()
    assert not [name for name in files(tmp_path) if "front" not in name]
    assert [one.reference for one in stored_revisions(Store(tmp_path), "front")]
    assert load_model("front", tmp_path).classes
