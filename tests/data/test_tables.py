import csv

import numpy as np
import pytest

from nnlib.common.errors import InputError
from nnlib.data import load_dataset
from tests.data.helpers import WINE, kaggle_frame, write

CLEAN = WINE.to_csv(index=False)
LINES = CLEAN.splitlines()
EXPECTED = load_dataset((WINE.drop(columns="target").to_numpy(), WINE["target"])).fingerprint
GROUPED = WINE.assign(proline=WINE["proline"].map("{:,.0f}".format))

AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN,
    "semicolons and decimal commas": WINE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": WINE.to_csv(index=False, decimal=","),
    "thousands": GROUPED.to_csv(index=False),
    "German thousands": GROUPED.to_csv(index=False, sep=";").translate(str.maketrans(".,", ",.")),
    "tabs": WINE.to_csv(index=False, sep="\t"),
    "aligned with spaces": WINE.to_string(index=False),
    "spaces after commas": CLEAN.replace(",", ", "),
    "all quoted": WINE.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16": WINE.to_csv(index=False, sep="\t").encode("utf-16"),
    "line break in a cell": WINE.assign(Notes=["two\nlines", *["fine"] * 177]).to_csv(index=False),
    "total": CLEAN + "Total" + "," * 12 + "132947,\n",
    "total and average": CLEAN + "Total" + "," * 13 + "\nAverage,13" + "," * 12 + "\n",
    "money": WINE.assign(proline=WINE["proline"].map("${:,.0f}".format)).to_csv(index=False),
    "capitals": CLEAN.upper(),
    "title": "Wines of 1991, by cultivar\n\n" + CLEAN,
    "padded title": "Wines" + "," * 13 + "\n" + "," * 13 + "\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in LINES),
    "uneven trailing commas": "".join(line + "," * (number % 3) + "\n" for number, line in enumerate(LINES)),
    "wrapped heading": CLEAN.replace("malic_acid", '"malic\nacid"'),
    "index": WINE.to_csv(),
    "index saved twice": WINE.reset_index(names="Unnamed: 0").to_csv(),
    "R's row numbers": WINE.set_axis(range(1, 179)).to_csv(index_label=False),
    "id of words": WINE.assign(**{"Sample ID": [f"W-{row}" for row in range(178)]}).to_csv(index=False),
    "remarks": WINE.assign(Notes=["checked", *[""] * 177]).to_csv(index=False),
    "label by another name": CLEAN.replace("target", "Rebsorte"),
    "label first, no header": WINE[["target", *WINE.columns[:-1]]].to_csv(index=False, header=False),
    "label last, no header": WINE.to_csv(index=False, header=False),
    "label as a float": WINE.astype(float).to_csv(index=False),
}


@pytest.fixture
def saved(tmp_path):
    return lambda text, name="wine.csv": write(tmp_path / name, text)


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
def test_a_table_reads_the_same_however_it_was_saved(form, saved):
    assert load_dataset(saved(AS_PEOPLE_SAVE_IT[form])).fingerprint == EXPECTED


