"""A worker's process is what a plain program's would be, and verdicts follow the locale as that program's would."""

import ctypes
import os
import subprocess

import pytest

from ort_parity import Parity
from ort_parity.catalogue.building import FRESH_PROCESS, inference, opening
from ort_parity.core.check import Check, Terms
from ort_parity.core.graph import case, node
from ort_parity.core.steps import Run, RunInThreads, SetOption
from ort_parity.core.values.arrays import as_plain, strings
from ort_parity.core.values.value_types import TensorType
from ort_parity.errors import MachineError
from ort_parity.host.locales import machine_has
from ort_parity.models import environment
from ort_parity.provision.cache import Cache
from ort_parity.provision.locales import locale_variables
from ort_parity.store.extracting import outputs_of
from ort_parity.store.reader import open_runs
from support import BINDINGS, COMMAND, ROOT, fault_case, register_step, run_cli, save
from support.plain.batch import Batch
from support.plain.printed import disagreements

GERMAN = "de_DE.UTF-8"
ASPECTS = (
    *("locale", "decimal point", "C++ locale", "float mode", "stack", "signals"),
    *("system symbols", "runtime symbols", "Python symbols", "limits"),
)
OWN_VARIABLES = {
    "python": ["LC_CTYPE"],
    "java": [],
    "dotnet": ["DOTNET_EnableDiagnostics", "DOTNET_TieredPGO", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"],
}
PLANTED = ROOT / "tests/support/planted_faults.cc"


def probing(id, *options):
    """Reads every aspect on the main thread, and then the thread's own on a later one."""
    model = environment.host_state("", "")
    steps = [*opening(model, *options)]
    steps += [Run(environment.host_state(aspect, "").inputs, label=f"{aspect}:") for aspect in ASPECTS]
    feeds = tuple(environment.host_state(aspect, "").inputs for aspect in ("float mode", "stack", "signals"))
    return Check(id, [*steps, RunInThreads(feeds, 1)], terms=FRESH_PROCESS)


@pytest.mark.parametrize("locale", ["C", GERMAN])
def test_an_op_finds_its_host_as_in_a_plain_program_but_for_pythons_symbols(
    run, bindings, op_library, tmp_path, locale
):
    flush = SetOption("session.set_denormal_as_zero", "1")
    run(probing("host/usual"), probing("host/flushing", flush), locale=locale)
    (stored,) = open_runs(tmp_path / "run")
    batch = Batch([stored], bindings, tmp_path / "plain")
    batch.build()
    endings = batch.endings(stored)
    assert len(endings) == 2 * len(BINDINGS)
    for (id, binding), ending in endings.items():
        observation = next(line.observation for line in stored.lines[id] if line.binding == binding)
        assert (observation.outcome, len(observation.values)) == ("ok", len(ASPECTS) + 3)
        differing = {what for what, *_ in disagreements(ending, observation, stored, id, binding)}
        # Some builds of Python also link zlib or expat into the program.
        if binding != "python" and _python_has("XML_Parse", "inflate"):
            differing.discard("value system symbols:state")
        assert differing == (set() if binding == "python" else {"value Python symbols:state"}), (id, binding)


def _python_has(*symbols):
    return any(hasattr(ctypes.pythonapi, symbol) for symbol in symbols)


def test_an_op_finds_the_users_variables_and_only_the_listed_others(bindings, op_library, tmp_path):
    model = save(environment.host_state("variables", ""), tmp_path / "m.onnx")
    (tmp_path / "inputs.json").write_text('{"aspect": ["variables"]}')
    # With no locale at all, Python would give itself LC_CTYPE.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("LANG", "LC_"))}
    command = ["check", model, "--library", op_library.path(), "--load-inputs", "inputs.json"]
    subprocess.run([*COMMAND, *command], cwd=tmp_path, env=env, capture_output=True, timeout=300)
    (stored,) = open_runs(tmp_path / "parity-run")
    assert stored.header.locale == "C"
    for binding, (outputs,) in outputs_of(stored, *stored.checks.values()).items():
        names = {word.partition("#")[0] for word in as_plain(outputs["state"]).item().split()}
        assert names ^ env.keys() <= {"ORT_DISABLE_TELEMETRY", *OWN_VARIABLES[binding]}, binding


@pytest.mark.parametrize("how", ["flag", "environment"])
def test_hard_swish_under_a_decimal_comma_is_javas_fault(cli, bindings, provisioned, tmp_path, how):
    model = save(environment.hard_swish(), tmp_path / "m.onnx")
    if how == "flag":
        result = cli("check", model, "--locale", "de-DE")
    else:
        result = cli("check", model, env=provisioned(locale_variables, GERMAN, (), Cache()))
    assert (result.status, result.check["departing"], result.check["known"]) == (
        1,
        ["java"],
        ["java-adopts-the-locale"],
    )
    assert f"locale {GERMAN}" in result.report["answer"]
    assert {summary["loaded"][0]["locale"] for summary in result.report["bindings"].values()} == {GERMAN}


def test_a_warm_pool_follows_the_locale_from_call_to_call(bindings, provisioned, tmp_path, monkeypatch):
    model = save(environment.hard_swish(), tmp_path / "m.onnx")
    with Parity(bindings=["python", "java"], out=tmp_path) as parity:
        passed = [bool(parity.check(model, locale=locale)) for locale in ("C", GERMAN, "C")]
        for name, value in provisioned(locale_variables, GERMAN, (), Cache()).items():
            monkeypatch.setenv(name, value)
        assert [*passed, bool(parity.check(model))] == [True, False, True, False]


def test_a_locale_that_the_environment_names_and_the_machine_lacks_is_not_claimed(cli, bindings, tmp_path):
    result = cli("check", save(environment.hard_swish(), tmp_path / "m.onnx"), env={"LC_ALL": "xx_YY.UTF-8"})
    assert (result.status, result.report["bindings"]["java"]["loaded"][0]["locale"]) == (0, "C")
    assert "names the locale xx_YY.UTF-8, which the machine lacks" in result.stdout


def test_java_starts_from_a_cache_whose_name_is_not_ascii_in_the_c_locale(bindings, tmp_path):
    (tmp_path / "größe").symlink_to(Cache().root)
    env = {"LC_ALL": "C", "ORT_PARITY_CACHE": str(tmp_path / "größe")}
    assert run_cli(tmp_path, "run", "-k", "session/model/path/accents", env=env).check["verdict"] == "match"


@pytest.fixture
def word_splitter(tmp_path):
    """The first two nodes of scikit-learn's TF-IDF, as skl2onnx writes them."""
    nodes = [
        node("StringNormalizer", "text", "lower", case_change_action="LOWER"),
        node("Tokenizer", "lower", "words", "com.microsoft", mark=0, mincharnum=1, pad_value="#", tokenexp="[a-z]+"),
    ]
    types = {"text": TensorType("string", (1,)), "words": TensorType("string")}
    return save(case(nodes, {"text": strings("")}, {"words": strings("")}, types=types), tmp_path / "m.onnx")


def test_a_model_gets_the_locale_that_it_names(cli, bindings, word_splitter, tmp_path):
    (tmp_path / "text.json").write_text('{"text": ["Good Morning"]}')
    result = cli("check", word_splitter, "--load-inputs", "text.json")
    assert (result.status, result.check["verdict"]) == (0, "match")
    assert ("needs the locale en_US.UTF-8" in result.stdout) == (not machine_has("en_US.UTF-8"))


def test_an_emoji_that_such_a_model_refuses_from_java_has_its_known_cause(cli, bindings, word_splitter, tmp_path):
    (tmp_path / "text.json").write_text('{"text": ["good \\ud83d\\ude00"]}')
    result = cli("check", word_splitter, "--load-inputs", "text.json")
    assert (result.status, result.outcomes["java"], result.check["known"]) == (1, "error", ["java-sends-modified-utf8"])


def test_a_library_that_relies_on_its_hosts_zlib_loads_where_a_plain_program_has_one(
    run, compile_library, bindings, tmp_path
):
    library = compile_library(PLANTED, "-DNEEDS_ZLIB")
    run(inference("host/zlib", fault_case("none", ""), register_step(library), terms=FRESH_PROCESS))
    (stored,) = open_runs(tmp_path / "run")
    outcomes = {line.binding: line.observation.outcome for line in stored.lines["host/zlib"]}
    # Every `java` launcher links zlib, and `dotnet` does not.
    assert (outcomes["java"], outcomes["dotnet"]) == ("ok", "error")


def test_a_locale_that_is_provided_for_a_model_does_not_become_the_workers_own(cli, bindings, tmp_path):
    absent = "fr_BE.UTF-8"
    if machine_has(absent):
        pytest.skip(f"this machine has {absent}")
    swish = environment.hard_swish()
    nodes = [*swish.model.nodes, node("StringNormalizer", "text", "lower", locale=absent)]
    model = case(nodes, {**swish.inputs, "text": strings("a")}, {**swish.outputs, "lower": strings("a")})
    (tmp_path / "inputs.json").write_text('{"x": [-4, -1.5, 0, 1.5, 4], "text": ["a"]}')
    arguments = (save(model, tmp_path / "m.onnx"), "--load-inputs", "inputs.json")
    result = cli("check", *arguments, env={"LC_ALL": "", "LANG": absent})
    assert (result.check["verdict"], result.report["bindings"]["java"]["loaded"][0]["locale"]) == ("match", "C")


def test_a_locale_that_cannot_be_had_costs_only_its_own_checks(run, monkeypatch):
    def refuse(name, cache):
        raise MachineError(f"Cannot fetch the locale {name}", "Connect.")

    monkeypatch.setattr("ort_parity.provision.locales.provide_locale", refuse)
    swish = environment.hard_swish()
    report = run(inference("a/usual", swish), inference("a/other", swish, terms=Terms(locale="xx_YY.UTF-8")))
    assert (report.exit_status, [finding.verdict for finding in report.checks]) == (3, ["match", "not-run"])
    assert report.gaps[0].startswith("Cannot fetch the locale xx_YY.UTF-8")
