"""Models that take or give sequences, maps, optionals and sparse tensors."""

from typing import Literal

import numpy as np

from ort_parity.core.graph import Case, case, node
from ort_parity.core.values.arrays import NDArray, from_numpy, strings, to_numpy
from ort_parity.core.values.data import map_of, sequence_of, sparse_of
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import ContainerType, TensorType
from ort_parity.models.samples import ordinary, ordinary_numbers

_FLOATS = TensorType("float32")
_OPTIONAL = ContainerType("optional", _FLOATS)
_ML = "ai.onnx.ml"


def sequence_in(type: str) -> Case:
    """Takes a sequence, and gives its length and its items joined."""
    items = [ordinary(type, (size,)) for size in (2, 3)]
    nodes = [node("SequenceLength", "items", "length"), node("ConcatFromSequence", "items", "joined", axis=0)]
    joined = np.concatenate([to_numpy(item) for item in items])
    return case(nodes, {"items": sequence_of(items)}, {"length": np.int64(2), "joined": joined})


def empty_sequence_in() -> Case:
    """Takes a sequence with no items, and gives its length."""
    types = {"items": ContainerType("sequence", _FLOATS)}
    return case(node("SequenceLength", "items", "length"), {"items": []}, {"length": np.int64(0)}, types=types)


def sequence_out(type: str) -> Case:
    """Gives its two inputs as a sequence."""
    items = {"a": ordinary(type, (2, 2)), "b": ordinary(type, (3,))}
    return case(node("SequenceConstruct", "a b", "items"), items, {"items": sequence_of(items.values())})


def empty_sequence_out() -> Case:
    """Gives a sequence with no items."""
    types = {"items": ContainerType("sequence", _FLOATS)}
    return case(node("SequenceEmpty", "", "items", dtype=TYPES["float32"].onnx_code), {}, {"items": []}, types=types)


def _keys(type: str) -> NDArray:
    return strings("b", "é", "a") if type == "string" else np.array([5, -1, 2**40], np.int64)


def map_in(key: str, value: str) -> Case:
    """Takes a map of these element types, and gives its values in another order."""
    keys, values = _keys(key), to_numpy(ordinary(value, (3,)))
    lookup = node("DictVectorizer", "entries", "y", _ML, **{f"{key}_vocabulary": keys[::-1].tolist()})
    return case(lookup, {"entries": map_of(from_numpy(keys), from_numpy(values))}, {"y": values[None, ::-1]})


def maps_out(key: str) -> Case:
    """Gives a sequence of maps, one for each row, as classifiers do."""
    keys, x = _keys(key), ordinary_numbers("float32", (2, 3)).astype(np.float32)
    zipping = node("ZipMap", "x", "maps", _ML, **{f"classlabels_{key}s": keys.tolist()})
    return case(zipping, {"x": x}, {"maps": [map_of(from_numpy(keys), from_numpy(row)) for row in x]})


def optional_in(*, filled: bool, alone: bool = False) -> Case:
    """Takes an optional, and gives whether it is filled. Unless `alone`, it has an ordinary input too."""
    x = np.array([1.5, -2], np.float32)
    nodes = [node("OptionalHasElement", "maybe", "present")]
    inputs: dict[str, object] = {"maybe": x if filled else None}
    outputs: dict[str, object] = {"present": np.bool_(filled)}
    if filled:
        nodes.append(node("OptionalGetElement", "maybe", "content"))
        outputs["content"] = x
    if not alone:
        nodes.append(node("Neg", "x", "y"))
        inputs["x"] = x
        outputs["y"] = -x
    return case(nodes, inputs, outputs, types={"maybe": _OPTIONAL})


def optional_out(*, filled: bool) -> Case:
    """Gives an optional."""
    x = np.array([1.5, -2], np.float32)
    if filled:
        return case(node("Optional", "x", "maybe"), {"x": x}, {"maybe": x}, types={"maybe": _OPTIONAL})
    return case(node("Optional", "", "maybe", type=_FLOATS), {}, {"maybe": None}, types={"maybe": _OPTIONAL})


def sparse_in(kind: Literal["sparse-coo", "sparse-csr"]) -> Case:
    """Takes a sparse matrix in this format, and multiplies it by a dense one."""
    matrix = np.array([[0, 2, 0], [0, 0, 0], [3, 0, -1]], np.float32)
    dense = ordinary_numbers("float32", (3, 2)).astype(np.float32)
    rows, columns = np.nonzero(matrix)
    if kind == "sparse-coo":
        indices = {"indices": from_numpy(np.stack([rows, columns], axis=1))}
    else:
        row_starts = np.searchsorted(rows, np.arange(len(matrix) + 1))
        indices = {"inner": from_numpy(columns), "outer": from_numpy(row_starts)}
    sparse = sparse_of(kind, matrix.shape, from_numpy(matrix[rows, columns]), **indices)
    product = node("SparseToDenseMatMul", "sparse dense", "y", "com.microsoft")
    return case(product, {"sparse": sparse, "dense": dense}, {"y": matrix @ dense})


def sparse_out() -> Case:
    """Gives a sparse initializer as its output."""
    values, indices = np.array([2, 3, -1], np.float32), np.array([1, 6, 8], np.int64)
    stored = {
        "values": {"name": "y", "dims": [3], "data_type": TYPES["float32"].onnx_code, "raw_data": values.tobytes()},
        "indices": {"dims": [3], "data_type": TYPES["int64"].onnx_code, "raw_data": indices.tobytes()},
        "dims": [3, 3],
    }
    answer = sparse_of("sparse-coo", (3, 3), from_numpy(values), indices=from_numpy(indices))
    extra = {"graph": {"sparse_initializer": [stored]}}
    return case([], {}, {"y": answer}, types={"y": TensorType("float32", (3, 3))}, extra=extra)
