"""The environment variables that a worker's CLR and the SDK are started with."""

import os
from pathlib import Path

from ort_parity.host.icu import has_icu
from ort_parity.host.limits import address_space_limit

_INVARIANT = "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"
_ROLL_FORWARD = "DOTNET_ROLL_FORWARD"
_TUNING = {
    # Or each process leaves its debugger pipes in the temporary folder when killed.
    "DOTNET_EnableDiagnostics": "0",
    # Profiling the bridge's code costs more than it saves: the work is all in native code.
    "DOTNET_TieredPGO": "0",
}


def worker_variables(root: Path) -> dict[str, str]:
    """What to add to the environment of a worker on the .NET in `root`. The user's own choices win."""
    ours = _TUNING | fitting_variables()
    # Without ICU no program starts, except in this mode. With it, a program's culture follows its locale.
    if not has_icu(root.parent):
        ours[_INVARIANT] = "1"
    variables = {name: value for name, value in ours.items() if not _is_chosen(name)}
    # That is for programs that name their runtime's patch. The bridge runs on whichever patch is installed.
    if os.environ.get(_ROLL_FORWARD, "").lower() == "disable":
        variables[_ROLL_FORWARD] = "LatestPatch"
    return variables


def fitting_variables() -> dict[str, str]:
    """What lets a CLR start under a limit on address space. Left alone, it reserves 256 GiB for its heap."""
    limit = address_space_limit()
    if limit is None:
        return {}
    # Tensors lie outside the heap, so most of the room is left to them.
    return {"DOTNET_GCRegionRange": f"{max(limit // 8, 256 << 20) >> 26 << 26:x}"}


def _is_chosen(name: str) -> bool:
    # The CLR still reads its settings under their older prefix.
    return bool(os.environ.get(name) or os.environ.get(name.replace("DOTNET_", "COMPlus_")))
