"""The names of locales, as users type them."""

import re

from ort_parity.errors import InputError

_NAME = re.compile(r"(C|POSIX|[a-z]{2,3}_[A-Z]{2})(\.[A-Za-z0-9-]+)?(@[a-z]+)?")


def usual_locale_name(typed: str) -> str:
    """The name as C's library spells it. Raises InputError if it is no locale's name."""
    if not _NAME.fullmatch(typed):
        raise InputError(f"{typed!r} is not the name of a locale", "Write one such as de_DE.UTF-8, or C.")
    return typed
