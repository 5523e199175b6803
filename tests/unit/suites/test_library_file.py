"""The digests of all that a library loads. The files are made up, so no compiler is needed."""

from pathlib import Path

import pytest

from ort_parity.core.values.digests import digest_of_file
from ort_parity.provision import large_digests
from ort_parity.suites import library_file
from ort_parity.suites.library_file import LibraryFacts, dependencies_of, digests_of, read_library

SYSTEM_LIBRARY = Path("/lib64/ld-linux-x86-64.so.2")


@pytest.fixture
def library_in(monkeypatch, tmp_path):
    """Makes a library with one dependency beside it, and one of the system's."""

    def inspect(path):
        return LibraryFacts("x64", "RegisterCustomOps", (path.with_name("libdep.so"), SYSTEM_LIBRARY), (), (), (), ())

    def library_in(name, dependency):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "libop.so").write_text(name)
        (tmp_path / name / "libdep.so").write_text(dependency)
        return read_library(tmp_path / name / "libop.so")

    monkeypatch.setattr(library_file, "inspect_library", inspect)
    monkeypatch.setenv("ORT_PARITY_CACHE", str(tmp_path / "cache"))
    return library_in


def test_a_dependency_is_in_the_terms_and_not_in_the_librarys_own_digest(library_in, tmp_path):
    old, new = library_in("a", "old"), library_in("a", "rebuilt")
    assert old.step == new.step
    assert digests_of([old]) != digests_of([new])
    assert digest_of_file(SYSTEM_LIBRARY) in digests_of([new])
    assert dependencies_of([new]) == {"libdep.so": digest_of_file(tmp_path / "a/libdep.so")}


def test_two_dependencies_of_one_name_both_count(library_in):
    builds = [("old", "old"), ("rebuilt", "old"), ("old", "rebuilt")]
    digests = {dependencies_of([library_in("a", a), library_in("b", b)])["libdep.so"] for a, b in builds}
    assert len(digests) == len(builds)


def test_a_large_dependency_is_read_only_when_it_has_changed(library_in, monkeypatch, tmp_path):
    def counting_digest(path):
        digested.append(path.name)
        return digest_of_file(path)

    digested = []
    monkeypatch.setattr(large_digests, "_LARGE_BYTES", 100)
    monkeypatch.setattr(large_digests, "digest_of_file", counting_digest)
    old = library_in("a", "x" * 100)
    assert read_library(tmp_path / "a/libop.so") == old
    assert digested.count("libdep.so") == 1
    assert library_in("a", "y" * 101) != old
