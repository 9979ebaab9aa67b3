import gzip
import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from nnlib.common.errors import InputError
from nnlib.data import load_dataset
from nnlib.data.readers import named
from tests.data.helpers import DIGITS, IMAGES, idx_bytes, write

FILES = {
    f"{role}-{kind}-ubyte.gz": gzip.compress(idx_bytes(array[rows]))
    for role, rows in (("train", slice(150)), ("t10k", slice(150, None)))
    for kind, array in (("images-idx3", IMAGES), ("labels-idx1", DIGITS))
}


@pytest.fixture
def requests(tmp_path, monkeypatch):
    """The paths asked of a local server that stands in for MNIST's mirrors, the first of which has no files."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    for name, content in FILES.items():
        write(tmp_path / "served/mnist" / name, content)
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        mirrors = tuple(f"http://127.0.0.1:{server.server_port}/{folder}/" for folder in ("gone", "mnist"))
        sums = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
        monkeypatch.setitem(named.DOWNLOADS, "mnist", named.Download(mirrors, sums))
        monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("NNLIB_DATA", raising=False)
        yield asked
        server.shutdown()


def test_a_named_set_is_downloaded_once_from_the_mirror_that_has_it(requests):
    for _ in range(2):
        assert load_dataset("mnist").fingerprint == load_dataset((IMAGES, DIGITS)).fingerprint
        assert len(requests) == 8


def test_a_wrong_download_is_not_kept_and_the_message_says_what_to_put_where(requests, tmp_path):
    write(tmp_path / "served/mnist/train-images-idx3-ubyte.gz", "tampered")
    with pytest.raises(InputError, match=r"wrong checksum.*Put train-images.*t10k-labels.* in .*cache.*NNLIB_DATA"):
        load_dataset("mnist")
    assert not list((tmp_path / "cache/mnist").iterdir())


def test_supplied_files_need_no_download(requests, tmp_path, monkeypatch):
    monkeypatch.setenv("NNLIB_DATA", str(tmp_path / "served"))
    assert len(load_dataset("MNIST").test) == 50
    assert not requests
