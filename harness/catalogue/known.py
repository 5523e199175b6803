"""Known differences: predictions of what one binding does in some checks, which fail when they go stale."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ort_parity.core.steps import Stage
from ort_parity.core.toml_files import read_toml
from ort_parity.errors import InputError, choices_remedy

BUNDLED_FILE = Path(__file__).with_name("known_differences.toml")
BindingName = Literal["python", "java", "dotnet"]
_Outcome = Literal["ok", "error", "unsupported", "crash", "timeout"]


class Prediction(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Exactly what the binding does in the checks that match any of these glob patterns."""

    checks: tuple[str, ...]
    outcome: _Outcome
    stage: Stage | None = None
    code: str | None = None
    fragment: str = ""
    # Values that depart from the oracle, spelt as reports spell them. All the others must still be right.
    values: dict[str, str] = {}
    # Narrows the entry's own range.
    versions: str = ""
    # In an entry on all the bindings: the outputs that contradict the oracle, and by how much at most.
    departs: tuple[str, ...] = ()
    within: float | None = None


class Symptom(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How the same cause shows in a user's model, where it explains a difference but does not excuse it."""

    outcome: _Outcome
    fragment: str = ""
    trait: Literal["", "emoji-or-nul-input", "emoji-or-nul-output", "empty-optional-output"] = ""


class KnownDifference(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    id: str
    # "all" is for a fault of ONNX Runtime itself: the bindings must agree with each other, but not with the oracle.
    binding: Literal["python", "java", "dotnet", "all"]
    reason: str
    expect: tuple[Prediction, ...]
    # Empty for all.
    providers: tuple[str, ...] = ()
    versions: str = ""
    avoid: str = ""
    upstream: str = ""
    symptoms: tuple[Symptom, ...] = ()


class _KnownFile(Struct, forbid_unknown_fields=True):
    difference: tuple[KnownDifference, ...] = ()
    retire: tuple[str, ...] = ()


@cache
def bundled_differences() -> tuple[KnownDifference, ...]:
    return msgspec.convert(tomllib.loads(BUNDLED_FILE.read_text("utf-8")), _KnownFile).difference


def amend(
    differences: Sequence[KnownDifference], amendments: Sequence[Path | KnownDifference]
) -> list[KnownDifference]:
    """Applies each file's `retire` list and entries. An entry replaces an earlier one with its id."""
    by_id = {difference.id: difference for difference in differences}
    for path in amendments:
        if isinstance(path, KnownDifference):
            by_id[path.id] = path
            continue
        file = read_toml(path, _KnownFile, "known-differences file")
        for retired in file.retire:
            if retired not in by_id and retired not in {difference.id for difference in bundled_differences()}:
                raise InputError(
                    f"{path} retires {retired!r}, which is no known difference", choices_remedy(retired, by_id)
                )
            by_id.pop(retired, None)
        by_id |= validated(file.difference, path)
    return list(by_id.values())


def validated(differences: Sequence[KnownDifference], path: Path) -> dict[str, KnownDifference]:
    by_id: dict[str, KnownDifference] = {}
    for difference in differences:
        where = f"In {path}, the known difference {difference.id!r}"
        if difference.id in by_id:
            raise InputError(f"{where} appears twice", "Give each entry an id of its own.")
        if not difference.reason.strip():
            raise InputError(f"{where} has an empty reason", "Say why the difference is acceptable.")
        for prediction in difference.expect:
            if (difference.binding == "all") != bool(prediction.departs) or (
                prediction.departs and prediction.outcome != "ok"
            ):
                raise InputError(
                    f"{where} mixes two kinds of entry", 'Use `departs` with binding = "all" and outcome = "ok".'
                )
            if prediction.outcome == "ok" and not prediction.values and not prediction.departs:
                raise InputError(f"{where} predicts success but no value", "Add `values`, as the report spells them.")
        expect = tuple(replace(each, versions=_specifier(each.versions, where)) for each in difference.expect)
        by_id[difference.id] = replace(difference, versions=_specifier(difference.versions, where), expect=expect)
    return by_id


def _specifier(versions: str, where: str) -> str:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    versions = f"=={versions}" if versions[:1].isdigit() else versions
    try:
        SpecifierSet(versions)
    except InvalidSpecifier:
        raise InputError(f"{where} has versions = {versions!r}", 'Write a range such as ">=1.24,<1.30".') from None
    return versions
