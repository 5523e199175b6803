"""Works out how to start a binding on the CPU, on link stubs or on a GPU."""

from dataclasses import replace
from pathlib import Path
from typing import assert_never

from msgspec.structs import replace as replace_fields

from ort_parity.core.platforms import Platform
from ort_parity.execute.protocol import Launch
from ort_parity.execute.recipes import recipe, wheel_recipe
from ort_parity.host.limits import allocator_variables
from ort_parity.host.loader import searching_first
from ort_parity.provision.cache import Cache
from ort_parity.provision.packages import PackageRequest


def launch_for(binding: str, wanted: PackageRequest, platform: Platform, cache: Cache) -> Launch:
    """Fetches and builds whatever the binding needs on this platform, and says how to start its worker."""
    wanted = replace(wanted, gpu=platform != "cpu")
    if isinstance(wanted.native, PackageRequest):
        wheel = wheel_recipe().provision(replace(wanted.native, gpu=wanted.gpu), cache)
        wanted = replace(wanted, native=Path(wheel.native))
    launch = recipe(binding).provision(wanted, cache)
    folders = _library_folders(Path(launch.native), platform, cache)
    env = launch.env | allocator_variables()
    if folders:
        env |= searching_first(folders)
    return replace_fields(launch, env=env, library_folders=tuple(map(str, folders)))


def _library_folders(native: Path, platform: Platform, cache: Cache) -> list[Path]:
    """Where the providers in this native build are to find the libraries that they link to."""
    match platform:
        case "cpu":
            return []
        case "stubs":
            from ort_parity.provision.link_stubs import link_stubs

            return [link_stubs(native, cache)]
        case "gpu":
            from ort_parity.host.nvidia import find_gpu
            from ort_parity.provision.cuda_libraries import cuda_folders

            return list(cuda_folders(native, find_gpu(), cache))
        case _:
            assert_never(platform)
