"""Faults of the machine, and of the harness's own processes."""

import fcntl
import os
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import psutil
import pytest

from ort_parity.catalogue.building import inference
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import Settings
from ort_parity.core.graph import case, node
from ort_parity.core.values.arrays import from_numpy
from ort_parity.core.values.value_types import TensorType
from ort_parity.execute.pool import WorkerPool
from ort_parity.models.arithmetic import one_then_two
from support import BINDINGS, COMMAND, fault_case, register_step, run_cli, save, unary_case

# A release that is not the environment's own, so that it must come from the cache.
OTHER_PYTHON = ("-b", "python", "--ort-version", "1.24.1")


@pytest.fixture
def model(tmp_path):
    return save(unary_case(), tmp_path / "m.onnx")


@pytest.fixture
def own_cache(tmp_path, bindings):
    yield {"ORT_PARITY_CACHE": str(tmp_path / "cache")}
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)


def ones_of_any_size():
    """A model whose input is the number of bytes in its output."""
    ones = node("ConstantOfShape", "size", "y", value=from_numpy(np.ones(1, np.uint8)))
    return case(ones, {"size": np.array([1])}, {"y": np.ones(1, np.uint8)}, types={"y": TensorType("uint8")})


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def in_mount_namespace(script):
    """The command line, run after a script that mounts something for it alone."""
    unshare = ["unshare", "--user", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("this system allows no mount namespace")
    return [*unshare, "sh", "-c", f'{script} && exec "$@"', "sh", *COMMAND]


@pytest.mark.parametrize("stage", ["register", "open", "run", "close"])
def test_a_worker_killed_at_any_step_costs_one_check(run, faults, tmp_path, stage):
    library = shutil.copy(faults, tmp_path / f"lib-kill-at-{stage}.so")
    planted = fault_case(f"kill-at-{stage}", " ".join(BINDINGS))
    killed, following = run(
        inference("ops/killed", planted, register_step(Path(library))), inference("ops/next", unary_case())
    ).checks
    assert {(each.outcome, each.stage) for each in killed.bindings.values()} == {("crash", stage)}
    assert (killed.verdict, following.verdict) == ("wrong", "match")


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_stopping_the_controller_leaves_no_process_and_a_readable_run(cli, faults, tmp_path, stop):
    model = save(fault_case("fork-and-hang", "java dotnet"), tmp_path / "m.onnx")
    controller = subprocess.Popen(
        [*COMMAND, "check", model, "--library", faults],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.default_int_handler),
    )
    journal = tmp_path / "parity-run/observations.jsonl"
    wait_until(lambda: journal.exists() and journal.read_text())

    def family_once_both_have_forked():
        family = psutil.Process(controller.pid).children(recursive=True)
        forks = [process for process in family if process.ppid() != controller.pid]
        return family if len(forks) == 2 else None

    family = wait_until(family_once_both_have_forked)
    controller.send_signal(stop)
    assert "Traceback" not in controller.communicate()[1]
    assert controller.returncode == (130 if stop == signal.SIGINT else -stop)
    wait_until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in family))
    result = cli("report", "parity-run", "--out", "after")
    assert (result.status, result.outcomes) == (3, {"python": "ok", "java": "not-run", "dotnet": "not-run"})


@pytest.mark.parametrize("room", ["16k", "2m", "6m"], ids=["at-once", "inputs", "outputs"])
def test_a_full_disk(bindings, tmp_path, room):
    model = save(unary_case("Neg", shape=(1000, 1000)), tmp_path / "m.onnx")
    (tmp_path / "small").mkdir()
    command = in_mount_namespace(f"mount -t tmpfs -o size={room} tmpfs small")
    run_cli(tmp_path, "check", model, "--out", "small/run", command=command).assert_refused(
        3, "No space left", "Free some"
    )


def test_a_run_folder_on_a_noexec_mount(op_library, model, bindings, tmp_path):
    (tmp_path / "noexec").mkdir()
    command = in_mount_namespace("mount -t tmpfs -o noexec tmpfs noexec")
    result = run_cli(tmp_path, "run", "-k", "ops/one-then-two", "--out", "noexec/run", command=command)
    result.assert_refused(3, "noexec", "--out")
    # Only the op library is loaded from there.
    assert run_cli(tmp_path, "check", model, "-b", "python", "--out", "noexec/run", command=command).status == 0


