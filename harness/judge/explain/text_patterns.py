"""Finds that strings went through the wrong encoding."""

import re
import unicodedata
from collections.abc import Callable, Sequence

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


def _modified_utf8(text: str) -> bytes:
    halves = _ASTRAL.sub(lambda found: _surrogates(found[0]), text)
    return halves.encode(errors="surrogatepass").replace(b"\0", b"\xc0\x80")


def _surrogates(character: str) -> str:
    high, low = divmod(ord(character) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)


def _read_by_java(text: str) -> bytes:
    """HotSpot counts one character for each lead byte, yet takes a four-byte sequence as four Latin-1 characters."""
    text = text.partition("\0")[0]
    return _ASTRAL.sub(lambda found: found[0].encode().decode("latin-1"), text)[: len(text)].encode()


_GARBLINGS: dict[str, Callable[[str], bytes]] = {
    "cut at a NUL": lambda text: text.partition("\0")[0].encode(),
    "UTF-8 read as Latin-1": lambda text: text.encode().decode("latin-1").encode(),
    "UTF-8 read as Windows-1252": lambda text: text.encode().decode("cp1252", errors="replace").encode(),
    "UTF-8 read as modified UTF-8": _read_by_java,
    "written as modified UTF-8": _modified_utf8,
    "written as ASCII": lambda text: text.encode("ascii", errors="replace"),
    "written as Latin-1": lambda text: text.encode("latin-1", errors="replace"),
    "passed through Latin-1": lambda text: text.encode("latin-1", errors="replace").decode("latin-1").encode(),
    "Latin-1 read as UTF-8": lambda text: text.encode("latin-1", errors="replace").decode(errors="replace").encode(),
    "in another Unicode normal form": lambda text: unicodedata.normalize("NFD", text).encode(),
}


def text_pattern(reference: Sequence[bytes], other: Sequence[bytes]) -> str | None:
    """The name of the mis-encoding that turns each string of one side into the other's, if there is one."""
    pairs = set(zip(reference, other, strict=True))
    for name, garble in _GARBLINGS.items():
        # Either may be the garbled one.
        for direction in (pairs, {(right, left) for left, right in pairs}):
            try:
                if all(garble(whole.decode()) == garbled for whole, garbled in direction):
                    return f"text mis-encoded: {name}"
            except UnicodeDecodeError:
                continue
    return None
