"""An option's flag, suite key and API keyword give the same plan, and are refused alike."""

import argparse
import shlex
from pathlib import Path

import numpy as np
import pytest
import tomli_w

from ort_parity import InputError, Parity, api
from ort_parity.cli import check, flags, shared
from ort_parity.commands.plans import Invocation, plan_for
from ort_parity.suites.spec import ALL_OPTIONS

# For each option: as it is typed, and as a suite or a keyword gives it.
GOOD = {
    "libraries": ("--library a.so --library Java=b.jar", ["a.so", {"java": "b.jar"}]),
    "route": ("--route bytes --route io-binding", ["IO_binding", "bytes"]),
    "name": ("--name mine", "mine"),
    "session_options": (
        "--session-option intra_op_num_threads=2 --session-option session.disable_prepacking=1 "
        "--session-option java:session.inter_op.allow_spinning=0",
        {
            "intra_op_num_threads": 2,
            "session": {"disable_prepacking": True},
            "java": {"session": {"inter_op.allow_spinning": 0}},
        },
    ),
    "provider_options": ("--provider-option cuda:device_id=1", {"cuda": {"device_id": 1}}),
    "allow_cpu": ("--allow-cpu A,B", ["A", "B"]),
    "input_shapes": ("--input-shapes x:0:[1, 3] y:2x4", {"x:0": [1, 3], "y": [2, 4]}),
    "dims": ("--dim batch=2 --dim Dimension.0=8", {"batch": 2, "Dimension": {"0": 8}}),
    "val_range": ("--val-range [-1,1] x:[0,0.5]", {"*": [-1, 1], "x": [0, 0.5]}),
    "seed": ("--seed 7", 7),
    "iterations": ("--iters 3", 3),
    "load_inputs": ("--load-input-data x:a.bin:float32[1, 3]", "x:a.bin:float32[1,3]"),
    "load_outputs": ("--load-results a.bin java@a.bin", ["a.bin", "java@a.bin"]),
    "onnx_outputs": ("--onnx-outputs '*'", "*"),
    "atol": ("--abs-tol 1e-3", 1e-3),
    "rtol": ("--rel-tol y.1:1", {"y": {"1": 1}}),
    "save_inputs": ("--save-input-data in.json", "in.json"),
    "save_outputs": ("--save-results ~/out.json", "~/out.json"),
    "bindings": ("-b Java -b python", "python,java"),
    "ort_version": ("--ort-version 1.28 --ort-version java=1.27.0", {"*": "1.28.0", "java": "1.27"}),
    "packages": ("--package java=a.jar", {"java": "a.jar"}),
    "native": ("--native wheel", "wheel"),
    "providers": ("-p cuda,cpu", ["cpu", "CUDAExecutionProvider"]),
    "locale": ("--locale de_DE.UTF-8", "de_DE.UTF-8"),
    "no_device": ("--no-device", True),
    "known": ("--known known.toml", "known.toml"),
    "timeout": ("--timeout 5", 5),
    "select": ("-k a -k b", ["a", "b"]),
    "shard": ("--shard 1/2", (1, 2)),
    "out": ("--out there", "there"),
}
BAD = [
    ("libraries", "--library a\0b", "a\0b"),
    ("libraries", "--library jav=a.jar", {"jav": "a.jar"}),
    ("libraries", "--library java=", {"java": ""}),
    ("route", "--route iobinding", "iobinding"),
    ("route", "--route bytes --route buffer", "bytes,buffer"),
    ("session_options", "--session-option jav:log_id=a", {"jav:log_id": "a"}),
    ("name", "--name a\0b", "a\0b"),
    ("session_options", "--session-option a.b=\0", {"a.b": "\0"}),
    ("input_shapes", "--input-shapes x:[-1]", {"x": [-1]}),
    ("dims", "--dim batch=-1", {"batch": -1}),
    ("val_range", "--val-range [3,1]", [3, 1]),
    ("val_range", "--val-range [1]", [1]),
    ("seed", "--seed -1", -1),
    ("iterations", "--iterations 10001", 10_001),
    ("load_inputs", "--load-inputs nowhere.npy", "nowhere.npy"),
    ("load_outputs", "--load-outputs a\0b", "a\0b"),
    ("atol", "--atol nan", float("nan")),
    ("rtol", "--rtol y:-1", {"y": -1}),
    ("save_inputs", "--save-inputs ''", ""),
    ("bindings", "-b jav", ["jav"]),
    ("ort_version", "--ort-version rust=1.29.0", {"rust": "1.29.0"}),
    ("ort_version", "--ort-version 1.9", "1.9"),
    ("providers", "-p cdua", "cdua"),
    *(("timeout", f"--timeout {text}", float(text)) for text in ("1e30", "inf", "nan", "0", "-1")),
]


