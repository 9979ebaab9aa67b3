"""The ways in from Python: scripts, notebooks, the docs' examples, and a wheel installed elsewhere."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
import pytest
from sklearn.datasets import load_digits

from nnlib.engine import program
from tests.end_to_end.helpers import nnlib

ROOT = Path(__file__).parents[2]

SCRIPT = """
from nnlib import Activation, Study

def softsign(x):
    return x / (1 + abs(x))

mine = Activation("softsign", softsign, lambda x, y: (1 - abs(y)) ** 2)
study = Study("own", compare={"activation": ["tanh", mine]}, fixed={"hidden": 8, "epochs": 2}, seeds=1, final_seeds=2)
"""


def test_a_script_needs_no_main_guard_and_its_activation_travels(cli, workspace):
    (workspace / "own.py").write_text(SCRIPT + "print(study.run().options['option'].tolist())")
    assert nnlib("own.py", cwd=workspace, program=[sys.executable]).stdout == "['tanh', 'softsign']\n"

    (workspace / "own.py").write_text(SCRIPT + "if __name__ == '__main__':\n    study.main()")
    assert cli("run", workspace / "own.py", "--workspace", workspace, "--json")["networks_trained"] == 0
    errors = nnlib("own.py", "--set", "activation=softsine", cwd=workspace, program=[sys.executable], status=2).stderr
    assert "Did you mean 'softsign'" in errors


def test_a_notebook_shows_progress_and_the_verdict_and_loads_earlier_studies(workspace):
    cells = [SCRIPT, "study.run()", "import nnlib\nnnlib.load_study('small').trials.shape[0]"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    updates = []

    class Watching(nbclient.NotebookClient):
        def process_message(self, message, cell, index):
            updates.append(message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, cell, index)

    Watching(notebook, timeout=120, resources={"metadata": {"path": str(workspace)}}).execute()
    assert any("<progress" in update for update in updates)
    shown = notebook.cells[1].outputs[-1]["data"]["text/html"]
    assert all(part in shown for part in ("<table", "softsign", "test accuracy"))
    assert notebook.cells[2].outputs[-1]["data"]["text/plain"] == "4"


def test_the_python_examples_of_the_docs_run(workspace):
    pages = [ROOT / "README.md", *(ROOT / "docs" / f"{name}.md" for name in ("studies", "settings", "python"))]
    examples = [code for page in pages for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)]
    assert len(examples) >= 3
    # Not the file's own name: Numba imports an activation's module, which would run the examples again.
    (workspace / "examples.py").write_text("__name__ = '<examples>'\n" + "\n".join(examples))
    nnlib("examples.py", cwd=workspace, program=[sys.executable])


def test_the_wheel_runs_a_built_in_study_away_from_the_checkout(tmp_path, workspace):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("nnlib", "studies"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    build = "from hatchling.build import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    shutil.unpack_archive(next(source.glob("dist/nnlib_lab-*.whl")), site, "zip")
    program.load()
    with program.cache_guard():  # the machine code is taken only if the wheel has the same sources
        for cache in ROOT.glob("nnlib/engine/**/__pycache__"):
            shutil.copytree(cache, site / cache.relative_to(ROOT), ignore=shutil.ignore_patterns("*.pyc"))

    code = "import nnlib.studies.shape as shape; print(shape.__file__); shape.study.main()"
    arguments = ["--set", "epochs=1", "--set", "activation=tanh", "--set", "learning_rate=0.1", "--json"]
    environment = {**os.environ, "PYTHONPATH": str(site)}
    where, summary = nnlib(
        "-c", code, *arguments, cwd=workspace, program=[sys.executable], env=environment
    ).stdout.splitlines()
    assert Path(where).is_relative_to(site)
    assert Path(json.loads(summary)["report"]).stat().st_size > 20_000


def test_the_from_scratch_script_loads_no_toolkit(tmp_path):
    digits = load_digits()
    table = pd.DataFrame(digits.data * 15).add_prefix("pixel")
    table[:1500].assign(label=digits.target[:1500]).to_csv(tmp_path / "train.csv", index=False)
    table[1500:].to_csv(tmp_path / "test.csv", index=False)
    code = "import runpy, sys; sys.argv.pop(0); runpy.run_path(sys.argv[0], run_name='__main__'); print(*sys.modules)"
    printed = nnlib("-c", code, ROOT / "experiments" / "from_scratch.py", cwd=tmp_path, program=[sys.executable]).stdout
    assert not {"sklearn", "mlflow", "optuna", "scipy.stats", "seaborn"} & set(printed.split())
    assert (pd.read_csv(tmp_path / "submission.csv")["Label"] == digits.target[1500:]).mean() > 0.7


@pytest.mark.skipif(not Path(os.environ.get("NNLIB_DATA", ""), "mnist").is_dir(), reason="no MNIST in $NNLIB_DATA")
def test_the_perceptron_script_beats_its_baseline_on_mnist(workspace):
    printed = nnlib(ROOT / "experiments" / "perceptron.py", cwd=workspace, program=[sys.executable]).stdout
    learnt, never, mlp = map(float, re.findall(r"([\d.]+)%", printed))
    assert never < learnt < mlp
