"""Reads and vets a user's model."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.message import DecodeError

from ort_parity.core.files import Extended, UserFile
from ort_parity.core.git_lfs import refuse_lfs_pointer
from ort_parity.core.values.digests import digest_of, digest_of_file, digest_of_text
from ort_parity.core.values.onnx_protos import pb
from ort_parity.core.values.value_types import ValueType, read_type
from ort_parity.errors import InputError, reading
from ort_parity.host.mappings import map_whole_file
from ort_parity.host.stamps import Stamp, stamp_of

_LARGEST_PROTOBUF = 2**31 - 1


@dataclass(frozen=True)
class ModelFile:
    """A user's model, parsed and vetted."""

    file: UserFile
    proto: "pb.ModelProto"
    # Those that must be fed: an input that has an initializer need not be.
    inputs: dict[str, ValueType]
    # Those that have one.
    overridable: dict[str, ValueType]
    outputs: dict[str, ValueType]
    # The model's bytes, if `proto` has been changed since it was read.
    rewritten: bytes | None = None

    def to_run(self, ending: bytes = b"") -> UserFile | Extended:
        """What the bindings are to run: the model as it now is, with any further protobuf after its end."""
        if self.rewritten is not None:
            return Extended(self.file, self.rewritten + ending, replaces=True)
        return Extended(self.file, ending) if ending else self.file


def read_model(path: Path) -> ModelFile:
    """Parses and digests a model, with its external data. Raises InputError if it is none, or is not whole."""
    stamps = [stamp_of(path)]
    proto, digest = _parse(path)
    beside = _external_files(path, proto)
    if beside:
        external_digests = []
        for name in beside:
            stamps.append(stamp_of(path.parent / name))
            with reading("model's external data", path.parent / name):
                external_digests.append(digest_of_file(path.parent / name))
        digest = digest_of_text(digest, external_digests)

    graph = proto.graph
    initialized = {tensor.name for tensor in graph.initializer}
    initialized |= {sparse.values.name for sparse in graph.sparse_initializer}
    return ModelFile(
        user_file(path, digest, beside, stamps),
        proto,
        inputs={each.name: read_type(each.type) for each in graph.input if each.name not in initialized},
        overridable={each.name: read_type(each.type) for each in graph.input if each.name in initialized},
        outputs={each.name: read_type(each.type) for each in graph.output},
    )


def user_file(path: Path, digest: str, beside: tuple[str, ...] = (), stamps: Sequence[Stamp] = ()) -> UserFile:
    """A user's file as steps refer to it. Raises InputError if not every binding could open its path."""
    # Not resolved: in a model hub's cache, only the link has the external data beside it.
    absolute = path.absolute()
    if os.fsencode(absolute).decode(errors="replace") != str(absolute):
        raise InputError(
            f"The path {absolute} is not UTF-8, so not every binding can open it", "Rename or move the file."
        )
    return UserFile(absolute, digest, beside, tuple(stamps))


def _parse(path: Path) -> tuple["pb.ModelProto", str]:
    with reading("model", path), path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        remedy = "Export it again, a large model with external data."
        if size == 0:
            raise InputError(f"The model {path} is empty", remedy)
        if size > _LARGEST_PROTOBUF:
            raise InputError(f"The model {path} is larger than the 2 GiB that one ONNX file can be", remedy)
        content = map_whole_file(file)
    if bytes(content[4:8]) == b"ORTM":
        raise InputError(
            f"{path} is in ORT format, which ort-parity does not read", "Give the .onnx file that it came from."
        )
    refuse_lfs_pointer(path)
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
    """The files that the model keeps weights in, relative to its folder. Raises InputError unless each is whole."""
    sizes = _least_sizes(proto)
    for name, least_size in sizes.items():
        if name.startswith("/") or name.split("/")[0] == ".." or "\0" in name:
            raise InputError(
                f"{path} keeps weights outside its own folder, in {name}", "ONNX forbids that: export it again."
            )
        file = path.parent / name
        refuse_lfs_pointer(file)
        with reading("model's external data", file):
            if not file.is_file():
                raise InputError(f"{path} keeps weights in {file}, which is missing", "Put the whole file there.")
            if file.stat().st_size < least_size:
                raise InputError(f"{path} keeps weights in {file}, which is truncated", "Put the whole file there.")
    return tuple(sorted(sizes))


def _least_sizes(proto: "pb.ModelProto") -> dict[str, int]:
    """By external file: where the last tensor in it ends."""
    tensors = list(_tensors_of_graph(proto.graph))
    for function in proto.functions:
        tensors += _tensors_of_nodes(function.node)
    sizes: dict[str, int] = {}
    for tensor in tensors:
        if tensor.data_location == tensor.EXTERNAL:
            place = {entry.key: entry.value for entry in tensor.external_data}
            # Protobuf gives bytes for text that is not UTF-8.
            name = os.path.normpath(os.fsdecode(place.get("location", "")))
            end = sum(int(place[key]) for key in ("offset", "length") if place.get(key, "").isdecimal())
            sizes[name] = max(end, sizes.get(name, 0))
    return sizes


def _tensors_of_graph(graph: "pb.GraphProto") -> Iterator["pb.TensorProto"]:
    yield from graph.initializer
    for sparse in graph.sparse_initializer:
        yield from (sparse.values, sparse.indices)
    yield from _tensors_of_nodes(graph.node)


def _tensors_of_nodes(nodes: Iterable["pb.NodeProto"]) -> Iterator["pb.TensorProto"]:
    for node in nodes:
        for attribute in node.attribute:
            if attribute.type == attribute.TENSOR:
                yield attribute.t
            elif attribute.type == attribute.TENSORS:
                yield from attribute.tensors
            elif attribute.type == attribute.SPARSE_TENSOR:
                yield from (attribute.sparse_tensor.values, attribute.sparse_tensor.indices)
            elif attribute.type == attribute.GRAPH:
                yield from _tensors_of_graph(attribute.g)
