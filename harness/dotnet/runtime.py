"""Starts a CLR, in a process that is as near to a plain `dotnet` program's as pythonnet allows."""

import importlib
from collections.abc import Mapping
from pathlib import Path

from ort_parity.execute.adapter import Adapter
from ort_parity.host.plain_program import become_like


def start(settings: Mapping[str, str]) -> Adapter:
    """Starts a CLR, and loads the binding's assembly and our own into it."""
    libraries = become_like(Path(settings["root"], "dotnet"))
    # Only now, so that nothing of Python's chooses the C++ runtime first.
    import clr_loader
    import pythonnet

    from ort_parity.dotnet.adapter import NAMESPACE, DotnetAdapter
    from ort_parity.dotnet.values import Namespaces

    package = Path(settings["package"])
    config = package / "Bridge.runtimeconfig.json"
    pythonnet.load(clr_loader.get_coreclr(runtime_config=str(config), dotnet_root=settings["root"]))
    bridge_version = importlib.import_module("clr").__version__
    load = importlib.import_module("System.Reflection").Assembly.LoadFrom
    for assembly in ("Microsoft.ML.OnnxRuntime.dll", "Bridge.dll"):
        load(str(package / assembly))
    namespaces = Namespaces(
        system=importlib.import_module("System"),
        collections=importlib.import_module("System.Collections.Generic"),
        ort=importlib.import_module(NAMESPACE),
        tensors=importlib.import_module(f"{NAMESPACE}.Tensors"),
        bridge=importlib.import_module("OrtParity").Bridge,
    )
    return DotnetAdapter(namespaces, bridge_version, libraries)
