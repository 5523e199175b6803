"""ONNX Runtime's version numbers."""

from functools import cache

from ort_parity.errors import InputError

# A release that PyPI, Maven Central and NuGet all serve.
DEFAULT_VERSION = "1.29.0"
_OLDEST_RELEASE = (1, 20)


@cache
def release_of(version: str) -> tuple[int, int, int]:
    """The numbers of a version. A development build of 1.30 counts as 1.30.0. Raises ValueError if it is none."""
    # Late, because workers import this module and never parse a version.
    from packaging.version import Version

    # NuGet's suffixes, as in 1.30.0-dev-20270101-abc123, are not PEP 440.
    parsed = Version(version.partition("-")[0])
    return parsed.major, parsed.minor, parsed.micro


def spell_release(release: tuple[int, ...]) -> str:
    """A release's numbers as text, such as 1.29.0."""
    return ".".join(map(str, release))


def full_version(typed: str) -> str:
    """A version that a user typed, as the registries spell it: `v1.29` is 1.29.0."""
    version = typed.strip().removeprefix("v")
    try:
        release = release_of(version)
    except ValueError:
        release = None
    if release is None or not all(character.isalnum() or character in ".-" for character in version):
        raise InputError(f"{typed!r} is not an ONNX Runtime version", f"Write one such as {DEFAULT_VERSION}.")
    if release < _OLDEST_RELEASE:
        raise InputError(f"ONNX Runtime {typed} is too old", f"Choose {spell_release(_OLDEST_RELEASE)} or later.")
    if version == spell_release(release[:2]):
        return spell_release(release)
    return version


@cache
def is_in_range(version: str, versions: str) -> bool:
    """Whether a version lies in a range such as `>=1.24,<1.30`. An empty range holds every version."""
    if not versions:
        return True
    from packaging.specifiers import SpecifierSet

    return spell_release(release_of(version)) in SpecifierSet(versions)
