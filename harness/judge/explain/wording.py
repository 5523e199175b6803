"""The phrases that summaries are made of."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import assert_never

from ort_parity.core.observation import Observation, PlacedNode
from ort_parity.core.wording import counted, names
from ort_parity.errors import listing
from ort_parity.judge.comparability import thread_count
from ort_parity.judge.evidence import StoredObservation, bindings_of
from ort_parity.judge.providers import working_nodes
from ort_parity.providers.registry import DEFAULT_PROVIDER

_LONGEST_MESSAGE = 400
_KEPT_FROM_THE_START = 80
_REFUSALS = {
    "Unsupported model IR version": "the model's IR version is too new for this release",
    "is under development": "the model's opset is too new for this release",
    "Could not find an implementation": "it has no kernel for this op and type",
    "is not a registered function/op": "it does not know this op",
    "No Op registered": "it does not know this op",
    "Failed to find kernel": "it has no kernel for this op and type",
    "This is an invalid model": "the model is not valid by this release's own copy of the standard",
    "is not currently registered or supported": "it does not know this type",
}


def who(observations: Iterable[StoredObservation]) -> str:
    """The observed bindings as a phrase, such as `python and java`."""
    return names(bindings_of(list(observations)))


def ending(seen: Observation) -> str:
    """What a binding did, with its message, to follow its name."""
    if seen.outcome == "ok":
        return short_ending(seen)
    message = seen.message
    if len(message) > _LONGEST_MESSAGE:
        # ONNX Runtime leads with source locations, and gives the cause last.
        message = f"{message[:_KEPT_FROM_THE_START]} ... {message[_KEPT_FROM_THE_START - _LONGEST_MESSAGE :]}"
    return f"{short_ending(seen)} ({message})"


def short_ending(seen: Observation) -> str:
    """What a binding did, to follow its name."""
    stage = f" at {seen.stage}" if seen.stage else ""
    match seen.outcome:
        case "ok":
            return "ran"
        case "error":
            return f"failed{stage} with {seen.code or 'no status code'}"
        case "unsupported":
            return "cannot do this"
        case "crash":
            return f"crashed{stage}"
        case "timeout":
            return f"hung{stage}"
        case "not-run":
            return "did not run"
    assert_never(seen.outcome)


def refusal(seen: Observation) -> str:
    """Why ONNX Runtime refused a model, in words that many refusals share."""
    for fragment, reason in _REFUSALS.items():
        if fragment in seen.message:
            return reason
    return ending(seen)


def placement(nodes: Sequence[PlacedNode]) -> str:
    """Where the nodes ran, naming those that stayed on the CPU."""
    working = working_nodes(nodes)
    counts = Counter(node.provider for node in working if node.provider != DEFAULT_PROVIDER)
    parts = [f"{counted(count, 'node')} on {provider}" for provider, count in counts.items()]
    on_cpu = [node.name for node in working if node.provider == DEFAULT_PROVIDER]
    if on_cpu:
        parts.append(f"left on the CPU: {listing(on_cpu)}")
    return "; ".join(parts) or "no node ran"


def placement_difference(reference: Observation, other: Observation) -> str:
    """The nodes that `other` ran elsewhere than `reference` did."""
    theirs, ours = Counter(reference.placement or ()), Counter(other.placement or ())
    return f"it ran {_nodes(ours - theirs)} in place of {_nodes(theirs - ours)}"


def thread_hint(reference: StoredObservation, other: StoredObservation) -> str:
    """Words to end a summary with, if the two had different numbers of threads."""
    theirs, ours = thread_count(reference), thread_count(other)
    if theirs == ours:
        return ""
    return (
        f". A likely cause is that it had {counted(ours, 'thread')} against {theirs}, which changes the order of a sum,"
        " as in a tree ensemble: set the session option intra_op_num_threads in both"
    )


def _nodes(nodes: Counter[PlacedNode]) -> str:
    return listing((f"{node.name} on {node.provider}" for node in nodes.elements()), limit=3) or "nothing"
