"""A library, session options and a route for each binding, on the real bindings."""

import json
import shutil

import numpy as np
import pytest

from ort_parity import InputError
from ort_parity.core.files import EXTERNAL_DATA_FOLDER_KEY
from ort_parity.core.graph import case, node
from ort_parity.core.values.arrays import strings
from ort_parity.models import layers
from support import BINDINGS, ROOT, extensions, fault_case, save, unary_case
from support.packages import write_zip


@pytest.fixture
def check(parity, bindings, tmp_path):
    return lambda model, **options: parity.check(save(model, tmp_path / "m.onnx"), **options)


@pytest.fixture
def offset_package(compile_library, bindings, tmp_path):
    """Makes a package whose op adds what a library in another of its folders returns."""

    def dependency(offset):
        source = tmp_path / "offset.cc"
        source.write_text(f'extern "C" float PlantedOffset() {{ return {offset}; }}')
        return compile_library(source, "-Wl,-soname,liboffset.so")

    linking = (str(dependency(0)), "-Wl,-rpath,$ORIGIN/../ops.libs")
    library = compile_library(ROOT / "tests/support/planted_faults.cc", "-DNEEDS_DEPENDENCY", *linking)
    return lambda name, offset: write_zip(
        tmp_path / name,
        {"ops/libops.so": library.read_bytes(), "ops.libs/liboffset.so": dependency(offset).read_bytes()},
    )


def test_the_extensions_tokenizer_matches_on_its_three_packages(cli, bindings, provisioned, tmp_path):
    if not extensions.NUPKG.exists():
        pytest.skip(f"there is no {extensions.NUPKG}")
    packages = provisioned(extensions.fetch_wheel), provisioned(extensions.fetch_jar), extensions.NUPKG
    flags = [f"--library={binding}={package}" for binding, package in zip(BINDINGS, packages, strict=True)]
    model = save(extensions.TOKENIZER, tmp_path / "tokenizer.onnx")
    (tmp_path / "text.json").write_text(json.dumps(extensions.TEXT))
    (tmp_path / "ids.json").write_text(json.dumps({"ids": extensions.TOKENS}))

    result = cli("check", model, "--load-inputs", "text.json", "--load-outputs", "ids.json", *flags)
    assert (result.status, result.check["verdict"], result.check["bits_equal"]) == (0, "match", True)
    assert all(package.name in result.stdout for package in packages)
    assert cli("doctor", *flags).status == 0
    # The wheel's binary needs Python's symbols.
    assert cli("doctor", "-b", "java", "--library", f"java={packages[0]}").status == 2


def test_a_package_with_another_build_in_one_binding_is_found_and_named(cli, offset_package, tmp_path):
    good, bad = offset_package("good.whl", 0), offset_package("bad.jar", 1)
    model = save(fault_case("none", "nowhere"), tmp_path / "m.onnx")
    result = cli("check", model, *(f"--library={each}" for each in (f"python={good}", f"java={bad}", f"dotnet={good}")))
    assert (result.status, result.check["departing"]) == (1, ["java"])
    assert "good.whl" in result.check["summary"] and "bad.jar" in result.check["summary"]
    assert f"--library=java={bad}" in result.check["command"]


def test_two_builds_of_one_domain_in_a_binding_come_with_the_remedy(check, faults, tmp_path):
    other = shutil.copy(faults, tmp_path / "other.so")
    with other.open("ab") as file:
        file.write(b"another build")
    (finding,) = check(fault_case("none", "nowhere"), libraries=[faults, {"java": other}]).report.checks
    assert (finding.verdict, finding.departing) == ("differ", ["java"])
    assert "name each binding's library" in finding.summary


def test_a_suite_is_gathered_from_one_binding_at_a_time(cli, faults, tmp_path):
    save(fault_case("none", "nowhere"), tmp_path / "m.onnx")
    write_zip(tmp_path / "ops.jar", {"libops.so": faults.read_bytes()})
    (tmp_path / "suite.toml").write_text(f"""
        libraries = {{ python = "{faults}", java = "ops.jar" }}
        session_options.java.intra_op_num_threads = 1
        route = "io-binding"
        [[model]]
        path = "m.onnx"
    """)
    cli("run", "suite.toml", "-b", "java", "--gather", "runs")
    result = cli("run", "suite.toml", "-b", "python", "--gather", "runs")
    assert (result.status, result.stdout.splitlines()[-1][:15]) == (0, "Parity: 1 match")
    assert "java did not take the route io-binding" in result.stdout


