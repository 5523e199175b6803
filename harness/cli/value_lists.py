"""Finds where the values of a flag that takes several end, so that `check --atol 1e-3 model.onnx` works.

Left alone, argparse gives such a flag every word up to the next flag.
"""

import os
from collections.abc import Sequence
from itertools import takewhile

from ort_parity.errors import InputError
from ort_parity.suites.option_kinds import ByName, Kind, rejoined
from ort_parity.suites.spec import ALL_OPTIONS
from ort_parity.suites.tensor_files.sources import parse_source

_KIND_BY_FLAG = {
    flag: option.kind for option in ALL_OPTIONS.values() if option.kind.words == "several" for flag in option.flags
}


def with_lists_ended(words: Sequence[str]) -> list[str]:
    """The words, with each list that runs into an argument of the command respelt as `--flag=a --flag=b`."""
    respelt: list[str] = []
    rest = list(words)
    while rest and rest[0] != "--":
        word = rest.pop(0)
        if word not in _KIND_BY_FLAG:
            respelt.append(word)
            continue
        following = list(takewhile(lambda each: not each.startswith("-"), rest))
        del rest[: len(following)]
        respelt += _ended(word, rejoined(following))
    return respelt + rest


def flags_with_lists(words: Sequence[str]) -> list[str]:
    """Those of the words that are flags which take several values."""
    return [word for word in words if word in _KIND_BY_FLAG]


def _ended(flag: str, words: list[str]) -> list[str]:
    # The first word is always the flag's.
    for index in range(1, len(words)):
        if _is_commands_own(words[index], _KIND_BY_FLAG[flag]):
            return [f"{flag}={value}" for value in words[:index]] + words[index:]
    return [flag, *words]


def _is_commands_own(word: str, kind: Kind) -> bool:
    if not isinstance(kind, ByName):
        # Any word could be a tensor's name or file, so only a model ends these.
        return word.lower().endswith((".onnx", ".ort")) and os.path.isfile(word)  # noqa: PTH113 (Path may raise)
    try:
        kind.parse([word])
    except ValueError:
        # `y:1e-` is a mistyped value, and is best refused as one.
        return ":" not in word or _names_a_file(word)
    return False


def _names_a_file(word: str) -> bool:
    try:
        parse_source(word)
    except InputError:
        return False
    return True
