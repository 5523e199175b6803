"""Reads files of known differences: the bundled one, and users' own."""

import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ort_parity.bindings import BINDINGS
from ort_parity.core.known import ALL_BINDINGS, Amendment, KnownDifference, Prediction, amend
from ort_parity.core.toml_files import read_toml
from ort_parity.errors import InputError, choices_remedy

BUNDLED_FILE = Path(__file__).with_name("known_differences.toml")


@cache
def bundled_differences() -> tuple[KnownDifference, ...]:
    """The entries that come with ort-parity."""
    return msgspec.convert(tomllib.loads(BUNDLED_FILE.read_text("utf-8")), Amendment).difference


def entries_in_force(sources: Sequence[Path | KnownDifference]) -> list[KnownDifference]:
    """The bundled entries, as the user's files and entries amend them."""
    return amend(bundled_differences(), read_amendments(sources))


def read_amendments(sources: Sequence[Path | KnownDifference], earlier_ids: Iterable[str] = ()) -> list[Amendment]:
    """Reads each file. It may retire a bundled entry, one of an earlier source, or one of `earlier_ids`."""
    amendments = []
    ids = set(earlier_ids)
    for source in sources:
        amendment = _read_file(source, ids) if isinstance(source, Path) else Amendment((source,))
        ids.update(entry.id for entry in amendment.difference)
        amendments.append(amendment)
    return amendments


def validated(entries: Sequence[KnownDifference], path: Path) -> tuple[KnownDifference, ...]:
    """The entries of the file at `path`, with their version ranges in one spelling. Raises InputError at a mistake."""
    by_id: dict[str, KnownDifference] = {}
    for entry in entries:
        where = f"In {path}, the known difference {entry.id!r}"
        if entry.id in by_id:
            raise InputError(f"{where} appears twice", "Give each entry an id of its own.")
        if entry.binding not in (*BINDINGS, ALL_BINDINGS):
            remedy = choices_remedy(entry.binding, (*BINDINGS, ALL_BINDINGS))
            raise InputError(f"{where} has binding = {entry.binding!r}", remedy)
        if not entry.reason.strip():
            raise InputError(f"{where} has an empty reason", "Say why the difference is acceptable.")
        expect = tuple(_validated_prediction(prediction, entry, where) for prediction in entry.expect)
        by_id[entry.id] = replace(entry, versions=_version_range(entry.versions, where), expect=expect)
    return tuple(by_id.values())


def _read_file(path: Path, earlier_ids: set[str]) -> Amendment:
    amendment = read_toml(path, Amendment, "known-differences file")
    for retired in amendment.retire:
        ids = earlier_ids | {entry.id for entry in bundled_differences()}
        if retired not in ids:
            remedy = choices_remedy(retired, sorted(ids))
            raise InputError(f"{path} retires {retired!r}, which is no known difference", remedy)
    return replace(amendment, difference=validated(amendment.difference, path))


def _validated_prediction(prediction: Prediction, entry: KnownDifference, where: str) -> Prediction:
    if entry.binding == ALL_BINDINGS:
        is_mixed = not prediction.departs or prediction.outcome != "ok"
    else:
        is_mixed = bool(prediction.departs)
    if is_mixed:
        raise InputError(f"{where} mixes two kinds of entry", 'Use `departs` with binding = "all" and outcome = "ok".')
    if prediction.outcome == "ok" and not prediction.values and not prediction.departs:
        raise InputError(f"{where} predicts success but no value", "Add `values`, as the report spells them.")
    return replace(prediction, versions=_version_range(prediction.versions, where))


def _version_range(versions: str, where: str) -> str:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    if versions[:1].isdigit():
        versions = f"=={versions}"
    try:
        SpecifierSet(versions)
    except InvalidSpecifier:
        raise InputError(f"{where} has versions = {versions!r}", 'Write a range such as ">=1.24,<1.30".') from None
    return versions
