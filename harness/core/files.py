"""The files that steps refer to."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from ort_parity.core.graph import Graph
from ort_parity.host.stamps import Stamp

# The config key that tells a session which is opened from memory where its model's external data lies.
EXTERNAL_DATA_FOLDER_KEY = "session.model_external_initializers_file_folder_path"


@dataclass(frozen=True)
class BuiltLibrary:
    """A target of customop_lib/CMakeLists.txt, under its own file name or another."""

    target: str
    name: str = ""


@dataclass(frozen=True)
class Content:
    """A file with these bytes, or with None, a path at which there is no file."""

    name: str
    data: bytes | None


@dataclass(frozen=True)
class Renamed:
    """A model's own file under another name, with nothing beside it."""

    model: Graph
    name: str


@dataclass(frozen=True)
class UserFile:
    """A user's model or library. It is used where it lies, since its external data or dependencies lie beside it."""

    path: Path
    digest: str
    # A model's external data, relative to its folder. The digest covers it.
    beside: tuple[str, ...] = ()
    # Of the file and of all that it loads, from just before they were digested. A run ends if one goes out of date.
    stamps: tuple[Stamp, ...] = field(default=(), compare=False, repr=False)

    @property
    def size(self) -> int:
        """In bytes, with all that it loads, as they were when it was read."""
        return sum(stamp.state.size for stamp in self.stamps if stamp.state)


@dataclass(frozen=True)
class Extended:
    """A user's model with more protobuf after its end."""

    model: UserFile
    ending: bytes
    # True if that is a whole model, which takes the first one's place beside its external data.
    replaces: bool = False


File: TypeAlias = Graph | Renamed | BuiltLibrary | Content | UserFile | Extended

# The op library that the bundled checks use.
BUNDLED = BuiltLibrary("customop")
