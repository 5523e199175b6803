"""Content digests: XXH3 at 128 bits, as `xxhsum -H2` prints it."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import xxhash


def digest_of(chunks: Iterable[bytes | memoryview]) -> str:
    """The digest of these bytes, one piece after another."""
    state = xxhash.xxh3_128()
    for chunk in chunks:
        state.update(chunk)
    return state.hexdigest()


def digest_of_text(*parts: object) -> str:
    """The digest of these values' `repr`, which must be the same in every process."""
    return digest_of([repr(parts).encode()])


def digest_of_file(path: Path) -> str:
    """The digest of a file's content."""
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def digest_of_tree(root: Path) -> str:
    """The digest of the names and contents under a folder. It is the same wherever the folder lies."""
    digests = []
    for path in sorted(root.rglob("*")):
        name = path.relative_to(root)
        if path.is_file() and "__pycache__" not in name.parts:
            digests.append((name.as_posix(), digest_of([path.read_bytes()])))
    return digest_of_text(digests)
