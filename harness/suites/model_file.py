"""Reads and vets a user's model."""

import mmap
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.message import DecodeError

from ort_parity.core.files import UserFile
from ort_parity.core.values.digests import digest_of, digest_of_file, digest_of_text
from ort_parity.core.values.onnx_protos import pb
from ort_parity.core.values.value_types import ValueType, read_type
from ort_parity.errors import InputError, reading

_LARGEST_PROTOBUF = 2**31 - 1


@dataclass(frozen=True)
class ModelFile:
    file: UserFile
    proto: "pb.ModelProto"
    # Those that must be fed: an input that has an initializer need not be.
    inputs: dict[str, ValueType]
    overridable: dict[str, ValueType]
    outputs: dict[str, ValueType]


def read_model(path: Path) -> ModelFile:
    proto, digest = _parse(path)
    graph = proto.graph
    defaults = {tensor.name for tensor in graph.initializer} | {each.values.name for each in graph.sparse_initializer}
    beside = _external_files(path, proto)
    external = [digest_of_file(path.parent / name) for name in beside]
    return ModelFile(
        user_file(path, digest_of_text(digest, external) if external else digest, beside),
        proto,
        {each.name: read_type(each.type) for each in graph.input if each.name not in defaults},
        {each.name: read_type(each.type) for each in graph.input if each.name in defaults},
        {each.name: read_type(each.type) for each in graph.output},
    )


def user_file(path: Path, digest: str, beside: tuple[str, ...] = ()) -> UserFile:
    # Not resolved: in a model hub's cache, only the link has the external data beside it.
    absolute = path.absolute()
    if os.fsencode(absolute).decode(errors="replace") != str(absolute):
        raise InputError(
            f"The path {absolute} is not UTF-8, so Java and .NET cannot open it", "Rename or move the file."
        )
    return UserFile(absolute, digest, beside)


def _parse(path: Path) -> tuple["pb.ModelProto", str]:
    with reading("model", path), path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if not 0 < size <= _LARGEST_PROTOBUF:
            problem = "is larger than the 2 GiB that one ONNX file can be" if size else "is empty"
            raise InputError(f"The model {path} {problem}", "Export it again, a large model with external data.")
        content = memoryview(
            mmap.mmap(file.fileno(), size, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE, prot=mmap.PROT_READ)
        )
    if bytes(content[4:8]) == b"ORTM":
        raise InputError(
            f"{path} is in ORT format, which ort-parity does not read", "Give the .onnx file that it came from."
        )
    if bytes(content[:24]) == b"version https://git-lfs.":
        raise InputError(f"{path} is a Git LFS pointer, not the model itself", "Run `git lfs pull`.")
    proto = pb.ModelProto()
    try:
        proto.ParseFromString(content)  # type: ignore[arg-type]
    except DecodeError:
        proto.Clear()
    # A file cut between two fields still parses. The opsets come after the graph.
    if not proto.graph.output or not proto.opset_import:
        raise InputError(f"{path} is not an ONNX model, or is truncated", "Export or download it again.")
    return proto, digest_of([content])


def _external_files(path: Path, proto: "pb.ModelProto") -> tuple[str, ...]:
    ends: dict[str, int] = {}
    nodes = [node for function in proto.functions for node in function.node]
    for tensor in (*_tensors_of_graph(proto.graph), *_tensors_of_nodes(nodes)):
        if tensor.data_location == tensor.EXTERNAL:
            place = {entry.key: entry.value for entry in tensor.external_data}
            name = os.path.normpath(place.get("location", ""))
            end = sum(int(place[key]) for key in ("offset", "length") if place.get(key, "").isdecimal())
            ends[name] = max(end, ends.get(name, 0))
    for name, end in ends.items():
        if name.startswith("/") or name.split("/")[0] == ".." or "\0" in name:
            raise InputError(
                f"{path} keeps weights outside its own folder, in {name}", "ONNX forbids that: export it again."
            )
        file = path.parent / name
        if not file.is_file() or file.stat().st_size < end:
            raise InputError(
                f"{path} keeps weights in {file}, which is {'truncated' if file.is_file() else 'missing'}",
                "Put the whole file there.",
            )
    return tuple(sorted(ends))


def _tensors_of_graph(graph: "pb.GraphProto") -> Iterator["pb.TensorProto"]:
    yield from graph.initializer
    yield from _tensors_of_nodes(graph.node)


def _tensors_of_nodes(nodes: Iterable["pb.NodeProto"]) -> Iterator["pb.TensorProto"]:
    for node in nodes:
        for attribute in node.attribute:
            if attribute.type == attribute.TENSOR:
                yield attribute.t
            elif attribute.type == attribute.GRAPH:
                yield from _tensors_of_graph(attribute.g)
