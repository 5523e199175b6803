"""What each tox env does: run one binding, then merge with the current runs of the others."""

import json

import pytest

from support import save, unary_case

CHECK = ("-k", "ops/custom-op-one/cpu")


@pytest.fixture
def env(cli, bindings, op_library, tmp_path):
    def env(binding, *arguments):
        result = cli("run", "-b", binding, "--gather", "parity", *arguments)
        result.folder = tmp_path / "parity/report"
        return result

    return env


def test_the_last_env_shows_the_whole_diff(env):
    first = env("java", *CHECK)
    assert (first.status, first.report["parity"]) == (0, False)
    assert "Bindings not run: python and dotnet" in first.stdout
    env("dotnet", *CHECK)
    last = env("python", *CHECK)
    assert (last.status, last.report["parity"]) == (0, True)
    assert last.outcomes == {"python": "ok", "java": "ok", "dotnet": "ok"}


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (("-k", "ops/one-then-two"), "set of checks"),
        ((*CHECK, "--ort-version", "dotnet=1.20.1"), "ONNX Runtime version"),
    ],
)
def test_a_run_of_other_work_is_not_merged(env, arguments, reason):
    env("java", *arguments)
    result = env("python", *CHECK)
    assert (result.status, result.outcomes) == (0, {"python": "ok"})
    assert f"stale, being from another {reason}" in result.stdout


@pytest.mark.parametrize(
    "change", [{"harness_digest": "0"}, {"library": {"digest": "0", "source_digest": "0"}}, {"seal": None}, {"id": 5}]
)
def test_a_stale_unfinished_or_damaged_run_is_not_merged(env, tmp_path, change):
    env("java", *CHECK)
    header = tmp_path / "parity/java/run.json"
    header.write_text(json.dumps(json.loads(header.read_text()) | change))
    result = env("python", *CHECK)
    assert (result.status, result.outcomes) == (0, {"python": "ok"})
    assert "Left out parity/java" in result.stdout


def test_each_release_of_a_suite_is_gathered(env, require_versions, tmp_path):
    require_versions({"python": "1.32.0", "dotnet": "1.32.0"})
    save(unary_case(), tmp_path / "m.onnx")
    (tmp_path / "suite.toml").write_text('ort_versions = ["1.29.0", "1.32.0"]\n[[model]]\npath = "m.onnx"')
    env("dotnet", "suite.toml")
    checks = env("python", "suite.toml").report["checks"]
    assert {each["release"]: each["verdict"] for each in checks} == {"1.29.0": "match", "1.32.0": "match"}
