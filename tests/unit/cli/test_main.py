"""Exit status 1 means a difference and nothing else, and a failure leaves no earlier pass standing."""

import errno
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from ort_parity.cli import list as list_command
from ort_parity.cli import report as report_command
from ort_parity.cli import run as run_command
from ort_parity.core.report_files import REPORT_FILES
from ort_parity.errors import InputError, InternalError, MachineError, reading
from ort_parity.store.folder import locked
from support import COMMAND, ROOT
from support.in_process import call_main

EARLIER = '{"parity": true}'


@pytest.fixture
def main(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return lambda *arguments: call_main(capsys, *arguments)


def raising(error):
    def execute(arguments):
        raise error

    return execute


def earlier_run(folder):
    folder.mkdir(parents=True)
    shutil.copy(next((ROOT / "tests/data/format-1").rglob("checks.jsonl")).with_name("run.json"), folder)
    for name in (*REPORT_FILES, "checks.jsonl"):
        (folder / name).write_text(EARLIER)
    return folder


def is_untouched(folder):
    return all((folder / name).read_text() == EARLIER for name in REPORT_FILES)


def assert_replaced(folder, status):
    report = json.loads((folder / "report.json").read_text())
    assert (report["parity"], report["exit_status"]) == (False, status)
    assert all((folder / name).read_text() != EARLIER for name in REPORT_FILES)
    assert (folder / "checks.jsonl").read_text() == EARLIER


def damaged_for_want_of_descriptors():
    error = InputError("It is damaged", "Copy it afresh.")
    error.__context__ = OSError(errno.EMFILE, "Too many open files")
    return error


@pytest.mark.parametrize(
    ("error", "status", "fragment"),
    [
        (OSError(errno.EMFILE, "Too many open files"), 3, "ulimit -n"),
        (OSError(errno.ENOSPC, "No space left on device"), 3, "Free some space"),
        (OSError(errno.EAGAIN, "Resource temporarily unavailable"), 3, "ulimit"),
        (MemoryError(), 3, "out of memory"),
        (RuntimeError("can't start new thread"), 3, "memory"),
        (ImportError("libx.so: failed to map segment from shared object"), 3, "memory"),
        (damaged_for_want_of_descriptors(), 3, "ulimit -n"),
        (OSError(errno.ENAMETOOLONG, "File name too long", "x"), 2, "too long"),
        (MachineError("No feed at https://me:hunter2@example.test/", "Fix it."), 3, "***"),
        (KeyboardInterrupt(), 130, "interrupted"),
        (KeyError("x"), 4, "ort-parity itself"),
        (SystemExit(1), 4, "ort-parity itself"),
    ],
)
def test_blame_is_placed(main, monkeypatch, error, status, fragment):
    monkeypatch.setattr(list_command, "execute", raising(error))
    main("list").assert_refused(status, fragment)


def test_our_own_fault_leaves_its_whole_traceback_in_a_log(main, monkeypatch):
    error = InternalError("A step is unknown", "Report it.")
    error.__cause__ = ValueError("at https://me:hunter2@example.test/")
    error.add_note("the worker's traceback")
    monkeypatch.setattr(list_command, "execute", raising(error))
    result = main("list")
    result.assert_refused(4, "A step is unknown")
    log = Path(result.stderr.split()[-1]).read_text()
    assert all(part in log for part in ("ValueError", "the worker's traceback", "in execute"))
    assert "hunter2" not in log


@pytest.mark.parametrize(
    ("error", "blamed"),
    [
        (OSError(errno.ENOENT, "No such file"), InputError),
        (OSError(errno.EMFILE, "Too many open files"), MachineError),
        (MemoryError(), MachineError),
    ],
)
def test_a_file_is_not_blamed_for_the_machine(error, blamed):
    with pytest.raises(blamed, match=r"m\.onnx"), reading("model", "m.onnx"):
        raise error


@pytest.mark.parametrize(
    ("arguments", "replaced"),
    [
        (["check", "m.onnx", "--atoll", "1"], ["parity-run"]),
        (["bench", "--out=mine"], ["mine"]),
        (["report", "nowhere", "--out", "mine"], ["mine"]),
        (["run", "nowhere.toml", "--gather", "all", "-bjava"], ["all/java", "all/report"]),
        (["report", "nowhere"], []),
        (["list", "--out", "mine"], []),
        (["check", "--frobnicate", "--help"], []),
    ],
)
def test_a_failure_replaces_the_reports_that_it_was_to_write(main, tmp_path, arguments, replaced):
    folders = {name: earlier_run(tmp_path / name) for name in ("parity-run", "mine", "all/java", "all/report")}
    main(*arguments)
    for name, folder in folders.items():
        if name in replaced:
            assert_replaced(folder, 2)
        else:
            assert is_untouched(folder)


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt(), 130), (MemoryError(), 3), (KeyError(), 4)])
def test_any_failure_replaces_them(main, tmp_path, monkeypatch, error, status):
    folder = earlier_run(tmp_path / "parity-run")
    monkeypatch.setattr(run_command, "execute", raising(error))
    main("run")
    assert_replaced(folder, status)


def test_a_folder_that_is_locked_or_is_no_run_is_left_alone(main, tmp_path):
    folder = earlier_run(tmp_path / "parity-run")
    with locked(folder, wait=False):
        main("check")
    (folder / "run.json").unlink()
    main("check")
    assert is_untouched(folder)


def test_a_report_that_the_command_has_just_written_stays(main, tmp_path, monkeypatch):
    folder = earlier_run(tmp_path / "mine")

    def write_and_fail(arguments):
        for name in REPORT_FILES:
            (folder / "new").write_text("new")
            (folder / "new").replace(folder / name)
        raise MemoryError

    monkeypatch.setattr(report_command, "execute", write_and_fail)
    assert main("report", "mine", "--out", "mine").status == 3
    assert (folder / "report.json").read_text() == "new"


def in_shell(script, folder, **env):
    """Runs the script with the command as "$@"."""
    command = ["bash", "-c", script, "bash", *COMMAND]
    return subprocess.run(command, cwd=folder, env=os.environ | env, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ('"$@" --help >/dev/full', 3),
        ('"$@" --help >&-', 0),
        ('"$@" chek 2>&-', 2),
        ('"$@" chek 2>/dev/full', 2),
        ('ulimit -v 100000; "$@" list', 3),
    ],
)
def test_a_broken_stream_or_a_low_limit_is_no_difference(tmp_path, script, status):
    done = in_shell(script, tmp_path)
    assert (done.returncode, done.stdout) == (status, "")
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("status", [0, 1])
def test_a_reader_that_stops_early_changes_no_verdict(status):
    script = (
        "import sys; from ort_parity.cli import main as cli;"
        f"cli._dispatch = lambda argv: print('x' * 10**6) or {status}; sys.exit(cli.main())"
    )
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-c", script], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (status, b"")


@pytest.mark.parametrize("name", ["onnx.py", "msgspec/__init__.py", "dataclasses.py"])
def test_a_file_that_hides_a_dependency_is_named(tmp_path, name):
    (tmp_path / "mine" / name).parent.mkdir(parents=True)
    (tmp_path / "mine" / name).write_text("raise SystemExit(1)")
    done = in_shell('"$@" check m.onnx', tmp_path, PYTHONPATH="mine")
    assert done.returncode == 3
    assert f"mine/{name} hides" in done.stderr
