"""The steps and terms that come of a library, an option or a route for each binding. No binding runs."""

from pathlib import Path

import numpy as np
import pytest

from ort_parity import InputError
from ort_parity.commands.gathering import gathering_plan
from ort_parity.commands.plans import Invocation, bench_plan, check_plan, plan_for
from ort_parity.core import labels
from ort_parity.core.files import EXTERNAL_DATA_FOLDER_KEY
from ort_parity.core.graph import case, node
from ort_parity.core.steps import OpenSession, RegisterLibrary, Run, SetOption, is_taken_by
from ort_parity.models import layers
from ort_parity.provision.cache import Cache
from ort_parity.suites import library_file
from ort_parity.suites.library_choices import BindingsLibrary
from ort_parity.suites.library_file import LibraryFacts
from ort_parity.suites.options import only, read_options
from ort_parity.suites.spec import ALL_OPTIONS, MODEL_OPTIONS, ModelSpec
from support import BINDINGS, save, unary_case

X = np.ones(2, np.float32)
CUSTOM = case(node("Mine", "x", "y", "my.ops"), {"x": X}, {"y": X})


@pytest.fixture(autouse=True)
def made_up_libraries(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ORT_PARITY_CACHE", str(tmp_path / "cache"))
    facts = LibraryFacts("x64", "RegisterCustomOps", (), (), (), (), ())
    monkeypatch.setattr(library_file, "inspect_library", lambda path: facts)
    for name in ("a.so", "b.so"):
        Path(name).write_text(name)


def spec_and_invocation(model, **keywords):
    given = read_options(keywords, ALL_OPTIONS, Path(), "")
    return ModelSpec(save(model, Path("m.onnx")), **only(given, MODEL_OPTIONS)), Invocation(given)


def check_of(model=CUSTOM, **keywords):
    (check,) = check_plan(*spec_and_invocation(model, **keywords)).make_checks(Cache())
    return check


def by_binding(check, kind, describe):
    steps = [step for step in check.steps if isinstance(step, kind)]
    return [[describe(step) for step in steps if is_taken_by(step, binding)] for binding in BINDINGS]


def options_in(**session_options):
    return by_binding(check_of(**session_options), SetOption, lambda step: (step.key, step.value))


def test_a_bindings_library_adds_to_those_for_all():
    check = check_of(libraries=["a.so", "java=b.so", "java=a.so"])
    # Once in the model's session, and once in the poisoned one.
    assert by_binding(check, RegisterLibrary, lambda step: step.library.path.stem) == [
        ["a", "a"],
        ["a", "b", "a", "b"],
        ["a", "a"],
    ]


def test_the_check_is_the_same_whichever_bindings_run():
    given = {"libraries": {"python": "a.so", "java": "b.so"}, "route": "bytes", "inputs": {"x": X}}
    alone, other = check_of(bindings="java", **given), check_of(bindings="python", **given)
    assert (alone.steps, alone.terms) == (other.steps, other.terms)


def test_libraries_that_are_dealt_out_otherwise_are_other_terms():
    first = check_of(libraries={"python": "a.so", "java": "b.so"}, bindings="java")
    second = check_of(libraries={"java": "a.so", "dotnet": "b.so"}, bindings="java")
    assert first.terms.libraries != second.terms.libraries


def test_two_copies_of_a_library_stay_two_files():
    Path("copy.so").write_text("a.so")
    check = check_of(libraries={"python": "a.so", "java": "copy.so"}, bindings="java")
    assert len({step.library.digest for step in check.steps if isinstance(step, RegisterLibrary)}) == 2


def test_a_binding_that_is_left_without_a_library_is_refused_if_the_model_needs_one():
    with pytest.raises(InputError, match=r"No op library is for python and dotnet, .* Mine\. Add --library python="):
        check_of(libraries="java=a.so")
    assert check_of(unary_case(), libraries="java=a.so")


@pytest.mark.parametrize("name", ["opt=3/a.so", "java=c.so", "./java=a.so", "a.b=c.so"])
def test_a_file_with_an_equals_sign_in_its_path_is_that_file(name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).touch()
    libraries = ALL_OPTIONS["libraries"].parse([name, f"java={name}"])
    assert libraries == (Path(name), BindingsLibrary("java", Path(name)))


def test_a_bindings_option_wins_over_the_one_for_all_in_any_order_and_spelling():
    expected = [[("optimization_level", "all")], [("optimization_level", "basic")], [("optimization_level", "all")]]
    assert options_in(session_options={"java:graph_optimization_level": 1, "optimization_level": "all"}) == expected
    assert options_in(session_options={"optimization_level": 99, "java": {"optimization_level": "basic"}}) == expected


def test_a_config_key_may_have_a_colon_or_start_with_a_bindings_name():
    given = {"my.op:key": "1", "java.home": "/"}
    assert options_in(session_options=given) == [list(given.items())] * 3


@pytest.mark.parametrize("key", ["intra_op_num_threads", "session.disable_prepacking"])
def test_a_dot_in_place_of_the_colon_is_refused(key):
    with pytest.raises(InputError, match=f"Did you mean 'java:{key}'"):
        check_of(session_options={f"java.{key}": 1})


def test_each_setting_has_its_own_numbers():
    levels = [options_in(session_options={"log_severity_level": number})[0][0][1] for number in range(5)]
    assert levels == ["verbose", "info", "warning", "error", "fatal"]
    assert options_in(session_options={"execution_mode": 1})[0] == [("execution_mode", "parallel")]
    for number in (5, 99):
        with pytest.raises(InputError, match=f"'{number}' is not a value"):
            check_of(session_options={"log_severity_level": number})


def test_a_binding_that_lacks_a_route_takes_the_usual_one_and_so_does_the_poisoned_session():
    check = check_of(libraries="a.so", route="buffer,async", iterations=1)
    assert by_binding(check, OpenSession, lambda step: step.source) == [
        ["path", "path"],
        ["buffer", "path"],
        ["path", "path"],
    ]
    poisoned = (labels.POISONED, "usual")
    assert by_binding(check, Run, lambda step: (step.label, step.route)) == [
        [("", "async"), poisoned],
        [("", "usual"), poisoned],
        [("", "async"), poisoned],
    ]


def test_a_route_that_no_running_binding_has_is_refused_unless_others_are_gathered():
    spec, invocation = spec_and_invocation(CUSTOM, route="io-binding", bindings="java")
    Path("suite.toml").write_text('route = "io-binding"\n[[model]]\npath = "m.onnx"')
    for refused in (
        lambda: check_plan(spec, invocation),
        lambda: bench_plan(spec, 1, invocation),
        lambda: plan_for("suite.toml", invocation).make_checks(Cache()),
    ):
        with pytest.raises(InputError, match=r"has the route io-binding\. It is in python and dotnet"):
            refused()
    plan, _ = gathering_plan("suite.toml", invocation, Path("runs"))
    assert plan.make_checks(Cache())


def test_a_models_route_replaces_only_the_suites_of_its_own_kind():
    Path("suite.toml").write_text('route = ["bytes", "async"]\n[[model]]\npath = "m.onnx"\nroute = "usual"')
    (model,) = plan_for("suite.toml", Invocation({})).models
    assert (model.spec.route.opening.name, model.spec.route.feeding.name) == ("bytes", "usual")


@pytest.mark.parametrize("route", ["bytes", "buffer"])
def test_external_data_is_never_looked_for_in_the_working_folder(route, tmp_path):
    model = layers.dense(external_data=True)
    for options in ({}, {EXTERNAL_DATA_FOLDER_KEY: "."}, {f"python:{EXTERNAL_DATA_FOLDER_KEY}": tmp_path}):
        with pytest.raises(InputError, match=r"external data \(weights.bin\), so it cannot be opened from bytes"):
            check_of(model, route=route, session_options=options)
    assert check_of(model, route=route, session_options={EXTERNAL_DATA_FOLDER_KEY: tmp_path}).terms.since == ()
    assert check_of(model, route="path,async").terms.since == ()


def test_the_terms_name_the_models_locales():
    words = np.array(["a"], object)
    model = case(node("StringNormalizer", "x", "y", locale="tr_TR.UTF-8"), {"x": words}, {"y": words})
    assert check_of(model).terms.named_locales == ("tr_TR.UTF-8",)


@pytest.mark.parametrize(
    "table",
    [
        {"csharp": {"session.set_denormal_as_zero": 1}},
        {"jvm": {"optimization_level": "disable"}},
        {"session.intra_op_num_threads": 1},
    ],
)
def test_an_option_under_something_that_is_no_binding_is_refused(table):
    with pytest.raises(InputError, match="is no binding"):
        check_of(session_options=table)


def test_a_star_stands_for_every_binding():
    assert options_in(session_options={"*": {"log_id": "a"}}) == [[("log_id", "a")]] * 3
