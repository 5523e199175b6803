"""Reads what bindings say about provider options."""

import re
from collections.abc import Iterable

# Python's TensorRT parser and the C API each have a refusal that does not name the key.
_NAMELESS_REFUSAL = re.compile(r"\bsto(i|ull)\b|key/value cannot be empty", re.IGNORECASE)
# A value ends at a semicolon only if another key follows, or nothing does.
_KEY_AND_VALUE = re.compile(r"(\w+)=(.*?)(?:;(?=\w+=)|;?$)", re.DOTALL)
_BOOLEANS = {"true": "1", "True": "1", "false": "0", "False": "0"}


def parse_options(text: str) -> dict[str, str]:
    """Reads `k=v;k=v`. Nothing escapes a semicolon, so a piece with no key belongs to the value before it."""
    return dict(_KEY_AND_VALUE.findall(text))


def refuses_option(message: str, keys: Iterable[str]) -> bool:
    """Tells a parser's refusal from any other failure, such as a provider that did not load."""
    return any(key in message for key in keys) or bool(_NAMELESS_REFUSAL.search(message))


def canonical(value: str) -> str:
    """One spelling for a value that the bindings print in several."""
    if re.fullmatch(r"0x[0-9a-fA-F]+", value):
        return str(int(value, 16))
    return _BOOLEANS.get(value, value)