class PlannedError(Exception):
    """Stops a command once it has its plan."""


@pytest.fixture(autouse=True)
def stop_at_the_plan(tmp_path, monkeypatch):
    def stop(plan, *arguments):
        raise PlannedError(plan)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(shared, "run_and_show", stop)
    monkeypatch.setattr(api, "run_plan", stop)
    monkeypatch.setattr("ort_parity.java.recipe.check_packages", lambda files: None)
    for name in ("a.bin", "a.jar"):
        Path(name).touch()


def from_flags(text):
    parser = argparse.ArgumentParser()
    check.add_arguments(parser)
    with pytest.raises(PlannedError) as planned:
        check.execute(parser.parse_args(["m.onnx", *shlex.split(text)], argparse.Namespace(argv=[])))
    return planned.value.args[0]


def from_keywords(**keywords):
    with Parity() as parity, pytest.raises(PlannedError) as planned:
        parity.check("m.onnx", **{"out": "parity-run", **keywords})
    return planned.value.args[0]


def from_suite(text, **asked):
    Path("suite.toml").write_text(text)
    return plan_for("suite.toml", Invocation(asked))


def suites_with(key, value):
    """A suite for each table in which the key may stand."""
    by_table = {
        "suite": {key: value, "model": [{"path": "m.onnx"}]},
        "model": {"model": [{"path": "m.onnx", key: value}]},
    }
    return [tomli_w.dumps(by_table[table]) for table in ALL_OPTIONS[key].suite_tables]


def meaning(plan):
    (model,) = plan.models
    settings = {
        name: list(value) if isinstance(value, tuple) else value for name, value in vars(plan.rounds[0]).items()
    }
    return model.spec, settings | {"command": None}


@pytest.mark.parametrize("key", ALL_OPTIONS)
def test_every_spelling_means_the_same(key):
    typed, value = GOOD[key]
    expected = meaning(from_flags(typed))
    assert expected != meaning(from_flags(""))
    for name in (key, *ALL_OPTIONS[key].aliases):
        assert meaning(from_keywords(**{name: value})) == expected
    for suite in suites_with(key, value):
        assert meaning(from_suite(suite)) == expected


def test_the_defaults_are_the_same():
    assert meaning(from_flags("")) == meaning(from_keywords()) == meaning(from_suite('[[model]]\npath = "m.onnx"'))


@pytest.mark.parametrize(("key", "typed", "value"), BAD, ids=[key for key, _, _ in BAD])
def test_every_spelling_is_refused_alike(key, typed, value):
    def refusal(call, *arguments, **keywords):
        with pytest.raises(InputError) as refused:
            call(*arguments, **keywords)
        return str(refused.value).partition(": ")

    where, _, expected = refusal(from_flags, typed)
    assert where == f"Argument {ALL_OPTIONS[key].flags[0]}"
    assert refusal(from_keywords, **{key: value}) == (f"Argument {key}", ": ", expected)
    for suite in suites_with(key, value):
        where, _, problem = refusal(from_suite, suite)
        assert (where.endswith(key), problem) == (True, expected)


@pytest.mark.parametrize("key", ALL_OPTIONS)
def test_a_value_of_the_wrong_type_is_bad_input(key):
    circular = {}
    circular["a"] = circular
    values = [object(), b"bytes", [object()], {1: 2}, 1j, np.array(1.0), [None]]
    for value in values if ALL_OPTIONS[key].aliases else [*values, circular]:
        with pytest.raises(InputError, match=f"Argument {key}"):
            from_keywords(**{key: value})


