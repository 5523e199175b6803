"""Reads which provider ran each node, and which branches ran, out of ONNX Runtime's profile."""

import re
from pathlib import Path

from ort_parity.core import labels
from ort_parity.core.observation import PlacedNode
from ort_parity.errors import MachineError

# ONNX Runtime writes names into its JSON unescaped, so a model with a quote in one gives a file that no parser takes.
_EVENT_START = '\n{"cat" : '
# ONNX Runtime drops any more than this.
_MOST_EVENTS = 1_000_000
_NODE_EVENT = re.compile(r'"Node",.*?"name" :"(?P<name>.*)_kernel_time","args" : (?P<arguments>.*)', re.DOTALL)
# A fused node is named after a hash of the model's path and of the build, which differ between bindings.
_FUSED_HASH = re.compile(r".*TRTKernel_.*_\d{6,}(?=_\d)")


def take_profile(path: Path) -> tuple[PlacedNode, ...]:
    """Each node that ran, once however often it did. Deletes the file."""
    nodes = {}
    for event in _take_text(path).split(_EVENT_START):
        found = _NODE_EVENT.match(event)
        if found:
            nodes[found["name"]] = _node(found["name"], found["arguments"])
    return tuple(sorted(nodes.values()))


def take_branches_run(path: Path) -> tuple[int, ...] | None:
    """The numbers of the marked branches that ran. None if the profile was cut short. Deletes the file."""
    text = _take_text(path)
    if text.count(_EVENT_START) >= _MOST_EVENTS:
        return None
    return tuple(sorted(labels.marked_branches(text)))


def _take_text(path: Path) -> str:
    text = path.read_text("utf-8", errors="replace") if path.is_file() else ""
    path.unlink(missing_ok=True)
    # ONNX Runtime ignores a failure to write, and half a profile would read as nodes that never ran.
    if not text.rstrip().endswith("]"):
        raise MachineError(
            f"ONNX Runtime could not write all of its profile to {path.parent}",
            "Free some space, or choose a writable place.",
        )
    return text


def _node(name: str, arguments: str) -> PlacedNode:
    op = _argument("op_name", arguments)
    provider = _argument("provider", arguments).removesuffix("ExecutionProvider").lower()
    if "TRTKernel_" in op:
        return PlacedNode(_FUSED_HASH.sub("subgraph", name), "TRTKernel", provider)
    if op.startswith("Memcpy"):
        # Inserted copies are numbered in no fixed order.
        return PlacedNode(op, op, provider)
    return PlacedNode(name, op, provider)


def _argument(key: str, arguments: str) -> str:
    found = re.search(rf'"{key}" : "([^"]*)"', arguments)
    return found[1] if found else "unknown"
