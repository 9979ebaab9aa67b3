"""A sound file is read rightly, and any other is read or refused with an InputError."""

import gzip
import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from nnlib.common.errors import InputError
from nnlib.data import load_dataset
from nnlib.data.readers.delimited import delimited_table
from nnlib.data.readers.idx import parse_idx
from nnlib.data.summary import summarise
from tests.data.helpers import DIGITS, IMAGES, WINE, idx_bytes, write

npz = io.BytesIO()
np.savez(npz, x=IMAGES[:20, :2, :2], y=DIGITS[:20])
TABLE = WINE.iloc[::12, -4:]
SAMPLES = {  # each file, and the examples in it
    "csv": (TABLE.to_csv().encode(), TABLE),
    "idx": (idx_bytes(IMAGES[:2]), IMAGES[:2]),
    "gz": (gzip.compress(TABLE.to_csv().encode(), mtime=0), TABLE),
    "npz": (npz.getvalue(), (IMAGES[:20, :2, :2], DIGITS[:20])),
    "parquet": (TABLE.to_parquet(), TABLE),
}
PIECES = [*',,,;\t \n\n\r".-#?\0é', "1", "0", "2", "7", "1.5", "1e999", "nan", "a", "label", "id", "pixel1", "true"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "file"


def read_or_refuse(path):
    """The summary, or None if the file was refused."""
    with suppress(InputError):
        assert np.isfinite(load_dataset(TABLE, path).test.inputs).all()
    try:
        summary = summarise(path)
    except InputError:
        return None
    assert summary["rows"] > 0
    return summary


@pytest.mark.parametrize("kind", SAMPLES)
@given(edits=st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 2), st.binary(max_size=2)), max_size=3))
@example(edits=[])
def test_damaged_files(kind, edits, path):
    sound, source = SAMPLES[kind]
    content = bytearray(sound)
    for place, removed, added in edits:
        content[place % len(content) : place % len(content) + removed] = added
    summary = read_or_refuse(write(path, bytes(content)))
    if content == sound or (summary and kind == "gz" and content.startswith(sound[:2])):  # gzip has a checksum
        assert summary["fingerprint"] == summarise(source)["fingerprint"]


@settings(max_examples=4 * settings().max_examples)
@given(pieces=st.lists(st.sampled_from(PIECES), min_size=3, max_size=40))
def test_scraps_of_text(pieces, path):
    read_or_refuse(write(path, "".join(pieces)))


@given(arrays(np.uint8, array_shapes(max_dims=4)))
def test_idx_round_trip(array):
    np.testing.assert_array_equal(parse_idx(idx_bytes(array), "file"), array)


@given(
    values=arrays(np.float32, (6, 3), elements=st.floats(allow_nan=False, allow_infinity=False, width=32)),
    dialect=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), (" ", "."), ("|", ".")]),
)
def test_numbers_round_trip_in_any_dialect(values, dialect):
    separator, mark = dialect
    rows = [["a", "b", "c"], *([repr(value).replace(".", mark) for value in row] for row in values.tolist())]
    rows.append([f"0{mark}5"] * 3)  # settles the mark
    table = delimited_table("\n".join(map(separator.join, rows)).encode(), "file")
    np.testing.assert_array_equal(np.array([column.numbers[:-1] for column in table.columns]).T, values)
