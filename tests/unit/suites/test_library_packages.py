"""Finding the op library in a package. A made-up library holds its architecture and its export, as text."""

import pytest

from ort_parity import InputError
from ort_parity.host.binaries import SharedLibrary, Symbol
from ort_parity.provision.cache import Cache
from ort_parity.suites import library_packages
from ort_parity.suites.library_packages import library_in
from support.packages import write_zip

OPS = "x64 RegisterCustomOps"


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    def read(path):
        architecture, export, *_ = path.read_text().split()
        return SharedLibrary(architecture, [], [Symbol(export, defined=True)])

    monkeypatch.setattr(library_packages, "read_shared_library", read)
    cache = Cache(root=tmp_path / "cache")
    return lambda members, name="ops.jar": library_in(write_zip(tmp_path / name, members), cache)


def test_this_platforms_library_is_unpacked_with_those_that_it_may_load(unpack):
    library = unpack(
        {
            "runtimes/linux-arm64/libops.so": "AArch64 RegisterCustomOps",
            "runtimes/linux-musl-x64/libops.so": f"{OPS} for musl",
            "runtimes/linux-x64/libops.so": OPS,
            "runtimes/linux-x64/libops.so.1": OPS,
            "runtimes/ops.libs/libssl-1a.so.1.0.2k": "x64 SSL_new",
            "runtimes/win-x64/ops.dll": OPS,
            "notes.so": "text",
        },
        name="ops \U0001f600.nupkg",
    )
    assert library.parts[-4:] == ("ops__.nupkg", "runtimes", "linux-x64", "libops.so")
    assert (library.parent / "../ops.libs/libssl-1a.so.1.0.2k").is_file()


def test_a_rebuilt_package_is_unpacked_again(unpack):
    first = unpack({"libops.so": OPS})
    assert unpack({"libops.so": f"{OPS} rebuilt"}).read_text() == f"{OPS} rebuilt"
    assert first.read_text() == OPS


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"A.class": ""}, "holds no op library for linux-x64"),
        ({"libops.so": "AArch64 RegisterCustomOps", "libdep.so": "x64 other"}, "holds no op library"),
        ({"liba.so": f"{OPS} a", "libb.so": f"{OPS} b"}, r"several op libraries \(liba.so, libb.so\)"),
        ({"libops.so": OPS, "../../../../escaped.so": OPS}, "leads out of the package"),
        ({"libops.so": OPS, "libops.so/inner.so": OPS}, "cannot be a file's path"),
        ({"a" * 300 + ".so": OPS}, "cannot be a file's path"),
    ],
)
def test_a_package_without_exactly_one_is_refused_and_leaves_nothing(unpack, tmp_path, members, words):
    with pytest.raises(InputError, match=words):
        unpack(members)
    assert not list(tmp_path.rglob("*.so"))


def test_an_absolute_path_in_a_package_is_not_written(unpack, tmp_path):
    with pytest.raises(InputError, match="leads out of the package"):
        unpack({f"{tmp_path}/escaped.so": OPS})
    assert not (tmp_path / "escaped.so").exists()


def test_a_file_that_is_no_package_is_refused(tmp_path):
    cache = Cache(root=tmp_path / "cache")
    with pytest.raises(InputError, match="Cannot read"):
        library_in(tmp_path / "ops.whl", cache)
    (tmp_path / "ops.whl").write_text("<html>")
    with pytest.raises(InputError, match="is damaged, or is no package"):
        library_in(tmp_path / "ops.whl", cache)