def test_a_library_on_a_noexec_mount(faults, model, tmp_path):
    (tmp_path / "noexec").mkdir()
    command = in_mount_namespace(f"mount -t tmpfs -o noexec tmpfs noexec && cp '{faults}' noexec/lib.so")
    run_cli(tmp_path, "check", model, "--library", "noexec/lib.so", command=command).assert_refused(3, "noexec")


def under_ulimit(limit):
    return ["bash", "-c", f'ulimit {limit} && exec "$@"', "bash", *COMMAND]


@pytest.mark.parametrize(("limit", "remedy"), [("-n 20", "ulimit -n"), ("-v 1500000", "ulimit -v")])
def test_a_low_limit_is_the_machines_fault(model, bindings, tmp_path, limit, remedy):
    result = run_cli(tmp_path, "check", model, command=under_ulimit(limit))
    assert (result.status, remedy in result.stdout + result.stderr) == (3, True)


def test_an_output_that_does_not_fit_in_memory_is_the_machines_fault(bindings, tmp_path):
    size = f"[{2**32},{2**32}]"
    arguments = ("check", save(ones_of_any_size(), tmp_path / "m.onnx"), "--val-range", size, "-b", "python")
    run_cli(tmp_path, *arguments, command=under_ulimit("-v 3000000")).assert_refused(3, "not enough memory")


def test_a_read_only_cache_serves_what_it_has(cli, model, own_cache, tmp_path):
    assert cli("check", model, *OTHER_PYTHON, env=own_cache).status == 0
    command = in_mount_namespace("mount --bind cache cache && mount -o remount,bind,ro cache")
    result = run_cli(
        tmp_path, "check", model, "-b", "python,java", "--ort-version", "1.24.1", env=own_cache, command=command
    )
    assert (result.status, result.outcomes) == (3, {"python": "ok", "java": "not-run"})
    assert "ORT_PARITY_CACHE" in result.stdout


@pytest.mark.parametrize("damage", ["deleted", "truncated", "overwritten", "manifest"])
def test_a_damaged_cache_is_mended(cli, model, own_cache, tmp_path, damage):
    cli("check", model, *OTHER_PYTHON, env=own_cache)
    (file,) = tmp_path.glob("cache/python-*/.manifest.json" if damage == "manifest" else "cache/*/*/capi/*pybind11*.so")
    if damage == "deleted":
        file.unlink()
    else:
        file.write_bytes(bytes(file.stat().st_size if damage == "overwritten" else 100))
    result = cli("check", model, *OTHER_PYTHON, env=own_cache)
    assert (result.status, "installing" in result.stderr) == (0, True)


class HalfAWheel(BaseHTTPRequestHandler):
    def do_GET(self):
        wheel = "onnxruntime-1.24.1-py3-none-any.whl"
        body = b"PK" * 50 if self.path.endswith(wheel) else f'<a href="/{wheel}">{wheel}</a>'.encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body) * (2 if self.path.endswith(wheel) else 1)))
        self.end_headers()
        self.wfile.write(body)

    do_HEAD = do_GET


def test_a_download_that_breaks_off(cli, model, own_cache):
    with ThreadingHTTPServer(("127.0.0.1", 0), HalfAWheel) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        index = {"UV_DEFAULT_INDEX": f"http://127.0.0.1:{server.server_port}", "UV_HTTP_RETRIES": "0"}
        result = cli("check", model, *OTHER_PYTHON, env=own_cache | index)
        server.shutdown()
    assert (result.status, "uv cannot install" in result.stdout) == (3, True)
    assert cli("check", model, *OTHER_PYTHON, env=own_cache).status == 0


