"""Bad input gets one line with its cause and remedy, and the right exit status."""

import shutil

import pytest

from ort_parity.core.graph import Graph, node
from ort_parity.core.values.value_types import TensorType
from ort_parity.errors import InputError
from ort_parity.execute.pool import WorkerPool
from ort_parity.models.samples import ordinary
from ort_parity.suites.model_file import read_model
from ort_parity.suites.tensor_files.saving import save_inputs, save_outputs
from support import ROOT, save
from support.in_process import call_main

MATRIX = TensorType("float32", ("rows", 3))
ADD = Graph([node("Add", "a b", "c")], {"a": MATRIX, "b": MATRIX}, {"c": MATRIX})


@pytest.fixture
def model(tmp_path):
    return save(ADD, tmp_path / "add.onnx")


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """The command line in this process. Bad input is refused before any worker is needed, so none is started."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(WorkerPool, "warm_up", lambda *arguments: None)
    monkeypatch.setattr(WorkerPool, "confirm", lambda pool: pytest.fail("The input was taken to be good"))
    return lambda *arguments: call_main(capsys, *arguments)


@pytest.mark.parametrize(
    ("arguments", "fragments"),
    [
        (["-b", "jav"], ["no binding 'jav'", "Did you mean 'java'"]),
        (["-b", ","], ["names nothing"]),
        (["--ort-version", "rust=1.29.0"], ["no binding 'rust'", "python, java, dotnet"]),
        (["--ort-version", "latest"], ["not an ONNX Runtime version", "1.29.0"]),
        (["--ort-version", "1.29.0;rm"], ["not an ONNX Runtime version"]),
        (["--ort-version", "1.9.0"], ["too old", "1.16"]),
        (["--ort-version", "1.17"], ["too old for Python", "1.20", "python=VERSION"]),
        (["--package", "java=nowhere.jar"], ["Cannot read the package", "nowhere.jar"]),
        (["--package", "java=add.onnx"], ["is no package"]),
        (["--package", "x.jar"], ["names no binding"]),
        (["--input-shapes", "a:[2,4]"], ["does not fit", "float32[rows,3]", "Axis 1 must be 3"]),
        (["--input-shapes", "a:[2]"], ["does not fit", "Give 2 sizes"]),
        (["--input-shapes", "a:[2,3]", "b:[5,3]"], ["'rows'", "already 2"]),
        (["--input-shapes", "a:[-1,3]"], ["0 or more"]),
        (["--input-shapes", "z:[2,3]"], ["no input 'z'", "a, b"]),
        (["--input-shapes", "a:[two,3]"], ["cannot understand", "input:[8,128]"]),
        (["--input-shapes", "a:[100000000000,3]"], ["GiB", "smaller"]),
        (["--val-range", "[3,1]"], ["not a range"]),
        (["--val-range", "[0,1e39]"], ["does not suit", "float32"]),
        (["--val-range", "[1e-60,1e-50]"], ["does not suit", "float32"]),
        (["--seed", "-1"], ["--seed", "0 or more"]),
        (["--iterations", "0"], ["1 to"]),
        (["--timeout", "0"], ["positive"]),
        (["--timeout", "1e30"], ["up to 1,000,000"]),
        (["--shard", "3/2"], ["I/N"]),
        (["--out", ""], ["empty"]),
        (["--out", "a\0"], ["NUL"]),
        (["--session-option", "log_id=\udcff"], ["not UTF-8"]),
        (["--library", "nowhere.so"], ["Cannot read the library"]),
        (["--library", "add.onnx"], ["not a Linux shared library"]),
        (["--library", "."], ["Cannot read the library"]),
        (["--session-option", "intra_op_threads=1"], ["Did you mean 'intra_op_num_threads'"]),
        (["--session-option", "optimization_level=max"], ["not a value", "extended"]),
        (["--known", "nowhere.toml"], ["Cannot read the known-differences file"]),
        (["-k", "nothing"], ["No check matches"]),
        (["--frobnicate"], ["--frobnicate", "--help"]),
    ],
)
def test_bad_arguments(cli, model, tmp_path, arguments, fragments):
    cli("check", model, *arguments).assert_refused(2, *fragments)
    assert not (tmp_path / "parity-run").exists()


def test_an_unknown_command(cli):
    cli("chek").assert_refused(2, "Did you mean 'check'")


def test_a_model_truncated_anywhere(model):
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


@pytest.mark.parametrize("seconds", ["1e30", "nan", "0", "-1"])
def test_a_soak_of_no_usable_length(cli, model, seconds):
    cli("bench", model, "--seconds", seconds).assert_refused(2, "--seconds", "positive")


@pytest.mark.parametrize("out", ["all", "all/../all", "link", "all/python", "all/java/inside", "all/mine/inside"])
def test_a_merge_that_would_land_on_what_is_gathered(cli, tmp_path, out):
    shutil.copytree(next((ROOT / "tests/data/format-1").rglob("checks.jsonl")).parent, tmp_path / "all/mine")
    (tmp_path / "link").symlink_to("all")
    cli("run", "-b", "python", "--gather", "all", "--out", out).assert_refused(2, "Leave out --out")


@pytest.fixture
def project(tmp_path):
    """A model with external data, and files of every kind that a run uses."""
    weights = {"b": ordinary("float32", (2, 3))}
    save(Graph(ADD.nodes, {"a": MATRIX}, ADD.outputs, weights, external_data=True), tmp_path / "m.onnx")
    save_inputs(tmp_path / "elsewhere.json", [{"a": weights["b"]}])
    save_outputs(tmp_path / "results.json", {"python": [{"c": weights["b"]}]})
    (tmp_path / "data").mkdir()
    (tmp_path / "data/0000000000.json").symlink_to("../elsewhere.json")
    (tmp_path / "hard.json").hardlink_to(tmp_path / "elsewhere.json")
    (tmp_path / "soft.json").symlink_to("weights.bin")
    (tmp_path / "known.toml").touch()
    (tmp_path / "package.json").write_text('{"name": "mine"}')
    (tmp_path / "people.json").write_text('[{"names": ["Ada"]}]')
    (tmp_path / "libdependency.so.1").write_bytes(b"\x7fELF")
    return tmp_path


@pytest.mark.parametrize(
    ("destination", "fragment"),
    [
        ("weights.bin", "would overwrite"),
        ("soft.json", "would overwrite"),
        ("hard.json", "would overwrite"),
        ("elsewhere.json", "would overwrite"),
        ("known.toml", "would overwrite"),
        ("outputs.json", "would overwrite"),
        ("data", "would overwrite"),
        ("data/new.json", "would write into"),
        ("parity-run", "would overwrite"),
        ("parity-run/observations.jsonl", "would overwrite"),
        ("parity-run/tensors/new.json", "would write into"),
        ("package.json", "no earlier save"),
        ("people.json", "no earlier save of inputs for this model"),
        ("results.json", "no earlier save of inputs"),
        ("libdependency.so.1", "no earlier save"),
        ("package.json/new.json", "is no folder"),
        ("new.npy", "End its name in .json"),
    ],
)
def test_saving_overwrites_nothing_but_an_earlier_save(cli, project, destination, fragment):
    using = ("--load-inputs", "data", "--known", "known.toml", "--save-outputs", "outputs.json")
    cli("check", "m.onnx", *using, "--save-inputs", destination).assert_refused(2, fragment)
