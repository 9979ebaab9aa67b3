"""The data sets that have a name."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from nnlib.common.errors import InputError
from nnlib.data.raw import RawExamples
from nnlib.data.readers.arrays import array_examples

_DIGITS_TO_TRAIN = 1200
_TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Download:
    mirrors: tuple[str, ...]
    sha256: dict[str, str]  # by file name


DOWNLOADS = {
    "mnist": Download(
        ("https://ossci-datasets.s3.amazonaws.com/mnist/", "https://storage.googleapis.com/cvdf-datasets/mnist/"),
        {
            "train-images-idx3-ubyte.gz": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
            "train-labels-idx1-ubyte.gz": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
            "t10k-images-idx3-ubyte.gz": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
            "t10k-labels-idx1-ubyte.gz": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        },
    ),
    "fashion-mnist": Download(
        ("https://storage.googleapis.com/tensorflow/tf-keras-datasets/",),
        {
            "train-images-idx3-ubyte.gz": "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
            "train-labels-idx1-ubyte.gz": "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
            "t10k-images-idx3-ubyte.gz": "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
            "t10k-labels-idx1-ubyte.gz": "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
        },
    ),
}
NAMES = ("digits", *DOWNLOADS)


def digits() -> list[RawExamples]:
    """scikit-learn's 8x8 digits, read from its file because importing it takes a second."""
    package = find_spec("sklearn")
    assert package and package.origin, "scikit-learn is a dependency"
    table = np.loadtxt(Path(package.origin).parent / "datasets/data/digits.csv.gz", delimiter=",", dtype=np.uint8)
    return [array_examples(rows[:, :-1], rows[:, -1], "digits") for rows in np.split(table, [_DIGITS_TO_TRAIN])]


def folder_of(name: str) -> Path:
    """Where a named data set's files are: under $NNLIB_DATA, else in the user's cache, downloaded once."""
    if (root := os.environ.get("NNLIB_DATA")) and any((supplied := Path(root).expanduser() / name).glob("*")):
        return supplied

    import pooch

    cache = Path(pooch.os_cache("nnlib")) / name
    for file in DOWNLOADS[name].sha256:
        if not (cache / file).exists():  # pooch moves a file into place only once its checksum holds
            _download(name, file, cache)
    return cache


def _download(name: str, file: str, cache: Path) -> None:
    import pooch

    download = DOWNLOADS[name]
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=_TIMEOUT_SECONDS)
    causes = []
    for mirror in download.mirrors:
        try:
            pooch.retrieve(mirror + file, download.sha256[file], fname=file, path=cache, downloader=downloader)
        except OSError as error:
            causes.append(f"{mirror}: {type(error).__name__}")
        except ValueError:
            causes.append(f"{mirror}: wrong checksum")
        else:
            return
    raise InputError(
        f"Could not download {file} ({'; '.join(causes)}). Put {', '.join(download.sha256)} in {cache}, "
        f"or in a folder called {name} inside the folder that NNLIB_DATA names."
    )