def test_ctrl_c_does_not_wait_for_a_download(model, own_cache, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent_index:
        index = {"UV_DEFAULT_INDEX": f"http://127.0.0.1:{silent_index.getsockname()[1]}", "UV_HTTP_TIMEOUT": "600"}
        controller = subprocess.Popen(
            [*COMMAND, "check", model, *OTHER_PYTHON],
            cwd=tmp_path,
            env=os.environ | own_cache | index,
            preexec_fn=partial(signal.signal, signal.SIGINT, signal.default_int_handler),
        )
        silent_index.settimeout(120)
        with silent_index.accept()[0]:
            controller.send_signal(signal.SIGINT)
            assert controller.wait(timeout=20) == 130


def test_a_set_up_that_is_killed_half_way(cli, model, own_cache, tmp_path):
    controller = subprocess.Popen([*COMMAND, "check", model, "-b", "java"], cwd=tmp_path, env=os.environ | own_cache)
    wait_until(lambda: list(tmp_path.glob("cache/java-*.partial/scratch/pom.xml")))
    controller.kill()
    controller.wait()
    assert cli("check", model, "-b", "java", env=own_cache).status == 0
    assert not list(tmp_path.glob("cache/*.partial"))


def test_four_cold_starts_share_one_cache(cli, own_cache, tmp_path):
    def start(number):
        return cli("run", "-k", "ops/one-then-two", "--out", f"run{number}", env=own_cache)

    with ThreadPoolExecutor(4) as pool:
        assert [result.check["verdict"] for result in pool.map(start, range(4))] == ["match"] * 4
    assert len(list(tmp_path.glob("cache/java-*/"))) == 1


def test_two_runs_cannot_share_a_folder(cli, model, bindings, tmp_path):
    (tmp_path / "parity-run").mkdir()
    holder = os.open(tmp_path / "parity-run", os.O_RDONLY)
    fcntl.flock(holder, fcntl.LOCK_EX)
    cli("check", model).assert_refused(2, "Another run")
    os.close(holder)


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_awkward_paths_in_any_locale(faults, op_library, tmp_path, locale):
    folder = tmp_path / "a dossier é 模型"
    model, library = (
        save(fault_case("plus-one", "java"), folder / "modèle 1.onnx"),
        shutil.copy(faults, folder / "lib é.so"),
    )
    env = {"LC_ALL": locale, "LANG": locale}
    result = run_cli(folder, "check", model.name, "--library", library, "--out", "résultat 1", env=env)
    assert (result.check["id"], result.check["departing"]) == ("model/modèle 1/cpu", ["java"])
    assert set(result.outcomes.values()) == {"ok"}
    assert run_cli(folder, "run", "-k", "path/", "-k", "types/string/in", env=env).status == 0


def test_a_user_who_is_not_root(cli, model, bindings, tmp_path):
    if os.geteuid() != 0:
        assert cli("check", model).status == 0
        return
    # Another user id with no capability, that owns what root installed, as a user owns their home.
    as_user = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
    if subprocess.run([*as_user, "true"], check=False).returncode:
        pytest.skip("root cannot become another user here: user namespaces are off")
    result = run_cli(tmp_path, "run", "-k", "ops/one-then-two", command=[*as_user, *COMMAND])
    assert result.status == 0, result.stdout


def test_a_tensor_past_what_a_binding_carries_is_unsupported(cli, bindings, tmp_path):
    if psutil.virtual_memory().available < 10 << 30:
        pytest.skip("this needs 10 GiB of memory")
    model = save(ones_of_any_size(), tmp_path / "m.onnx")
    result = cli("check", model, "--val-range", f"[{2**31 + 1},{2**31 + 1}]", "-b", "java,dotnet")
    assert result.outcomes == {"java": "unsupported", "dotnet": "unsupported"}


def test_a_soak_of_20_000_checks_holds_memory_and_handles_flat(bindings, op_library, tmp_path):
    class Watch(Progress):
        def update(self, task, state="", done=0, total=0):
            if task == "java" and done in (5000, 20_000):
                processes = [psutil.Process(), *workers()]
                samples.append([(each.memory_info().rss, each.num_fds()) for each in processes])

    def workers():
        return sorted(set(psutil.Process().children()) - earlier, key=lambda each: each.pid)

    earlier, samples, check = set(psutil.Process().children()), [], inference("", one_then_two())
    with WorkerPool(keep_warm=True) as pool:
        checks = [replace(check, id=f"soak/{number}") for number in range(20_000)]
        assert run_checks(checks, [Settings(tmp_path)], pool, Watch()).report.counts == {"match": 20_000}
    # The controller keeps each observation, to judge it.
    allowances = [64 << 20, *[32 << 20] * 3]
    for (rss_before, handles_before), (rss_after, handles_after), allowed in zip(*samples, allowances, strict=True):
        assert handles_after - handles_before <= 4
        assert rss_after - rss_before < allowed
