"""Recognises, in what a process said as it failed to start, something that the system lacks."""

import re

from ort_parity.errors import MachineError

_OLD_LIBRARY = re.compile(r"([\w.+-]+): version [`'](\w+_[\d.]+)' not found")
# Runtimes try many spellings of ONNX Runtime's own library, and report each.
_MISSING_LIBRARY = re.compile(r"(?<![\w.+-])(?![\w.]*onnxruntime)(lib[\w.+-]+): cannot open shared object file")


def lack_named_in(text: str) -> MachineError | None:
    """What the system lacks, if an error's message or a dead process's log says."""
    old = _OLD_LIBRARY.search(text)
    if old and "onnxruntime" not in old[1]:
        return MachineError(
            f"It needs {old[2]}, and the {old[1]} that this machine loads is older",
            "Update that library or the system, or take an older copy of it off LD_LIBRARY_PATH.",
        )
    missing = _MISSING_LIBRARY.search(text)
    if missing:
        return MachineError(f"This machine has no {missing[1]}", "Install it, or put its folder on LD_LIBRARY_PATH.")
    if "SIGILL" in text:
        return MachineError(
            "It uses an instruction that this processor lacks",
            "Use another machine, or have a virtual one pass its host's processor through.",
        )
    if "Could not determine current working directory" in text:
        return MachineError("The working folder has been deleted", "Change to a folder that exists.")
    return None
