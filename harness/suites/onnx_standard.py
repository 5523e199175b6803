"""The ONNX standard's node cases, with the outputs that the standard expects."""

import importlib.metadata
import warnings
from collections.abc import Sequence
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
_FLOAT16_RTOL = 2e-3


class _StoredValue(msgspec.Struct, array_like=True):
    """A value as the cache holds it: an array, or else a group of these."""

    type: str
    shape: tuple[int, ...] = ()
    data: memoryview = memoryview(b"")
    group: GroupKind | None = None
    parts: "dict[str, _StoredValue]" = {}


class _StoredCase(msgspec.Struct, array_like=True):
    """One of the standard's cases as the cache holds it."""

    name: str
    model: bytes
    inputs: dict[str, _StoredValue]
    outputs: dict[str, _StoredValue]
    atol: float
    rtol: float


def cases_version() -> tuple[str, ...]:
    """What the built cases depend on. The onnx package takes seconds to build them, so they are worth keeping."""
    return (*map(importlib.metadata.version, ("onnx", "numpy")), digest_of_file(Path(__file__)))


def write_cases(path: Path) -> None:
    """Has the onnx package build its node cases, and writes them all to one file."""
    from unittest import mock

    import numpy as np
    from onnx.backend.test.case.node import collect_testcases

    # A few cases leave an unused input as np.empty made it. Runs on two machines would then never merge.
    with warnings.catch_warnings(action="ignore"), mock.patch.object(np, "empty", np.zeros):
        cases = collect_testcases()
    stored = sorted(map(_pack_case, cases), key=lambda case: case.name)
    path.write_bytes(msgspec.msgpack.encode(stored))


def standard_checks(path: Path) -> list[Check]:
    """A check for each case in a file that `write_cases` wrote."""
    cases = msgspec.msgpack.decode(path.read_bytes(), type=list[_StoredCase])
    return [_check_for(case) for case in cases]


def _check_for(case: _StoredCase) -> Check:
    return Check(
        f"onnx/{case.name.removeprefix('test_')}",
        (_ONE_THREAD, OpenSession(Content("model.onnx", case.model)), Run(_unpack_all(case.inputs))),
        Expected(_unpack_all(case.outputs), exact=False, tolerances=_tolerances(case)),
        Terms(standard_case=True),
    )


def _tolerances(case: _StoredCase) -> Tolerances:
    rtol = {"": case.rtol}
    for name, output in case.outputs.items():
        # The standard's rtol is finer than float16 itself, so the verdict would depend on the CPU.
        if output.type == "float16":
            rtol[name] = max(case.rtol, _FLOAT16_RTOL)
    return Tolerances({"": case.atol}, rtol)


def _pack_case(case: Any) -> _StoredCase:
    ((inputs, outputs),) = case.data_sets
    graph = case.model.graph
    return _StoredCase(
        name=case.name,
        model=case.model.SerializeToString(),
        inputs=_pack_all(graph.input, inputs),
        outputs=_pack_all(graph.output, outputs),
        atol=case.atol,
        rtol=case.rtol,
    )


def _pack_all(declared: "Sequence[pb.ValueInfoProto]", values: Sequence[Any]) -> dict[str, _StoredValue]:
    return {info.name: _pack(_as_data(value)) for info, value in zip(declared, values, strict=False)}


def _as_data(value: Any) -> Data:
    if isinstance(value, list):
        return sequence_of(map(_as_data, value))
    return tensor_array(value) if isinstance(value, pb.TensorProto) else as_data(value)


def _pack(data: Data) -> _StoredValue:
    if isinstance(data, Array):
        return _StoredValue(data.type, data.shape, data.data)
    assert isinstance(data, Group)
    return _StoredValue("", group=data.kind, parts={name: _pack(part) for name, part in data.parts.items()})


def _unpack_all(values: dict[str, _StoredValue]) -> dict[str, Data]:
    return {name: _unpack(value) for name, value in values.items()}


def _unpack(value: _StoredValue) -> Data:
    if value.group:
        return Group(value.group, _unpack_all(value.parts))
    return Array(value.type, value.shape, value.data)
