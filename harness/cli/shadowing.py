"""Finds a user's file that Python would import in place of a module that ort-parity needs."""

import os
import sys
import traceback
from pathlib import Path

from ort_parity.errors import MachineError, exception_chain

# The dependencies that ort-parity or its workers import. Each is a package, so a single file of that name is not it.
_DEPENDENCIES = (
    "clr_loader",
    "filelock",
    "google",
    "jinja2",
    "jpype",
    "ml_dtypes",
    "msgspec",
    "numpy",
    "onnx",
    "packaging",
    "platformdirs",
    "psutil",
    "pythonnet",
    "rich",
    "xxhash",
)


def refuse_shadowed_dependencies() -> None:
    """Raises MachineError if a file such as `onnx.py` comes before the real package. Imports nothing."""
    for folder in _users_folders():
        for name in _DEPENDENCIES:
            if os.path.isfile(folder / f"{name}.py"):  # noqa: PTH113 (Path raises in a folder that cannot be read)
                raise _refusal(folder, name, folder / f"{name}.py")


def shadow_behind(error: BaseException) -> MachineError | None:
    """The error to report instead, if a user's module was imported in place of a dependency or of Python's own."""
    namespaces = [vars(module) for module in list(sys.modules.values()) if hasattr(module, "__dict__")]
    for link in exception_chain(error):
        # A module that failed while it was being imported is left only in the traceback.
        namespaces += [frame.f_globals for frame, _ in traceback.walk_tb(link.__traceback__)]
    needed = {*_DEPENDENCIES, *sys.stdlib_module_names}
    for folder in _users_folders():
        for namespace in namespaces:
            name, file = namespace.get("__name__"), namespace.get("__file__")
            if name not in needed or not file:
                continue
            is_here = Path(file).absolute() in (folder / f"{name}.py", folder / name / "__init__.py")
            # A folder that pip has installed into holds the real thing.
            if is_here and not any(folder.glob(f"{name}-*.dist-info")):
                return _refusal(folder, name, Path(file))
    return None


def _users_folders() -> list[Path]:
    """The folders that Python searches before its own: PYTHONPATH, and the working one under `python -m`."""
    own = Path(os.__file__).parent
    folders = [Path(entry).absolute() for entry in sys.path]
    return folders[: folders.index(own)] if own in folders else []


def _refusal(folder: Path, name: str, file: Path) -> MachineError:
    # Replacing the earlier report takes the real module, so the folder is searched no more.
    sys.path[:] = [entry for entry in sys.path if Path(entry).absolute() != folder]
    sys.modules.pop(name, None)
    return MachineError(
        f"{file} hides the module {name}, which ort-parity needs", "Rename it, or take its folder off PYTHONPATH."
    )
