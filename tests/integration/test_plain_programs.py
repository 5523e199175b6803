"""Every bundled check ends in a plain Python, Java or C# program as it does in a worker.

The programs are the ones that `repro` writes, so they hold no bridge and no adapter.
"""

import hashlib
import re
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from ort_parity.catalogue.building import FRESH_PROCESS, inference
from ort_parity.catalogue.families import bundled_checks
from ort_parity.catalogue.known import bundled_differences
from ort_parity.core.check import Check, outputs
from ort_parity.core.files import BUNDLED
from ort_parity.core.known import ALL_BINDINGS
from ort_parity.core.steps import OpenSession, RegisterLibrary, Run, SetOption
from ort_parity.java.toolchain import find_java_home
from ort_parity.models import carrying, containers
from ort_parity.models.arithmetic import one_then_two
from ort_parity.models.samples import ordinary
from ort_parity.provision.cache import Cache
from ort_parity.store.reader import open_runs
from support import fault_case, save, unary_case
from support.plain.batch import Batch, first_observations
from support.plain.printed import disagreements

PLAIN_LOCALE, DECIMAL_COMMA = "C", "de_DE.UTF-8"
# Java cannot read an option back, so only an op on a GPU can tell that one was dropped.
ONLY_ON_A_GPU = {"java-drops-cuda-options"}


@pytest.fixture
def workers(cli, op_library):
    """Runs checks in the workers, and returns the stored run."""

    def workers(out, locale, *arguments):
        result = cli("run", *arguments, "--locale", locale, "--out", out)
        # In another locale, checks may fail. All that matters here is that plain programs then fail alike.
        assert result.status in (0, 1), result.stdout + result.stderr
        (run,) = open_runs(result.folder)
        assert run.header.locale == locale
        return run

    return workers


def disagreements_in(run, endings):
    """By check and binding. Every observation must have a program to compare it with."""
    found = {}
    for id in run.checks:
        for binding, observation in first_observations(run, id).items():
            if observation.outcome != "not-run":
                found[id, binding] = disagreements(endings[id, binding], observation, run, id, binding)
    return {key: each for key, each in found.items() if each}


def require_agreement(batch, run):
    """Runs the run's checks as plain programs. Returns the ids of those that were compared."""
    endings = batch.endings(run)
    assert disagreements_in(run, endings) == {}
    return {id for id, _ in endings}


def known_differences_in(batch, ids):
    return {entry for id in ids if batch.findings[id].verdict == "known" for entry in batch.findings[id].known}


# Each of the next two is one test, since its parts share a build, and pytest-xdist would repeat a fixture's.


def test_the_cpu_checks_agree_in_both_locales_and_confirm_their_known_differences(workers, bindings, tmp_path):
    entries = [entry for entry in bundled_differences() if not entry.providers]
    # Differences from the ONNX standard show only in its own cases.
    cases = [f"-k={entry.expect[0].checks[0]}" for entry in entries if entry.binding == ALL_BINDINGS]
    bundled = workers("bundled", PLAIN_LOCALE)
    standard = workers("standard", PLAIN_LOCALE, "onnx", *cases)
    batch = Batch([bundled, standard], bindings, tmp_path / "plain")
    batch.build()

    compared = require_agreement(batch, bundled)
    # The rest are for other releases of ONNX Runtime.
    assert len(compared) >= 0.98 * len(bundled_checks()) > 500
    compared |= require_agreement(batch, standard)
    assert {entry.id for entry in entries} - known_differences_in(batch, compared) == set()

    with_comma = workers("with-comma", DECIMAL_COMMA)
    # Those with a locale of their own would only do the same again.
    with_comma.checks = {id: check for id, check in with_comma.checks.items() if not check.terms.locale}
    assert len(require_agreement(batch, with_comma)) > 500


def test_the_gpu_options_agree_in_both_locales_and_confirm_their_known_differences(workers, gpu_packages, tmp_path):
    entries = [entry for entry in bundled_differences() if entry.providers]
    over_stubs = ("-p", "cuda,tensorrt", "--no-device")
    options = workers("options", PLAIN_LOCALE, *over_stubs)
    batch = Batch([options], gpu_packages, tmp_path / "plain")
    batch.build()

    compared = require_agreement(batch, options)
    assert len(compared) >= 0.98 * sum(check.terms.platform == "stubs" for check in options.checks.values()) > 250
    assert {entry.id for entry in entries} - known_differences_in(batch, compared) == ONLY_ON_A_GPU

    assert require_agreement(batch, workers("with-comma", DECIMAL_COMMA, *over_stubs)) == compared


