"""What the GPU tests stand on where there is no GPU."""

import shutil
import subprocess
import sys
from pathlib import Path

from ort_parity.core.values.digests import digest_of_file
from ort_parity.provision.cache import Cache
from ort_parity.provision.compiler import find_compiler
from ort_parity.provision.link_stubs import provider_imports
from ort_parity.provision.op_library import build_op_library
from support import ROOT

HERE = Path(__file__).parent
# NuGet's GPU package is too large for the local feed, which has a script that writes a stand-in.
MAKE_GPU_PACKAGE = ROOT.parent / "shared/nuget/make-gpu-package"


def local_gpu_feed(version):
    def build(builder):
        builder.run(
            [sys.executable, MAKE_GPU_PACKAGE, version, builder.out], failure="Cannot make a GPU package", remedy=""
        )

    return Cache().entry("test-gpu-feed", version, "", build) if MAKE_GPU_PACKAGE.exists() else None


def simulated_cuda(natives):
    """A folder of libraries that these builds' providers take for CUDA and its driver."""
    source = HERE / "simulated_cuda.cc"
    libraries = {
        soname: (names, version) for native in natives for soname, (names, version) in provider_imports(native).items()
    }
    libraries = {
        soname: each for soname, each in libraries.items() if not soname.startswith(("libnvinfer", "libnvonnx"))
    }
    libraries |= {f"libnvrtc.so.{major}": (set(), "") for major in (12, 13)}

    def build(builder):
        compile = [find_compiler(Cache()).path, "-shared", "-fPIC", source, "rest.cc"]
        for soname, (names, version) in libraries.items():
            rest = "".join(f'extern "C" __attribute__((weak)) long {name}() {{ return 0; }}\n' for name in names)
            (builder.scratch / "rest.cc").write_text(rest)
            (builder.scratch / "map").write_text(f"{version} {{ global: *; }};")
            linking = f"-Wl,-soname,{soname},--version-script=map"
            subprocess.run([*compile, linking, "-o", builder.out / soname], cwd=builder.scratch, check=True)

    return Cache().entry("test-simulated-cuda", (digest_of_file(source), sorted(map(str, natives))), "", build)


def simulated_op_library():
    source = HERE / "simulated_kernels.cc"
    kept = Cache().entry(
        "test-simulated-kernels", digest_of_file(source), "", lambda builder: shutil.copy(source, builder.out)
    )
    return build_op_library(Cache(), options={"WITH_CUDA": True, "CUDA_KERNELS": kept / source.name})
