"""Reads the several runs of a model's check together, to say where a difference starts and why."""

from collections.abc import Mapping, Sequence

from ort_parity.core import labels
from ort_parity.judge.compare.values import Mismatch


def in_graph_order(mismatches: Sequence[Mismatch], producers: Mapping[str, str]) -> list[Mismatch]:
    """Earliest first, less those that a second session only repeats."""
    rank = {name: index for index, name in enumerate(producers)}
    names = {mismatch.name for mismatch in mismatches}

    def is_repeat(mismatch: Mismatch) -> bool:
        variant = labels.parse(mismatch.name).variant
        return variant != labels.MAIN and mismatch.name.removeprefix(variant) in names

    def place(mismatch: Mismatch) -> tuple[bool, int]:
        label = labels.parse(mismatch.name)
        return label.variant == labels.UNEXPOSED, rank.get(label.output, len(rank))

    return sorted((mismatch for mismatch in mismatches if not is_repeat(mismatch)), key=place)


def first_of_each_output(mismatches: Sequence[Mismatch]) -> list[Mismatch]:
    """Less those that differ again in a later iteration, which would crowd out the other outputs."""
    firsts: dict[tuple[str, ...], Mismatch] = {}
    for mismatch in mismatches:
        label = labels.parse(mismatch.name)
        firsts.setdefault((label.variant, label.output, *mismatch.path[1:]), mismatch)
    return list(firsts.values())


def origin(first: Mismatch, producers: Mapping[str, str]) -> str:
    """Words to lead a summary with, given the first mismatch in graph order."""
    label = labels.parse(first.name)
    if label.variant == labels.UNEXPOSED:
        return "exposing the inner tensors made the difference vanish, so it may lie in a fusion; without them, "
    lead = ""
    if label.output in producers:
        lead += f"the first node to differ is {producers[label.output]}; "
    if label.variant == labels.POISONED:
        lead += "an op leaves part of its output unwritten, or keeps state between sessions; "
    return lead
