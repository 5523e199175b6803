"""Mutations of how a model reads its inputs. Each says what it changed."""

import numpy as np
from onnx import TensorProto


def mask_ignored(editor):
    name = editor.pick([name for name in input_names(editor) if "mask" in name])
    number = editor.real_values(name).dtype.type
    editor.filter_input(name, "Add", number(1))
    editor.filter_input(name, "Mul", number(0))
    return name


def past_ignored(editor):
    """One tensor of past keys, or a recurrent state, is read as zeros."""
    name = editor.pick([name for name in input_names(editor, "f") if "past" in name or name in ("state", "h", "c")])
    editor.filter_input(name, "Mul", np.float32(0))
    return name


def input_clipped(editor):
    """The highest or the lowest twentieth of the real values is cut off."""
    name = editor.pick(input_names(editor, "fu"))
    values = editor.real_values(name)
    op_type, percentile = editor.pick((("Min", 95), ("Max", 5)))
    bound = np.nanpercentile(values, percentile).astype(values.dtype)
    editor.filter_input(name, op_type, bound)
    return f"{name}: {'above' if op_type == 'Min' else 'below'} {bound:.6g}"


def input_rounded(editor):
    """To float16 and back."""
    name = editor.pick(input_names(editor, "f"))
    editor.filter_input(name, "Cast", to=TensorProto.FLOAT)
    editor.filter_input(name, "Cast", to=TensorProto.FLOAT16)
    return name


def batch_mixed_up(editor):
    """The items of one input are read in reverse."""
    name = editor.pick([name for name in input_names(editor) if len(editor.real_feeds[0][name].shape) > 1])
    reverse(editor, name, 0)
    return name


def channels_reversed(editor):
    images = {name: value.shape for name, value in editor.real_feeds[0].items() if value.ndim == 4}
    name, axis = editor.pick([(name, axis) for name, shape in images.items() for axis in (1, 3) if shape[axis] == 3])
    reverse(editor, name, axis)
    return name


def reverse(editor, name, axis):
    editor.filter_input(name, "Slice", [-1], [np.iinfo(np.int64).min], [axis], [-1])


def input_names(editor, kinds="fiubU"):
    """Those whose NumPy kind is one of these."""
    return [name for name, value in editor.real_feeds[0].items() if value.dtype.kind in kinds]
