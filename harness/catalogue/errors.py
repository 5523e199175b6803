"""errors/: every status code, and the mistakes that callers make."""

from collections.abc import Iterator
from dataclasses import replace

from ort_parity.catalogue.building import inference, opening
from ort_parity.core.check import Check, Terms, failure, outputs
from ort_parity.core.expectations import ANY_CODE
from ort_parity.core.files import Content, File, Renamed
from ort_parity.core.status_codes import STATUS_CODES
from ort_parity.core.steps import AddProvider, Attempt, OpenSession, RequireCpuPackage, Run
from ort_parity.core.values.data import Data, Fact
from ort_parity.models import failing, layers
from ort_parity.models.samples import ordinary
from ort_parity.providers.registry import PROVIDERS

# By number: the first release that has each of the later status codes.
_CODES_SINCE = {12: (1, 24), 13: (1, 24), 14: (1, 24), 15: (1, 29)}


def checks() -> Iterator[Check]:
    """The checks of this family."""
    yield from _from_ops()
    yield from _bad_calls()
    yield from _bad_models()
    yield from _absent_providers()


def _from_ops() -> Iterator[Check]:
    for number, code in enumerate(STATUS_CODES, 1):
        id = f"errors/status/{number}-{code.lower().replace('_', '-')}"
        yield inference(
            id,
            failing.return_status(number),
            expect=failure("run", code, "as requested"),
            terms=Terms(since=_CODES_SINCE.get(number, ())),
        )
    for name, text in {"accents-and-cjk": "échec 失败", "percent-signs": "100%s %n {0}"}.items():
        yield inference(f"errors/message/{name}", failing.return_status(1, text), expect=failure("run", "FAIL", text))
    yield inference(
        "errors/op-throws", failing.throw("on purpose"), expect=failure("run", "RUNTIME_EXCEPTION", "on purpose")
    )
    unmade = failure("open", "RUNTIME_EXCEPTION", "cannot be made")
    yield Check("errors/kernel-constructor-throws", opening(failing.throw_when_made()), unmade)
    out_of_range = failure("run", "INVALID_ARGUMENT", "out of data bounds")
    yield inference("errors/index-out-of-range", failing.index_out_of_range(), expect=out_of_range)
    bad = failing.return_status(2)
    good = failing.return_status(0)
    yield Check(
        "errors/session-survives",
        (*opening(good), Attempt("first run", Run(bad.inputs)), Run(good.inputs)),
        outputs({"first run": Fact("INVALID_ARGUMENT"), **good.outputs}),
    )


def _bad_calls() -> Iterator[Check]:
    case = layers.two_in_three_out()
    a, b = case.inputs.values()
    for name, feed in {"missing-input": {"a": a}, "no-inputs": {}}.items():
        yield inference(f"errors/{name}", replace(case, inputs=feed), expect=failure("run", ANY_CODE, "Missing Input"))
    # Each feed, and a piece of the message that refuses it.
    feeds: dict[str, tuple[dict[str, Data], str]] = {
        "unknown-input": ({"a": a, "b": b, "nowhere": b}, ""),
        "wrong-element-type": ({"a": a, "b": ordinary("float64", (3,))}, "Unexpected input data type"),
        "string-for-numbers": ({"a": a, "b": ordinary("string", (3,))}, "Unexpected input data type"),
        "wrong-rank": ({"a": a, "b": ordinary("float32", (1, 3))}, "Invalid rank"),
        "wrong-dimension": ({"a": a, "b": ordinary("float32", (4,))}, "invalid dimensions"),
    }
    for name, (feed, fragment) in feeds.items():
        yield inference(
            f"errors/{name}", replace(case, inputs=feed), expect=failure("run", "INVALID_ARGUMENT", fragment)
        )
    yield inference(
        "errors/unknown-output", case, outputs=("nowhere",), expect=failure("run", "INVALID_ARGUMENT", "nowhere")
    )
    yield inference(
        "errors/no-outputs", case, outputs=(), expect=failure("run", "INVALID_ARGUMENT", "At least one output")
    )
    yield inference(
        "errors/preallocated-too-small",
        case,
        outputs=("sum",),
        route="preallocated",
        into={"sum": ordinary("float32", (2,))},
        expect=failure("run", "INVALID_ARGUMENT", "invalid dimensions"),
    )


def _bad_models() -> Iterator[Check]:
    garbage = Content("garbage.onnx", b"This is not a model. " * 9)
    # Each model, and the status and message that it is refused with.
    models: dict[str, tuple[File, str, str]] = {
        "no-such-file": (Content("absent.onnx", None), "NO_SUCHFILE", "absent.onnx"),
        "not-protobuf": (garbage, "INVALID_PROTOBUF", "Protobuf parsing failed"),
        "empty-file": (Content("empty.onnx", b""), ANY_CODE, "graph"),
        "unknown-op": (failing.unary("Nowhere", "float32"), "INVALID_GRAPH", "No Op registered"),
        "type-not-allowed": (failing.unary("Sqrt", "int32"), "INVALID_GRAPH", "Type Error"),
        "no-kernel": (failing.unary("Erf", "bfloat16"), "NOT_IMPLEMENTED", "Could not find an implementation"),
        "future-opset": (failing.unary("Relu", "float32", opset=999), "FAIL", "Opset 999"),
        "complex-input": (failing.unary("Identity", "complex64"), "FAIL", "complex64"),
        "external-data-missing": (
            Renamed(layers.dense(external_data=True).model, "apart/model.onnx"),
            ANY_CODE,
            "weights.bin",
        ),
    }
    for name, (model, code, fragment) in models.items():
        yield Check(f"errors/model/{name}", (OpenSession(model),), failure("open", code, fragment))
    from_bytes = failure("open", "INVALID_PROTOBUF", "protobuf parsing failed")
    yield Check("errors/model/not-protobuf/from-bytes", (OpenSession(garbage, "bytes"),), from_bytes)


def _absent_providers() -> Iterator[Check]:
    case = layers.two_in_three_out()
    refused = failure("open", "FAIL", "not enabled")
    in_gpu_packages = [name for name, provider in PROVIDERS.items() if provider.platform == "gpu"]
    for provider in in_gpu_packages:
        for route in ("device-id", "options"):
            id = f"errors/cpu-package-asked-for-{provider}/{route}"
            adding = AddProvider(provider, route=route)
            yield inference(id, case, RequireCpuPackage(), adding, outputs=("sum",), expect=refused)
