"""What a GPU check must show beyond equal outputs: where its nodes ran, and that no option was dropped."""

from collections import Counter
from collections.abc import Sequence

from ort_parity.core.check import OptionCase, Placement
from ort_parity.core.observation import PlacedNode
from ort_parity.core.option_text import canonical
from ort_parity.core.wording import counted
from ort_parity.errors import listing
from ort_parity.judge.evidence import Witness

Nodes = tuple[PlacedNode, ...] | None


def placement_difference(reference: Nodes, other: Nodes) -> str:
    theirs, ours = Counter(reference or ()), Counter(other or ())
    return f"it ran {_list(ours - theirs) or 'nothing'} in place of {_list(theirs - ours) or 'nothing'}"


def placement_fault(rule: Placement, nodes: Nodes) -> str | None:
    if nodes is None:
        return "there is no profile to show where the nodes ran"
    if not any(node.provider == rule.provider for node in _real(nodes)):
        return f"{rule.provider} took no node ({describe_placement(nodes)})"
    if stranded := sorted({node.op for node in nodes if node.provider == "cpu" and node.op in rule.never_on_cpu}):
        return f"the custom op {listing(stranded)} ran on the CPU; if it should, add --allow-cpu {stranded[0]}"
    return None


def describe_placement(nodes: Sequence[PlacedNode]) -> str:
    counts = Counter(node.provider for node in _real(nodes))
    parts = [f"{counted(count, 'node')} on {provider}" for provider, count in counts.items() if provider != "cpu"]
    if on_cpu := [node.name for node in _real(nodes) if node.provider == "cpu"]:
        parts.append(f"left on the CPU: {listing(on_cpu)}")
    return "; ".join(parts) or "no node ran"


def dropped_option(options: Sequence[OptionCase], witnesses: Sequence[Witness]) -> tuple[list[str], str] | None:
    """The bindings that accepted one of the user's options and then read back something else, and a summary."""
    for option in (option for option in options if option.aspect == "given"):
        key = f"{option.provider}:{option.key}"
        seen = {
            each.binding: each.observation.read_back[key] for each in witnesses if key in each.observation.read_back
        }
        # Two that read back alike have had the same default put in, which is the provider's doing.
        if len(seen) > 1 and len(set(seen.values())) == 1:
            continue
        if droppers := [binding for binding, value in seen.items() if value != canonical(option.asked)]:
            read = ", ".join(f"{binding} reads back {value}" for binding, value in seen.items())
            return droppers, f"{option.key}={option.asked} was accepted, but {read}; java cannot read options back"
    return None


def _real(nodes: Sequence[PlacedNode]) -> list[PlacedNode]:
    return [node for node in nodes if not node.op.startswith("Memcpy")]


def _list(nodes: Counter[PlacedNode]) -> str:
    return listing((f"{node.name} on {node.provider}" for node in nodes.elements()), limit=3)
