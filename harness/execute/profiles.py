"""Reads which provider ran each node out of ONNX Runtime's profile."""

import re
from pathlib import Path

from ort_parity.core.observation import PlacedNode

# ONNX Runtime writes names into its JSON unescaped, so a model with a quote in one gives a file that no parser takes.
_EVENT_START = '\n{"cat" : '
_NODE_EVENT = re.compile(r'"Node",.*?"name" :"(.*)_kernel_time","args" : (.*)', re.DOTALL)
# A fused node is named after a hash of the model's path and of the build, which differ between bindings.
_FUSED_HASH = re.compile(r".*TRTKernel_.*_\d{6,}(?=_\d)")


def take_profile(path: Path) -> tuple[PlacedNode, ...]:
    """Each node once, however often it ran. Deletes the file."""
    text = path.read_text("utf-8", errors="replace")
    path.unlink()
    events = filter(None, map(_NODE_EVENT.match, text.split(_EVENT_START)))
    nodes = {event[1]: _node(*event.groups()) for event in events}
    return tuple(sorted(nodes.values()))


def _node(name: str, arguments: str) -> PlacedNode:
    op = _argument("op_name", arguments)
    provider = _argument("provider", arguments).removesuffix("ExecutionProvider").lower()
    if "TRTKernel_" in op:
        return PlacedNode(_FUSED_HASH.sub("subgraph", name), "TRTKernel", provider)
    # Inserted copies are numbered in no fixed order.
    return PlacedNode(op if op.startswith("Memcpy") else name, op, provider)


def _argument(key: str, arguments: str) -> str:
    found = re.search(rf'"{key}" : "([^"]*)"', arguments)
    return found[1] if found else "unknown"
