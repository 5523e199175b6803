"""types/: every kind of value, into a binding and out of it.

The two directions are checked apart, since a round trip hides a fault that the way back undoes.
"""

from collections.abc import Iterator
from dataclasses import replace

from ort_parity.catalogue.building import USUAL_TERMS, inference, needing
from ort_parity.core.check import Check
from ort_parity.core.graph import FOUR_BIT_OPSET, Case
from ort_parity.core.values.arrays import from_numpy, strings
from ort_parity.core.values.data import Array
from ort_parity.models import carrying, containers
from ort_parity.models.samples import COMMON_TYPES, FLOAT8_TYPES, FLOATS, INTEGERS, extremes, ordinary

_SHAPES = {"scalar": (), "empty": (2, 0, 3), "ordinary": (2, 3), "rank-9": (1, 2, 1, 1, 2, 1, 1, 1, 3)}
_TEXTS = {
    "blank": ("", "a", ""),
    "latin": ("café", "straße"),
    "cyrillic-and-cjk": ("привет", "你好"),
    "control-characters": ("a\tb\r\n", "\x01\x7f", "\ufeffmark"),
    "nul": ("a\0b",),
    "emoji": ("\U0001f600",),
    "long": ("long é " * 1_500, "x"),
}
_NAMES = {"punctuation": "a/b:0", "cjk": "输入", "emoji": "\U0001f600"}
_MAP_TYPES = (
    ("string", "float32"),
    ("string", "float64"),
    ("string", "int64"),
    ("int64", "float32"),
    ("int64", "string"),
)


def checks() -> Iterator[Check]:
    """The checks of this family."""
    for name, case in (*_tensors(), *_texts(), *_containers()):
        yield inference(f"types/{name}", case)
    yield from _second_route()


def _both_ways(type: str, variant: str, value: Array) -> Iterator[tuple[str, Case]]:
    yield f"{type}/in/{variant}", carrying.arriving(value)
    yield f"{type}/out/{variant}", carrying.leaving(value)


def _tensors() -> Iterator[tuple[str, Case]]:
    for type in COMMON_TYPES:
        yield f"{type}/round-trip", carrying.identity(ordinary(type, (2, 3)))
        for name, shape in _SHAPES.items():
            yield from _both_ways(type, name, ordinary(type, shape))
    for type in (*FLOATS, *INTEGERS):
        yield from _both_ways(type, "extremes", extremes(type))
    for type in FLOAT8_TYPES:
        yield from _narrow_numbers(type)
    for type in ("int4", "uint4"):
        for name, case in _narrow_numbers(type):
            yield name, replace(case, model=replace(case.model, opsets={"": FOUR_BIT_OPSET}))


def _narrow_numbers(type: str) -> Iterator[tuple[str, Case]]:
    yield from _both_ways(type, "ordinary", ordinary(type, (2, 3)))
    yield f"{type}/inside-the-graph", carrying.used_inside(type)


def _texts() -> Iterator[tuple[str, Case]]:
    for name, texts in _TEXTS.items():
        yield from _both_ways("string", name, from_numpy(strings(*texts)))
    for name in ("nul", "emoji"):
        yield f"string/round-trip/{name}", carrying.identity(from_numpy(strings(*_TEXTS[name])))
        yield f"string/equal-to-constant/{name}", carrying.equal_to_constant(_TEXTS[name][0])
    for name, text in _NAMES.items():
        yield f"names/{name}", carrying.identity(ordinary("float32", (2,)), f"{text}-in", f"{text}-out")


def _containers() -> Iterator[tuple[str, Case]]:
    for type in ("float32", "int64", "string"):
        yield f"sequence/in/{type}", containers.sequence_in(type)
    yield "sequence/in/empty", containers.empty_sequence_in()
    for type in ("float32", "float64", "float16", "int32", "int64", "uint8", "bool", "string"):
        yield f"sequence/out/{type}", containers.sequence_out(type)
    yield "sequence/out/empty", containers.empty_sequence_out()
    for key, value in _MAP_TYPES:
        yield f"map/in/{key}-to-{value}", containers.map_in(key, value)
    for key in ("int64", "string"):
        yield f"map/out/{key}-to-float32", containers.maps_out(key)
    yield "optional/in/filled", containers.optional_in(filled=True)
    yield "optional/in/empty", containers.optional_in(filled=False)
    yield "optional/in/empty-and-alone", containers.optional_in(filled=False, alone=True)
    yield "optional/out/filled", containers.optional_out(filled=True)
    yield "optional/out/empty", containers.optional_out(filled=False)
    yield "sparse/in/coo", containers.sparse_in("sparse-coo")
    yield "sparse/in/csr", containers.sparse_in("sparse-csr")
    yield "sparse/out/coo", containers.sparse_out()


def _second_route() -> Iterator[Check]:
    # In some bindings the second route holds nothing but tensors of numbers.
    beyond_numbers = needing("second-route-for-all-types")
    for type in COMMON_TYPES:
        terms = beyond_numbers if type == "string" else USUAL_TERMS
        for name, case in _second_route_tensors(type):
            yield inference(f"types/{name}/second-route", case, route="second", terms=terms)
    cases = {
        "sequence/in/float32": containers.sequence_in("float32"),
        "sequence/out/float32": containers.sequence_out("float32"),
        "sequence/out/string": containers.sequence_out("string"),
        "map/in/string-to-float32": containers.map_in("string", "float32"),
        "map/out/int64-to-float32": containers.maps_out("int64"),
        "map/out/string-to-float32": containers.maps_out("string"),
    }
    for name, case in cases.items():
        yield inference(f"types/{name}/second-route", case, route="second", terms=beyond_numbers)


def _second_route_tensors(type: str) -> Iterator[tuple[str, Case]]:
    shapes = {"ordinary": _SHAPES["ordinary"], "scalar": _SHAPES["scalar"]}
    # The rarer shapes are tried for one numeric type, and for strings.
    if type in ("float32", "string"):
        shapes |= {"vector": (3,), "empty": _SHAPES["empty"], "rank-9": _SHAPES["rank-9"]}
    for name, shape in shapes.items():
        yield from _both_ways(type, name, ordinary(type, shape))
