import json
import os
import subprocess
import sys
import urllib.error
import urllib.request

import numpy as np
import pandas as pd
import psutil
import pytest

from nnlib.common.errors import InputError
from nnlib.models import Model
from nnlib.tracking import Publisher, fetch_model
from nnlib.tracking.config import TrackingConfig
from tests.tracking.helpers import (
    CARD,
    about,
    assert_exactly_once,
    free_port,
    listens,
    publish,
    query,
    runs,
    wait_until,
)

PIXELS = np.random.default_rng(0).integers(0, 17, (20, 64))

LOAD = """
import contextlib, json, sys, textwrap, types
import mlflow.pyfunc, numpy as np, pandas as pd

with contextlib.redirect_stdout(sys.stderr):
    exec(textwrap.dedent(sys.argv[1]))
digits, wine = map(mlflow.pyfunc.load_model, ["models:/shape/latest", "models:/wine/1"])
pixels, table = json.load(sys.stdin)
forms = [pixels, pd.DataFrame(pixels), *(np.array(pixels, kind) for kind in ("int64", "uint8", "float32", "float64"))]
forms += [np.reshape(pixels, (-1, 8, 8)) / 16, pd.DataFrame({"id": range(20), "label": 3}).join(pd.DataFrame(pixels))]
print(json.dumps({
    "labels": [digits.predict(form).tolist() for form in forms],
    "probabilities": digits.predict(pixels, params={"probabilities": True}).tolist(),
    "wine": wine.predict(pd.DataFrame(table)).tolist(),
    "imports": sorted({
        (value.__name__ if isinstance(value, types.ModuleType) else value.__module__).partition(".")[0]
        for name, module in list(sys.modules.items()) if name.startswith("nnlib_")
        for value in vars(module).values() if isinstance(value, (types.ModuleType, type, types.FunctionType))
    } - sys.stdlib_module_names),
    "example": len(model.predict(model.input_example)),
}))
"""


@pytest.fixture
def without_nnlib(workspace, tmp_path):
    """Options for a process that uses the workspace's MLflow, and in which importing nnlib or Numba fails."""
    for package in ("nnlib", "numba"):
        (tmp_path / f"{package}.py").write_text("raise ImportError('not installed')")
    config = TrackingConfig.of(workspace)
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])  # noqa: PTH120
    additions = {"PYTHONPATH": str(tmp_path), "MLFLOW_TRACKING_URI": config.uri, "PATH": path}
    return {"env": os.environ | config.environment | additions, "cwd": workspace}


def test_models_load_without_nnlib_and_take_integers_floats_and_tables(workspace, model, save_model, without_nnlib):
    random = np.random.default_rng(1)
    table = pd.DataFrame({"acid": random.normal(size=40), "year": random.integers(1990, 2020, 40)})
    table = table.assign(cask=["oak", "steel", None, "oak"] * 10, picked=["2020-09-30", "2021-10-13"] * 20)
    wine = save_model(0, (table, ["red", "rosé"] * 20))
    assert publish(workspace, about("wine", key="e" * 16), [], wine)[1] is None
    given = json.dumps([PIXELS.tolist(), table[table.columns[::-1]].astype(object).to_dict("list")])
    [(page,)] = query(workspace, "SELECT description FROM model_versions WHERE name = 'wine'")
    command = [sys.executable, "-c", LOAD, page.rpartition("\n\n")[2]]  # with the code on the model's page
    answers = json.loads(subprocess.check_output(command, input=given, text=True, **without_nnlib))
    expected = Model.load(model).predict(PIXELS).tolist()
    assert len(set(expected)) > 2
    assert answers["labels"] == [expected] * 8
    np.testing.assert_allclose(answers["probabilities"], Model.load(model).probabilities(PIXELS), atol=1e-6)
    assert answers["wine"] == Model.load(wine).predict(table).tolist()
    assert answers["example"] == 3
    requirements = next(workspace.glob("mlruns/wine/models/*/artifacts/requirements.txt")).read_text()
    needed = [{"PIL": "pillow"}.get(name, name) for name in answers["imports"] if not name.startswith("nnlib_")]
    assert "numpy" in needed
    assert [name for name in needed if f"{name}==" not in requirements] == []


