"""ONNX's protobuf schema. `import onnx` takes longer than a small check, so it is asked once and the answer kept."""

import importlib.util
from contextlib import suppress
from pathlib import Path

from ort_parity.core.values.digests import digest_of
from ort_parity.errors import MachineError
from ort_parity.host.files import atomic_write
from ort_parity.host.user_folders import cache_root

# The installer's records for the two distributions that provide the package. Their names hold the version.
_INSTALL_RECORDS = ("onnx-*.dist-info", "onnx_weekly-*.dist-info")


def onnx_schema() -> bytes:
    """The installed onnx's serialised FileDescriptorProto. Raises MachineError if `onnx` is absent or is not ONNX."""
    file = schema_file()
    if file is None:
        return _ask_onnx()
    schema = _read(file)
    if schema is None:
        schema = _ask_onnx()
        _keep(file, schema)
    return schema


def schema_file() -> Path | None:
    """Where the cache keeps the schema. None if no installer has recorded onnx's version, as in a source tree."""
    site = _package_file().parents[1]
    installed = sorted(record.stem for pattern in _INSTALL_RECORDS for record in site.glob(pattern))
    # Two records are the remains of a failed upgrade, and either could be the one that is imported.
    if len(installed) != 1:
        return None
    return cache_root() / f"{installed[0]}.schema"


def _package_file() -> Path:
    """The file that `import onnx` would run."""
    spec = importlib.util.find_spec("onnx")
    if spec is None or spec.origin is None:
        raise MachineError("The onnx package is not installed", "Install ort-parity again, with its dependencies.")
    # Told apart without importing it, which would run someone's script.
    if spec.submodule_search_locations is None:
        raise MachineError(f"{spec.origin} hides the onnx package", "Rename it, or take its folder off PYTHONPATH.")
    return Path(spec.origin)


def _ask_onnx() -> bytes:
    try:
        import onnx

        return bytes(onnx.ModelProto.DESCRIPTOR.file.serialized_pb)
    # A broken or false package can raise anything.
    except Exception as error:
        raise MachineError(
            f"Cannot use {_package_file()} as the onnx package ({type(error).__name__}: {error})",
            "If that is not ONNX's own, take its folder off PYTHONPATH. If it is, install onnx again.",
        ) from None


def _read(file: Path) -> bytes | None:
    """The kept schema, if it is there and undamaged. Its digest is on the file's first line."""
    try:
        digest, _, schema = file.read_bytes().partition(b"\n")
    except OSError:
        return None
    return schema if digest == digest_of([schema]).encode() else None


def _keep(file: Path, schema: bytes) -> None:
    # A cache that cannot be written only costs the import again.
    with suppress(OSError, MachineError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(file) as output:
            output.write(digest_of([schema]).encode() + b"\n" + schema)
