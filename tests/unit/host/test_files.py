"""Files appear whole or not at all, whatever an earlier writer or a stranger left in the way."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ort_parity.host.files import append_to, atomic_write, folder_lock, partial_path, write_once


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    path = tmp_path / ("n" * 255)
    path.write_text("old")
    with pytest.raises(KeyError), atomic_write(path) as file:
        file.write(b"half")
        raise KeyError
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize("left", ["killed", "link", "hard link", "fifo"])
def test_what_lies_at_the_partial_path_is_cleared_and_not_written_to(tmp_path, left):
    private, path = tmp_path / "private", tmp_path / "report"
    private.write_text("private")
    path.symlink_to(private)
    partial = Path(partial_path(str(path)))
    match left:
        case "killed":
            partial.write_text("half of an earlier report")
        case "link":
            partial.symlink_to(private)
        case "hard link":
            partial.hardlink_to(private)
        case "fifo":
            os.mkfifo(partial)
    with atomic_write(path) as file:
        file.write(b"new")
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"private": "private", "report": "new"}


def test_of_writers_that_arrive_together_one_writes(tmp_path):
    written = []

    def chunks(number):
        written.append(number)
        yield b"x" * 100_000

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda turn: write_once(f"{tmp_path}/{turn // 3}", chunks(turn // 3)), range(90)))
    assert sorted(written) == list(range(30))
    assert [each.stat().st_size for each in tmp_path.iterdir()] == [100_000] * 30


def test_appending_follows_no_link(tmp_path):
    (tmp_path / "journal").symlink_to(tmp_path / "private")
    with pytest.raises(OSError, match="symbolic links"):
        append_to(tmp_path / "journal", b"line")


def test_a_folder_has_one_holder(tmp_path):
    with folder_lock(tmp_path, wait=False) as first, folder_lock(tmp_path, wait=False) as second:
        assert (first, second) == (True, False)
