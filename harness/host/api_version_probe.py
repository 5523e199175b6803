"""A script that loads the op library named by its argument, and prints the API version that the library asks for.

It calls the entry point with a stand-in for OrtApiBase, so it needs no ONNX Runtime.
"""

import ctypes
import os
import sys

_NEWEST_RELEASE = ctypes.create_string_buffer(b"999.0.0")


def _get_api(version: int) -> None:
    # On a line of its own, after whatever the library has printed.
    os.write(1, b"\n%d" % version)
    # There is no API to hand back.
    os._exit(0)


def _get_version_string() -> int:
    return ctypes.addressof(_NEWEST_RELEASE)


def register(library: str) -> None:
    """Calls the library's entry point, and returns only if that never asks for the API."""
    get_api = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_uint32)(_get_api)
    get_version_string = ctypes.CFUNCTYPE(ctypes.c_void_p)(_get_version_string)
    api_base = (ctypes.c_void_p * 2)(
        ctypes.cast(get_api, ctypes.c_void_p), ctypes.cast(get_version_string, ctypes.c_void_p)
    )
    session_options = ctypes.create_string_buffer(4096)
    ctypes.CDLL(library).RegisterCustomOps(session_options, api_base)


if __name__ == "__main__":
    register(sys.argv[1])
    os._exit(1)
