"""Works out how to start a binding on the CPU, on link stubs or on a GPU."""

import os
from dataclasses import replace
from pathlib import Path

from msgspec.structs import replace as replace_fields

from ort_parity.core.platforms import Platform
from ort_parity.execute.protocol import Launch
from ort_parity.execute.recipes import recipe
from ort_parity.provision.cache import Cache
from ort_parity.provision.packages import PackageRequest


def launch_for(binding: str, wanted: PackageRequest, platform: Platform, cache: Cache) -> Launch:
    wanted = replace(wanted, gpu=platform != "cpu")
    if isinstance(wanted.native, PackageRequest):
        wheel = recipe("python").provision(replace(wanted.native, gpu=wanted.gpu), cache)
        wanted = replace(wanted, native=Path(wheel.native))
    launch = recipe(binding).provision(wanted, cache)
    if platform == "cpu":
        return launch
    from ort_parity.host.nvidia import find_gpu
    from ort_parity.provision.cuda_libraries import cuda_folders
    from ort_parity.provision.link_stubs import link_stubs

    native = Path(launch.native)
    folders = [link_stubs(native, cache)] if platform == "stubs" else cuda_folders(native, find_gpu(), cache)
    library_path = ":".join(filter(None, [*map(str, folders), os.environ.get("LD_LIBRARY_PATH")]))
    return replace_fields(launch, env=launch.env | {"LD_LIBRARY_PATH": library_path})
