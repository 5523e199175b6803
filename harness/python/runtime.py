"""Imports the onnxruntime module. The process is a plain Python program's already."""

import importlib.machinery
import importlib.util
import sys
import time
from collections.abc import Mapping

from ort_parity.execute.adapter import Adapter
from ort_parity.python.adapter import PythonAdapter


def start(settings: Mapping[str, str]) -> Adapter:
    """Imports the onnxruntime package that lies in the folder `site`. The rest of the environment stays as it is."""
    spec = importlib.machinery.PathFinder.find_spec("onnxruntime", [settings["site"]])
    if not spec or not spec.loader:
        raise ImportError(f"there is no onnxruntime in {settings['site']}")
    module = importlib.util.module_from_spec(spec)
    sys.modules["onnxruntime"] = module
    started = time.perf_counter()
    spec.loader.exec_module(module)
    return PythonAdapter(module, time.perf_counter() - started)
