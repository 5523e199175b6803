"""The names of locales, as users type them."""

import locale
import re

from ort_parity.errors import InputError
from ort_parity.host.locales import folder_name, has_source, machine_has

_NAME = re.compile(r"(?P<place>[a-z]{2,3}(_[A-Z]{2})?)(\.[A-Za-z0-9_-]{1,30})?(@[a-z]{1,30})?")
_TYPED_NAME = re.compile(
    r"(?P<language>[a-z]+)([-_](?P<territory>[a-z]+))?(?P<charset>\.[\w-]+)?(?P<modifier>@[a-z]+)?",
    re.IGNORECASE | re.ASCII,
)


def usual_locale_name(typed: str) -> str:
    """The name as C's library spells it, in UTF-8 unless it says otherwise. Raises InputError if it is no locale's."""
    name = _respelt(typed.strip())
    if name == "C" or is_known_locale(name) or (name and machine_has(name)):
        return name
    # One that the machine's owner made can have any name.
    if typed and machine_has(typed):
        return typed
    raise no_such_locale(typed)


def is_known_locale(name: str) -> bool:
    """Whether C's library has a locale of this spelling, installed or not. Its character set is not looked at."""
    if folder_name(name) == "C.utf8":
        return True
    parts = _NAME.fullmatch(name)
    return parts is not None and (parts["place"] in _known_places() or has_source(name))


def no_such_locale(typed: str) -> InputError:
    """The error for a name that no locale has, with the nearest that one has."""
    import difflib

    place = re.split(r"[.@]", _respelt(typed))[0]
    usual_place = re.split(r"[.@]", locale.normalize(place))[0]
    nearest = difflib.get_close_matches(place, _known_places())
    # The territory that goes with a language, as in sv_SE, is a better guess than any near spelling.
    if usual_place in _known_places():
        nearest = [usual_place]
    remedy = "Write one such as de_DE.UTF-8, or C."
    if nearest:
        remedy = f"Did you mean {' or '.join(f'{each}.UTF-8' for each in nearest)}?"
    return InputError(f"There is no locale {typed!r}", remedy)


def _respelt(typed: str) -> str:
    parts = _TYPED_NAME.fullmatch(typed)
    if not parts:
        return typed
    charset = parts["charset"] or ""
    if folder_name(charset) == ".utf8":
        charset = ".UTF-8"
    if parts["language"].upper() in ("C", "POSIX") and not parts["territory"]:
        return f"C{charset}"
    place = parts["language"].lower()
    if parts["territory"]:
        place += f"_{parts['territory'].upper()}"
    # A modifier, as in de_DE@euro, brings its own character set.
    if parts["modifier"]:
        return f"{place}{charset}{parts['modifier'].lower()}"
    return f"{place}{charset or '.UTF-8'}"


def _known_places() -> set[str]:
    """Each language with its territory, such as de_DE. Python's table of them is made from glibc's."""
    places = {name.partition(".")[0].partition("@")[0] for name in locale.locale_alias.values()}
    return {place for place in places if _NAME.fullmatch(place)}
