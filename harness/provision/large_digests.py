"""Digests of native libraries, some of which are too large to read at every run."""

from contextlib import suppress

from ort_parity.core.values.digests import digest_of_file, digest_of_text
from ort_parity.errors import MachineError, reading, writing
from ort_parity.host.files import atomic_write
from ort_parity.host.stamps import Stamp
from ort_parity.host.user_folders import cache_root

# A library of this size or more, such as one of CUDA's, is digested once.
_LARGE_BYTES = 16 << 20


def remembered_digest(stamp: Stamp) -> str:
    """The file's digest. A large file's is remembered in the cache, for as long as its stamp stays the same."""
    is_large = stamp.state is not None and stamp.state.size >= _LARGE_BYTES
    note = cache_root() / "digests" / digest_of_text(stamp) if is_large else None
    if note:
        with suppress(OSError, UnicodeDecodeError):
            remembered = note.read_text("ascii")
            if remembered:
                return remembered
    with reading("library", stamp.path):
        digest = digest_of_file(stamp.path)
    if note and stamp.is_current():
        # A cache that is read-only or full costs only time.
        with suppress(MachineError), writing(note):
            note.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(note) as file:
                file.write(digest.encode())
    return digest
