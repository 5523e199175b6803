"""Refuses a misspelt config key. ONNX Runtime accepts any key, so the option would silently do nothing.

No API lists a release's keys, so they are read from the strings in the binaries that the bindings have loaded.
"""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from ort_parity.commands.run.users_files import UsersFiles
from ort_parity.commands.settings import Settings
from ort_parity.core.check import Check
from ort_parity.core.observation import Identity
from ort_parity.core.session_options import SETTINGS
from ort_parity.core.steps import SetOption, is_taken_by
from ort_parity.errors import InputError, MachineError, reading
from ort_parity.execute.pool import WorkerPool
from ort_parity.suites.spec import is_of_users_model

# A whole string that has the form of a key, or of the start of a provider's keys, such as `ep.cuda.`.
_KEY = re.compile(rb"\0([a-z]{2,16}\.[a-z][\w.]{3,120})\0")
# Its part from the first dot. A binary has few dots and many NULs, so this is ten times quicker to search for.
_END_OF_KEY = re.compile(rb"\.[a-z][\w.]{3,120}\0")
# Compilers copy some strings from blocks of this size, and put the last few bytes in the code itself. Such a key is
# nowhere in the binary as a whole.
_BLOCK = 16
# The most bytes that one instruction holds.
_WORD = 8
# A key may be misspelt in one character for every so many that it has, up to a limit.
_CHARACTERS_A_SLIP = 7
_MOST_SLIPS = 3


def refuse_misspelt_keys(checks: Sequence[Check], rounds: Sequence[Settings], pool: WorkerPool) -> None:
    """Raises InputError at a user's config key that nearly spells a real one, and that nothing in the run knows."""
    for check in checks:
        steps = [step for step in check.steps if isinstance(step, SetOption) and step.key not in SETTINGS]
        if not steps or not is_of_users_model(check.id):
            continue
        loaded = _loaded_releases(check, rounds, pool)
        libraries = [stamp.path for stamp in UsersFiles([check], ()).library_stamps]
        for step in {(step.key, step.only): step for step in steps}.values():
            versions = {identity.ort_version for binding, identity in loaded if is_taken_by(step, binding)}
            # One build of a release has some keys whole that another has in blocks.
            binaries = {
                each.native_digest: Path(each.native_path) for _, each in loaded if each.ort_version in versions
            }
            meant = key_that_was_meant(step.key, binaries, libraries)
            if meant:
                raise InputError(
                    f"ONNX Runtime {' or '.join(sorted(versions))} has no config key {step.key!r}, and would ignore it",
                    f"Did you mean {meant!r}?",
                )


def key_that_was_meant(key: str, binaries: Mapping[str, Path], libraries: Sequence[Path]) -> str | None:
    """The real key that this one misspells, if it does. `binaries` are ONNX Runtime's, by their digests."""
    # Most keys are right, and finding one is far quicker than listing them all.
    if any(b"\0%b\0" % key.encode() in _content(path) for path in binaries.values()):
        return None
    known = sorted({each for digest, path in binaries.items() for each in _keys_in(path, digest)})
    meant = _with_right_prefix(key, known) or _nearest(key, known)
    if not meant or meant == key:
        return None
    if any(_may_hold_in_blocks(_content(path), key, meant) for path in binaries.values()):
        return None
    if any(_may_hold(_content(path), key) for path in libraries):
        return None
    return meant


def _loaded_releases(check: Check, rounds: Sequence[Settings], pool: WorkerPool) -> list[tuple[str, Identity]]:
    loaded = []
    for settings in rounds:
        pool.warm_up(settings.chosen_packages(), check.terms.platform)
        for binding, wanted in settings.chosen_packages().items():
            try:
                loaded.append((binding, pool.start(binding, wanted, check.terms.platform).result().identity))
            except MachineError:
                # The run reports a binding that cannot be set up.
                continue
    return loaded


def _content(path: Path) -> bytes:
    with reading("library", path):
        return path.read_bytes()


@cache
def _keys_in(path: Path, digest: str) -> set[str]:
    """The digest is an argument so that a rebuilt binary is read again."""
    binary = _content(path)
    starts = [binary.rfind(b"\0", 0, end.start()) for end in _END_OF_KEY.finditer(binary)]
    matches = [_KEY.match(binary, start) for start in starts]
    return {match[1].decode() for match in matches if match}


def _with_right_prefix(key: str, known: Iterable[str]) -> str | None:
    """The key with its provider's prefix spelt rightly, if it has one. What follows is for the provider to judge."""
    parts = key.split(".", 2)
    if len(parts) < 3:
        return None
    prefixes = [each for each in known if each.endswith(".") and each.count(".") == 2]
    prefix = _nearest(f"{parts[0]}.{parts[1]}.", prefixes)
    return prefix + parts[2] if prefix else None


def _nearest(key: str, known: Sequence[str]) -> str | None:
    """A known key that is a few slips away, whatever the case and the separators, or that is in another area."""
    most_slips = min(len(key) // _CHARACTERS_A_SLIP, _MOST_SLIPS)
    slips = {each: _slips(_plain(key), _plain(each)) for each in known if abs(len(each) - len(key)) <= _WORD}
    near = [each for each, count in slips.items() if count <= most_slips]
    if near:
        return min(near, key=lambda each: (each != key, slips[each]))
    # As in session.enable_gelu_approximation, whose area is `optimization`. A user's own op has an area of its own.
    area, _, rest = key.partition(".")
    if not any(each.startswith(f"{area}.") for each in known):
        return None
    return next((each for each in known if each.partition(".")[2] == rest), None)


def _plain(key: str) -> str:
    return re.sub(r"[-._\s]+", "_", key.strip().lower())


def _slips(typed: str, right: str) -> int:
    """How many characters were added, dropped or replaced. Two neighbours that changed places count as one."""
    edits = [edit for edit in difflib.SequenceMatcher(None, typed, right).get_opcodes() if edit[0] != "equal"]
    count = sum(max(end - start, right_end - right_start) for _, start, end, right_start, right_end in edits)
    return 1 if count == 2 and sorted(typed) == sorted(right) else count


def _may_hold_in_blocks(binary: bytes, key: str, near_key: str) -> bool:
    """Whether the binary shows signs of this key that the key which it resembles does not account for."""
    # What seemed a whole key may be only the blocks of this one, with a NUL after them by chance.
    if len(near_key) % _BLOCK == 0 and key.startswith(near_key):
        return True
    blocks = _pieces(key, _BLOCK)
    return all(block in binary for block in blocks) and any(block not in near_key.encode() for block in blocks)


def _may_hold(library: bytes, key: str) -> bool:
    """Whether an op library may read this key, whole or in pieces."""
    return all(piece in library for piece in _pieces(key, _WORD) or [key.encode()])


def _pieces(key: str, size: int) -> list[bytes]:
    """The key's bytes in whole pieces of this size. What is left over is left out."""
    content = key.encode()
    return [content[start : start + size] for start in range(0, len(content) - size + 1, size)]
