import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock

from nnlib.cli.app import main
from tests.end_to_end.helpers import STUDY, answer


@dataclass
class Finished:
    workspace: Path
    summary: dict


@pytest.fixture(scope="session")
def finished(shared_folder):
    """The small study, run once without a break. Only to be read."""
    workspace, summary = shared_folder / "finished", shared_folder / "finished.json"
    with FileLock(shared_folder / "finished.lock"):
        if not summary.exists():
            workspace.mkdir(exist_ok=True)
            summary.write_text(json.dumps(answer(*STUDY, cwd=workspace)))
    return Finished(workspace, json.loads(summary.read_text()))


@pytest.fixture
def workspace(finished, tmp_path):
    """A copy of that workspace, under an awkward name."""
    return Path(shutil.copytree(finished.workspace, tmp_path / "mes études (2)"))


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """The command line in this process, which spares each test the imports."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *arguments: None)

    def call(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["nnlib", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        printed = capsys.readouterr()
        assert ending.value.code == status, printed.err
        return json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return call
