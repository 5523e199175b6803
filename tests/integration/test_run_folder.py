"""What real workers and real tools leave in a run folder: no secret, and nothing that a rerun cannot clear."""

from ort_parity.core import steps
from ort_parity.core.check import Check
from ort_parity.store.folder import claimed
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
