"""Bad input that takes the real bindings to show: nothing is downloaded for it, and nothing is lost to it."""

import pytest

from ort_parity.core.graph import Graph, node
from ort_parity.core.values.value_types import TensorType
from support import save, unary_case

MATRIX = TensorType("float32", ("rows", 3))
ADD = Graph([node("Add", "a b", "c")], {"a": MATRIX, "b": MATRIX}, {"c": MATRIX})


@pytest.fixture
def model(tmp_path):
    return save(ADD, tmp_path / "add.onnx")


def test_out_cannot_be_a_file(cli, model, bindings):
    cli("check", model, "--out", "add.onnx").assert_refused(2, "is a file")


def test_a_missing_model_downloads_nothing(cli, tmp_path):
    cli("check", "nowhere.onnx", env={"ORT_PARITY_CACHE": str(tmp_path / "cache")}).assert_refused(2, "nowhere.onnx")
    assert not list(tmp_path.glob("cache/*/"))


def test_libraries_that_cannot_be_registered(cli, model, op_library, tmp_path):
    cli("check", model, "--library", op_library.path("no_entry_point")).assert_refused(2, "does not export")
    cli("check", model, "--library", op_library.path("mangled")).assert_refused(
        2, "_Z17RegisterCustomOps", 'extern "C"'
    )
    content = op_library.path().read_bytes()
    (tmp_path / "cut.so").write_bytes(content[: len(content) // 2])
    cli("check", model, "--library", "cut.so").assert_refused(2, "not a Linux shared library")
    (tmp_path / "arm.so").write_bytes(content[:18] + b"\xb7\x00" + content[20:])
    cli("check", model, "--library", "arm.so").assert_refused(2, "AArch64", "x86-64")


def test_bad_input_takes_the_last_pass_away_and_keeps_its_records(cli, model, bindings):
    assert cli("check", model).report["parity"]
    refused = cli("check", model, "--input-shapes", "a:[1]")
    assert (refused.report["parity"], refused.report["exit_status"]) == (False, 2)
    assert "does not fit" in refused.report["gaps"][0]
    assert cli("report", "parity-run", "--out", "parity-run").report["parity"]


def test_out_deletes_only_what_the_product_wrote(cli, model, bindings, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/notes.txt").write_text("mine")
    assert cli("check", model, "-b", "python", "--out", "out").status == 0
    old_tensors = set((tmp_path / "out/tensors").iterdir())
    (tmp_path / "out/tensors/mine.npy").write_text("mine")
    assert cli("check", save(unary_case(), tmp_path / "m.onnx"), "-b", "python", "--out", "out").status == 0
    assert not any(tensor.exists() for tensor in old_tensors)
    assert (tmp_path / "out/notes.txt").read_text() == (tmp_path / "out/tensors/mine.npy").read_text() == "mine"


@pytest.mark.parametrize("name", ["report.json", "run.json", "logs/old-12345678.log"])
def test_out_overwrites_nothing_in_a_folder_that_is_no_run(cli, model, bindings, tmp_path, name):
    path = tmp_path / "out" / name
    path.parent.mkdir(parents=True)
    path.write_text("{}")
    cli("check", model, "--out", "out").assert_refused(2, "in the way")
    assert path.read_text() == "{}"
