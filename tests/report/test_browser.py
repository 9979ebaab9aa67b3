import csv
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from nnlib.analysis import analyse
from nnlib.common.records import Axis
from nnlib.report import Page
from nnlib.report.drawing.palette import study_palette
from nnlib.report.drawing.style import paper_style
from nnlib.report.figures.heat_map import heat_map
from nnlib.report.figures.trials_table import trials_table
from nnlib.report.page.blocks import Section
from tests.analysis.rescored import rescored
from tests.analysis.synthetic import EVERY_SHAPE, HOSTILE, LONG, study
from tests.report.layout import layout_faults


def column(table, number):
    return table.locator(f"tbody td:nth-child({number})").all_text_contents()


def save(tab, figure, kind):
    with tab.expect_download() as download:
        tab.locator(figure).get_by_text(f"Save {kind}").click()
    return download.value


@pytest.mark.parametrize("shape", EVERY_SHAPE)
def test_every_shape_of_study_is_legible_on_a_phone(shape, report_of, visit):
    assert layout_faults(visit(report_of(shape), width=375)) == []


def sort(table, heading):
    table.get_by_role("button", name=heading).click()
    return column(table, 1)


def saved_table(tab, table):
    with save(tab, table, "CSV").path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC))  # what is not quoted must be a number


def test_the_first_click_puts_the_best_first(report_of, visit):
    tab = visit(report_of("usual"))
    table = tab.locator("#table-1")
    assert sort(table, "Test accuracy") == ["20x1", "10x2", "5x4", "4x5"]
    assert sort(table, "Test accuracy") == ["4x5", "5x4", "10x2", "20x1"]
    assert table.locator("[aria-sort=ascending]").inner_text() == "Test accuracy (%)"
    table.get_by_role("button", name="95% interval").press("Enter")
    assert column(table, 1)[0] == "20x1"
    sort(trials := tab.locator(".trials"), "Status")
    assert trials.locator("td:last-child").all_inner_texts()[:5] == ["recommended", *["chosen"] * 3, "complete"]


def test_the_first_click_puts_the_lowest_error_first(tmp_path, visit):
    record = rescored(study(), "rmse")
    page = Page("study", "", "", [""], [Section("Trials", [trials_table(analyse(record))])])
    sort(table := visit(page.write(tmp_path / "rmse.html")).locator(".trials"), "Validation RMSE")
    errors = list(map(float, column(table, 4)))
    assert errors == sorted(errors) != errors[::-1]


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    """Trials whose GFLOPs, 0.1, equal a rate and a dropout."""
    tune = {"learning_rate": Axis([0.01, 0.1, 0.15]), "dropout": Axis([0.0, 0.1, 0.3])}
    tune |= {"activation": Axis(["relu", "leaky_relu"])}
    record = study({"hidden": Axis(["5x4", "5x40", "20x1"])}, tune, seconds=lambda settings: 0.01)
    page = Page("study", "", "", [""], [Section("Trials", [trials_table(analyse(record))])])
    return record.trials, page.write(tmp_path_factory.mktemp("trials") / "trials.html")


MEANINGS = {
    "5x4 0.01": "hidden == '5x4' and learning_rate == 0.01",
    "5x4 0.1": "hidden == '5x4' and (learning_rate == 0.1 or dropout == 0.1)",
    "dropout 0.3": "dropout == 0.3",
    "Dropout=.10, RELU": "dropout == 0.1 and activation == 'relu'",
    "dropout 0": "dropout == 0",
    "learning rate 0.1 leaky": "learning_rate == 0.1 and activation == 'leaky_relu'",
    "learning_rate: 1e-2": "learning_rate == 0.01",
    "lr>=0.1 lr<0.15": "learning_rate == 0.1",
    "hidden 5x": "hidden != '20x1'",
    "5x4 20x1": "hidden != '5x40'",
    "validation > 85%": "val_accuracy > 0.85",
    "#7": "trial == 7",
    "17": "trial == 17",
    "5x4 drop": "hidden == '5x4'",
    "dropout 0.15": "trial < 0",
    "constructor": "trial < 0",
}


def test_the_filter_finds_what_is_meant(searched, visit):
    trials, path = searched
    tab = visit(path)
    for query, meaning in MEANINGS.items():
        tab.get_by_role("searchbox").fill(query)
        assert sorted(map(int, column(tab, 1))) == list(trials.query(meaning)["trial"]), query


def test_the_filter_takes_a_value_of_several_words_whole(report_of, visit):
    tab = visit(report_of("twenty long options"))
    tab.get_by_role("searchbox").fill(f"{LONG[3]} 0.03")
    assert column(tab.locator(".trials"), 2) == [LONG[3]]


def test_back_finds_the_trials_as_they_were_left(report_of, visit):
    tab = visit(report_of("usual"))
    tab.get_by_role("searchbox").fill("5x4")
    rows = sort(trials := tab.locator(".trials"), "Learning rate")
    tab.get_by_role("link", name="All trials").click()
    tab.get_by_role("link", name="All reports").click()
    tab.go_back()
    assert (tab.get_by_role("searchbox").input_value(), column(trials, 1)) == ("5x4", rows)
    assert len(rows) == 3


