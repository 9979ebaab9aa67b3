import gzip
import io
import struct
import zipfile
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nnlib.common.errors import InputError
from nnlib.data import limits, load_dataset
from tests.data.helpers import DIGITS, IMAGES, idx_bytes, write


@pytest.fixture
def small_machine(monkeypatch):
    monkeypatch.setattr("nnlib.common.system.machine.memory", lambda: 10_000_000)


def zipped(name, content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


def npy_header(shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "|u1", "fortran_order": False, "shape": shape})
    return header.getvalue()


def parquet(**columns):
    packed = io.BytesIO()
    pq.write_table(pa.table(columns), packed, compression="zstd")
    return packed.getvalue()


def png_claiming(side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)) + chunk(b"IDAT")


TOO_MUCH = {
    "claim.idx": (lambda: struct.pack(">4I", 0x803, 4_000_000_000, 28, 28), "claims 4,000,000,000 x 28 x 28"),
    "cut.idx": (lambda: idx_bytes(IMAGES)[:-65], "cut off in row 199"),
    "cut.gz": (lambda: gzip.compress(idx_bytes(IMAGES))[:-50], "damaged"),
    "bomb.gz": (lambda: gzip.compress(bytes(3_000_000)), "more than the limit of 2 MB"),
    "bomb.zip": (lambda: zipped("a.csv", bytes(3_000_000)), "unpacks to 3 MB, over the limit of 2 MB"),
    "nested.zip": (lambda: zipped("a.zip", zipped("a.csv", "1,2")), "archive inside an archive"),
    "bomb.npz": (lambda: zipped("x.npy", npy_header((3_000_000,)) + bytes(3_000_000)), "unpacks to 3 MB"),
    "claim.npz": (lambda: zipped("x.npy", npy_header((10**6, 10**6))), "claims 1,000,000,000,000 bytes"),
    "rows.parquet": (lambda: parquet(x=np.zeros(1_000_000, np.uint8)), "1,000,000 rows of 1 columns"),
    "text.parquet": (lambda: parquet(x=["a" * 3_000_000]), "over the limit of 2 MB"),
    "lines.csv": (lambda: b"\n" * 1_000_000, "1,000,000 line breaks"),
    "columns.csv": (lambda: b"1," * 100_001, "100,002 columns, over the limit of 100,000"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_a_file_that_claims_or_expands_to_too_much_is_refused(name, tmp_path, small_machine):
    content, message = TOO_MUCH[name]
    with pytest.raises(InputError, match=message):
        load_dataset(write(tmp_path / name, content()))


def test_the_file_limit_holds_on_a_large_machine(monkeypatch):
    monkeypatch.setattr("nnlib.common.system.machine.memory", lambda: 10**12)
    assert limits.file_limit() == 2_000_000_000


@pytest.mark.parametrize(("side", "message"), [(10_000, "10,000 x 10,000 pixels"), (60_000, "3600000000 pixels")])
def test_a_picture_that_claims_too_much_is_refused(side, message, tmp_path):
    write(tmp_path / "cat/1.png", png_claiming(side))
    with pytest.raises(InputError, match=message):
        load_dataset(tmp_path)


def test_pickled_arrays_are_not_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", x=IMAGES, y=DIGITS.astype(object))
    with pytest.raises(InputError, match="never unpickles"):
        load_dataset(tmp_path / "a.npz")
