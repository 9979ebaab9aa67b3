import base64
import hashlib
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import matplotlib
import pandas as pd
import pytest
from matplotlib import pyplot

from nnlib.analysis import analyse
from nnlib.common.records import Axis, Links
from nnlib.report import Page, draw_comparison, draw_experiment, draw_study
from tests.analysis.rescored import rescored
from tests.analysis.synthetic import EVERY_SHAPE, by_shape, efficiency, study


def titles(html):
    return " | ".join(re.findall(r"<b>(?:Figure|Table) \d+\. (.*?)</b>", html))


@pytest.mark.parametrize(
    ("shape", "shown", "left_out"),
    [
        ("usual", ["by option and learning rate", "Which settings", "Confusion", "mistakes"], ["cost", "Progress"]),
        ("trade-off", ["Accuracy against cost", "Progress of the search"], ["activations"]),
        ("widened", ["against learning rate"], ["Which settings", "by option and learning rate"]),
        ("hostile", ["The activations compared"], []),
        ("one option", ["Accuracy during training"], ["differences are real"]),
        ("no finals", ["Trials"], ["Accuracy during training", "Confusion"]),
    ],
)
def test_a_figure_is_shown_only_where_it_says_something(shape, shown, left_out, report_of):
    found = titles(report_of(shape).read_text(encoding="utf-8"))
    assert [title for title in shown + left_out if title in found] == shown


@pytest.mark.parametrize(
    ("shape", "metric", "shown", "wrong_words"),
    [
        ("trade-off", "rmse", ["RMSE against cost", "Predicted against true values"], r"accura|points?\b|\(%\)"),
        ("one option", "auc", ["AUC during training", "ROC and precision-recall"], r"(?<!Plain )accura|points?\b"),
    ],
)
def test_a_report_speaks_of_its_own_metric(shape, metric, shown, wrong_words):
    record = rescored(EVERY_SHAPE[shape](), metric)
    html = draw_study(record, analyse(record)).html()
    assert all(title in titles(html) for title in shown)
    figures = [base64.b64decode(svg).decode() for svg in re.findall(r"svg\+xml;base64,([^\"]+)", html)]
    text = re.sub(r"(?s)<(script|style).*?</\1>|base64,[^\"]+", "", " ".join([html, *figures]))
    assert re.findall(wrong_words, text) == []


def test_ten_thousand_linked_trials_fit_in_three_megabytes():
    record = efficiency(trials=10_000)
    address = "http://127.0.0.1:5000/#/experiments/1/runs/"
    runs = {f"trial-{n}": address + hashlib.sha256(str(n).encode()).hexdigest()[:32] for n in range(10_000)}
    assert len(draw_study(record, analyse(record)).html(Links("id", address, address, runs)).encode()) < 3e6


def test_drawing_in_a_thread_neither_uses_nor_changes_the_users_matplotlib():
    record = EVERY_SHAPE["nothing compared"]()
    plain = draw_study(record, analyse(record)).html()
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}), ThreadPoolExecutor() as pool:
        before = dict.copy(matplotlib.rcParams)
        assert pool.submit(draw_study, record, analyse(record)).result().html() == plain
        assert dict.copy(matplotlib.rcParams) == before
    assert pyplot.get_fignums() == []


def test_analysis_imports_nothing_heavy():
    code = "import sys, nnlib.analysis; print({'matplotlib', 'seaborn', 'scipy.stats'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def page(name, answer):
    return Page("study", name, f"About {name}", [answer], [])


def test_the_index_keeps_every_report_written_at_once(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: page(f"s{n}", f"Answer {n}.").write(tmp_path / f"s{n}.html"), range(16)))
    index = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert all(f"Answer {n}." in index for n in range(16))


def test_the_index_answers_with_the_last_revision_and_forgets_deleted_reports(tmp_path):
    page("gone", "Deleted.").write(tmp_path / "gone.html")
    (tmp_path / "gone.html").unlink()
    page("shape", "Old answer.").write(tmp_path / "shape.html")
    page("shape", "New answer.").write(tmp_path / "shape@2.html")
    index = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert re.findall(r"Deleted|\w+ answer\.", index) == ["New answer."]
    assert re.findall(r'href="(.*?html)"', index) == ["shape%402.html", "shape.html"]


@pytest.mark.parametrize(
    ("other", "headline"),
    [
        (lambda: study(), "agree: 20x1 is among the best"),
        (lambda: rescored(study(), "mae"), "agree: 20x1 is among the best"),
        (lambda: study(skill=lambda settings: 1.6 - by_shape(settings)), "disagree"),
        (lambda: study({"activation": Axis(["tanh", "relu"])}), "do not compare the same options"),
        (lambda: study(finals=0), "Not every study has finals"),
    ],
)
def test_studies_side_by_side(other, headline):
    second = other()
    records = [study(), replace(second, about=replace(second.about, revision=2))]
    drawn = draw_comparison([(record, analyse(record)) for record in records])
    assert headline in drawn.answer[0]
    assert f"shape@2 on {second.about.data.name}" in drawn.html()


def test_an_experiment_shows_its_table_and_curves():
    table = pd.DataFrame({"recipe": ["<b>", "plain"], "test_accuracy": [0.9812, 0.5], "parameters": [12345, 6]})
    curves = study().final_curves.rename(columns={"option": "recipe"})
    html = draw_experiment("Recipes", "It works.", table, curves, "A note.").html()
    assert all(text in html for text in ("&lt;b&gt;", ">98.12<", ">12,345<", "A note.", "Train loss against epoch"))
