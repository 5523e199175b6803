"""A user's own NuGet packages come as a matching pair, and are never completed from a registry."""

import pytest

from ort_parity.dotnet.user_packages import read_pair
from ort_parity.errors import InputError
from support.packages import NUSPEC, write_zip

NATIVE = "Microsoft.ML.OnnxRuntime"


@pytest.fixture
def pair(tmp_path):
    def pair(native_id=NATIVE, version="1.29.0-dev+abc", managed_version="1.29.0-dev+abc"):
        native = {
            "a.nuspec": NUSPEC.format(id=native_id, version=version, dependencies=""),
            "runtimes/linux-x64/native/libonnxruntime.so": "",
        }
        managed = {"b.nuspec": NUSPEC.format(id=f"{NATIVE}.Managed", version=managed_version, dependencies="")}
        return write_zip(tmp_path / "managed.nupkg", managed), write_zip(tmp_path / "native.nupkg", native)

    return pair


def test_a_pair_gives_its_native_package(pair):
    assert read_pair(pair()) == (NATIVE, "1.29.0-dev+abc")


def test_half_a_pair_is_refused(pair):
    for file in pair():
        with pytest.raises(InputError, match="needs two packages"):
            read_pair((file,))


def test_packages_of_two_builds_are_refused(pair):
    with pytest.raises(InputError, match=r"1\.29\.0-dev\+abc, but the Managed one is 1\.28\.0"):
        read_pair(pair(managed_version="1.28.0"))


@pytest.mark.parametrize("fields", [{"native_id": "../up"}, {"version": ".."}, {"version": "1;A=b"}, {"version": "<"}])
def test_a_name_that_is_unsafe_in_a_path_or_a_command_is_refused(pair, fields):
    with pytest.raises(InputError, match="valid id and version"):
        read_pair(pair(**fields))


def test_a_file_that_is_no_zip_is_refused(tmp_path):
    (tmp_path / "a.nupkg").write_text("text")
    with pytest.raises(InputError, match="is damaged, or is no package"):
        read_pair((tmp_path / "a.nupkg",))
