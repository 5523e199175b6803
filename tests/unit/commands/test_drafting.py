from pathlib import Path

import pytest

from ort_parity.suites.suite_file import read_suite
from support import fault_case, save, unary_case
from support.in_process import call_main


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def models(*paths):
    for path in paths:
        save(unary_case(), Path(path))


def drafted(suite="suite.toml"):
    return {model.spec.name: model.spec for model in read_suite(Path(suite)).models}


def test_folders_are_searched_and_names_are_distinct(capsys):
    models("a/v1/model.onnx", "b/v1/model.onnx", "b/v2/model.onnx", "b/v2-model.onnx", "b/Only.ONNX")
    models("b/.git/x.onnx", "b/._x.onnx", "b/env/site-packages/x.onnx")
    assert call_main(capsys, "init", "a", "b", "a/v1/model.onnx", "--out", "ci/suite.toml").status == 0
    specs = drafted("ci/suite.toml")
    assert sorted(specs) == ["Only", "a-v1-model", "b-v1-model", "v2-model", "v2-model-2"]
    assert all(spec.path.is_file() for spec in specs.values())
    assert 'path = "../a/v1/model.onnx"' in Path("ci/suite.toml").read_text()


@pytest.mark.parametrize("stem", ['a"\n[[model]]', "~", "back\\slash # é\x7f"])
def test_odd_names_stay_text(capsys, stem):
    models(f"{stem}/{stem}.onnx")
    assert call_main(capsys, "init", ".").status == 0
    assert drafted()[stem].path.samefile(f"{stem}/{stem}.onnx")


def test_a_needed_library_is_noted_or_given(capsys):
    models("plain.onnx")
    save(fault_case("one-bit", "java"), Path("custom.onnx"))
    assert "custom: It needs an op library for Fault" in call_main(capsys, "init", ".").stdout
    assert "# It needs an op library for Fault" in Path("suite.toml").read_text()

    Path("ops.so").touch()
    call_main(capsys, "init", ".", "--library", "ops.so", "--out", "other.toml")
    assert {name: spec.libraries for name, spec in drafted("other.toml").items()} == {
        "custom": (Path("ops.so"),),
        "plain": (),
    }


def test_test_data_goes_to_the_only_model_beside_it(capsys):
    models("one/a.onnx", "two/b.onnx", "two/c.onnx")
    for folder in map(Path, ("one/test_data_set_10", "one/test_data_set_2", "two/test_data_set_0")):
        folder.mkdir()
        (folder / "input_0.pb").touch()
        (folder / "output_0.pb").touch()
    assert "b: The test data beside it may be another model's" in call_main(capsys, "init", ".").stdout
    specs = drafted()
    assert [source.path.name for source in specs["a"].load_inputs] == ["test_data_set_2", "test_data_set_10"]
    assert specs["a"].load_outputs == specs["a"].load_inputs
    assert not specs["b"].load_inputs


def test_bad_input_writes_nothing(capsys):
    call_main(capsys, "init", ".").assert_refused(2, "holds no .onnx file")
    Path("bad.onnx").write_text("no model")
    call_main(capsys, "init", ".").assert_refused(2, "bad.onnx is not an ONNX model")
    call_main(capsys, "init", "missing.onnx").assert_refused(2, "missing.onnx")
    assert not Path("suite.toml").exists()

    models("m.onnx")
    Path("suite.toml").write_text("mine")
    call_main(capsys, "init", "m.onnx").assert_refused(2, "never overwrites")
    assert Path("suite.toml").read_text() == "mine"
