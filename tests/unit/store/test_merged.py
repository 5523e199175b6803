"""A merged folder holds what its runs' records name, and neither secrets nor files from elsewhere."""

import shutil

import pytest

from ort_parity.core.observation import Observation
from ort_parity.execute.supervisor import LoggedObservation
from ort_parity.store.merged import copy_runs
from ort_parity.store.reader import open_runs
from ort_parity.store.records import Runtime
from support import ROOT
from support.run_folders import all_bytes, forge, tree, write_run

SECRET = "Picked up JAVA_TOOL_OPTIONS: -Dx.password=hunter2 from https://me:hunter2@feed/"


def merged(run):
    out = run.with_name("out")
    out.mkdir()
    copy_runs(open_runs(run), out)
    return out


def test_a_run_is_copied_whole_and_without_the_users_files(tmp_path):
    write_run(tmp_path / "a")
    own = tree(tmp_path / "a")
    (subfolder,) = (tmp_path / "a/files").iterdir()
    for path in (tmp_path / "a/logs/train-20270102.log", subfolder / "mine.bin"):
        path.write_text("mine")
    assert tree(merged(tmp_path / "a") / "merged/1") == own


def test_format_1_is_copied_whole_and_stays_format_1(tmp_path):
    old = shutil.copytree(ROOT / "tests/data/format-1/run", tmp_path / "old")
    out = merged(old)
    assert tree(out) == tree(old)
    for copy, original in zip(open_runs(out), open_runs(old), strict=True):
        assert (copy.header.format, bool(copy.header.seal)) == (1, True)
        assert (copy.checks, copy.lines) == (original.checks, original.lines)


@pytest.mark.parametrize("pattern", ["logs", "logs/java*", "files", "files/*", "files/*/model.onnx", "files/*/*.bin"])
def test_no_link_is_followed(tmp_path, pattern):
    run = tmp_path / "a"
    write_run(run)
    (path,) = run.glob(pattern)
    private = path.rename(tmp_path / "private")
    for file in [private, *private.rglob("*")]:
        if file.is_file():
            file.write_text("private")
    path.symlink_to(private)
    (opened,) = open_runs(run)
    assert "private" not in "".join(opened.read_log(line.log) for line in opened.all_lines())
    assert b"private" not in all_bytes(merged(run))


def test_no_secret_is_written(tmp_path):
    writer = write_run(tmp_path / "a", sealed=False, command=["ort-parity", SECRET], lacks={"cuda": SECRET})
    logged = LoggedObservation(Observation("crash", message=SECRET), SECRET.encode())
    writer.add_runtime(Runtime("java", problem=SECRET, platform="gpu"))
    writer.add_observation("ops/add", "java", logged, 0)
    writer.add_exit_fault("java", logged)
    assert b"hunter2" not in all_bytes(tmp_path / "a")
    (opened,) = open_runs(tmp_path / "a")
    assert (writer.run.header, writer.run.lines) == (opened.header, opened.lines)
    assert opened.lines["ops/add"][-1].observation.message == SECRET.replace("me:", "").replace("hunter2", "***")


def test_the_secrets_in_an_older_folder_are_not_read_or_copied(tmp_path):
    run = tmp_path / "a"
    write_run(run)
    forge(run, "header.runtimes.0.problem", SECRET)
    forge(run, "header.command", [SECRET])
    forge(run, "observations.0.observation.message", SECRET)
    for log in (run / "logs").iterdir():
        log.write_text(SECRET)
    (opened,) = open_runs(run)
    assert "hunter2" not in repr((opened.header, opened.lines, opened.read_log(opened.all_lines()[0].log)))
    out = merged(run)
    assert b"hunter2" not in all_bytes(out)
    assert open_runs(out)[0].header.seal
