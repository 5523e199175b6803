"""How a model's check names the values of its several runs, as in `(poisoned) (iteration 2) logits`."""

from typing import NamedTuple

# The model as the user gave it, where the main run exposes more of its tensors.
UNEXPOSED = "(unexposed) "
# A second session, whose fresh memory is filled differently in each binding.
POISONED = "(poisoned) "


class Label(NamedTuple):
    variant: str
    iteration: int
    output: str


def prefix(variant: str, iteration: int, iterations: int) -> str:
    return variant + (f"(iteration {iteration}) " if iterations > 1 else "")


def parse(name: str) -> Label:
    variant = next((each for each in (UNEXPOSED, POISONED) if name.startswith(each)), "")
    name = name.removeprefix(variant)
    number, _, output = name.removeprefix("(iteration ").partition(") ")
    numbered = name.startswith("(iteration ") and number.isdecimal()
    return Label(variant, int(number), output) if numbered else Label(variant, 0, name)
