"""Lets a user tell the checks that they ran from those in someone else's run folder.

A record can name any path as a model or a library, and xxhash shows accidents, not forgery. So a check that names such
files is signed, with a key that lies in the user's cache and never leaves it.
"""

import hashlib
import hmac
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from ort_parity.host.files import write_once
from ort_parity.host.user_folders import cache_root
from ort_parity.store.records import StoredCheck

_KEY_FILE = "signing-key"
_KEY_BYTES = 32


def signing_key() -> bytes:
    """This user's key, which is made on first use. Empty if the cache can neither give nor take one."""
    if not _read_key():
        # A run needs no signature. Without one, `repro` asks for the files by name.
        with suppress(OSError):
            cache_root().mkdir(parents=True, exist_ok=True)
            write_once(str(cache_root() / _KEY_FILE), [os.urandom(_KEY_BYTES)], private=True)
    return _read_key()


def signature_of(check: StoredCheck, key: bytes) -> str:
    """Covers the check's steps, the paths of its files and its libraries' bytes. Empty if there is no key."""
    if not key:
        return ""
    signed = (bytes(check.steps), check.files, check.library_sha256)
    return hmac.new(key, msgspec.json.encode(signed, order="sorted"), "sha256").hexdigest()


def was_run_by_this_user(check: StoredCheck) -> bool:
    """Whether the check is exactly as a run of this user's recorded it. Reads none of the files that it names."""
    expected = signature_of(check, _read_key())
    return bool(expected) and hmac.compare_digest(expected.encode(), check.signature.encode())


def sha256_of_file(path: Path) -> str:
    """A digest that cannot be forged, as `sha256sum` prints it."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_key() -> bytes:
    try:
        key = (cache_root() / _KEY_FILE).read_bytes()
    except OSError:
        return b""
    return key if len(key) == _KEY_BYTES else b""
