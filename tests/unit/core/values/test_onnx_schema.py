"""ONNX's schema is asked of onnx once, and is never taken from a damaged file or a false package."""

import sys

import pytest

from ort_parity.core.values import onnx_schema
from ort_parity.errors import MachineError

SCHEMA = b"a schema\nof two lines"


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder at the front of the module path, with an empty cache and no onnx imported yet."""
    folder = tmp_path / "site"
    folder.mkdir()
    monkeypatch.setenv("ORT_PARITY_CACHE", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(folder)
    real = sys.modules.pop("onnx", None)
    yield folder
    sys.modules.pop("onnx", None)
    if real:
        sys.modules["onnx"] = real


def install(site, version, schema):
    """Installs the least that passes for onnx, in place of any earlier one."""
    sys.modules.pop("onnx", None)
    (site / "onnx").mkdir(exist_ok=True)
    (site / "onnx/__init__.py").write_text(
        "from types import SimpleNamespace as Object\n"
        f"ModelProto = Object(DESCRIPTOR=Object(file=Object(serialized_pb={schema!r})))"
    )
    for record in site.glob("*.dist-info"):
        record.rmdir()
    if version:
        (site / f"onnx-{version}.dist-info").mkdir()


def test_onnx_is_imported_once_for_each_version(site):
    install(site, "1.0", SCHEMA)
    assert onnx_schema.onnx_schema() == SCHEMA
    del sys.modules["onnx"]
    assert onnx_schema.onnx_schema() == SCHEMA
    assert "onnx" not in sys.modules
    install(site, "2.0", b"newer")
    assert onnx_schema.onnx_schema() == b"newer"


def test_a_damaged_file_is_replaced(site):
    install(site, "1.0", SCHEMA)
    onnx_schema.onnx_schema()
    file = onnx_schema.schema_file()
    whole = file.read_bytes()
    file.write_bytes(whole[:-1])
    assert onnx_schema.onnx_schema() == SCHEMA
    assert file.read_bytes() == whole


def test_a_cache_that_cannot_be_written_is_no_fault(site, tmp_path):
    install(site, "1.0", SCHEMA)
    (tmp_path / "cache").write_text("not a folder")
    assert onnx_schema.onnx_schema() == SCHEMA


def test_nothing_is_kept_for_an_onnx_of_no_recorded_version(site, tmp_path):
    install(site, None, SCHEMA)
    assert onnx_schema.onnx_schema() == SCHEMA
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("name", "source"),
    [("onnx.py", "raise SystemExit('it was run')"), ("onnx/__init__.py", ""), ("onnx/__init__.py", "1 / 0")],
)
def test_a_stray_onnx_is_named(site, name, source):
    (site / name).parent.mkdir(exist_ok=True)
    (site / name).write_text(source)
    with pytest.raises(MachineError) as raised:
        onnx_schema.onnx_schema()
    assert str(site / name) in raised.value.cause