def test_trials_sort_filter_page_and_link_to_their_runs(report_of, visit):
    trials = visit(report_of("trade-off")).locator(".trials")
    trials.get_by_role("button", name="Trial", exact=True).click()
    assert trials.locator("td:first-child:visible").all_inner_texts() == [str(n) for n in range(15)]
    assert trials.get_by_role("link", name="7", exact=True).get_attribute("href").endswith(":5000/#/runs/run7")
    trials.get_by_text("Show more").click()
    assert trials.locator("tbody tr:visible").count() == 60
    trials.get_by_role("searchbox").fill("RELU")
    expected = (EVERY_SHAPE["trade-off"]().trials["activation"] == "relu").sum()
    assert column(trials, 4) == ["relu"] * expected


def test_a_saved_figure_says_what_it_shows(report_of, visit):
    tab = visit(report_of("usual"))
    saved = save(tab, "#figure-2", "SVG")
    assert saved.suggested_filename == "shape-on-digits-figure-2-accuracy-during-training.svg"
    words = set(ElementTree.parse(saved.path()).getroot().itertext())
    assert {"shape on digits", "Figure 2. Accuracy during training.", "Epoch", "20x1 (recommended)", "4x5"} <= words
    assert any(line.startswith("Means of 10 seeds") for line in words)
    pixels = np.asarray(Image.open(save(tab, "#figure-2", "PNG").path()).convert("RGB"))
    assert (pixels[: len(pixels) // 2] == (0x00, 0x72, 0xB2)).all(axis=2).any()  # the first option's line


def test_a_heat_map_of_many_rates_is_whole_on_a_phone_and_saved_so(tmp_path, visit):
    findings = analyse(study(tune={"learning_rate": Axis([n / 100 for n in range(1, 19)], 0.01, 0.1)}))
    with paper_style():
        page = Page("study", "", "", [""], [Section("Tuning", [heat_map(findings, study_palette(findings))])])
    tab = visit(page.write(tmp_path / "map.html"), width=390)
    assert layout_faults(tab) == []
    from_phone = save(tab, "#figure-1", "SVG").path().read_text(encoding="utf-8")
    assert len(re.findall(r">\d\d\.\d<", from_phone)) == 4 * 18
    assert {">0.1<", ">0.11†<"} <= set(re.findall(">[^<]+<", from_phone))
    tab.set_viewport_size({"width": 1000, "height": 800})
    assert save(tab, "#figure-1", "SVG").path().read_text(encoding="utf-8") == from_phone


def test_a_saved_table_holds_numbers(report_of, visit):
    tab, options = visit(report_of("usual")), analyse(study()).options
    first, *_ = saved_table(tab, "#table-1")
    assert [first[f"95% interval, {end}"] for end in ("low", "high")] == [
        round(100 * options[end][0], 1) for end in ("low", "high")
    ]
    assert (first["Parameters"], first["Hidden neurons: verdict"]) == (1510, "recommended")
    *_, last = saved_table(tab, "#table-2")
    assert (last["Seeds that reach it, of 10"], last["Epochs"]) == (0, "")


def test_users_text_stays_text(report_of, visit):
    tab = visit(report_of("hostile"))
    assert tab.locator("h1").text_content() == HOSTILE
    assert {row["Activation"] for row in saved_table(tab, ".trials")} == {f"'{HOSTILE}", "_tanh"}
    assert (
        "$b$" in ElementTree.parse(save(tab, "figure:has-text('Confusion matrix')", "SVG").path()).getroot().itertext()
    )
    assert HOSTILE in visit(report_of("hostile").with_name("index.html")).locator("h3").all_text_contents()


def test_a_command_is_copied_as_it_is_typed(report_of, visit):
    tab = visit(report_of("no finals"), width=375)
    tab.locator(".advice pre").click()
    assert tab.evaluate("getSelection().toString()").strip() == "nnlib run shape"


def test_print_has_every_row_and_no_controls(report_of, visit):
    tab = visit(report_of("trade-off"), width=673)  # A4 within its margins
    tab.emulate_media(media="print")
    assert tab.locator("button:visible, input:visible").count() == 0
    assert tab.locator("figure img:visible").count() == tab.locator("figure img").count() > 0
    assert tab.locator(".trials tbody tr:visible").count() == 60
    assert tab.locator(".trials th:visible").first.inner_text() == "Trial"
    assert tab.evaluate("document.documentElement.scrollWidth") == 673


def test_a_sandbox_like_mlflows_shows_only_what_works_there(report_of, visit, tmp_path):
    (host := tmp_path / "host.html").write_text('<iframe sandbox="allow-scripts" width="900" height="700"></iframe>')
    tab = visit(host)
    load = "(frame, html) => { frame.src = URL.createObjectURL(new Blob([html], {type: 'text/html'})) }"
    tab.locator("iframe").evaluate(load, report_of("usual").read_text(encoding="utf-8"))
    frame = tab.frame_locator("iframe")
    assert sort(frame.locator("#table-1"), "Test accuracy")[0] == "20x1"
    assert frame.locator("a:visible").all_inner_texts() == frame.locator(".contents a").all_inner_texts()
    assert frame.locator("[data-save]:visible").count() == 0
    frame.get_by_role("link", name="Tuning").click()
    expect(frame.get_by_role("heading", name="Tuning")).to_be_in_viewport()
