"""Content digests: XXH3 at 128 bits, as `xxhsum -H2` prints it."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import xxhash


def digest_of(chunks: Iterable[bytes | memoryview]) -> str:
    state = xxhash.xxh3_128()
    for chunk in chunks:
        state.update(chunk)
    return state.hexdigest()


def digest_of_text(*parts: object) -> str:
    return digest_of([repr(parts).encode()])


def digest_of_file(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def digest_of_tree(root: Path) -> str:
    """Covers names and contents, and is the same wherever the tree lies."""
    files = sorted(path for path in root.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return digest_of_text([(path.relative_to(root).as_posix(), digest_of([path.read_bytes()])) for path in files])