def test_an_option_reaches_only_its_binding(check):
    options = {"session.disable_cpu_ep_fallback": 0, "dotnet:session.disable_cpu_ep_fallback": 1}
    (finding,) = check(unary_case(), session_options=options).report.checks
    assert (finding.verdict, finding.departing) == ("differ", ["dotnet"])
    assert "session.disable_cpu_ep_fallback was 0 in python and java, but 1 in dotnet" in finding.summary


@pytest.mark.parametrize("binding", BINDINGS)
def test_a_misspelt_config_key_is_refused_by_each_bindings_own_binary(check, binding):
    with pytest.raises(InputError, match=r"1\.29\.0 has no config key .* Did you mean 'session.disable_prepacking'"):
        check(unary_case(), bindings=binding, session_options={"session.disable_prepackin": 1})
    # The compiler has stored the first three in pieces.
    real = ["session.allow_released_opsets_only", "mlas.disable_kleidiai", EXTERNAL_DATA_FOLDER_KEY, "ep.cuda.use_tf32"]
    result = check(unary_case(), bindings=binding, session_options=dict.fromkeys([*real, "my_op.level"], 0))
    assert result.report.counts == {"recorded": 1}


@pytest.mark.parametrize(
    ("route", "lacking"),
    [
        ("bytes,preallocated", ""),
        ("buffer", "python and dotnet"),
        ("arrays", "python"),
        ("io-binding", "java"),
        ("async", "java"),
    ],
)
def test_each_route_gives_the_right_outputs_and_says_who_lacks_it(check, route, lacking, tmp_path):
    model = layers.two_in_three_out()
    given = {"inputs": [model.inputs] * 2, "expected": [model.outputs] * 2, "save_inputs": tmp_path / "in.json"}
    result = check(model, route=route, session_options={"intra_op_num_threads": 2}, **given)
    result.assert_parity()
    notes = [note.partition(" did not take the route")[0] for note in result.report.checks[0].not_compared]
    assert notes == ([lacking] if lacking else [])
    assert len(json.loads((tmp_path / "in.json").read_text())) == 2


def test_a_route_that_cannot_carry_the_types_fails(check):
    x = np.ones(2, np.float32)
    to_bytes = case(node("Cast", "x", "y", to=2), {"x": x}, {"y": x.astype(np.uint8)})
    assert check(to_bytes)
    (finding,) = check(to_bytes, route="arrays").report.checks
    assert (finding.verdict, finding.departing) == ("differ", ["java"])
    text = case(node("Identity", "x", "y"), {"x": strings("a")}, {"y": strings("a")})
    assert check(text, route="preallocated").report.exit_status == 1


def test_async_with_one_thread_fails_with_the_remedy(check):
    result = check(unary_case(), route="async", session_options={"intra_op_num_threads": 1})
    assert result.report.exit_status == 1
    assert "intra_op_num_threads at 2 or more" in result.explain()


def test_external_data_is_noted_and_opens_from_bytes_only_with_its_folder(check, tmp_path):
    model = layers.dense(external_data=True)
    result = check(model)
    assert result and "(weights.bin), so it cannot be opened from bytes" in result.explain()
    assert "from bytes" not in check(layers.dense()).explain()
    result = check(model, route="bytes", session_options={EXTERNAL_DATA_FOLDER_KEY: tmp_path})
    assert result and "from bytes" not in result.explain()


def test_bench_takes_the_route_in_its_check_and_says_that_it_times_the_usual_one(cli, bindings, tmp_path):
    model = save(unary_case(), tmp_path / "m.onnx")
    result = cli("bench", model, "--seconds", "0.1", "--route", "bytes", "--session-option", "java:log_id=a")
    assert result.status == 0
    for words in ("the route was bytes in python, java and dotnet", "a in java", "of the usual route"):
        assert words in result.check["summary"]


def test_a_string_normalizer_runs_on_any_machine_and_javas_refusal_has_its_cause(check):
    model = case(
        node("StringNormalizer", "x", "y", case_change_action="LOWER"), {"x": strings("A")}, {"y": strings("a")}
    )
    check(model, inputs=model.inputs, expected=model.outputs).assert_parity()
    (finding,) = check(model, inputs={"x": ["\U0001f600"]}, bindings="java").report.checks
    assert (finding.verdict, finding.known) == ("wrong", ["java-sends-modified-utf8"])


def test_finding_the_size_of_the_buffers_draws_none_of_the_models_random_numbers(cli, bindings, tmp_path):
    x = np.zeros(8, np.float32)
    model = save(case(node("RandomUniformLike", "x", "y", seed=1.0), {"x": x}, {"y": x}), tmp_path / "m.onnx")
    result = cli("check", model, "--route", "async", "--iterations", "2")
    assert (result.status, result.check["verdict"]) == (0, "match")
