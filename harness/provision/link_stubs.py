"""Stand-ins for NVIDIA's libraries, just enough for the real providers to load and parse their options."""

from pathlib import Path
from typing import NamedTuple

from ort_parity.core.platforms import STUB_MESSAGE
from ort_parity.host.binaries import SharedLibrary, Symbol
from ort_parity.provision.cache import Cache
from ort_parity.provision.compiler import build_variables, find_compiler
from ort_parity.provision.cuda_libraries import provider_libraries
from ort_parity.provision.tools import Builder

# cudaErrorNoDevice.
_NO_DEVICE = 100
# The functions that must do more than fail.
_SPECIAL_DEFINITIONS = {
    # `device_id` is checked against the count while it is being parsed.
    "cudaGetDeviceCount": "int cudaGetDeviceCount(int* count) { *count = 1; return 0; }",
    # An object whose every virtual call returns 0. TensorRT's provider crashes on a null one.
    "getPluginRegistry": """
        static long Zero() { return 0; }
        void* getPluginRegistry() {
          static long (*methods[64])();
          static void* object = methods;
          for (auto& method : methods) method = Zero;
          return &object;
        }""",
}
# Symbols with no version do not say which library has them.
_UNVERSIONED_PREFIXES = {
    "libnvinfer": ("createInfer", "getInfer", "getPlugin", "getBuilder"),
    "libnvonnxparser": ("createNvOnnx",),
    "libcuda": ("cu",),
}


class Imports(NamedTuple):
    """What the providers take from one of NVIDIA's libraries."""

    functions: set[str]
    # The version of its symbols, or "" if they have none.
    version: str


def link_stubs(native: Path, cache: Cache) -> Path:
    """A folder, for the library path, with a stub of each NVIDIA library that this build's providers need."""
    stubs = {}
    for soname, imports in provider_imports(native).items():
        source = "\n".join(_definition(function) for function in sorted(imports.functions))
        stubs[soname] = (source, imports.version)

    def build(builder: Builder) -> None:
        compiler = find_compiler(cache).path
        for soname, (source, version) in stubs.items():
            (builder.scratch / "stub.cc").write_text(f'extern "C" {{\n{source}\n}}\n')
            (builder.scratch / "stub.map").write_text(f"{version} {{ global: *; }};")
            linking = f"-Wl,-soname,{soname},--version-script=stub.map,--as-needed"
            builder.run(
                [compiler, "-shared", "-fPIC", "-w", linking, "stub.cc", "-o", f"../out/{soname}"],
                without=build_variables(),
                failure="Cannot build the link stubs",
                remedy="Set CXX to a working C++17 compiler.",
            )

    return cache.entry("link-stubs", sorted(stubs.items()), "building link stubs for the GPU providers", build)


def provider_imports(native: Path) -> dict[str, Imports]:
    """What this build's providers take from each of NVIDIA's libraries, by its soname."""
    taken: dict[str, list[Symbol]] = {}
    for provider in provider_libraries(native):
        for soname in provider.needed:
            if soname.startswith(("libcu", "libnv")):
                taken.setdefault(soname, []).extend(_symbols_taken(provider, soname))
    imports = {}
    for soname, symbols in taken.items():
        functions = {symbol.name for symbol in symbols if symbol.name.isidentifier()}
        version = next((symbol.version for symbol in symbols if symbol.version), "")
        imports[soname] = Imports(functions, version)
    return imports


def _symbols_taken(provider: SharedLibrary, soname: str) -> list[Symbol]:
    prefixes = _UNVERSIONED_PREFIXES.get(soname.partition(".")[0], ())
    undefined = [symbol for symbol in provider.symbols if not symbol.defined]
    versioned = [symbol for symbol in undefined if symbol.library == soname]
    unversioned = [symbol for symbol in undefined if not symbol.library and symbol.name.startswith(prefixes)]
    return versioned + unversioned


def _definition(function: str) -> str:
    if function in _SPECIAL_DEFINITIONS:
        return _SPECIAL_DEFINITIONS[function]
    if function.endswith(("GetErrorString", "GetErrorName", "GetStatusString")):
        return f'const char* {function}() {{ return "{STUB_MESSAGE}"; }}'
    # Those with two underscores register kernels as the provider loads, and must not fail.
    status = 0 if function.startswith("__") else _NO_DEVICE
    return f"long {function}() {{ return {status}; }}"
