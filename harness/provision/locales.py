"""Provides locales that the machine lacks."""

from collections.abc import Sequence

from ort_parity.provision.cache import Cache
from ort_parity.provision.tools import Builder


def locale_variables(chosen: str, also: Sequence[str], cache: Cache) -> dict[str, str]:
    """The variables that start a process in the chosen locale, and let it open the others by name.

    With "" it stays in the environment's. Empty if nothing need change.
    """
    variables = {"LC_ALL": chosen} if chosen else {}
    names = [name for name in (chosen, *also) if "_" in name]
    if names:
        variables["LOCPATH"] = ":".join(_compiled(name, cache) for name in names)
    return variables


def _compiled(name: str, cache: Cache) -> str:
    source, _, charset = name.partition(".")

    def build(builder: Builder) -> None:
        builder.run(
            ["localedef", "-i", source, "-f", charset or "ISO-8859-1", builder.out / name],
            failure=f"Cannot make the locale {name}",
            remedy="Install it.",
        )

    return str(cache.entry("locale", name, f"making the locale {name}", build))
