"""What real workers and real tools leave in a run folder: no secret, and nothing that a rerun cannot clear."""

import pytest

from ort_parity.catalogue.building import inference
from ort_parity.commands.packages import wanted_packages
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import Settings
from ort_parity.core import steps
from ort_parity.core.check import Check
from ort_parity.store.folder import claimed
from ort_parity.store.staging import Stager
from support import fault_case, register_step, save, unary_case
from support.run_folders import all_bytes, tree

PASSWORD = "madeUp-hunter2"


def assert_no_password(result):
    assert "hunter2" not in result.stdout + result.stderr
    assert b"hunter2" not in all_bytes(result.folder)


def test_a_jvm_that_cannot_start_gives_no_password_away(cli, bindings, tmp_path):
    env = {"JAVA_TOOL_OPTIONS": f"-Dhttps.proxyPassword={PASSWORD} -Xmx1k"}
    result = cli("check", save(unary_case(), tmp_path / "m.onnx"), "-b", "java", env=env)
    assert result.status == 3
    assert "Too small maximum heap" in (result.folder / "report.md").read_text()
    assert_no_password(result)


def test_a_jvm_that_crashes_gives_no_password_away(cli, faults, tmp_path):
    model = save(fault_case("crash", "java"), tmp_path / "m.onnx")
    result = cli("check", model, "--library", faults, "-b", "java", env={"JAVA_TOOL_OPTIONS": f"-Dlogin={PASSWORD}"})
    assert "-Dlogin=***" in result.check["bindings"]["java"]["log"]
    assert_no_password(result)


def test_a_feed_that_cannot_be_reached_gives_no_password_away(cli, bindings, dead_url, tmp_path):
    feed = dead_url.replace("://", f"://me:{PASSWORD}@") + "/v3/index.json"
    env = {"RestoreSources": feed, "NUGET_ENHANCED_MAX_NETWORK_TRY_COUNT": "1"}
    model = save(unary_case(), tmp_path / "m.onnx")
    result = cli("check", model, "-b", "dotnet", "--ort-version", "1.21.7", env=env)
    assert result.status == 3
    assert "://***@127.0.0.1" in (result.folder / "report.md").read_text()
    assert_no_password(result)


def test_what_a_crashed_worker_left_is_cleared_and_the_users_log_is_not(run, faults, tmp_path):
    good, crashing = fault_case("none", ""), fault_case("crash", "python")
    planned = [register_step(faults), steps.EnableProfiling()]
    planned += [steps.OpenSession(good.model), steps.Run(good.inputs)]
    planned += [steps.OpenSession(crashing.model), steps.Run(crashing.inputs)]
    report = run(Check("crash", planned), bindings=["python"])
    assert report.checks[0].bindings["python"].outcome == "crash"
    assert list(tmp_path.glob("run/files/*/profile*"))
    (tmp_path / "run/logs").mkdir(exist_ok=True)
    (tmp_path / "run/logs/train-20270102.log").write_text("mine")
    with claimed(tmp_path / "run"):
        assert tree(tmp_path / "run") == ["logs", "logs/train-20270102.log"]


def test_a_run_that_shows_nothing_keeps_the_one_that_it_replaces(cli, bindings, tmp_path):
    check = ("check", save(unary_case("Sqrt"), tmp_path / "m.onnx"), "-b", "python,java")
    assert cli(*check).status == 0
    for _ in range(2):
        typo = cli(*check, "--val-range", "[-2,-1]")
        assert (typo.status, "kept in parity-run/.earlier-run" in typo.stdout) == (2, True)
    assert cli("report", "parity-run/.earlier-run", "--out", "baseline").report["parity"]
    assert (cli(*check).status, (tmp_path / "parity-run/.earlier-run").exists()) == (0, False)


def test_a_suite_that_stops_in_its_first_release_opens_as_unfinished(cli, pool, monkeypatch, tmp_path):
    def stop(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(Stager, "stage", stop)
    rounds = [Settings(tmp_path / "run", packages=wanted_packages({"": each}, {})) for each in ("1.29.0", "1.32.0")]
    with pytest.raises(KeyboardInterrupt):
        run_checks([inference("ops/sound", unary_case())], rounds, pool, Progress())
    result = cli("report", "run", "--out", "again")
    assert (result.status, len(result.report["gaps"])) == (3, 2)
