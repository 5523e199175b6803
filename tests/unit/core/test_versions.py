"""Version numbers, as users type them and as registries and runtimes spell them."""

import pytest

from ort_parity.core.versions import full_version, is_in_range, release_of
from ort_parity.errors import InputError


@pytest.mark.parametrize(
    ("typed", "full"),
    [
        ("1.29", "1.29.0"),
        (" v1.29.0\n", "1.29.0"),
        ("1.29-rc1", "1.29.0-rc1"),
        ("1.29rc1", "1.29.0rc1"),
        ("1.30.0-dev-20270101-0203-abc123", "1.30.0-dev-20270101-0203-abc123"),
        ("1.30.0.dev20270101001", "1.30.0.dev20270101001"),
        ("1.30.0.Final", "1.30.0.Final"),
        ("1.29.0.1", "1.29.0.1"),
    ],
)
def test_a_typed_version_is_spelt_as_its_registry_does(typed, full):
    assert full_version(typed) == full
    assert release_of(full)[:2] in ((1, 29), (1, 30))


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "latest",
        "2",
        "-1.29",
        "1!1.29",
        "1.29.0/../x",
        "1.29.0-a;b=c",
        "1.29.0 --pre",
        "1.29.0-$HOME",
        "1.29.0-é",
        "1.29.0\n1",
        "1.29.0-\0",
        "١.٢٩",
        pytest.param("1." + "9" * 5000, id="endless"),
    ],
)
def test_what_is_no_version_or_unsafe_in_a_command_is_refused(typed):
    with pytest.raises(InputError, match="is not an ONNX Runtime version"):
        full_version(typed)


def test_a_release_that_is_too_old_is_refused():
    with pytest.raises(InputError, match=r"too old\. Choose 1\.16 or later"):
        full_version("1.9.0")


@pytest.mark.parametrize(
    ("version", "release"),
    [("21-ea", (21, 0, 0)), ("1.8.0_392", (1, 8, 0)), ("17.0.4.1", (17, 0, 4)), ("9.0.0-rc.1.24431.7", (9, 0, 0))],
)
def test_runtimes_versions_are_read(version, release):
    assert release_of(version) == release


def test_a_development_build_is_in_its_releases_range():
    assert is_in_range("1.30.0.dev20270101", ">=1.30")
    assert not is_in_range("1.30.0-dev-20270101-abc", ">=1.24,<1.30")
    assert is_in_range("1.20.1", "")
