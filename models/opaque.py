"""A string that crosses a graph inside an object that the library owns."""

import numpy as np

from ort_parity.core.graph import Case, Graph, case, custom, node
from ort_parity.core.values.arrays import strings
from ort_parity.core.values.value_types import OpaqueType

GREETING = "hi, hello, high, highest"
_WRAP = custom("Wrap", "text", "handle")


def round_trip(text: str = GREETING) -> Case:
    """Wraps the text, changes it inside its object, and unwraps it."""
    nodes = [_WRAP, custom("MaskH", "handle", "masked"), custom("Unwrap", "masked", "result")]
    return case(nodes, {"text": strings(text)}, {"result": strings(text.replace("h", "_"))})


def wrong_handle() -> Case:
    """Unwraps a handle that was never given out."""
    return case(custom("Unwrap", "handle", "result"), {"handle": np.array([12345], np.int64)}, {"result": strings("")})


def stale_handle() -> Case:
    """Uses one handle twice. Whichever op runs second finds the object gone."""
    nodes = [
        _WRAP,
        custom("Unwrap", "handle", "first"),
        custom("MaskH", "handle", "masked"),
        custom("Unwrap", "masked", "second"),
    ]
    return case(nodes, {"text": strings(GREETING)}, {"first": strings(""), "second": strings("")})


def left_wrapped(live: int) -> Case:
    """Wraps an object that nothing unwraps, then counts all the live ones."""
    return case([_WRAP, custom("LiveObjects", "handle", "live")], {"text": strings(GREETING)}, {"live": np.int64(live)})


def opaque_input() -> Graph:
    """A model whose input is of ONNX's own opaque type."""
    type = OpaqueType("Greeting", "test.customop")
    return Graph([node("Identity", "x", "y")], {"x": type}, {"y": type})
