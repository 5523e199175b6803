"""Gives a model's random ops a seed. Without one, ONNX Runtime takes it from the clock, and no two runs agree."""

from collections.abc import Iterator

from ort_parity.core.values.onnx_protos import pb
from ort_parity.suites.model_nodes import STANDARD_DOMAINS, nodes_of

_FLOAT_SEEDED = ("Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike")
# Most seeds are stored as a float32, which holds every whole number below this.
_SEED_LIMIT = 1 << 24
_TRAINING_MODE_INPUT = 2


def seed_random_ops(model: "pb.ModelProto", seed: int) -> tuple[str, ...]:
    """Changes the model in place, and returns the names of the ops that had no seed, sorted."""
    unseeded = list(_unseeded_nodes(model))
    for number, node in enumerate(unseeded):
        # With one seed, two nodes would draw the same numbers, and their difference would always be zero.
        # ONNX Runtime's generator takes 0 for 1.
        own_seed = 1 + (seed + number) % (_SEED_LIMIT - 1)
        if node.op_type in _FLOAT_SEEDED:
            node.attribute.add(name="seed", type=pb.AttributeProto.FLOAT, f=own_seed)
        else:
            node.attribute.add(name="seed", type=pb.AttributeProto.INT, i=own_seed)
    return tuple(sorted({node.op_type for node in unseeded}))


def _unseeded_nodes(model: "pb.ModelProto") -> Iterator["pb.NodeProto"]:
    nodes = nodes_of(model)
    never_true: set[str] | None = None
    for node in nodes:
        if node.op_type not in (*_FLOAT_SEEDED, "Dropout") or node.domain not in STANDARD_DOMAINS:
            continue
        if any(attribute.name == "seed" for attribute in node.attribute):
            continue
        if node.op_type != "Dropout":
            yield node
        elif len(node.input) > _TRAINING_MODE_INPUT:
            never_true = never_true or _false_constants(model, nodes)
            if node.input[_TRAINING_MODE_INPUT] not in never_true:
                yield node


def _false_constants(model: "pb.ModelProto", nodes: list["pb.NodeProto"]) -> set[str]:
    """The names of the tensors that are always false. An input that is left out counts as one."""
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in nodes:
        if node.op_type == "Constant" and node.output and node.attribute:
            tensors[node.output[0]] = node.attribute[0].t
    names = {name for name, tensor in tensors.items() if _is_false(tensor)}
    return {"", *names} - {each.name for each in model.graph.input}


def _is_false(tensor: "pb.TensorProto") -> bool:
    return tensor.data_type == tensor.BOOL and (tensor.raw_data == b"\0" or list(tensor.int32_data) == [0])
