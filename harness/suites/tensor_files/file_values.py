"""A value as a file gave it, before the model has said what it should be."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    import numpy as np

Side: TypeAlias = Literal["input", "output"]


@dataclass(frozen=True)
class Proto:
    """A serialised TensorProto, SequenceProto, MapProto or OptionalProto. Only the model can tell which."""

    content: bytes


@dataclass(frozen=True)
class Zipped:
    """An array in a .npz file, of which only the header has been read."""

    path: Path
    member: str
    shape: tuple[int, ...]
    dtype: "np.dtype[Any]"


@dataclass(frozen=True)
class FileValue:
    """One value from a file, with all that the file says about its name."""

    # An array, a Proto, a Zipped, a CSV Table, or what JSON holds, in which arrays may stand for lists.
    content: Any
    # For messages.
    origin: str
    # None where the file does not say.
    name: str | None = None
    # The name to use if the model has it, such as the file's own.
    hint: str = ""
    # Its place among the model's inputs or outputs, as in `input_0.pb` and in the `arr_0` of a .npz.
    position: int | None = None


# The values for one run of a model.
Iteration: TypeAlias = list[FileValue]
