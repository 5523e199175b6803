"""How a model's check names the values of its several runs, as in `(poisoned) (iteration 2) logits`."""

import re
from typing import NamedTuple

# The main run.
MAIN = ""
# The model as the user gave it, where the main run exposes more of its tensors.
UNEXPOSED = "(unexposed) "
# A second session, whose fresh memory is filled differently in each binding.
POISONED = "(poisoned) "
# Before a tensor's name: the copy of it that custom ops are given, and one that they are not. Neither is recorded.
LENT = "(lent) "
KEPT = "(kept) "
_BRANCH_MARKER = re.compile(r"\(branch ([0-9]{1,9}) ran\)")
_NAME = re.compile(rf"({re.escape(UNEXPOSED)}|{re.escape(POISONED)}|)(?:\(iteration ([0-9]{{1,9}})\) )?(.*)", re.DOTALL)


class Label(NamedTuple):
    """The parts of a value's name."""

    variant: str
    iteration: int
    output: str


def prefix(variant: str, iteration: int, iterations: int) -> str:
    """What goes before the names of one run's outputs. A lone iteration has no number."""
    if iterations > 1:
        return f"{variant}(iteration {iteration}) "
    return variant


def parse(name: str) -> Label:
    """Takes a value's name apart."""
    parts = _NAME.fullmatch(name)
    assert parts, "every name matches"
    variant, iteration, output = parts.groups()
    return Label(variant, int(iteration or 0), output)


def has_iteration(name: str) -> bool:
    """Whether it is that of one of several iterations."""
    return name.startswith("(iteration ", len(parse(name).variant))


def branch_marker(number: int) -> str:
    """The name of a node that is added to a branch, so that a profile shows whether the branch ran."""
    return f"(branch {number} ran)"


def marked_branches(text: str) -> set[int]:
    """The number of each branch whose marker the text names."""
    return set(map(int, _BRANCH_MARKER.findall(text)))
