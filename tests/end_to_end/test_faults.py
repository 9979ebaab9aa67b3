import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest

from nnlib import load_study
from tests.end_to_end.helpers import (
    NNLIB,
    STUDY,
    interrupt,
    journal,
    mlflow_runs,
    nnlib,
    optuna_trials,
    scores,
)
from tests.tracking.helpers import free_port

with suppress(ImportError):
    import resource

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, modes and resource limits")


def assert_as_unbroken(workspace, finished):
    assert optuna_trials(journal(workspace)) == optuna_trials(journal(finished.workspace))
    assert mlflow_runs(workspace) == mlflow_runs(finished.workspace)


def has_trials(workspace):
    return any(b'"scores"' in path.read_bytes() for path in workspace.glob("optuna/*.journal"))


@posix_only
def test_every_kind_of_interruption_resumes_to_the_unbroken_result(cli, finished, tmp_path):
    moments = [
        (signal.SIGKILL, lambda: any(tmp_path.glob("optuna/*.journal")), -signal.SIGKILL),
        (signal.SIGINT, lambda: has_trials(tmp_path), 130),
        (signal.SIGTERM, lambda: any(tmp_path.glob("models/*.npz")), 143),
        (signal.SIGKILL, lambda: any(tmp_path.glob("reports/*.html")), -signal.SIGKILL),
    ]
    for number, is_due, expected in moments:
        status, errors = interrupt(STUDY, tmp_path, number, is_due)
        assert status == expected, errors
        assert number == signal.SIGKILL or "Traceback" not in errors
    assert cli(*STUDY, "--json")["networks_trained"] == 0
    assert_as_unbroken(tmp_path, finished)


def test_an_unfinished_study_is_reported_as_such(cli, workspace):
    path = workspace / "optuna" / "small.journal"
    lines = path.read_text("utf-8").splitlines(keepends=True)
    first_trial = next(index for index, line in enumerate(lines) if '"scores"' in line)
    path.write_text("".join(lines[: first_trial + 3]) + lines[first_trial + 3][:50])
    assert "small@1 is unfinished" in cli("report", "--workspace", workspace)
    assert "This study is unfinished" in (workspace / "reports" / "small.html").read_text("utf-8")
    assert len(load_study("small", workspace).trials) == 3


@posix_only
def test_a_full_disk_says_so_and_loses_nothing(cli, finished, tmp_path):
    def no_large_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert "run the command again" in nnlib(*STUDY, cwd=tmp_path, status=1, preexec_fn=no_large_files).stderr
    cli(*STUDY)
    assert_as_unbroken(tmp_path, finished)


@posix_only
def test_a_read_only_workspace_is_refused_but_can_be_read(workspace):
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []  # root may write anywhere
    subprocess.run(["chmod", "-R", "a-w", workspace], check=True)
    try:
        assert "--workspace" in nnlib(*STUDY, cwd=workspace, status=2, prefix=as_a_user).stderr
        assert "small@1" in nnlib("list", cwd=workspace, prefix=as_a_user).stdout
    finally:
        subprocess.run(["chmod", "-R", "u+w", workspace], check=True)


def test_commands_share_a_new_workspace_on_the_same_study_and_on_another(finished, tmp_path):
    commands = [
        subprocess.Popen(
            [*NNLIB, *STUDY, "--name", name, "--workers", "1", "--json"], cwd=tmp_path, stdout=subprocess.PIPE
        )
        for name in ("small", "small", "other")
    ]
    summaries = [json.loads(command.communicate()[0]) for command in commands]
    assert sorted(summary["networks_trained"] for summary in summaries) == [0, 14, 14]
    assert all(scores(summary) == scores(finished.summary) for summary in summaries)
    assert [status for _, status, _ in mlflow_runs(tmp_path)] == ["FINISHED"] * 14
    assert all(
        f"{name}.html" in (tmp_path / "reports" / "index.html").read_text("utf-8") for name in ("small", "other")
    )


def test_all_that_is_derived_comes_back_from_the_store(cli, finished, workspace):
    for name in ("mlruns", "reports", "models"):
        shutil.rmtree(workspace / name)
    for path in workspace.glob("mlflow.db*"):
        path.unlink()
    down = {**os.environ, "MLFLOW_TRACKING_URI": f"http://me:hunter2@127.0.0.1:{free_port()}"}
    done = nnlib(*STUDY, cwd=workspace, env=down)
    assert "`nnlib report` publishes" in done.stderr
    assert "hunter2" not in done.stdout + done.stderr + (workspace / "reports" / "small.html").read_text("utf-8")
    cli("report", "--workspace", workspace)
    assert_as_unbroken(workspace, finished)
    assert {path.name for path in workspace.glob("models/*")} == {
        path.name for path in finished.workspace.glob("models/*")
    }


@posix_only
@pytest.mark.parametrize(
    "arguments",
    ["--compare hidden=20000x2", "--tune learning_rate=0.1..1:9999 --tune dropout=0..0.5:9999"],
)
def test_too_much_is_refused_under_a_memory_cap(arguments, tmp_path):
    def capped():
        resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9, 3 * 10**9))

    errors = nnlib("run", *arguments.split(), cwd=tmp_path, status=2, preexec_fn=capped, timeout=60).stderr
    assert "GB is free" in errors or "99,980,001 trials" in errors
    assert not list(tmp_path.iterdir())
