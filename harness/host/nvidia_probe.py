"""A script that asks NVIDIA's driver about the first GPU, and prints one line: a word, then the details.

It runs in a process of its own, so that the controller never initialises CUDA.
"""

import ctypes

_OUT_OF_MEMORY = 2


def ask_driver() -> str:
    """`gpu DRIVER_VERSION NAME`, or `no-gpu`, `no-driver` or `failed REASON`."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        if str(error).startswith("libcuda.so.1: cannot open shared object file: No such file"):
            return "no-driver"
        return f"failed {error}"
    status = driver.cuInit(0)
    if status == _OUT_OF_MEMORY:
        return "failed out of memory"
    count = ctypes.c_int()
    if status != 0 or driver.cuDeviceGetCount(ctypes.byref(count)) != 0 or count.value == 0:
        return "no-gpu"
    version = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(version))
    name = ctypes.create_string_buffer(200)
    driver.cuDeviceGetName(name, len(name), 0)
    return f"gpu {version.value} {name.value.decode(errors='replace')}"


if __name__ == "__main__":
    print(f"\n{ask_driver()}")
