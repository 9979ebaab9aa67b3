import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from nnlib.common import shell
from nnlib.common.shell import as_meant, pasteable
from nnlib.search.definition.bundles import parse_bundles

WORDS = ["C:\\my études\\it's (2).csv", "hidden=20x1,10x2", "@home", "shape@2", "a&b|c>d^e;#", "-1.5", "1e3", "5 %"]
WORDS += ["cost ($)", "US$", "US$m $(exit)", "`n", "%PATH%", 'a\\"b', "C:\\my dir\\", "a” | b", "a\nb", "&#36;", "--%"]
POWERSHELLS = [found for name in ("powershell", "pwsh") if (found := shutil.which(name))]


@pytest.fixture
def on_windows(monkeypatch):
    monkeypatch.setattr(shell, "sys", SimpleNamespace(platform="win32"))


@pytest.fixture
def arrives(tmp_path):
    """Whether a program gets these words from a shell. By default that is the system's own."""
    (tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}

    def check(words, *program):
        line = pasteable(shlex.join(["python", "echo.py", *words]))
        (tmp_path / "line.ps1").write_text(line, encoding="utf-8-sig")
        printed = subprocess.check_output(program or line, shell=not program, cwd=tmp_path, env=environment)
        return as_meant(json.loads(printed)) == words

    return check


def test_every_word_gets_through_the_systems_shell(arrives):
    assert arrives(WORDS)


@pytest.mark.parametrize("program", POWERSHELLS)
def test_every_word_gets_through_powershell(on_windows, arrives, program):
    assert arrives(WORDS, program, "-NoProfile", "-ExecutionPolicy", "Bypass", "-File", "line.ps1")


@pytest.mark.parametrize(
    ("word", "written"),
    [
        ("learning_rate=0.001..0.01:4", "learning_rate=0.001..0.01:4"),
        ("hidden=20x1,10x2", '"hidden=20x1,10x2"'),
        ("C:\\my data\\it's.csv", '"C:\\my data\\it\'s.csv"'),
        ("cost ($)", '"cost ($)"'),
        ("$(a)", '"&#36;(a)" --escaped'),
        ("%PATH%", '"&#37;PATH%" --escaped'),
        ('a={"b"}', '"a={&#34;b&#34;}" --escaped'),
    ],
)
def test_on_windows_one_line_serves_both_shells(on_windows, word, written):
    assert pasteable(shlex.join(["nnlib", "--drop", word])) == f"nnlib --drop {written}"
    assert as_meant([part.strip('"') for part in shlex.split(written, posix=False)]) == [word]


def test_on_windows_bundles_are_written_and_read_in_single_quotes(on_windows):
    bundles = {"plain": {}, "normed": {"batch_norm": True}}
    line = pasteable(shlex.join(["nnlib", "--compare", f"recipe={json.dumps(bundles)}"]))
    assert line == """nnlib --compare "recipe={'plain': {}, 'normed': {'batch_norm': true}}\""""
    assert parse_bundles(line.partition("=")[2].strip('"')) == bundles
