"""The commands that `diff` gives where the new run lacks some of the old one's inputs."""

import shlex
from pathlib import Path

import pytest
from msgspec.structs import replace

from ort_parity.commands.diff_remedy import remedy_for_other_inputs
from ort_parity.core.check import Terms
from ort_parity.judge.regressions import diff_runs
from support.made_up import MadeUpCheck, atol, criteria, ok, run_of, values_of

RERUN = "--load-inputs old --out new-on-old-inputs"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(x, id="model/m/cpu", *, name="x", setup=(), bindings=("python", "java"), **keywords):
    steps = (*setup, {"step": "OpenSession", "model": "key"}, {"step": "Run", "inputs": values_of({name: x})})
    return MadeUpCheck(dict.fromkeys(bindings, ok(y=1)), id, steps=steps, inputs=(x,), **keywords)


def typed(command, **keywords):
    return run_of(check(2, **keywords), command=["ort-parity", *shlex.split(command)])


def remedy(*new_runs, old=None, folders=("old", "new")):
    found = diff_runs([old or run_of(check(1))], new_runs, criteria())
    return [line.strip() for line in remedy_for_other_inputs(found, *map(Path, folders), ["--atol=0.5"])[1:]]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("check m.onnx", f"check m.onnx {RERUN}"),
        ("bench m.onnx --seconds 1 --iters 3 --seed=4", f"bench m.onnx --seconds 1 {RERUN}"),
        ("check --input-shapes a:[1] 'b:[1,' 2] m.onnx -b java", f"check m.onnx -b java {RERUN}"),
        ("check --seed 3 model --val-range [0,1] --dim n=2", f"check model {RERUN}"),
        ("check m.onnx --load-inputs a.npy b.npy --load-results c.npy --atol 1", f"check m.onnx --atol 1 {RERUN}"),
        ("check --seed 3 -- --seed", f"check {RERUN} -- --seed"),
        ("check '$(a)  b.onnx'", f"check '$(a)  b.onnx' {RERUN}"),
    ],
)
def test_it_is_the_stored_command_less_its_inputs(command, expected):
    assert remedy(typed(command)) == [f"ort-parity {expected}", "ort-parity diff old new-on-old-inputs --atol=0.5"]


def test_the_new_folder_replaces_nothing(tmp_path):
    (tmp_path / "new-on-old-inputs-1").mkdir()
    assert remedy(typed("check m.onnx"))[0].endswith("--out new-on-old-inputs2")
    assert remedy(typed("check m.onnx"), folders=("-old", "."))[0].endswith(
        f"--load-inputs ./-old --out ../{tmp_path.name}-on-old-inputs"
    )


def test_a_command_that_would_run_another_file_from_here_is_not_used(tmp_path):
    for folder in ("v2", "."):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "m.onnx").touch()
    for word, expected in (("m.onnx", tmp_path / "v2/m.onnx"), ("v2/m.onnx", "v2/m.onnx")):
        new = typed(f"check {word}")
        new.checks = {id: replace(each, files={"key": str(tmp_path / "v2/m.onnx")}) for id, each in new.checks.items()}
        assert remedy(new)[0].startswith(f"ort-parity check {expected} ")


def test_a_merged_run_is_made_again_part_by_part():
    parts = [typed(f"check m.onnx -b {binding}", bindings=[binding]) for binding in ("python", "java", "java")]
    assert remedy(*parts)[:3] == [
        f"ort-parity check m.onnx -b python {RERUN}-1",
        f"ort-parity check m.onnx -b java {RERUN}-2",
        "ort-parity report new-on-old-inputs-1 new-on-old-inputs-2 --out new-on-old-inputs",
    ]


def test_a_suites_command_is_put_together_for_the_models_that_need_it():
    setup = (
        {"step": "RegisterLibrary", "library": "ops", "only": ["java"]},
        {"step": "SetOption", "key": "enable_mem_pattern", "value": False},
    )
    changed = check(2, setup=setup, terms=Terms(tolerances=atol(1.2345678e-5, "y"), producers={"inner": "node"}))
    new = run_of(changed, check(1, "model/same/cpu"), command=["ort-parity", "run", "suite.toml"], locale="de_DE.UTF-8")
    new.header.packages["java"] = "0123abcd"
    lines = remedy(new, old=run_of(check(1), check(1, "model/same/cpu")))
    assert lines[0] == (
        "ort-parity check /made/up/model --name=m -p cpu -b python,java --ort-version python=1.29.0 "
        "--ort-version dotnet=1.29.0 --package java=YOUR_FILE --locale de_DE.UTF-8 --library java=/made/up/library "
        f"--session-option enable_mem_pattern=False --onnx-outputs=inner --atol=y:1.2345678e-05 {RERUN}"
    )
    assert (len(lines), "--known" in lines[2], "YOUR_FILE" in lines[3]) == (4, True, True)


def test_there_is_none_where_no_run_would_help():
    assert remedy(run_of(check(1))) == []
    assert remedy(typed("check m.onnx", name="renamed")) == []
    assert remedy(run_of(check(2, "ops/a")), old=run_of(check(1, "ops/a"))) == []
