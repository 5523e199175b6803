"""Models whose results can depend on the process that they run in."""

import numpy as np

from ort_parity.core.graph import Case, case, custom, node
from ort_parity.core.values.arrays import strings


def host_state(aspect: str, state: str) -> Case:
    """An op that describes one aspect of its process or thread, such as `float mode`."""
    return case(
        custom("HostState", "aspect", "state"), {"aspect": strings(aspect)}, {"state": strings(state).reshape(())}
    )


def log_level(severity: int) -> Case:
    """An op that gives the least severity that its session logs."""
    return case(custom("LogLevel", "", "level"), {}, {"level": np.int64(severity)})


def hard_swish() -> Case:
    """An op that ONNX defines as text with decimal points in it, which is parsed when a session opens."""
    x = np.array([-4, -1.5, 0, 1.5, 4], np.float32)
    return case(node("HardSwish", "x", "y"), {"x": x}, {"y": x * np.clip(x / 6 + 0.5, 0, 1)}, exact=False)


def text_to_number() -> Case:
    """A cast that reads decimal points."""
    cast = node("Cast", "x", "y", to=1)
    return case(cast, {"x": strings("1.5", "-0.25", "1e3")}, {"y": np.array([1.5, -0.25, 1000], np.float32)})


def number_to_text() -> Case:
    """A cast that writes decimal points."""
    cast = node("Cast", "x", "y", to=8)
    return case(cast, {"x": np.array([1.5, -0.25, 1000], np.float32)}, {"y": strings("1.5", "-0.25", "1000")})


def infinity_in_words() -> Case:
    """A cast that must know `inf` in either case. In Turkish, the capital of i is not I."""
    cast = node("Cast", "x", "y", to=1)
    return case(cast, {"x": strings("INF", "inf", "-Inf")}, {"y": np.array([np.inf, np.inf, -np.inf], np.float32)})


def lower_case() -> Case:
    """Text put into lower case by the rules of a locale that the model names, whatever the process's own is."""
    normalizer = node("StringNormalizer", "x", "y", case_change_action="LOWER", locale="C")
    return case(normalizer, {"x": strings("TITLE", "INDEX")}, {"y": strings("title", "index")})


def halved_subnormals(*, flushed: bool) -> Case:
    """Arithmetic on numbers so small that a processor can be told to take them for zero."""
    x = np.array([2.0**-130, -(2.0**-140), 2.0**-126, 1], np.float32)
    halved = np.array([2.0**-131, -(2.0**-141), 2.0**-127, 0.5], np.float32)
    if flushed:
        halved = np.array([0.0, -0.0, 0.0, 0.5], np.float32)
    return case(node("Mul", "x half", "y"), {"x": x, "half": np.array([0.5], np.float32)}, {"y": halved})
