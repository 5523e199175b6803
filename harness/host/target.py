"""What each registry and toolchain calls this OS and CPU."""

CONDA_SUBDIR = "linux-64"
# .NET's runtime identifier, which ONNX Runtime's jar uses too.
RUNTIME_ID = "linux-x64"
# As uv's --python-platform takes it.
WHEEL_PLATFORM = "x86_64-manylinux_2_28"
# conda-forge's compiler, and the program in it.
COMPILER_PACKAGES = ("gxx_impl_linux-64 13.*", "sysroot_linux-64 2.28.*")
COMPILER_PROGRAM = "bin/x86_64-conda-linux-gnu-g++"


def library_file(name: str) -> str:
    """The file name of a shared library, such as libonnxruntime.so for `onnxruntime`."""
    return f"lib{name}.so"
