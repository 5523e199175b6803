"""Which guesses at a model's inputs the bindings rejected, and which of those are set aside."""

from collections.abc import Sequence
from itertools import combinations

from ort_parity.core import labels
from ort_parity.core.observation import Observation, Rejection
from ort_parity.judge.evidence import StoredObservation, bindings_of

# ONNX Runtime gives the cause last, and each binding puts words of its own first.
_LENGTH_OF_A_CAUSE = 30


def rejections_of(seen: Observation) -> dict[int, Rejection]:
    """By iteration."""
    return {labels.parse(label).iteration: rejection for label, rejection in seen.rejected.items()}


def failed_to_run(seen: Observation) -> bool:
    """Whether it opened the model, and then ran it on no inputs."""
    return seen.outcome == "error" and seen.stage == "run" and not seen.values


def unlike_rejections(left: Observation, right: Observation) -> list[int]:
    """The iterations that only one of the two rejected, or that each rejected for a reason of its own."""
    lefts, rights = rejections_of(left), rejections_of(right)
    return [
        iteration
        for iteration in sorted(lefts.keys() | rights.keys())
        if iteration not in lefts or iteration not in rights or not _are_alike(lefts[iteration], rights[iteration])
    ]


def disputed_iterations(observations: Sequence[StoredObservation]) -> set[int]:
    """The iterations that some two of these did not reject alike."""
    pairs = combinations(observations, 2)
    return {iteration for left, right in pairs for iteration in unlike_rejections(left.observation, right.observation)}


def set_aside(observations: Sequence[StoredObservation]) -> dict[int, Rejection]:
    """By iteration, each that all of these rejected alike. One binding's word is never enough."""
    if len(bindings_of(list(observations))) < 2:
        return {}
    first = observations[0].observation
    disputed = disputed_iterations(observations)
    return {iteration: each for iteration, each in rejections_of(first).items() if iteration not in disputed}


def _are_alike(left: Rejection, right: Rejection) -> bool:
    if left.code and right.code:
        return left.code == right.code
    # Python gives no status under IO binding, but it does pass on the message.
    return left.message.rstrip()[-_LENGTH_OF_A_CAUSE:] == right.message.rstrip()[-_LENGTH_OF_A_CAUSE:]
