"""ONNX's tensor element types, under their NumPy and ml_dtypes names."""

from typing import Literal, NamedTuple


class ElementType(NamedTuple):
    """One type that a tensor's elements can have."""

    name: str
    # Its number in TensorProto.DataType.
    onnx_code: int
    # As in `tensor(float)`.
    onnx_name: str
    # For a string, the width of its length.
    bits: int
    kind: Literal["float", "int", "uint", "bool", "string", "complex"]
    # False if it takes ml_dtypes.
    in_numpy: bool = True

    def size_in_bytes(self, count: int) -> int:
        """The room that this many elements take. Those narrower than a byte are packed."""
        return (count * self.bits + 7) // 8


_ALL = (
    ElementType("float32", 1, "float", 32, "float"),
    ElementType("uint8", 2, "uint8", 8, "uint"),
    ElementType("int8", 3, "int8", 8, "int"),
    ElementType("uint16", 4, "uint16", 16, "uint"),
    ElementType("int16", 5, "int16", 16, "int"),
    ElementType("int32", 6, "int32", 32, "int"),
    ElementType("int64", 7, "int64", 64, "int"),
    ElementType("string", 8, "string", 64, "string"),
    ElementType("bool", 9, "bool", 8, "bool"),
    ElementType("float16", 10, "float16", 16, "float"),
    ElementType("float64", 11, "double", 64, "float"),
    ElementType("uint32", 12, "uint32", 32, "uint"),
    ElementType("uint64", 13, "uint64", 64, "uint"),
    ElementType("complex64", 14, "complex64", 64, "complex"),
    ElementType("complex128", 15, "complex128", 128, "complex"),
    ElementType("bfloat16", 16, "bfloat16", 16, "float", in_numpy=False),
    ElementType("float8_e4m3fn", 17, "float8e4m3fn", 8, "float", in_numpy=False),
    ElementType("float8_e4m3fnuz", 18, "float8e4m3fnuz", 8, "float", in_numpy=False),
    ElementType("float8_e5m2", 19, "float8e5m2", 8, "float", in_numpy=False),
    ElementType("float8_e5m2fnuz", 20, "float8e5m2fnuz", 8, "float", in_numpy=False),
    ElementType("uint4", 21, "uint4", 4, "uint", in_numpy=False),
    ElementType("int4", 22, "int4", 4, "int", in_numpy=False),
    ElementType("float4_e2m1fn", 23, "float4e2m1", 4, "float", in_numpy=False),
    ElementType("float8_e8m0fnu", 24, "float8e8m0", 8, "float", in_numpy=False),
    ElementType("uint2", 25, "uint2", 2, "uint", in_numpy=False),
    ElementType("int2", 26, "int2", 2, "int", in_numpy=False),
)

TYPES = {element.name: element for element in _ALL}
BY_ONNX_CODE = {element.onnx_code: element for element in _ALL}
BY_ONNX_NAME = {element.onnx_name: element for element in _ALL}
