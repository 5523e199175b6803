"""Stand-ins for NVIDIA's libraries, just enough for the real providers to load and parse their options."""

from pathlib import Path

from ort_parity.core.platforms import STUB_MESSAGE
from ort_parity.provision.cache import Cache
from ort_parity.provision.compiler import find_compiler
from ort_parity.provision.cuda_libraries import provider_libraries
from ort_parity.provision.tools import Builder

_NO_DEVICE = 100
_SPECIAL = {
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


def link_stubs(native: Path, cache: Cache) -> Path:
    """A folder for the library path."""
    sources = {
        soname: ("\n".join(_SPECIAL.get(name) or _definition(name) for name in sorted(names)), version)
        for soname, (names, version) in provider_imports(native).items()
    }

    def build(builder: Builder) -> None:
        compiler = find_compiler(cache).path
        for soname, (source, version) in sources.items():
            (builder.scratch / "stub.cc").write_text(f'extern "C" {{\n{source}\n}}\n')
            (builder.scratch / "stub.map").write_text(f"{version} {{ global: *; }};")
            linking = f"-Wl,-soname,{soname},--version-script=stub.map,--as-needed"
            builder.run(
                [compiler, "-shared", "-fPIC", "-w", linking, "stub.cc", "-o", f"../out/{soname}"],
                failure="Cannot build the link stubs",
                remedy="Set CXX to a working C++17 compiler.",
            )

    return cache.entry("link-stubs", sorted(sources.items()), "building link stubs for the GPU providers", build)


def provider_imports(native: Path) -> dict[str, tuple[set[str], str]]:
    """For each of NVIDIA's libraries that a provider needs: the functions that it takes from it, and their version."""
    names: dict[str, set[str]] = {}
    versions: dict[str, str] = {}
    for library in provider_libraries(native):
        ours = [soname for soname in library.needed if soname.startswith(("libcu", "libnv"))]
        for soname in ours:
            prefixes = _UNVERSIONED_PREFIXES.get(soname.partition(".")[0], ())
            taken = [
                symbol
                for symbol in library.symbols
                if not symbol.defined
                and (symbol.library == soname or (not symbol.library and symbol.name.startswith(prefixes)))
            ]
            names.setdefault(soname, set()).update(symbol.name for symbol in taken if symbol.name.isidentifier())
            versions[soname] = next((symbol.version for symbol in taken if symbol.version), versions.get(soname, ""))
    return {soname: (names[soname], versions[soname]) for soname in names}


def _definition(name: str) -> str:
    if name.endswith(("GetErrorString", "GetErrorName", "GetStatusString")):
        return f'const char* {name}() {{ return "{STUB_MESSAGE}"; }}'
    # Those with two underscores register kernels as the provider loads, and must not fail.
    return f"long {name}() {{ return {0 if name.startswith('__') else _NO_DEVICE}; }}"
