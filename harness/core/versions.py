"""Version numbers: ONNX Runtime's, and those of the runtimes under its bindings."""

import re
from functools import cache

from ort_parity.errors import InputError

# A release that PyPI, Maven Central and NuGet all serve.
DEFAULT_VERSION = "1.29.0"
# Of any binding. Each declares its own.
_OLDEST_RELEASE = (1, 16)
# What follows the numbers is each registry's own, and only PyPI's is PEP 440: NuGet has 1.30.0-dev-20270101-abc123,
# Maven 1.30.0-SNAPSHOT and Java 1.8.0_392.
_LEADING_NUMBERS = re.compile(r"v?[0-9]+(\.[0-9]+){0,2}")
# A typed version goes into commands and paths, so its suffix is held to what is safe in both.
_TYPED_VERSION = re.compile(r"v?(?P<numbers>[0-9]{1,9}(\.[0-9]{1,9}){1,2})(?P<suffix>([-.a-z][-.0-9A-Za-z]*)?)")


@cache
def release_of(version: str) -> tuple[int, int, int]:
    """The numbers of a version. A development build of 1.30 counts as 1.30.0. Raises ValueError if it is none."""
    # Late, because workers import this module and never parse a version.
    from packaging.version import Version

    numbers = _LEADING_NUMBERS.match(version)
    if not numbers:
        raise ValueError(f"{version!r} is not a version")
    parsed = Version(numbers[0])
    return parsed.major, parsed.minor, parsed.micro


def spell_release(release: tuple[int, ...]) -> str:
    """A release's numbers as text, such as 1.29.0."""
    return ".".join(map(str, release))


def full_version(typed: str) -> str:
    """A version that a user typed, as the registries spell it: `v1.29` is 1.29.0."""
    parts = _TYPED_VERSION.fullmatch(typed.strip())
    if not parts:
        raise InputError(f"{typed!r} is not an ONNX Runtime version", f"Write one such as {DEFAULT_VERSION}.")
    release = release_of(parts["numbers"])
    if release < _OLDEST_RELEASE:
        raise InputError(f"ONNX Runtime {typed} is too old", f"Choose {spell_release(_OLDEST_RELEASE)} or later.")
    return spell_release(release) + parts["suffix"]


@cache
def is_in_range(version: str, versions: str) -> bool:
    """Whether a version lies in a range such as `>=1.24,<1.30`. An empty range holds every version."""
    if not versions:
        return True
    from packaging.specifiers import SpecifierSet

    return spell_release(release_of(version)) in SpecifierSet(versions)
