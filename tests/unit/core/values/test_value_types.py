"""Declared types, in protobuf and in words."""

import pytest

from ort_parity.core.values.onnx_protos import pb
from ort_parity.core.values.value_types import ContainerType, OpaqueType, TensorType, read_type, write_type

FLOATS = TensorType("float32")


@pytest.mark.parametrize(
    ("type", "text"),
    [
        (FLOATS, "float32[...]"),
        (TensorType("string", ()), "string[]"),
        (TensorType("int4", ("batch", None, 0)), "int4[batch,?,0]"),
        (TensorType("float32", (3, 3), sparse=True), "sparse float32[3,3]"),
        (ContainerType("optional", FLOATS), "optional(float32[...])"),
        (ContainerType("sequence", ContainerType("map", FLOATS, "int64")), "sequence(map(int64, float32[...]))"),
        (OpaqueType("Greeting", "test"), "opaque(Greeting)"),
    ],
)
def test_a_type_is_read_back_as_it_was_written(type, text):
    proto = pb.TypeProto()
    write_type(type, proto)
    assert (read_type(proto), str(type)) == (type, text)


def test_a_negative_size_is_any_size():
    proto = pb.TypeProto(tensor_type={"elem_type": 1, "shape": {"dim": [{"dim_value": -1}]}})
    assert read_type(proto) == TensorType("float32", (None,))


@pytest.mark.parametrize("fields", [{}, {"tensor_type": {"elem_type": 999}}, {"map_type": {"key_type": 999}}])
def test_an_unknown_type_is_opaque(fields):
    assert isinstance(read_type(pb.TypeProto(**fields)), OpaqueType)
