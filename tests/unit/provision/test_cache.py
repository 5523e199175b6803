"""The cache builds an entry once, and again only if it is really damaged."""

import os

import pytest

from ort_parity.errors import MachineError
from ort_parity.provision.cache import Cache
from support.shortages import no_more_open_files


@pytest.fixture
def builds():
    return []


@pytest.fixture
def entry(tmp_path, builds):
    def entry(key="key", **keywords):
        cache = Cache(builds.append, tmp_path / "cache")
        return cache.entry("thing", key, "making it", lambda builder: (builder.out / "a").write_text("abc"), **keywords)

    return entry


def test_an_entry_is_built_once_for_each_key(entry, builds):
    assert entry() == entry() != entry("other")
    assert builds == ["making it"] * 2


@pytest.mark.parametrize(("name", "content"), [("a", None), ("a", "ab"), ("a", "xyz"), (".manifest.json", "{")])
def test_a_damaged_entry_is_built_again(entry, builds, name, content):
    file = entry() / name
    if content is None:
        file.unlink()
    else:
        file.write_text(content)
        os.utime(file, (1, 1))
    assert (entry() / "a").read_text() == "abc"
    assert len(builds) == 2


def test_a_copied_entry_is_not_damaged(entry, builds):
    os.utime(entry() / "a", (1, 1))
    entry()
    assert len(builds) == 1


def test_too_many_open_files_is_no_damage(entry, builds):
    entry()
    with pytest.raises(MachineError, match=r"Too many open files\. .*ulimit -n"), no_more_open_files():
        entry()
    assert len(builds) == 1


def test_too_many_open_files_is_no_full_disk(tmp_path):
    def build(builder):
        with no_more_open_files():
            (builder.out / "a").touch()

    with pytest.raises(MachineError, match=r"Cannot finish making it: Too many open files\. .*ulimit -n"):
        Cache(root=tmp_path).entry("thing", "key", "making it", build)
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]


def test_a_cache_that_cannot_be_written_is_named(entry, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(MachineError, match="set ORT_PARITY_CACHE to a writable folder"):
        entry()


def test_a_bundle_builds_only_what_needs_no_tools(entry, monkeypatch):
    monkeypatch.setenv("ORT_PARITY_BUNDLE", "1")
    with pytest.raises(MachineError, match="which a bundle cannot do"):
        entry()
    assert entry(needs_tools=False) == entry()


def test_an_entry_that_lacks_a_vital_file_is_never_stored(entry, tmp_path):
    with pytest.raises(MachineError, match="no file like b was made"):
        entry(vital=["a", "b"])
    with pytest.raises(MachineError, match="Cannot finish making nothing"):
        Cache(root=tmp_path / "cache").entry("thing", "key", "making nothing", lambda builder: None)
    assert not [path for path in (tmp_path / "cache").iterdir() if path.is_dir()]


def test_an_entry_that_was_stored_empty_is_built_again(entry):
    folder = entry()
    (folder / "a").unlink()
    (folder / ".manifest.json").write_text("{}")
    assert (entry() / "a").read_text() == "abc"


def test_an_entry_that_was_stored_incomplete_is_built_again(entry, tmp_path):
    Cache(root=tmp_path / "cache").entry("thing", "key", "", lambda builder: (builder.out / "other").touch())
    assert (entry(vital=["*", "a"]) / "a").read_text() == "abc"