def checks_by_every_route():
    """What users can ask for and no bundled check does, with no binding sitting out a route that it lacks."""
    cases = {type: carrying.leaving(ordinary(type, (2, 3))) for type in ("uint16", "bfloat16", "string")}
    cases |= {f"{type}-in": carrying.identity(ordinary(type, (2, 3))) for type in ("float32", "bfloat16", "string")}
    cases["sequence"] = containers.sequence_out("float32")
    for name, case in cases.items():
        for route in ("preallocated", "async", "io-binding"):
            # Python's run_async never calls back with an output that NumPy has no type for.
            if not (route == "async" and name.startswith("bfloat16")):
                yield inference(f"{route}/{name}", case, SetOption("intra_op_num_threads", 2), route=route)
    random = unary_case("RandomUniformLike", seed=1.0)
    yield inference("preallocated/seeded-random", random, route="preallocated")
    case = one_then_two()
    yield inference("from-a-buffer", case, OpenSession(case.model, "buffer"))
    for route in ("handle", "function"):
        yield Check(
            f"by-{route}", [RegisterLibrary(BUNDLED, route), OpenSession(case.model)], outputs({}), FRESH_PROCESS
        )
    own_steps = [
        RegisterLibrary(BUNDLED, only=("python", "java")),
        OpenSession(case.model, "buffer", only=("java",)),
        OpenSession(case.model, "bytes", only=("python", "dotnet")),
        Run(case.inputs, route="second", only=("java",)),
        Run(case.inputs, route="io-binding", only=("python", "dotnet")),
    ]
    yield Check("own-steps", own_steps, outputs(case.outputs))


def test_routes_that_no_bundled_check_takes_agree(run, bindings, op_library, tmp_path):
    checks = list(checks_by_every_route())
    run(*checks, locale=PLAIN_LOCALE, timeout=30)
    (stored,) = open_runs(tmp_path / "run")
    batch = Batch([stored], bindings, tmp_path / "plain")
    batch.build()
    assert len(require_agreement(batch, stored)) == len(checks)


def test_an_input_that_an_op_wrote_to_is_printed(cli, faults, bindings, tmp_path):
    model = save(fault_case("scribble", "java"), tmp_path / "m.onnx")
    result = cli("check", model, "--library", faults, "--locale", PLAIN_LOCALE)
    (run,) = open_runs(result.folder)
    batch = Batch([run], bindings, tmp_path / "plain")
    batch.build()
    as_sent = hashlib.sha256((batch.report(result.check["id"]) / "inputs/0.bin").read_bytes()).hexdigest()
    printed = {binding: ending.printed for (_, binding), ending in batch.endings(run).items()}
    digests = {binding: re.search(r"x after the run = .* (\w+)", text)[1] for binding, text in printed.items()}
    assert [binding for binding, digest in digests.items() if digest != as_sent] == ["java"]


def test_a_planted_disagreement_is_caught(workers, bindings, tmp_path):
    hard_swish = "environment/locale/decimal-comma/hard-swish"
    status, crash = "errors/status/1-fail", "types/optional/out/empty"
    run = workers("run", PLAIN_LOCALE, "-k", hard_swish, "-k", status, "-k", crash)
    batch = Batch([run], bindings, tmp_path / "plain")
    batch.build()
    endings = batch.endings(run)
    assert disagreements_in(run, endings) == {}

    def caught(id, **changes):
        """What is found if Java's worker had said this."""
        observation = replace(first_observations(run, id)["java"], **changes)
        return [what for what, *_ in disagreements(endings[id, "java"], observation, run, id, "java")]

    # As when the bridge put Python's locale back, and Java's worker gave Python's answer.
    assert caught(hard_swish, values=first_observations(run, hard_swish)["python"].values) == ["value y"]
    assert caught(hard_swish, values={}) == ["value y"]
    assert caught(status, code="NO_MODEL") == ["status"]
    assert caught(status, stage="open") == ["stage"]
    assert caught(status, message="other words") == ["message"]
    assert caught(status, outcome="unsupported") == ["outcome"]
    assert caught(crash, outcome="ok", stage=None) == ["outcome", "stage"]


def test_what_the_programs_call_unsupported_is_not_in_the_api(bindings):
    """A program cannot call what does not exist, so for those differences it only gives the reason."""
    javap = find_java_home(Cache(), needs_compiler=True) / "bin/javap"
    classes = [f"ai.onnxruntime.{name}" for name in ("OnnxJavaType", "OnnxSequence", "OnnxMap", "OrtSession")]
    command = [javap, "-public", "-cp", Path(bindings["java"].settings["package"], "classes.jar"), *classes]
    api = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    element_types = set(re.findall(r"static final \S+OnnxJavaType (\w+);", api))
    assert {name for name in element_types if re.match(r"UINT|FLOAT[48]|INT[24]$", name)} == {"UINT8"}
    assert not re.search(r"class \S+Onnx(Sequence|Map) .*OnnxTensorLike", api)
    assert set(re.findall(r" run\(java.util.Map<java.lang.String, \? extends \S+\.(\w+)>", api)) == {"OnnxTensorLike"}
    # An assembly holds the names of its methods as plain text.
    assembly = Path(bindings["dotnet"].settings["package"], "Microsoft.ML.OnnxRuntime.dll").read_bytes()
    assert b"OrtCreateTensorWithDataAsOrtValue" in assembly
    assert not re.search(rb"Ort(Create|Fill|Get)Sparse", assembly)
