import re
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

from nnlib import Range, Study, load_model, load_study
from nnlib.cli.catalog import BUILT_IN, built_in, from_script
from nnlib.common.digests import digest
from nnlib.report import draw_study
from nnlib.search.definition.writing import from_json, run_command, to_json
from nnlib.search.description import identity
from nnlib.search.plan import Plan
from tests.end_to_end.helpers import STUDY, journal, mlflow_runs, optuna_trials, scores

LEARNT = 0.5  # eight neurons after three epochs; with rows or labels mixed up it would be 0.1


@pytest.fixture
def kaggle(tmp_path):
    digits = load_digits()
    table = pd.DataFrame(digits.data.astype(int)).add_prefix("pixel")
    table[:1400].assign(label=digits.target[:1400]).to_csv(tmp_path / "train.csv", index=False)
    table[1400:].to_csv(tmp_path / "test.csv", index=False)
    return digits.target[1400:]


def test_a_study_leaves_its_answer_report_model_and_runs(finished):
    summary, workspace = finished.summary, finished.workspace
    assert (summary["study"], summary["trials"], summary["networks_trained"]) == ("small", 4, 4 * 2 + 2 * 3)
    assert [(option["option"], option["params"]) for option in summary["options"]] == [("8", 610), ("4x2", 330)]
    for option in summary["options"]:
        assert option["interval"][0] < option["test_accuracy"] < option["interval"][1]
        assert option["seconds"] > 0
    assert "8" in summary["best"]
    assert summary["mlflow_run_id"] in Path(summary["report"]).read_text("utf-8")
    assert "small.html" in (workspace / "reports" / "index.html").read_text("utf-8")
    assert {name: len(trials) for name, trials in optuna_trials(journal(workspace)).items()} == {
        "small@1": 4,
        "small@1 finals": 2,
    }
    assert [status for _, status, _ in mlflow_runs(workspace)] == ["FINISHED"] * 7
    starred = [name for name, _, _ in mlflow_runs(workspace) if name.startswith("★")]
    assert starred == ["★ #1 8 learning_rate=0.03", "★ final: 8"]
    digits = load_digits()
    assert (load_model("small", workspace).predict(digits.data[1200:]) == digits.target[1200:]).mean() > LEARNT


def test_the_reports_command_and_the_bare_name_repeat_it_without_training(cli, finished, workspace):
    before = (workspace / "reports" / "small.html").stat().st_mtime_ns
    command = shlex.split(load_study("small", workspace).findings.record.about.command)
    for arguments in (command[1:], ["run", "small"]):
        again = cli(*arguments, "--workspace", workspace, "--json")
        assert (again["networks_trained"], scores(again)) == (0, scores(finished.summary))
        assert again["mlflow_run_id"] == finished.summary["mlflow_run_id"]
    assert (workspace / "reports" / "small.html").stat().st_mtime_ns == before


def test_the_winning_command_trains_a_network_like_the_saved_one(cli, workspace):
    command = shlex.split(load_study("small", workspace).findings.record.train_command)
    trained = cli(*command[1:], "--workspace", workspace, "--no-report", "--json")
    assert load_model(trained["model"]).settings == load_model("small", workspace).settings


@pytest.fixture
def requested(cli, monkeypatch):
    """What a command would run."""
    requests = []
    monkeypatch.setattr("nnlib.runner.Runner.run", lambda runner, asked: requests.extend(asked))

    def request(command):
        cli(*shlex.split(command)[1:])
        return requests.pop()

    return request


@pytest.mark.parametrize(
    "fields",
    [
        {"compare": {"hidden": [(8, 8), (), np.int64(4)], "dropout": [0, 0.5]}},
        {"tune": {"width": Range(4, 64), "learning_rate": Range(1 / 300, 1)}, "halving": True},
        {"tune": {"learning_rate": np.logspace(-3, -1, 4, dtype=np.float32), "epochs": range(1, 3)}},
        {"fixed": {"hidden": np.array([8, 4])}, "seeds": np.int64(2)},
    ],
)
def test_the_command_and_the_recipe_of_a_study_from_python_are_that_study(requested, fields):
    study = Study("mine", **fields)
    for again in (requested(run_command(study, {})).study, Study(**from_json(to_json(study)))):
        assert digest(identity(Plan(again))) == digest(identity(Plan(study)))


