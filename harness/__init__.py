"""Checks that ONNX Runtime behaves the same from Python, Java and .NET."""

from typing import TYPE_CHECKING

from ort_parity.errors import InputError, InternalError, MachineError, ParityError, WorkerExitError

if TYPE_CHECKING:
    from ort_parity.api import Parity, Result

__version__ = "0.4.0"
__all__ = ["InputError", "InternalError", "MachineError", "Parity", "ParityError", "Result", "WorkerExitError"]


def __getattr__(name: str) -> object:
    # Deferred: every worker, and every pytest run in this environment, imports this package.
    if name not in ("Parity", "Result"):
        raise AttributeError(name)
    import importlib

    return getattr(importlib.import_module("ort_parity.api"), name)