def with_line(number, change, lines=LINES):
    return "\n".join(change(line) if at == number else line for at, line in enumerate(lines, 1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\n" + with_line(90, lambda line: "x" + line), r"row 92, column 1 \('alcohol'\): 'x1.*not a number"),
        (with_line(1, lambda line: "x" + line, LINES[1:]), "row 1, column 1: 'x14.23' is not a number"),
        (with_line(1, lambda line: line[6:], LINES[1:]), "row 1, column 14: the row has 13 cells"),
        (with_line(90, lambda line: line + ",7"), "row 90, column 15: the row has 15 cells, but the table has 14"),
        (with_line(90, lambda line: line[:-2]), "row 90, column 14: the row has 13 cells"),
        (with_line(90, lambda line: line[:-1]), r"row 90, column 14 \('target'\): the label is missing"),
        (with_line(90, lambda line: line[:-1] + "NA"), "row 90, .* missing"),
        (with_line(90, lambda line: line[:-1] + "one"), "row 90, .*stray word"),
        (with_line(90, lambda line: line[:-1] + '"1'), "row 90, column 14: a quote is not closed"),
        (with_line(90, lambda line: "1e999" + line[line.index(",") :]), "row 90, .*too large"),
        (with_line(90, lambda line: "5" + line[:2] + ",0", kaggle_frame().to_csv().splitlines()), "row 90"),
        ('a,label\n"1,065",x\n"2,500",y\n', "row 2, column 1 .*decimal mark in '1,065' is unclear"),
        (with_line(90, lambda line: "x" + line.replace(",", ",y", 1)), "'x1.*not a number.\n.*'y.*not a number"),
        (WINE.assign(day=["1/2/2024", "1/3/2024"] * 89).to_csv(), "whether the day or the month comes first"),
        (WINE.assign(label=1).to_csv(index=False), "it could be 'target', 'label'"),
        (bytes(range(256)), "not text"),
        (LINES[0], "no rows"),
        ("", "no rows"),
    ],
    ids=lambda value: "" if len(value) > 90 else None,
)
def test_a_fault_is_refused_by_file_row_and_column(text, message, saved):
    with pytest.raises(InputError, match=message):
        load_dataset(saved(text))


@pytest.mark.parametrize("label", ["kind", "KIND", "15", "last"])
def test_label_settles_what_is_ambiguous(label, saved):
    path = saved(WINE.rename(columns={"target": "kind"}).set_axis(np.arange(178) % 2).to_csv(index_label="oaked"))
    with pytest.raises(InputError, match=r"it could be 'kind', 'oaked'.*--label"):
        load_dataset(path)
    assert load_dataset(path, label=label).classes == ["0", "1", "2"]
    with pytest.raises(InputError, match="Did you mean 'kind'"):
        load_dataset(path, label="kidn")


@pytest.mark.parametrize("names", [["-1", "007", "10"], ["1", "2", "3"], ["A", "a", "None"], ["0.5", "1.0", "1.5"]])
def test_labels_stay_as_written(names, saved):
    path = saved(WINE.assign(target=np.array(names)[WINE["target"]]).to_csv(index=False))
    assert load_dataset(path).classes == names


def test_a_label_typed_in_another_case_joins_its_class(saved):
    names = np.array(["Barolo", "Grignolino", "Rosé"])[WINE["target"]]
    names[[0, -1]] = "BAROLO", "Rose\u0301"
    dataset = load_dataset(saved(WINE.assign(target=names).to_csv(index=False)))
    assert dataset.classes == ["Barolo", "Grignolino", "Rosé"]
    assert any("'BAROLO'" in note for note in dataset.notes)


@pytest.mark.parametrize(
    "text",
    [
        WINE[WINE.columns[::-1]].to_csv(index=False).upper(),
        WINE.to_csv(index=False, header=False),
        WINE.assign(price=1.5).to_csv(index_label="id"),
    ],
    ids=["reversed", "no header", "more columns"],
)
def test_test_columns_are_matched_to_the_training_file(text, saved):
    dataset = load_dataset(saved(CLEAN), saved(text, "test.csv"))
    np.testing.assert_array_equal(dataset.test.inputs, dataset.train.inputs)
    np.testing.assert_array_equal(dataset.test.labels, dataset.train.labels)


@pytest.mark.parametrize("blank", ["", "?"])
def test_an_empty_label_column_makes_a_test_file_unlabelled(blank, saved):
    dataset = load_dataset(saved(CLEAN), saved(WINE.assign(target=blank).to_csv(index=False), "test.csv"))
    assert dataset.unlabelled.values.shape == (178, 13)


def test_a_test_file_with_other_columns_is_refused():
    with pytest.raises(InputError, match="lacks 1 of the training data's 13 features: 'ash'"):
        load_dataset(WINE, WINE.rename(columns={"ash": "soot"}))