def test_mlflow_serves_a_model_without_nnlib(workspace, published, model, without_nnlib):
    publish(workspace, about(), runs())
    port = free_port()
    command = ["models", "serve", "-m", f"runs:/{published.links.run_id}/model", "--env-manager", "local"]
    server = psutil.Popen([sys.executable, "-m", "mlflow", *command, "-p", str(port)], **without_nnlib)

    def ask(body, kind="application/json"):
        request = urllib.request.Request(f"http://127.0.0.1:{port}/invocations", body.encode(), {"Content-Type": kind})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)["predictions"]

    def refusal(*request):
        with pytest.raises(urllib.error.HTTPError, match="400") as caught:
            ask(*request)
        with caught.value as response:
            return json.load(response)["message"]

    try:
        wait_until(lambda: listens(port) or server.poll() is not None)
        frame = pd.DataFrame(PIXELS).add_prefix("pixel")
        answers = [
            ask(json.dumps({"inputs": PIXELS.tolist()})),
            ask(json.dumps({"instances": (PIXELS * 1.0).tolist()})),
            ask(json.dumps({"dataframe_split": frame.to_dict("split")})),
            ask(json.dumps({"instances": frame.to_dict("records")})),
            ask(frame.to_csv(index=False), "text/csv"),
            ask(frame.assign(label=3)[["label", *frame]].to_csv(), "text/csv"),
        ]
        assert "65 features a row" in refusal(json.dumps({"inputs": np.insert(PIXELS, 0, 3, axis=1).tolist()}))
        assert "must start with a header" in refusal(frame.to_csv(index=False, header=False), "text/csv")
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()
        server.wait()
    assert answers == [Model.load(model).predict(PIXELS).tolist()] * 6


def test_a_logged_model_holds_no_pickle_and_asks_pip_for_no_nnlib(published):
    [folder] = (published.workspace / "mlruns/shape/models").glob("*/artifacts")
    assert {path.suffix for path in folder.rglob("*")} == {"", ".json", ".npz", ".py", ".txt", ".yaml"}
    requirements = (folder / "requirements.txt").read_text()
    assert f"numpy=={np.__version__}" in requirements
    assert "nnlib" not in requirements


def test_the_newest_winner_is_the_runs_model(workspace, published, model, save_model):
    for winner in (save_model(1), model):
        publish(workspace, about(), runs(), winner)
        assert fetch_model(f"runs:/{published.links.run_id}/model", workspace).read_bytes() == winner.read_bytes()
    assert fetch_model("models:/shape/3", workspace).read_bytes() == model.read_bytes()


def test_a_registered_model_that_is_left_behind_is_named(workspace, model, save_model):
    with Publisher(workspace) as publisher:
        publisher.study(about()).add_model(save_model(1), CARD)
    assert publisher.problem.startswith("models:/shape/latest is still the model that shape@1 saved before.")
    assert fetch_model("models:/shape/latest", workspace).read_bytes() == model.read_bytes()


def test_a_model_cut_short_is_replaced(workspace, model):
    query(workspace, "UPDATE logged_models SET status = 1")  # PENDING
    publish(workspace, about(), runs(), model)
    assert query(workspace, "SELECT status FROM logged_models WHERE lifecycle_stage = 'active'") == [(2,)]


def test_a_bad_model_or_name_does_not_stop_the_rest(workspace, model, tmp_path):
    (damaged := tmp_path / "damaged.npz").write_bytes(model.read_bytes()[:200])
    assert "damaged.npz" in publish(workspace, about(), runs(5), damaged)[1]
    assert_exactly_once(workspace, runs(5))
    slashed = about("a/b", key="b" * 16)
    assert "could not be registered as 'a/b'" in publish(workspace, slashed, runs(), model)[1]
    assert_exactly_once(workspace, runs(), slashed)


@pytest.mark.parametrize("uri", ["models:/nothing/1", "runs:/0123/model", "runs:/{run_id}/trials.csv"])
def test_an_address_that_leads_to_no_model(workspace, published, uri):
    with pytest.raises(InputError, match="Cannot fetch"):
        fetch_model(uri.format(run_id=published.links.run_id), workspace)


def test_fetching_creates_no_database(tmp_path):
    with pytest.raises(InputError, match="there is no"):
        fetch_model("models:/shape/1", tmp_path)
    assert not list(tmp_path.iterdir())
