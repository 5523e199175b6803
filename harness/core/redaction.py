"""Keeps passwords out of records, reports and messages."""

import re

_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+(?=@)")


def redact(text: str) -> str:
    """The text with its secrets replaced by asterisks."""
    return _URL_CREDENTIALS.sub("***", text)
