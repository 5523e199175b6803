"""A bundle replaces nothing but another bundle."""

import tarfile

import pytest

from ort_parity.commands.bundle import write_bundle
from ort_parity.errors import InputError


def assert_refused(out):
    with pytest.raises(InputError, match="is no bundle"):
        write_bundle(out, {}, ["cpu"], "3.12", cache=None)


def test_a_users_file_or_folder_is_left_alone(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    assert_refused(tmp_path / "mine.txt")
    assert_refused(tmp_path)
    assert (tmp_path / "mine.txt").read_text() == "mine"


def test_a_users_archive_of_a_similar_name_is_left_alone(tmp_path):
    with tarfile.open(tmp_path / "mine.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("ort-parity-bundle-results/notes.txt"))
    assert_refused(tmp_path / "mine.tar.gz")
