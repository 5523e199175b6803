"""Reads the several runs of a model's check together, to say where a difference starts and why."""

from collections.abc import Mapping, Sequence

from ort_parity.core import labels
from ort_parity.judge.compare.values import Mismatch


def in_graph_order(mismatches: Sequence[Mismatch], producers: Mapping[str, str]) -> list[Mismatch]:
    """Earliest first, less those that a second session only repeats."""
    rank = {name: index for index, name in enumerate(producers)}
    parsed = [(labels.parse(mismatch.path[0]), mismatch) for mismatch in mismatches]
    in_main_run = {label[1:] for label, _ in parsed if not label.variant}
    kept = [(label, mismatch) for label, mismatch in parsed if not label.variant or label[1:] not in in_main_run]
    kept.sort(key=lambda each: (each[0].variant == labels.UNEXPOSED, rank.get(each[0].output, len(rank))))
    return [mismatch for _, mismatch in kept]


def origin(mismatches: Sequence[Mismatch], producers: Mapping[str, str]) -> str:
    """A lead for the summary. The mismatches are in graph order."""
    first = labels.parse(mismatches[0].path[0])
    if first.variant == labels.UNEXPOSED:
        return "exposing the inner tensors made the difference vanish, so it may lie in a fusion; without them, "
    lead = f"the first node to differ is {producers[first.output]}; " if first.output in producers else ""
    return lead + "an op leaves part of its output unwritten; " * (first.variant == labels.POISONED)
