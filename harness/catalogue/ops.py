"""ops/: each op of the bundled library, with its edge values."""

from collections.abc import Iterator

import numpy as np

from ort_parity.catalogue.building import inference, opening
from ort_parity.core.check import Check, failure, outputs
from ort_parity.core.files import BUNDLED
from ort_parity.core.graph import Case
from ort_parity.core.steps import Describe, OpenSession, RegisterLibrary, Run
from ort_parity.core.values.arrays import strings
from ort_parity.core.values.data import Fact
from ort_parity.models import arithmetic, lite_ops, opaque
from ort_parity.models.samples import COMMON_TYPES, FLOAT8_TYPES, ordinary

# Past the size at which kernels use ONNX Runtime's threads, and no multiple of their block.
LARGE = (3, 50_021)
# Some binding cannot pass these in and out, which is for types/ to show.
_NOT_CARRIED_BY_ALL = ("uint16", "uint32", "uint64", *FLOAT8_TYPES)
_ROUNDING = {
    "halves": np.arange(-10, 11) / 4,
    "just-under-a-half": np.nextafter(np.array([0.5, -0.5, 1.5, 2.5], np.float32), np.float32(0)),
    "beyond-the-last-fraction": np.array([2**23 - 0.5, 2**23 + 1, -(2**24) - 2, 2**31 - 128]),
    "out-of-range": np.array([2**31, -(2**31), 3e38, -3e38, np.inf, -np.inf, np.nan]),
    "large": (np.arange(LARGE[0] * LARGE[1]) - 70_000).reshape(LARGE) / 4,
}
_ATTRIBUTES = {
    "integer": -(2**63),
    "real": -1.5e38,
    "text": "naïve 文本",
    "integers": [2**63 - 1, 0, -1],
    "reals": [0.0, -0.0, 1e-45],
    "table": [1e-300, 2.5],
}


def checks() -> Iterator[Check]:
    """The checks of this family."""
    for cases in (_arithmetic, _arguments, _attributes, _strings, _variadic, _element_types, _other_features):
        for name, case in cases():
            yield inference(f"ops/{name}/cpu", case)
    yield from _refusals()
    yield from _at_session_creation()
    yield _state_is_per_session()


def _refusals() -> Iterator[Check]:
    for name, case, fragment in (
        ("custom-op-one/unequal-shapes", arithmetic.unequal_shapes(), "equal shapes"),
        ("span/unequal-lengths", lite_ops.dot([1], [1, 2]), "equal lengths"),
        ("scratch/empty", lite_ops.median(0), "no median"),
        ("opaque/wrong-handle", opaque.wrong_handle(), "wrong or stale"),
        ("opaque/stale-handle", opaque.stale_handle(), "wrong or stale"),
    ):
        yield inference(f"ops/{name}/cpu", case, expect=failure("run", "INVALID_ARGUMENT", fragment))


def _arithmetic() -> Iterator[tuple[str, Case]]:
    yield "custom-op-one", arithmetic.custom_op_one()
    yield "custom-op-one/edges", arithmetic.custom_op_one_edges()
    for type in ("float16", "bfloat16"):
        yield f"custom-op-one/{type}", arithmetic.custom_op_one(type)
    for name, shape in {"scalar": (), "empty": (0, 5), "large": LARGE}.items():
        yield f"custom-op-one/{name}", arithmetic.custom_op_one(shape=shape)
    yield "custom-op-two", arithmetic.custom_op_two(np.arange(-8, 9) * 0.3)
    for name, numbers in _ROUNDING.items():
        yield f"custom-op-two/{name}", arithmetic.custom_op_two(np.asarray(numbers))
    yield "one-then-two", arithmetic.one_then_two()


