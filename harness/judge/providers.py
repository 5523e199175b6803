"""What a check of a provider must show beyond equal outputs: where its nodes ran, and that no option was dropped."""

from collections.abc import Sequence

from ort_parity.bindings import declaration
from ort_parity.core.check import OptionCase, Placement
from ort_parity.core.observation import PlacedNode
from ort_parity.judge.compare.spelling import MISSING
from ort_parity.judge.evidence import StoredObservation
from ort_parity.providers.registry import DEFAULT_PROVIDER


def working_nodes(nodes: Sequence[PlacedNode]) -> list[PlacedNode]:
    """The nodes, less the copies that ONNX Runtime put between devices."""
    return [node for node in nodes if not node.op.startswith("Memcpy")]


def stranded_ops(rule: Placement, nodes: Sequence[PlacedNode]) -> list[str]:
    """The ops that ran on the CPU and must not."""
    return sorted({node.op for node in nodes if node.provider == DEFAULT_PROVIDER and node.op in rule.never_on_cpu})


def is_placed_rightly(rule: Placement, nodes: Sequence[PlacedNode] | None) -> bool:
    """Whether the profile proves that the provider did the work."""
    if nodes is None or stranded_ops(rule, nodes):
        return False
    return any(node.provider == rule.provider for node in working_nodes(nodes))


def read_back(option: OptionCase, stored: StoredObservation) -> str | None:
    """What the binding says that the option is now. None if it has no way to tell."""
    binding, seen = declaration(stored.binding), stored.observation
    if option.name in seen.read_back:
        return seen.read_back[option.name]
    can_tell = (
        seen.outcome == "ok"
        and stored.check.terms.platform in binding.reads_options_back_on
        and option.key not in binding.options_not_read_back
    )
    return MISSING if can_tell else None
