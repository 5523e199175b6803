"""Bad input gets one line with its cause and remedy, and the right exit status."""

import pytest

from ort_parity.core.graph import Graph, node
from ort_parity.core.values.value_types import TensorType
from ort_parity.models.samples import ordinary
from support import save, unary_case

MATRIX = TensorType("float32", ("rows", 3))
ADD = Graph([node("Add", "a b", "c")], {"a": MATRIX, "b": MATRIX}, {"c": MATRIX})


@pytest.fixture
def model(tmp_path):
    return save(ADD, tmp_path / "add.onnx")


@pytest.mark.parametrize(
    ("arguments", "fragments"),
    [
        (["-b", "jav"], ["no binding 'jav'", "Did you mean 'java'"]),
        (["-b", ","], ["names nothing"]),
        (["--ort-version", "rust=1.29.0"], ["no binding 'rust'", "python, java, dotnet"]),
        (["--ort-version", "latest"], ["not an ONNX Runtime version", "1.29.0"]),
        (["--ort-version", "1.29.0;rm"], ["not an ONNX Runtime version"]),
        (["--ort-version", "1.9.0"], ["too old", "1.20"]),
        (["--package", "java=nowhere.jar"], ["Cannot read the package", "nowhere.jar"]),
        (["--package", "java=add.onnx"], ["is no package"]),
        (["--package", "x.jar"], ["names no binding"]),
        (["--input-shapes", "a:[2,4]"], ["does not fit", "float32[rows,3]", "Axis 1 must be 3"]),
        (["--input-shapes", "a:[2]"], ["does not fit", "Give 2 sizes"]),
        (["--input-shapes", "a:[2,3]", "b:[5,3]"], ["'rows'", "already 2"]),
        (["--input-shapes", "a:[-1,3]"], ["0 or more"]),
        (["--input-shapes", "z:[2,3]"], ["no input 'z'", "a, b"]),
        (["--input-shapes", "a:[two,3]"], ["Cannot understand", "input:[8,128]"]),
        (["--input-shapes", "a:[100000000000,3]"], ["GiB", "smaller"]),
        (["--val-range", "[3,1]"], ["not a range"]),
        (["--val-range", "[0,1e39]"], ["does not suit", "float32"]),
        (["--seed", "-1"], ["negative"]),
        (["--iterations", "0"], ["1 to"]),
        (["--timeout", "0"], ["positive"]),
        (["--library", "nowhere.so"], ["Cannot read the library"]),
        (["--library", "add.onnx"], ["not a Linux shared library"]),
        (["--library", "."], ["Cannot read the library"]),
        (["--session-option", "intra_op_threads=1"], ["Did you mean 'intra_op_num_threads'"]),
        (["--session-option", "optimization_level=max"], ["not a value", "extended"]),
        (["--known", "nowhere.toml"], ["Cannot read the known-differences file"]),
        (["-k", "nothing"], ["No check matches"]),
        (["--out", "add.onnx"], ["is a file"]),
        (["--frobnicate"], ["--frobnicate", "--help"]),
    ],
)
def test_bad_arguments(cli, model, tmp_path, bindings, arguments, fragments):
    cli("check", model, *arguments).assert_refused(2, *fragments)
    assert not (tmp_path / "parity-run").exists()


def test_an_unknown_command(cli):
    cli("chek").assert_refused(2, "Did you mean 'check'")


def test_a_missing_model_downloads_nothing(cli, tmp_path):
    cli("check", "nowhere.onnx", env={"ORT_PARITY_CACHE": str(tmp_path / "cache")}).assert_refused(2, "nowhere.onnx")
    assert not (tmp_path / "cache").exists()


def test_a_model_truncated_anywhere(model):
    from ort_parity.errors import InputError
    from ort_parity.suites.model_file import read_model

    content = model.read_bytes()
    for length in range(len(content)):
        cut = model.with_name(f"{length}.onnx")
        cut.write_bytes(content[:length])
        with pytest.raises(InputError, match=r"truncated|empty"):
            read_model(cut)


@pytest.mark.parametrize(
    ("content", "fragment"),
    [(b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"), (b"<html>404</html>", "not an ONNX model")],
)
def test_a_file_that_is_no_model(cli, tmp_path, content, fragment):
    (tmp_path / "m.onnx").write_bytes(content)
    cli("check", "m.onnx").assert_refused(2, fragment)


def test_external_data_that_is_truncated_or_missing(cli, tmp_path):
    weights = {"b": ordinary("float32", (2, 3))}
    save(Graph(ADD.nodes, {"a": MATRIX}, ADD.outputs, weights, external_data=True), tmp_path / "m.onnx")
    (tmp_path / "weights.bin").write_bytes(b"short")
    cli("check", "m.onnx").assert_refused(2, "weights.bin", "truncated")
    (tmp_path / "weights.bin").unlink()
    cli("check", "m.onnx").assert_refused(2, "weights.bin", "missing")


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


def test_bad_input_keeps_the_last_run(cli, model, bindings):
    before = cli("check", model, "-b", "python").report
    assert cli("check", model, "--input-shapes", "a:[1]").report == before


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
