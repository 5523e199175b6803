"""Small pieces of English that messages share."""

from collections.abc import Sequence


def names(items: Sequence[str]) -> str:
    """The items as a phrase, such as `python, java and dotnet`."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as `1 check` or `1,200 checks`."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
