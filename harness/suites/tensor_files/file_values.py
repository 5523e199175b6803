"""A value as a file gave it, before the model has said what it should be."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Side: TypeAlias = Literal["input", "output"]


@dataclass(frozen=True)
class Proto:
    """A serialised TensorProto, SequenceProto, MapProto or OptionalProto. Only the model can tell which."""

    content: bytes


@dataclass(frozen=True)
class FileValue:
    """One value from a file, with all that the file says about its name."""

    # An array, a Proto, or what JSON holds, in which arrays may stand for lists.
    content: Any
    # For messages.
    origin: str
    # None where the file does not say.
    name: str | None = None
    # The name to use if the model has it, such as the file's own.
    hint: str = ""
    # Its place among the model's inputs or outputs, which is how the ONNX standard's folders name values.
    position: int | None = None


# The values for one run of a model.
Iteration: TypeAlias = list[FileValue]