@pytest.mark.parametrize(
    "key", ["libraries", "route", "load_inputs", "load_outputs", "onnx_outputs", "bindings", "providers", "select"]
)
def test_an_empty_list_is_not_taken_for_the_default(key):
    for name in (key, *ALL_OPTIONS[key].aliases):
        for nothing in ([], (), Path().glob("*.none")):
            with pytest.raises(InputError, match=f"Argument {name}: the list is empty"):
                from_keywords(**{name: nothing})
    for suite in suites_with(key, []):
        with pytest.raises(InputError, match=f"{key}: the list is empty"):
            from_suite(suite)


def test_an_empty_list_of_packages_is_not_taken_for_the_released_one():
    with pytest.raises(InputError, match="the list for java is empty"):
        from_keywords(packages={"java": []})


def test_what_only_adds_settings_or_excuses_may_be_empty():
    assert meaning(from_keywords(known=[], allow_cpu=[], atol={}, session_options={})) == meaning(from_keywords())


def test_an_array_with_no_name_is_refused():
    with pytest.raises(InputError, match="Argument inputs: this ndarray has no name"):
        from_keywords(inputs=np.ones(2))


def test_numpys_numbers_and_any_iterable_will_do():
    plan = from_keywords(seed=np.int64(7), input_shapes={"x": np.array([1, 3])}, libraries=Path().glob("*.bin"))
    assert meaning(plan) == meaning(from_flags("--seed 7 --input-shapes x:[1,3] --library a.bin"))


def test_a_models_values_add_to_the_suites_and_the_callers_override_them():
    plan = from_suite(
        """
        libraries = "a.so"
        providers = "cuda"
        atol = { "*" = 1, y = 2 }
        timeout = 5
        bindings = ["java"]
        known = "a.toml"
        ort_versions = ["1.27.0", { java = "1.28.0" }]
        [[model]]
        path = "m.onnx"
        libraries = "b.so"
        providers = "cpu"
        atol.y = 3
        """,
        timeout=9,
        known=(Path("b.toml"),),
    )
    (model,), settings = plan.models, plan.rounds[0]
    assert (model.spec.libraries, model.providers) == ((Path("a.so"), Path("b.so")), ("cpu",))
    assert model.spec.atol == {"": 1, "y": 3}
    assert (settings.timeout, settings.bindings, settings.known) == (9, ("java",), (Path("a.toml"), Path("b.toml")))
    assert [each.packages["java"].version for each in plan.rounds] == ["1.27.0", "1.28.0"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{model}input_shape.x = [1]", r"model\[0\].input_shape: .* Did you mean 'input_shapes'"),
        ("ort-versions = []\n{model}", "Did you mean 'ort_versions'"),
        ("ort_versions = []\n{model}", "ort_versions: the list is empty"),
        ("[[models]]", "Did you mean 'model'"),
        ("", "has no model"),
        ("model = 1", "at model: expected `array`"),
        ("[[model]]", r"model\[0\].path: the key is missing"),
        ('[[model]]\npath = "a\\u0000"', "NUL"),
        ("{model}{model}", "Give each a `name`"),
        ('{model}input_shapes.x = "5x3"', "expected a list of sizes"),
        ('{model}atol = {{ "a.b" = 1, a.b = 2 }}', "'a.b' is given twice"),
        ('{model}inputs = "a.bin"\nload_inputs = "a.bin"', "given twice"),
        ("{model}timeout = 1", "above the first"),
        ("seed = 1\n{model}", r"under a \[\[model"),
        ('out = "there"\n{model}', "as --out"),
        ("ort_versions = [1.29]\n{model}", r"ort_versions\[0\]: expected text, got float"),
        ("a = " + "[" * 5000 + "]" * 5000, "nested"),
        ("{model}atol" + ".a" * 100 + " = 1", "nested"),
        ("timeout = " + "9" * 5000, "not valid TOML"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_in_a_suite_names_its_key(text, message):
    with pytest.raises(InputError, match=message):
        from_suite(text.format(model='[[model]]\npath = "m.onnx"\n'))


def test_the_command_for_a_rerun_chooses_no_check_and_no_place():
    typed = "check m.onnx -kops -k a --out=b --save-results c.json --shard 1/2 --known k.toml"
    assert flags.rerun_command(typed.split()) == ["ort-parity", "check", "m.onnx", "--known", "k.toml"]
