"""Where nnlib's files go in a workspace. It knows its own by their content, and steps around anyone else's."""

import hashlib
import re
from pathlib import Path

from nnlib.common.system.files import file_stem, own_path

_SEAL = re.compile(rb"<!-- nnlib (?P<stamp>\w*) (?P<checksum>\w{16}) -->\n")
_GENERATOR = b'<meta name="generator" content="nnlib">'
_STYLE_OF_0_1 = re.compile(rb"</title>\s*<style>\s*:root {\s*--ink: #1c1f24;\s*--grey: #5b6370;")
_MODEL_START = re.compile(rb'PK\x03\x04.{26}metadata\.npy.{,200}({"format"|\Z)', re.DOTALL)
_JOURNAL_START = b'{"op_code":0,'
CARDS = ".index"  # a folder beside the reports, with what the index shows of each


def report_path(workspace: Path, stem: str) -> Path:
    """The stem `index` gives the list of all reports."""
    return own_path(workspace / "reports" / f"{stem}.html", is_report)


def moved_index(report: Path) -> Path | None:
    """The index beside this report, if it is not where the manual says."""
    index = report_path(report.parents[1], "index")
    return None if index.name == "index.html" else index


def model_path(workspace: Path, stem: str) -> Path:
    return own_path(workspace / "models" / f"{stem}.npz", is_model)


def checkpoints_folder(workspace: Path, stem: str) -> Path:
    return workspace / "optuna" / "checkpoints" / stem


def journal_path(workspace: Path, name: str) -> Path:
    return own_path(workspace / "optuna" / f"{file_stem(name)}.journal", is_journal)


def journal_paths(workspace: Path) -> list[Path]:
    return [path for path in sorted(workspace.glob("optuna/*.journal")) if path.is_file() and is_journal(path)]


def sealed(page: bytes, stamp: str) -> bytes:
    """With a last line that holds the stamp and a checksum: a page that someone has edited since is theirs."""
    return page + f"\n<!-- nnlib {stamp} {checksum(page)} -->\n".encode()


def stamp_of(report: Path) -> str | None:
    """What it was sealed with. None if it is missing, or not as nnlib wrote it."""
    content = report.read_bytes().replace(b"\r\n", b"\n") if report.is_file() else b""
    end = content.rfind(b"\n", 0, -1)
    seal = _SEAL.fullmatch(content, end + 1)
    return seal["stamp"].decode() if seal and seal["checksum"].decode() == checksum(content[:end]) else None


def is_report(path: Path) -> bool:
    head = head_of(path)
    return stamp_of(path) is not None if _GENERATOR in head else bool(_STYLE_OF_0_1.search(head))


def is_model(path: Path) -> bool:
    """By its first member, so that one that was cut short still counts."""
    return _MODEL_START.match(head_of(path)) is not None


def is_journal(path: Path) -> bool:
    """It starts by creating a study called NAME@REVISION, or was killed before the end of that line."""
    first, is_whole, _ = head_of(path).partition(b"\n")
    starts_well = _JOURNAL_START.startswith(first[: len(_JOURNAL_START)])
    return starts_well and (not is_whole or re.search(rb'"study_name":".+@\d+"', first) is not None)


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16_384)


def checksum(page: bytes) -> str:
    return hashlib.sha256(page.replace(b"\r\n", b"\n")).hexdigest()[:16]  # Git may change the line ends
