"""Gathers all that a graph says about its inputs."""

from collections.abc import Mapping

from ort_parity.core.values.data import Shape
from ort_parity.core.values.onnx_protos import pb
from ort_parity.core.values.value_types import ValueType
from ort_parity.suites.generation.clues import InputClues, ModelClues
from ort_parity.suites.generation.shapes import tensor_inside


def read_clues(model: "pb.ModelProto", inputs: Mapping[str, ValueType], stated: Mapping[str, Shape]) -> ModelClues:
    """The clues to each input that holds tensors. `stated` are the shapes that the user gave."""
    clues = {}
    for name, type in inputs.items():
        if tensor := tensor_inside(type):
            clues[name] = InputClues(stated.get(name, (None,)) if tensor.shape is None else tensor.shape)
    return ModelClues(clues)
