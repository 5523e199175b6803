"""The ONNX standard's node cases, with the outputs that the standard expects."""

import importlib.metadata
import warnings
from pathlib import Path
from typing import Any

import msgspec

from ort_parity.core.check import Check, Terms
from ort_parity.core.expectations import Expected, Tolerances
from ort_parity.core.files import Content
from ort_parity.core.steps import OpenSession, Run, SetOption
from ort_parity.core.values.arrays import as_data
from ort_parity.core.values.data import Array, Data, Group, GroupKind, sequence_of
from ort_parity.core.values.digests import digest_of_file
from ort_parity.core.values.onnx_protos import pb
from ort_parity.suites.tensor_files.protos import tensor_array

# The cases are tiny, and starting a thread pool for each would cost more than they do.
_ONE_THREAD = SetOption("intra_op_num_threads", 1)


class _Packed(msgspec.Struct, array_like=True):
    """A value: an array, or else a group of these."""

    type: str
    shape: tuple[int, ...] = ()
    data: memoryview = memoryview(b"")
    group: GroupKind | None = None
    parts: "dict[str, _Packed]" = {}


class _Case(msgspec.Struct, array_like=True):
    name: str
    model: bytes
    inputs: dict[str, _Packed]
    outputs: dict[str, _Packed]
    atol: float
    rtol: float


def cases_version() -> tuple[str, ...]:
    """What the built cases depend on. The onnx package takes seconds to build them, so they are worth keeping."""
    return (*map(importlib.metadata.version, ("onnx", "numpy")), digest_of_file(Path(__file__)))


def write_cases(path: Path) -> None:
    from onnx.backend.test.loader import load_model_tests

    with warnings.catch_warnings(action="ignore"):
        cases = load_model_tests(kind="node")
    path.write_bytes(msgspec.msgpack.encode(sorted(map(_pack_case, cases), key=lambda case: case.name)))


def standard_checks(path: Path) -> list[Check]:
    return [
        Check(
            f"onnx/{case.name.removeprefix('test_')}",
            (_ONE_THREAD, OpenSession(Content("model.onnx", case.model)), Run(_unpack_all(case.inputs))),
            Expected(_unpack_all(case.outputs), exact=False, tolerances=_tolerances(case)),
            Terms(standard_case=True),
        )
        for case in msgspec.msgpack.decode(path.read_bytes(), type=list[_Case])
    ]


def _tolerances(case: _Case) -> Tolerances:
    # The standard's rtol is finer than float16 itself, so the verdict would depend on the CPU.
    halves = {name: max(case.rtol, 2e-3) for name, output in case.outputs.items() if output.type == "float16"}
    return Tolerances({"": case.atol}, {"": case.rtol, **halves})


def _pack_case(case: Any) -> _Case:
    ((inputs, outputs),) = case.data_sets
    graph = case.model.graph
    named = [
        {info.name: _pack(_as_data(value)) for info, value in zip(infos, values, strict=False)}
        for infos, values in ((graph.input, inputs), (graph.output, outputs))
    ]
    return _Case(case.name, case.model.SerializeToString(), named[0], named[1], case.atol, case.rtol)


def _as_data(value: Any) -> Data:
    if isinstance(value, list):
        return sequence_of(map(_as_data, value))
    return tensor_array(value) if isinstance(value, pb.TensorProto) else as_data(value)


def _pack(data: Data) -> _Packed:
    if isinstance(data, Array):
        return _Packed(data.type, data.shape, data.data)
    assert isinstance(data, Group)
    return _Packed("", group=data.kind, parts={name: _pack(part) for name, part in data.parts.items()})


def _unpack_all(values: dict[str, _Packed]) -> dict[str, Data]:
    return {
        name: Group(each.group, _unpack_all(each.parts)) if each.group else Array(each.type, each.shape, each.data)
        for name, each in values.items()
    }
