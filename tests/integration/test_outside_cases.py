"""Work that nobody here wrote: the ONNX standard's cases, onnxruntime-extensions, and public models."""

import sys
import zipfile
from dataclasses import replace
from importlib.metadata import version

import pytest
from msgspec.structs import replace as replace_fields

from ort_parity.catalogue.known import bundled_differences
from ort_parity.commands.plans import standard_cases
from ort_parity.core.graph import case, node
from ort_parity.core.values.arrays import strings
from ort_parity.provision.cache import Cache
from ort_parity.provision.wheels import install_wheels
from support import ROOT, save

EXTENSIONS_PACKAGE = ROOT.parent / "shared/nuget/microsoft.ml.onnxruntime.extensions.0.14.0.nupkg"
UPPER = case(node("StringUpper", "x", "y", "ai.onnx.contrib"), {"x": strings("abc")}, {"y": strings("ABC")})
UPPER_CHECK = {"inputs": {"x": ["abc"]}, "expected": {"y": ["ABC"]}}


@pytest.fixture
def from_wheel(provisioned):
    def from_wheel(requirement):
        def build(builder):
            install_wheels(builder, ["--no-deps", requirement], builder.out, failure=f"No {requirement}", remedy="")

        return provisioned(Cache().entry, "test-wheel", (requirement, sys.version), "", build)

    return from_wheel


def test_the_standards_node_cases(cli, bindings):
    assert version("onnx").startswith("1.24."), "these counts are for the onnx that the test group pins"
    result = cli("run", "onnx")
    assert (result.status, result.report["counts"]) == (0, {"known": 200, "not-run": 662, "match": 1366})
    assert all("refuses it: " in each["summary"] for each in result.report["checks"] if each["verdict"] == "not-run")


def test_a_standard_case_is_excused_only_by_its_own_types(run):
    (check,) = (check for check in standard_cases(Cache()) if check.id == "onnx/add_uint16")
    assert run(check).counts == {"known": 1}
    # Java still cannot make the tensor, but with its entry gone the symptoms alone excuse nothing.
    (entry,) = (entry for entry in bundled_differences() if entry.id == "java-cannot-send-wide-unsigned")
    assert run(check, known=[replace_fields(entry, expect=())]).counts == {"differ": 1}


def test_a_standard_case_with_another_cases_answer_is_wrong(run):
    checks = {check.id: check for check in standard_cases(Cache())}
    assert run(replace(checks["onnx/abs"], expect=checks["onnx/neg"].expect)).counts == {"wrong": 1}


def test_extensions_from_its_nuget_package_matches(parity, bindings, tmp_path):
    if not EXTENSIONS_PACKAGE.exists():
        pytest.skip(f"there is no {EXTENSIONS_PACKAGE}")
    library = zipfile.ZipFile(EXTENSIONS_PACKAGE).extract("runtimes/linux-x64/native/libortextensions.so", tmp_path)
    parity.check(save(UPPER, tmp_path / "m.onnx"), libraries=library, **UPPER_CHECK).assert_parity()


def test_extensions_from_its_wheel_needs_python(parity, bindings, from_wheel, tmp_path):
    site = from_wheel("onnxruntime-extensions==0.14.0")
    (library,) = site.glob("onnxruntime_extensions/_extensions_pydll*.so")
    (finding,) = parity.check(save(UPPER, tmp_path / "m.onnx"), libraries=library, **UPPER_CHECK).report.checks
    assert (finding.verdict, finding.departing) == ("differ", ["java", "dotnet"])
    assert "undefined symbol: " in finding.summary


@pytest.mark.parametrize(
    ("wheel", "file", "options"),
    [
        ("magika==1.0.3", "magika/models/standard_v3_3/model.onnx", {"val_range": (0, 255)}),
        (
            "silero-vad==6.3",
            "silero_vad/data/silero_vad.onnx",
            {"input_shapes": {"input": [1, 576], "state": [2, 1, 128]}, "val_range": {"sr": (16_000, 16_000)}},
        ),
    ],
    ids=["file-type-classifier", "recurrent-with-branches"],
)
def test_models_from_their_makers_wheels_match(parity, bindings, from_wheel, wheel, file, options):
    parity.check(from_wheel(wheel) / file, **options).assert_parity()


@pytest.mark.parametrize(
    ("repository", "file", "options"),
    [
        ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", {"onnx_outputs": "*", "val_range": {"input_ids": (0, 30_000)}}),
        # With no noise, so that its random numbers do not count.
        (
            "rhasspy/piper-voices",
            "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
            {"inputs": {"input": [[1, 20, 0, 59, 0, 24, 0, 27, 2]], "input_lengths": [9], "scales": [0, 1, 0]}},
        ),
    ],
    ids=["text-embedding", "speech"],
)
def test_public_models_match(parity, bindings, repository, file, options):
    from huggingface_hub import hf_hub_download

    try:
        model = hf_hub_download(repository, file)
    except Exception as error:
        pytest.skip(f"cannot download {repository}: {error}")
    parity.check(model, **options).assert_parity()
