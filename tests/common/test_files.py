import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from nnlib.common.system.files import own_path, replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and pipes")


def put(path, text="new"):
    with replacing(path) as scratch:
        scratch.write_text(text)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    put(path := tmp_path / ("long" * (63 if os.name == "posix" else 25)), "old")
    with pytest.raises(TypeError):
        put(path, None)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_file_is_replaced_once_its_reader_lets_go_and_named_if_it_never_does(tmp_path, monkeypatch):
    put(path := tmp_path / "open.csv", "old")
    replace, reader = Path.replace, path.open()

    def as_on_windows(scratch, target):
        if not reader.closed:
            raise PermissionError(13, "Access is denied", str(scratch))
        return replace(scratch, target)

    if os.name == "posix":
        monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with pytest.raises(PermissionError) as refusal:
        put(path)
    assert (refusal.value.filename, [file.read_text() for file in tmp_path.iterdir()]) == (str(path), ["old"])
    monkeypatch.setattr("time.sleep", lambda seconds: reader.close())
    put(path)
    assert path.read_text() == "new"


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_link_stays_a_link_and_its_file_keeps_its_mode(tmp_path, mode):
    (link := tmp_path / "link").symlink_to(target := tmp_path / "target")
    put(link, "old")
    target.chmod(mode)
    put(link)
    assert (link.is_symlink(), target.read_text(), stat.S_IMODE(target.stat().st_mode)) == (True, "new", mode)


@posix_only
def test_a_pipe_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    put(pipe)
    assert (pipe.is_fifo(), os.read(reader, 10)) == (True, b"new")
    os.close(reader)


@posix_only
def test_standard_output_is_added_to_wherever_the_shell_sent_it(tmp_path):
    (link := tmp_path / "out").symlink_to("/dev/stdout")
    code = f"from tests.common.test_files import put; from pathlib import Path; put(Path({str(link)!r})); print('!')"
    put(log := tmp_path / "log", "old ")
    with log.open("a") as file:
        subprocess.run([sys.executable, "-c", code], stdout=file, check=True)
    assert log.read_text() == "old new!\n"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"new!\n"


def test_a_taken_name_gives_way_to_one_that_then_stays(tmp_path):
    def place():
        return own_path(tmp_path / "a[1].txt", lambda path: path.read_text() == "new")

    put(tmp_path / "a[1].txt", "theirs")
    (tmp_path / "a[1].nnlib.txt").mkdir()
    put(place())
    (tmp_path / "a[1].txt").unlink()
    assert place().name == "a[1].nnlib2.txt"
