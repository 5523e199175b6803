"""The bundled checks, on the real bindings."""

import random
from dataclasses import replace
from fnmatch import fnmatchcase

import msgspec
import pytest

from ort_parity.catalogue.families import bundled_checks
from ort_parity.catalogue.known import bundled_differences
from ort_parity.core.values.data import Array, Fact, Group
from support import run_cli, save, unary_case

CHECKS = bundled_checks()


@pytest.fixture(scope="module")
def whole_run(bindings, op_library, tmp_path_factory):
    return run_cli(tmp_path_factory.mktemp("whole"), "run")


def test_list_prints_the_ids_and_starts_nothing(cli, tmp_path):
    result = cli("list", env={"ORT_PARITY_CACHE": str(tmp_path / "cache")})
    assert result.stdout.splitlines() == [check.id for check in CHECKS]
    assert list(tmp_path.iterdir()) == []


def test_a_run_writes_nothing_but_its_folder(whole_run):
    assert list(whole_run.folder.parent.iterdir()) == [whole_run.folder]


def test_the_default_release_passes_and_shuffling_changes_no_verdict(whole_run, run):
    assert whole_run.status == 0, whole_run.stdout
    assert set(whole_run.report["counts"]) == {"match", "known"}
    shuffled = run(*random.Random(1).sample(CHECKS, len(CHECKS)))
    assert {finding.id: finding.verdict for finding in shuffled.checks} == whole_run.verdicts


def spoiled(data):
    if isinstance(data, Fact):
        return Fact([data.value])
    if isinstance(data, Group):
        parts = {name: spoiled(part) for name, part in data.parts.items()}
        return replace(data, parts=parts) if parts else Fact("something")
    if not any(data.data) or data.type == "string":
        return replace(data, shape=(1, *data.shape))
    return Array(data.type, data.shape, memoryview(bytes([data.data[0] ^ 1]) + bytes(data.data[1:])))


def test_no_check_passes_against_a_spoiled_expected_output(run):
    def spoil(check):
        expect = check.expect
        if expect.failure:
            expect = msgspec.structs.replace(expect, failure=msgspec.structs.replace(expect.failure, fragment="\0"))
        else:
            name = list(expect.values)[-1]
            expect = msgspec.structs.replace(expect, values={**expect.values, name: spoiled(expect.values[name])})
        # Under another id, no known difference applies.
        return replace(check, id=f"spoiled/{check.id}", expect=expect)

    known = [pattern for each in bundled_differences() for prediction in each.expect for pattern in prediction.checks]
    plain = [
        check
        for check in CHECKS
        if not check.terms.only and not any(fnmatchcase(check.id, pattern) for pattern in known)
    ]
    assert run(*map(spoil, plain)).counts == {"wrong": len(plain)}


@pytest.mark.parametrize(
    ("versions", "arguments"),
    [({"": "1.20.1", "java": "1.20.0"}, []), ({"python": "1.32.0", "dotnet": "1.32.0"}, ["-b", "python,dotnet"])],
)
def test_other_releases_pass(cli, require_versions, op_library, versions, arguments):
    require_versions(versions)
    flags = [f"--ort-version={binding}={version}".replace("==", "=") for binding, version in versions.items()]
    result = cli("run", *flags, *arguments)
    assert result.status == 0, result.stdout
    assert result.report["counts"]["match"] > 350


def test_the_oldest_jar_passes_all_that_it_can_run(cli, require_versions, op_library):
    require_versions({"java": "1.16.0"})
    result = cli("run", "-b", "java", "--ort-version", "1.16")
    assert result.status == 0, result.stdout
    assert result.report["counts"]["match"] > 150
    assert result.verdicts["register/by-path"] == "not-run"


def test_the_oldest_jar_is_compared_with_todays_bindings_as_far_as_its_api_goes(cli, require_versions, tmp_path):
    require_versions({"java": "1.16.0"})
    check = ("check", save(unary_case(), tmp_path / "m.onnx"), "--ort-version", "java=1.16")
    assert cli(*check).check["verdict"] == "match"
    lacking = cli(*check, "--route", "preallocated")
    assert (lacking.status, lacking.outcomes["java"]) == (1, "unsupported")
    assert "this release of the Java binding has no OrtSession.run(" in lacking.check["summary"]


def test_the_dotnet_package_of_1_24_1_cannot_load(cli, require_versions, op_library):
    require_versions({"": "1.24.1"})
    result = cli("run", "--ort-version", "1.24.1", "-k", "ops/one-then-two")
    assert (result.status, result.outcomes) == (3, {"python": "ok", "java": "ok", "dotnet": "not-run"})
    assert "The .NET package 1.24.1 cannot load" in result.stdout
    assert "DllNotFoundException" in result.stdout
