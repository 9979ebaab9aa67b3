import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.end_to_end.helpers import STUDY, answer


@dataclass
class Finished:
    workspace: Path
    summary: dict


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The small study, run once without a break. Only to be read."""
    workspace = tmp_path_factory.mktemp("finished")
    return Finished(workspace, answer(*STUDY, cwd=workspace))


@pytest.fixture
def workspace(finished, tmp_path):
    """A copy of that workspace, under an awkward name."""
    return Path(shutil.copytree(finished.workspace, tmp_path / "mes études (2)"))
