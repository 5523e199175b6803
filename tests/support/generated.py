"""Small models in ONNX's text form, and the inputs that are generated for them."""

from pathlib import Path

import numpy as np
import onnx

from ort_parity.core.files import UserFile
from ort_parity.core.values.arrays import as_data, as_plain
from ort_parity.core.values.value_types import read_type
from ort_parity.suites.generation.sets import generate_sets
from ort_parity.suites.model_file import ModelFile
from ort_parity.suites.spec import ModelSpec

_HEADER = '<ir_version: 10, opset_import: ["": 20, "ai.onnx.ml": 3, "com.microsoft": 1, "local": 1]>'


def parsed(text, **weights):
    """A graph and any functions after it, with these arrays as initializers."""
    model = onnx.parser.parse_model(_HEADER + text)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in weights.items())
    return model


def with_inputs(**inputs):
    """A model that has only inputs, each given as its element type and its shape."""
    declared = [onnx.helper.make_tensor_value_info(name, *type) for name, type in inputs.items()]
    return onnx.helper.make_model(onnx.helper.make_graph([], "inputs", declared, []))


def input_sets(model, loaded=(), **options):
    inputs = {each.name: read_type(each.type) for each in model.graph.input}
    file = ModelFile(UserFile(Path("model.onnx"), ""), model, inputs, {}, {})
    loaded = [{name: as_data(value) for name, value in values.items()} for values in loaded]
    return generate_sets(file, ModelSpec(file.file.path, **options), loaded)


def feeds(model, loaded=(), **options):
    """The values of each set, in NumPy."""
    sets = input_sets(model, loaded, **options)
    return [{name: as_plain(value) for name, value in each.values.items()} for each in sets]


def shapes(model, loaded=(), **options):
    return [{name: value.shape for name, value in feed.items()} for feed in feeds(model, loaded, **options)]


def values_of(name, model, **options):
    return np.concatenate([feed[name].reshape(-1) for feed in feeds(model, **options)])