def test_the_command_of_a_script_keeps_every_override(requested):
    Path("s.py").write_text("from nnlib import Study\nstudy = Study('s', data='a.csv', label='y')")
    search_path = list(sys.path)
    again = requested(requested("nnlib run s.py --data b.csv --label y").command).study
    assert sys.path == search_path
    assert (again.data, again.label) == ("b.csv", "y")


def test_rows_given_as_lists_stay_out_of_the_command():
    command = run_command(Study("rows", data=([[0.125], [0.5]], [0, 1])), {"seeds": 3})
    assert "0.125" not in command
    assert command.endswith(" --seeds 3")


def test_a_revision_is_announced_listed_and_set_beside_the_old(cli, workspace):
    printed = cli("run", "small", "--compare", "hidden=8,4x2,2", "--workspace", workspace)
    assert "this is small@2" in printed
    assert "reused 4 unchanged trials" in printed
    assert all(name in cli("list", "--workspace", workspace) for name in ("small@1", "small@2", "mnist-width"))
    result = load_study("small", workspace)
    assert len(result.options) == 3
    assert f"\nModel: {result.model} ({result.findings.record.winner})\n" in printed
    *_, comparison = cli("report", "small@2", "small@1", "--workspace", workspace).splitlines()
    assert "small@2" in Path(comparison).read_text("utf-8")

    def latest():
        return re.search(r'<h3><a href="(.*?)"', (workspace / "reports" / "index.html").read_text("utf-8"))[1]

    assert latest() == "small%402.html"  # though small@1 was drawn after it
    cli(*STUDY, "--workspace", workspace)
    assert latest() == "small.html"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run shap", "Did you mean 'shape'"),
        ("run shape --set learning_rat=0.1", "Did you mean 'learning_rate'"),
        ("run shape width --tune activation=tanh,rleu", "Did you mean 'relu'"),
        ("run --tune learning_rate=0.1..", "Cannot read the range"),
        ("run --compare hidden", "KEY=VALUE"),
        ("run shape --tune epochs=1,2 --tune Epochs=3,4", "twice"),
        ("run shape --workers 0", "workers is 1 or more"),
        ("run shape --data nowhere.csv", "nowhere.csv"),
        ("run shape --storage nonsense", "takes a URL"),
        ("run --compare hidden=900000x3", "GB"),
        ("run --name x", "suit one study"),
        ("run missing.py", "no script"),
        ("train --set optimizer=adma", "Did you mean 'adam'"),
        ("train --set metric=auc", "as --metric on the command line"),
        ("train --set parameters=50", "one neuron a layer already makes 85"),
        ("run --compare recipe={plain}", "Cannot read the bundles"),
        ("report", "No study"),
        ("predict nothing x.csv", "no study"),
        ("new mine --from efficency", "Did you mean 'efficiency'"),
    ],
)
def test_bad_input_is_named_before_anything_is_written(cli, tmp_path, arguments, message):
    assert message in cli(*arguments.split(), status=2)
    assert not list(tmp_path.iterdir())


def test_a_dry_run_counts_and_writes_nothing(cli, tmp_path):
    plan = cli("run", "shape", "--dry-run", "--json")
    assert (plan["trials"], plan["networks"]) == (160, 160 * 5 + 4 * 10)
    assert plan["seconds"] > 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "command", ["run", "train", "predict", "export", "data", "new", "list", "report", "remove", "ui"]
)
def test_help_shows_an_example(cli, command):
    assert f"nnlib {command}" in cli(command, "--help").partition("Example")[2]


def test_the_version_is_the_installed_one(cli):
    assert cli("--version") == f"nnlib {version('nnlib-lab')}\n"


def test_help_loads_no_heavy_library():
    code = "import sys, nnlib.cli.app; print(*sys.modules)"
    assert not {"numpy", "optuna", "pandas"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )


