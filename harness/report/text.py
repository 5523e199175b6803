"""Keeps users' text as text."""

import re

# Control characters drive terminals and are illegal in XML; the others reorder or hide the text around them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with each such character spelt as an escape. Tabs and line feeds stay."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    """Printable, and with no line break."""
    return printable(text).replace("\n", "\\n")
