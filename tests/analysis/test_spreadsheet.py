import csv
import io

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from nnlib.analysis import csv_text


def read(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def test_formulas_become_text_and_numbers_stay_numbers():
    table = pd.DataFrame({"=name": ["=1+1", " @cmd", "20x1"], "gap": [-0.5, 1, 2], "mixed": [-8, "-all", True]})
    assert read(csv_text(table)) == [
        ["'=name", "gap", "mixed"],
        ["'=1+1", "-0.5", "-8"],
        ["' @cmd", "1.0", "'-all"],
        ["20x1", "2.0", "True"],
    ]


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(st.text('=+-@\t\r\n ,"aé', min_size=1))
def test_any_text_stays_one_cell_that_is_no_formula(text):
    _, (cell, _) = read(csv_text(pd.DataFrame({"label": [text], "n": [1]})))
    assert cell in (text, f"'{text}")
    assert cell.rstrip(",") in ("+", "-") or not cell.lstrip().startswith(("=", "+", "-", "@"))  # a lone sign is text
