"""A run folder as --load-inputs and --load-outputs."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from ort_parity.core.graph import case, node
from ort_parity.errors import InputError
from ort_parity.store.extracting import feeds_in
from ort_parity.store.reader import open_runs
from support import ROOT, run_cli, save, unary_case
from support.in_process import call_main
from support.small_models import every_kind, picky_model

FORMAT_1 = ROOT / "tests/data/format-1/run"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch, bindings):
    monkeypatch.chdir(tmp_path)
    save(unary_case("Neg"), Path("neg.onnx"))


def feeds(folder):
    return feeds_in(next(iter(open_runs(Path(folder))[0].checks.values())))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_format_1_baseline_compares_with_a_new_run_on_its_inputs(tmp_path):
    old = FORMAT_1 / "merged/5"
    save(
        case(node("Relu", "image", "y"), *[{name: np.ones((1, 3, 2, 2), "f")} for name in ("image", "y")]),
        Path("model.onnx"),
    )
    done = run_cli(tmp_path, "check", "model.onnx", "--load-inputs", FORMAT_1, "--out", "new")
    assert done.status == 0, done.stderr
    assert feeds("new") == feeds(old)

    save(unary_case("Neg"), Path("onebit.onnx"))
    assert run_cli(tmp_path, "check", "onebit.onnx", "--load-inputs", FORMAT_1, "--out", "new").status == 0
    diff = run_cli(tmp_path, "diff", FORMAT_1 / "merged/1", "new")
    assert diff.status == 1
    assert "model/onebit/cpu" in diff.stdout
    assert "inputs" not in diff.stdout.split("model/onebit/cpu")[1].splitlines()[0]


def test_a_run_of_several_models_asks_which(parity):
    with pytest.raises(InputError, match=r"no model named 'neg', but has crash, model, onebit, .*as in crash@"):
        parity.check("neg.onnx", inputs=FORMAT_1)
    assert feeds(parity.check("neg.onnx", inputs=f"crash@{FORMAT_1}").folder) == feeds(FORMAT_1 / "merged/1")


@pytest.mark.parametrize(("name", "reason"), [("onebit", "`differ`"), ("random", "`unstable`")])
def test_outputs_come_only_from_bindings_that_agreed(parity, name, reason):
    with pytest.raises(InputError, match=f"no outputs that the bindings agreed on .*{reason}"):
        parity.check("neg.onnx", name=name, inputs=FORMAT_1, expected=FORMAT_1)


@pytest.mark.parametrize("kind", every_kind())
def test_every_kind_of_value_survives(parity, kind):
    options = every_kind()[kind](Path("m.onnx"))
    old = parity.check("m.onnx", **options)
    new = parity.check("m.onnx", **{**options, "inputs": old.folder, "expected": old.folder})
    new.assert_parity()
    assert feeds(new.folder) == feeds(old.folder)
    (run,) = open_runs(new.folder)
    assert run.checks["model/m/cpu"].expect.values == run.all_lines()[0].observation.values


def test_loaded_outputs_catch_a_changed_model(parity):
    old = parity.check("neg.onnx", onnx_outputs="*").folder
    save(unary_case("Exp"), Path("exp.onnx"))
    assert parity.check("exp.onnx", inputs=old, expected=old).verdicts == {"model/exp/cpu": "wrong"}


def test_only_accepted_sets_are_loaded_from_a_gathered_folder(parity, tmp_path):
    picky_model(Path("m.onnx"))
    for binding in ("python", "java"):
        parity.check("m.onnx", iterations=12, val_range=[0, 3], bindings=binding, out=f"all/{binding}")
    accepted = [feed for feed in feeds("all/java") if feed in feeds_within(tmp_path / "all/java")]
    assert 0 < len(accepted) < 12

    new = parity.check("m.onnx", inputs="all", expected="all")
    new.assert_parity()
    assert feeds(new.folder) == accepted
    with pytest.raises(InputError, match="only one binding"):
        parity.check("m.onnx", inputs="all/java", expected="all/java")


def feeds_within(folder):
    (run,) = open_runs(folder)
    return [feed for feed in feeds(folder) if np.frombuffer(run.tensors.get(feed["index"]).data, np.float32)[0] < 2]


def test_inputs_that_the_new_model_lacks_are_named(parity):
    old = parity.check("neg.onnx", out="old").folder
    save(unary_case("Neg", "float64"), Path("wide.onnx"))
    with pytest.raises(InputError, match=r"input 'x' is float64\[2,3\], and in the run old it is float32\[2,3\]"):
        parity.check("wide.onnx", inputs=old)
    ones = np.ones((2, 3), "f")
    save(case(node("Neg", "image", "y"), {"image": ones}, {"y": ones}), Path("renamed.onnx"))
    with pytest.raises(InputError, match=r"no input 'x', which the run old has. Its inputs are image"):
        parity.check("renamed.onnx", inputs=old)
    assert parity.check("renamed.onnx", inputs="image:old")


@pytest.mark.parametrize(
    "arguments",
    [
        "check neg.onnx --load-inputs parity-run",
        "check neg.onnx --load-inputs x:parity-run --out parity-run/inner",
        "check neg.onnx --load-inputs parity-run/merged/1",
        "bench neg.onnx --load-results=parity-run",
        "check missing.onnx --load-inputs parity-run --no-such-flag",
        "run suite.toml",
        "run suite.toml --shard none",
        "run suite.toml --gather parity-run",
        "run suite.toml --gather all --out parity-run",
    ],
)
def test_a_loaded_run_is_never_touched(capsys, arguments):
    shutil.copytree(FORMAT_1, "parity-run")
    Path("parity-run/report.json").write_text("{}")
    Path("suite.toml").write_text('[[model]]\npath = "neg.onnx"\ninputs = "crash@parity-run"\n')
    before = contents("parity-run")
    is_mistyped = "none" in arguments or "missing" in arguments
    call_main(capsys, *arguments.split()).assert_refused(2, "" if is_mistyped else "lies apart from it")
    assert contents("parity-run") == before


def test_the_api_spares_a_loaded_run_too(parity):
    parity.check("neg.onnx", out="old")
    before = contents("old")
    with pytest.raises(InputError, match="lies apart from it"):
        parity.check("neg.onnx", inputs="old", out="old")
    assert contents("old") == before
