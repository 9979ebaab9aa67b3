import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from tests.analysis.synthetic import EVERY_SHAPE, HOSTILE
from tests.report.layout import layout_faults


def column(table, number):
    return table.locator(f"tbody td:nth-child({number})").all_inner_texts()


def save(tab, figure, kind):
    with tab.expect_download() as download:
        tab.locator(figure).get_by_text(f"Save {kind}").click()
    return download.value.path()


@pytest.mark.parametrize("shape", EVERY_SHAPE)
def test_every_shape_of_study_is_legible_on_a_phone(shape, report_of, visit):
    assert layout_faults(visit(report_of(shape), width=375)) == []


def test_tables_sort_by_number_both_ways(report_of, visit):
    table = visit(report_of("usual")).locator("#table-1")
    table.get_by_role("button", name="Test accuracy").click()
    assert column(table, 1) == ["4x5", "5x4", "10x2", "20x1"]
    table.get_by_role("button", name="Test accuracy").click()
    assert column(table, 1) == ["20x1", "10x2", "5x4", "4x5"]


def test_trials_sort_filter_page_and_link_to_their_runs(report_of, visit):
    trials = visit(report_of("trade-off")).locator(".trials")
    trials.get_by_role("button", name="Trial", exact=True).click()
    assert column(trials, 1) == [str(n) for n in range(15)]
    assert trials.get_by_role("link", name="7", exact=True).get_attribute("href").endswith(":5000/#/runs/run7")
    trials.get_by_text("Show more").click()
    assert len(column(trials, 1)) == 60
    trials.get_by_role("searchbox").fill("RELU")
    expected = (EVERY_SHAPE["trade-off"]().trials["activation"] == "relu").sum()
    assert column(trials, 4) == ["relu"] * expected


def test_figures_are_saved_with_their_legends(report_of, visit):
    tab = visit(report_of("usual"))
    words = set(ElementTree.parse(save(tab, "#figure-2", "SVG")).getroot().itertext())
    assert {"Epoch", "Training time (s)", "20x1", "4x5"} <= words
    pixels = np.asarray(Image.open(save(tab, "#figure-2", "PNG")).convert("RGB"))
    assert (pixels[: len(pixels) // 2] == (0x00, 0x72, 0xB2)).all(axis=2).any()  # the first option's line


def test_users_text_stays_text(report_of, visit):
    tab = visit(report_of("hostile"))
    assert tab.locator("h1").text_content() == HOSTILE
    with save(tab, ".trials", "CSV").open(encoding="utf-8-sig", newline="") as file:
        assert {row["Activation"] for row in csv.DictReader(file)} == {f"'{HOSTILE}", "_tanh"}
    assert "$b$" in save(tab, "figure:has-text('Confusion matrix')", "SVG").read_text(encoding="utf-8")
    assert HOSTILE in visit(report_of("hostile").with_name("index.html")).locator("h3").all_text_contents()


def test_a_command_is_copied_as_it_is_typed(report_of, visit):
    tab = visit(report_of("one seed"), width=375)
    tab.locator(".advice pre").click()
    assert tab.evaluate("getSelection().toString()").strip() == "nnlib run shape --final-seeds 10"


def test_print_leaves_out_the_controls(report_of, visit):
    tab = visit(report_of("usual"))
    tab.emulate_media(media="print")
    assert tab.locator("[data-save]:visible, input:visible").count() == 0
    assert tab.locator("figure img:visible").count() == tab.locator("figure img").count() > 0