def _arguments() -> Iterator[tuple[str, Case]]:
    yield "scalar/with-optional", lite_ops.affine((2, 3), 0.5)
    yield "scalar/without-optional", lite_ops.affine((2, 3), None)
    yield "scalar/large", lite_ops.affine(LARGE, 0.5)
    yield "span", lite_ops.dot([1, -2, 3], [4, 5, 6])
    yield "span/empty", lite_ops.dot([], [])
    yield "span/overflow", lite_ops.dot([2**63 - 1, 2**62], [3, -5])
    yield "optional/input-and-output", lite_ops.partition(with_mask=True, with_dropped=True)
    yield "optional/no-input", lite_ops.partition(with_mask=False, with_dropped=True)
    yield "optional/no-output", lite_ops.partition(with_mask=True, with_dropped=False)
    yield "optional/neither", lite_ops.partition(with_mask=False, with_dropped=False)


def _attributes() -> Iterator[tuple[str, Case]]:
    yield "attributes/defaults", lite_ops.echo_attributes({})
    yield "attributes/all", lite_ops.echo_attributes(_ATTRIBUTES)
    for name, value in _ATTRIBUTES.items():
        yield f"attributes/{name}", lite_ops.echo_attributes({name: value})


def _strings() -> Iterator[tuple[str, Case]]:
    yield "strings/upper", lite_ops.upper(strings("abc", "", "é straße", "Привет z").reshape(2, 2))
    yield "strings/upper/no-elements", lite_ops.upper(strings())
    yield "strings/join-views", lite_ops.join(["a", "", "文本"], " — ")
    yield "strings/join-views/no-elements", lite_ops.join([], ",")
    yield "strings/from-bytes", lite_ops.bytes_to_string("café".encode())
    yield "strings/from-bytes/not-utf8", lite_ops.bytes_to_string(b"caf\xe9")


def _variadic() -> Iterator[tuple[str, Case]]:
    yield "variadic/one-input", lite_ops.chain([(2, 2)])
    yield "variadic/many-inputs", lite_ops.chain([(2,), (), (0,), (2, 3), (1,)])
    yield "variadic/one-output", lite_ops.mirror([(3,)])
    yield "variadic/many-outputs", lite_ops.mirror([(2,), (2, 3), (0,), ()])
    yield "variadic/mixed-types", lite_ops.type_codes(["float32", "string", "int8", "bool", "float16"])


def _element_types() -> Iterator[tuple[str, Case]]:
    for type in (*COMMON_TYPES, *FLOAT8_TYPES):
        if type in _NOT_CARRIED_BY_ALL:
            case = lite_ops.reverse_between_casts(type)
        else:
            case = lite_ops.reverse(ordinary(type, (2, 3)))
        yield f"element-types/{type}", case


def _other_features() -> Iterator[tuple[str, Case]]:
    for name, count in {"one": 1, "even": 10, "large": 100_003}.items():
        yield f"scratch/{name}", lite_ops.median(count)
    yield "shape-inference/run", lite_ops.repeat()
    for opset in (2, 3, 4):
        yield f"opset-range/{opset}", lite_ops.since_opset(opset)
    yield "opaque/round-trip", opaque.round_trip()
    yield "opaque/round-trip/empty", opaque.round_trip("")


def _at_session_creation() -> Iterator[Check]:
    inferred = outputs({"inputs": Fact(["x: float32[2,3]"]), "outputs": Fact(["y: float32[2,3,4]"])})
    yield Check("ops/shape-inference/signature/cpu", (*opening(lite_ops.repeat()), Describe("signature")), inferred)
    yield Check(
        "ops/opset-range/too-old/cpu",
        opening(lite_ops.since_opset(1)),
        failure("open", "FAIL", "is not a registered function/op"),
    )
    yield Check(
        "ops/opaque/true-opaque-input/cpu",
        (RegisterLibrary(BUNDLED), OpenSession(opaque.opaque_input())),
        failure("open", "INVALID_GRAPH", "opaque"),
    )


def _state_is_per_session() -> Check:
    case = lite_ops.accumulate(step=5, total=5)
    steps = (
        *opening(case),
        OpenSession(case.model, name="other"),
        Run(case.inputs, label="first:"),
        Run(case.inputs, label="again:"),
        Run(case.inputs, label="other session:", session="other"),
    )
    totals = {"first:total": np.int64(5), "again:total": np.int64(10), "other session:total": np.int64(5)}
    return Check("ops/struct-state/cpu", steps, outputs(totals))