@pytest.mark.parametrize("first", ["import nnlib.train", "from nnlib.train import NetworkResult", "import nnlib"])
def test_train_is_the_function_whatever_is_imported_first(first):
    code = f"{first}; import nnlib; from nnlib import train; assert callable(train) and nnlib.train is train"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_failing_report_costs_the_next_study_nothing(cli, workspace, monkeypatch):
    def draw(record, findings):
        return 1 / 0 if record.about.name == "shape" else draw_study(record, findings)

    monkeypatch.setattr("nnlib.report.draw_study", draw)
    quick = "--compare hidden=4 --set activation=tanh --set learning_rate=0.1 --set epochs=1 --seeds 1".split()  # noqa: SIM905
    printed = cli("run", "shape", "width", *quick, "--workspace", workspace, status=1)
    assert "The report of shape@1 failed: ZeroDivisionError" in printed
    assert load_study("shape", workspace).findings.record.finished
    report = load_study("width", workspace).report
    assert str(report) in printed
    report.unlink()
    assert "shape@1 failed" in cli("report", "shape", "width", "--workspace", workspace, status=1)
    assert report.exists()


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_new_script_is_the_study_that_it_came_from(cli, name, tmp_path):
    cli("new", "mine", "--from", name)
    mine, original = from_script(tmp_path / "mine.py"), built_in(name)
    assert mine.data == original.data  # which may be MNIST, and is not loaded
    assert identity(Plan(mine.changed(data="digits"))) == identity(Plan(original.changed(data="digits")))
    assert "exists" in cli("new", "mine", status=2)


def test_each_script_imports_the_module_that_lies_beside_it(tmp_path):
    for name in ("one", "two"):
        (folder := tmp_path / name).mkdir()
        (folder / "beside.py").write_text(f"NAME = {name!r}")
        (folder / "s.py").write_text("import beside, nnlib\nstudy = nnlib.Study(beside.NAME)")
        assert from_script(folder / "s.py").name == name


def test_an_unlabelled_test_file_gets_a_submission_and_changed_data_a_revision(cli, kaggle, workspace, tmp_path):
    arguments = [*STUDY, "--name", "kaggle", "--data", "train.csv", "--test", "test.csv", "--workspace", workspace]
    submission = pd.read_csv(first := cli(*arguments, "--json")["submission"])
    assert list(submission["ImageId"]) == list(range(1, 398))
    assert (submission["Label"] == kaggle).mean() > LEARNT
    pd.read_csv("test.csv")[:100].to_csv("test.csv", index=False)
    fewer = cli(*arguments, "--json")
    assert (fewer["networks_trained"], len(pd.read_csv(fewer["submission"]))) == (0, 100)
    assert pd.read_csv(first).equals(submission)
    pd.read_csv("train.csv")[:-1].to_csv("train.csv", index=False)
    changed = cli(*arguments, "--json")
    assert (changed["revision"], changed["networks_trained"]) == (2, 4 * 2 + 2 * 3 + 1)


def test_one_network_is_trained_saved_reported_and_predicts(cli, kaggle, workspace):
    arguments = ["--data", "train.csv", "--test", "test.csv", "--set", "epochs=8", "--save", "m.npz", "--register", "m"]
    summary = cli("train", *arguments, "--workspace", workspace, "--json")
    assert summary["test_accuracy"] > 0.85
    assert len(summary["epoch_seconds"]) == 8
    assert "t-SNE" in Path(summary["report"]).read_text("utf-8")
    assert (pd.read_csv(summary["submission"])["Label"] == kaggle).mean() > 0.8
    for index, model in enumerate(["m.npz", f"runs:/{summary['mlflow_run_id']}/model", "models:/m/1"]):
        cli("predict", model, "test.csv", "-o", f"{index}.csv", "--workspace", workspace)
        assert pd.read_csv(f"{index}.csv").equals(pd.read_csv("0.csv"))
    assert np.mean(pd.read_csv("0.csv")["Label"] == kaggle) > 0.8


def test_a_network_that_diverges_is_reported_and_not_saved(cli, workspace):
    summary = cli("train", "--set", "optimizer=sgd", "--set", "learning_rate=1e30", "--workspace", workspace, "--json")
    assert (summary["diverged"], summary["model"], summary["test_accuracy"]) == (True, None, 0)
    assert "diverged" in Path(summary["report"]).read_text("utf-8")


def test_a_studys_name_stays_text(cli, workspace):
    name = "../[bold]<script>alert(1)</script> $x$ =1+1"
    assert name in cli(*STUDY, "--name", name, "--workspace", workspace)
    assert name in cli("list", "--workspace", workspace)
    report = load_study(name, workspace).report
    assert report.parent == workspace / "reports"
    assert "<script>alert" not in report.read_text("utf-8") + report.with_name("index.html").read_text()
