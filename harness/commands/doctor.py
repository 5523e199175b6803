"""Looks at what each binding would load, and at a user's library. Downloads and builds nothing."""

import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from ort_parity.core.platforms import Platform
from ort_parity.core.versions import release_of
from ort_parity.errors import MachineError, listing
from ort_parity.execute.pool import WorkerPool
from ort_parity.host.nvidia import find_gpu, require_tensorrt
from ort_parity.providers.registry import chain
from ort_parity.provision.packages import PackageRequest

# Calls the entry point with a table whose GetApi only reports the version that it was asked for.
_ASK_API_VERSION = """
import ctypes, os, sys
@ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_uint32)
def get_api(version):
    os.write(1, b"\\n%d" % version)
    os._exit(0)
text = ctypes.create_string_buffer(b"999.0.0")
get_version = ctypes.CFUNCTYPE(ctypes.c_void_p)(lambda: ctypes.addressof(text))
table = (ctypes.c_void_p * 2)(*(ctypes.cast(each, ctypes.c_void_p) for each in (get_api, get_version)))
ctypes.CDLL(sys.argv[1]).RegisterCustomOps(ctypes.create_string_buffer(4096), table)
os._exit(1)
"""


class Note(NamedTuple):
    # `later` is something that the first run will set up by itself.
    state: Literal["ok", "later", "problem"]
    text: str


class NotSetUpError(Exception):
    pass


def refuse_to_build(doing: str) -> None:
    raise NotSetUpError(doing)


def examine_binding(pool: WorkerPool, binding: str, wanted: PackageRequest, platform: Platform) -> Iterator[Note]:
    """`pool` must announce to `refuse_to_build`."""
    try:
        _, identity = pool.start(binding, wanted, platform).result()
    except NotSetUpError as doing:
        yield Note("later", f"not set up yet; the first run starts by {doing}")
    except MachineError as error:
        yield Note("problem", str(error))
    else:
        bridge = f", through {identity.bridge}" * (identity.bridge != "none")
        yield Note("ok", f"ONNX Runtime {identity.ort_version} on {identity.runtime}{bridge}")
        yield Note("ok", f"loads {identity.native_path} (xxh128 {identity.native_digest})")


def examine_provider(provider: str) -> Iterator[Note]:
    try:
        gpu = find_gpu()
        yield Note("ok", f"{gpu.name}, with a driver for CUDA {gpu.cuda_major}")
        if "tensorrt" in chain(provider):
            require_tensorrt()
            yield Note("ok", "TensorRT's libraries are there")
    except MachineError as error:
        yield Note("problem", str(error))


def examine_library(path: Path, packages: Mapping[str, PackageRequest]) -> Iterator[Note]:
    from ort_parity.suites.library_file import inspect_library, unusable

    facts = inspect_library(path)
    if fault := unusable(facts):
        yield Note("problem", f"it {fault[0]}. {fault[1]}")
        return
    yield Note("ok", "it is for x86-64, and exports RegisterCustomOps")
    missing = [name for name in facts.missing_dependencies if name not in facts.linked_runtimes]
    problems = {
        "it needs {}, which the loader cannot find. Give it a run path of $ORIGIN, or set LD_LIBRARY_PATH.": missing,
        "it links to {}. Python's package does not use that file, so it fails or gets a second ONNX Runtime there. "
        "Define ORT_API_MANUAL_INIT, call Ort::InitApi, and drop the link.": facts.linked_runtimes,
        "it needs {}, which only a Python process provides, so it will not load in a plain JVM or CLR. "
        "Build it without Python, or link the library that defines that.": facts.python_symbols,
        "nothing defines {}. Link the library that does.": ()
        if facts.missing_dependencies
        else facts.undefined_symbols,
    }
    found = [Note("problem", text.format(listing(names))) for text, names in problems.items() if names]
    yield from found or [Note("ok", "its dependencies and symbols all resolve with no Python in the process")]
    if not facts.missing_dependencies and not facts.undefined_symbols:
        yield _api_version(path, packages)


def _api_version(path: Path, packages: Mapping[str, PackageRequest]) -> Note:
    command = [sys.executable, "-I", "-S", "-c", _ASK_API_VERSION, str(path.absolute())]
    try:
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=False)
    except subprocess.TimeoutExpired:
        return Note("problem", "it hangs as it loads or registers. Run it under a debugger.")
    if answer.returncode or not (last_line := answer.stdout.rpartition(b"\n")[2]).isdigit():
        return Note(
            "problem",
            "it ends or crashes before asking for ONNX Runtime's API. Call GetApi first in RegisterCustomOps.",
        )
    version = int(last_line)
    # Release 1.N has API N.
    if older := sorted(
        {each.version for each in packages.values() if not each.files and release_of(each.version) < (1, version)}
    ):
        return Note(
            "problem",
            f"it asks for API {version}, which ONNX Runtime {listing(older)} lacks. Build it on older headers.",
        )
    return Note("ok", f"it asks for API {version}, so it needs ONNX Runtime 1.{version} or later")
