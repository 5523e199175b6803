"""`init`, and `run --update-outputs`."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import onnx
import pytest

from ort_parity.errors import InputError, MachineError
from ort_parity.store.extracting import feeds_in
from ort_parity.store.reader import open_runs
from ort_parity.suites.tensor_files.kept_files import read_kept
from support import ROOT, fault_case, run_cli, save, unary_case
from support.in_process import call_main
from support.small_models import every_kind, picky_model, save_text

SUITE = Path("suite.toml")
X = np.arange(6, dtype="f").reshape(2, 3)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch, bindings):
    monkeypatch.chdir(tmp_path)
    save(unary_case("Neg"), Path("m.onnx"))
    np.save("x.npy", X)


@pytest.fixture
def update(parity):
    def update(keys=None, **options):
        if keys is not None:
            SUITE.write_text(f'[[model]]\npath = "m.onnx"\n{keys}\n')
        return parity.run(SUITE, update_outputs=True, **options)

    return update


def table(index=0):
    return tomllib.loads(SUITE.read_text())["model"][index]


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def feeds(result):
    return feeds_in(next(iter(open_runs(result.folder)[0].checks.values())))


def test_models_reach_ci_in_two_commands(tmp_path, parity):
    save(unary_case("Abs"), Path('more/a "b"/m.onnx'))
    assert run_cli(tmp_path, "init", ".").status == 0
    written = run_cli(tmp_path, "run", SUITE, "--update-outputs")
    assert written.status == 0, written.stdout + written.stderr
    assert written.stdout.count("Wrote expected/") == 2
    parity.run(SUITE).assert_parity()

    save(unary_case("Relu"), Path('more/a "b"/m.onnx'))
    assert sorted(parity.run(SUITE).verdicts.values()) == ["match", "wrong"]


def test_only_a_change_is_written_and_it_is_described(update, parity, capsys):
    first = update("")
    before = files()
    assert [each.outcome for each in update().updates] == ["unchanged"]
    assert files() == before

    shutil.copy("expected/m.outputs.tensors", "old.tensors")
    save(unary_case("Abs"), Path("m.onnx"))
    (changed,) = update().updates
    assert changed.text.startswith("Replaced expected/m.outputs.tensors. Changed: y (by up to ")
    assert {path.name for path in before if files()[path] != before[path]} == {"m.onnx", "m.outputs.tensors"}
    again = parity.run(SUITE)
    assert again
    assert feeds(again) == feeds(first)
    assert call_main(capsys, "diff", "old.tensors", "expected/m.outputs.tensors").status == 1


@pytest.mark.parametrize("kind", every_kind())
def test_every_kind_of_value_is_kept_byte_for_byte(update, parity, kind):
    options = every_kind()[kind](Path("m.onnx"))
    first = update("", **options)
    first.assert_parity()
    again = parity.run(SUITE, **options)
    again.assert_parity()
    assert feeds(again) == feeds(first)
    (run,) = open_runs(again.folder)
    assert run.checks["model/m/cpu"].expect.values == run.all_lines()[0].observation.values


def test_only_accepted_sets_are_kept(update, parity):
    picky_model(Path("m.onnx"))
    update("iterations = 12\nval_range = [0, 3]").assert_parity()
    assert 0 < len(read_kept(Path("expected/m.inputs.tensors")).iterations) < 12
    parity.run(SUITE).assert_parity()


def test_nothing_is_written_for_a_model_that_differs(update, faults):
    save(fault_case("one-bit", "java"), Path("bad.onnx"))
    result = update(f'[[model]]\npath = "bad.onnx"\nlibraries = "{faults}"')
    assert not result
    assert [each.outcome for each in result.updates] == ["written", "refused"]
    assert "`differ`" in result.updates[1].text
    assert "load_outputs" not in table(1)
    assert not list(Path().glob("expected/bad*"))


def test_nothing_is_written_for_a_model_that_proved_nothing(update):
    save_text("g (float[2] x) => (float[2] y) { z = Sub (x, x)\n y = Div (z, z) }", Path("m.onnx"))
    assert "it proved nothing" in update("").explain()
    assert not Path("expected").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("suite.toml -b java", "only one is to run"), ("suite.toml --gather all", "Leave out --gather"), ("", "a suite")],
)
def test_an_update_that_could_not_agree_is_refused(capsys, arguments, message):
    SUITE.write_text('[[model]]\npath = "m.onnx"\n')
    call_main(capsys, "run", *arguments.split(), "--update-outputs").assert_refused(2, message)


@pytest.mark.parametrize("name", ["y.npy", "new/y.npz", "y.json", "y.tensors"])
def test_a_named_file_fails_until_it_is_written_in_its_own_format(update, parity, name):
    SUITE.write_text(f'[[model]]\npath = "m.onnx"\ninputs = "x.npy"\nexpected = "{name}"\n')
    text = SUITE.read_text()
    with pytest.raises(InputError, match=f"no file or folder {name}.*--update-outputs"):
        parity.run(SUITE)
    update().assert_parity()
    assert SUITE.read_text() == text
    assert parity.run(SUITE)
    save(unary_case("Abs"), Path("m.onnx"))
    assert parity.run(SUITE).verdicts == {"model/m/cpu": "wrong"}
    assert update().updates[0].text == f"Replaced {name}. Changed: y (by up to 10)."
    assert parity.run(SUITE)


def test_no_file_with_another_use_is_overwritten(update, parity):
    Path("expected").mkdir()
    Path("expected/m.outputs.tensors").write_text("mine")
    update('inputs = "x.npy"\nexpected = "x.npy"').assert_parity()
    assert table() == {"path": "m.onnx", "inputs": "x.npy", "expected": "expected/m.outputs-2.tensors"}
    assert np.array_equal(np.load("x.npy"), X)
    assert Path("expected/m.outputs.tensors").read_text() == "mine"
    assert parity.run(SUITE)


def test_kept_inputs_are_renewed_when_they_no_longer_fit(update, parity):
    save_text("g (float[N] x) => (float[N] y) { y = Neg (x) }", Path("m.onnx"))
    update("input_shapes = { x = [5] }")
    assert parity.run(SUITE)
    SUITE.write_text(SUITE.read_text().replace("[5]", "[7]"))
    with pytest.raises(InputError, match="generated with other shapes"):
        parity.run(SUITE)
    assert "for other inputs" in update().explain()
    assert parity.run(SUITE).outputs("java")["y"].shape == (7,)

    save_text("g (double[N] x) => (double[N] y) { y = Neg (x) }", Path("m.onnx"))
    assert update()
    shutil.rmtree("expected")
    assert update()
    assert parity.run(SUITE)
    assert table()["load_inputs"] == ["expected/m.inputs.tensors"]


@pytest.mark.parametrize("keys", ["iterations = 1", "val_range = { b = [2, 3] }"])
def test_inputs_generated_beside_loaded_ones_are_kept_and_the_loaded_stay_in_use(update, parity, keys):
    save_text("g (float[2,3] a, float[2,3] b) => (float[2,3] y) { y = Add (a, b) }", Path("m.onnx"))
    first = update(f'inputs = ["a:x.npy"]\n{keys}')
    assert table()["inputs"] == ["a:x.npy", "expected/m.inputs.tensors"]
    again = parity.run(SUITE)
    assert again
    assert feeds(again) == feeds(first)
    np.save("x.npy", X + 1)
    assert parity.run(SUITE).verdicts == {"model/m/cpu": "wrong"}


@pytest.mark.parametrize("expected", ["y:all.npz", "all.npz", "config.json", "words.npy"])
def test_a_file_that_holds_more_than_the_models_outputs_is_not_overwritten(update, parity, expected):
    np.savez("all.npz", y=X, labels=X)
    np.save("words.npy", ["mine"])
    Path("config.json").write_text('{"rate": 3}')
    before = files()
    update(f'inputs = "x.npy"\nexpected = "{expected}"').assert_parity()
    assert before.items() <= files().items()
    assert table()["expected"] == "expected/m.outputs.tensors"
    assert parity.run(SUITE)


def test_a_git_lfs_pointer_to_the_outputs_is_not_replaced(update):
    Path("y.tensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match="is a Git LFS pointer"):
        update('expected = "y.tensors"')


def test_a_damaged_file_of_inputs_is_not_replaced(update):
    update("")
    kept = Path("expected/m.inputs.tensors")
    kept.write_bytes(kept.read_bytes()[:-30])
    with pytest.raises(InputError, match="is damaged"):
        update()


def test_an_old_runs_values_move_into_the_suite(update, parity):
    old = parity.check("m.onnx", seed=9, out="old")
    update('inputs = "old"\nexpected = "old"').assert_parity()
    again = feeds(old)
    shutil.rmtree("old")
    assert feeds(parity.run(SUITE)) == again


def test_a_suite_that_the_first_format_updated_still_runs(update, parity):
    shutil.copytree(ROOT / "tests/data/tensors-1", ".", dirs_exist_ok=True)
    save_text("g (float[N] x) => (float[N] y) { y = Neg (x) }", Path("neg.onnx"))
    parity.run(SUITE).assert_parity()
    assert [each.outcome for each in update().updates] == ["unchanged"]
    save_text("g (float[N] x) => (float[N] y) { y = Abs (x) }", Path("neg.onnx"))
    assert parity.run(SUITE).verdicts == {"model/neg/cpu": "wrong"}


def test_shards_write_their_own_models(update, parity):
    update('[[model]]\npath = "m.onnx"\nname = "other"', shard="2/2")
    assert "load_outputs" not in table(0)
    assert [each.name for each in update(select="model/m/").updates] == ["m"]
    assert table(0)["load_outputs"] != table(1)["load_outputs"]
    assert parity.run(SUITE)


def test_a_failed_write_changes_nothing(update, monkeypatch):
    def full_disk(*arguments):
        raise OSError(28, "No space left on device")

    SUITE.write_text('[[model]]\npath = "m.onnx"\n')
    monkeypatch.setattr(shutil, "copymode", full_disk)
    before = files()
    with pytest.raises(MachineError, match="No space"):
        update()
    assert files() == before


def scores_by_city(*scores):
    cities = ", ".join(f'"city {number}"' for number in range(len(scores)))
    text = f"""<ir_version: 9, opset_import: ["": 19, "ai.onnx.ml": 3]> g (string[N] x) => (float[N] y) {{
        y = ai.onnx.ml.LabelEncoder <keys_strings = [{cities}], values_floats = {list(scores)}> (x) }}"""
    onnx.save(onnx.parser.parse_model(text), "m.onnx")


def test_kept_inputs_are_renewed_for_a_model_that_was_trained_again(update, parity):
    scores_by_city(1.0, 2.0)
    update("").assert_parity()
    scores_by_city(1.0, 2.0, 3.0)
    update().assert_parity()
    scores_by_city(1.0, 2.0, 1003.0)
    assert parity.run(SUITE).verdicts == {"model/m/cpu": "wrong"}


def test_an_update_refuses_a_model_that_has_become_constant(update):
    update("").assert_parity()
    save_text("g (float[2,3] x) => (float[2,3] y) { y = Sub (x, x) }", Path("m.onnx"))
    before = files()
    assert [each.outcome for each in update().updates] == ["refused"]
    assert files() == before


def test_an_output_that_the_users_file_leaves_out_is_added_beside_it(update, parity):
    text = "g (float[2,3] x) => (float[2,3] y, float[2,3] z) {{ y = Neg (x)\n z = {} (x) }}"
    save_text(text.format("Abs"), Path("m.onnx"))
    np.save("y.npy", -X)
    assert "Added z" in update('inputs = "x.npy"\nexpected = "y.npy"').updates[0].text
    assert table()["expected"] == ["y.npy", "expected/m.outputs.tensors"]
    assert [each.outcome for each in update().updates] == ["unchanged"]
    save_text(text.format("Exp"), Path("m.onnx"))
    assert parity.run(SUITE).verdicts == {"model/m/cpu": "wrong"}
