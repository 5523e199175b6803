"""A tool's failure becomes one message, with the right cause and no password."""

import pytest

from ort_parity.errors import MachineError
from ort_parity.provision.tools import Builder


@pytest.fixture
def builder(tmp_path):
    (tmp_path / "scratch").mkdir()
    return Builder(tmp_path / "out", tmp_path / "scratch", tmp_path / "entry")


def failure_of(builder, command):
    with pytest.raises(MachineError) as raised:
        builder.run(command, failure="Cannot fetch it", remedy="Choose another.")
    return raised.value


def failing_with(output):
    return ["sh", "-c", 'printf %s "$0"; exit 1', output]


@pytest.mark.parametrize(
    ("output", "cause", "remedy"),
    [
        ("note\n\x1b[31m[ERROR] no such jar -> [Help 1]\nbye", "Cannot fetch it (no such jar)", "Choose another."),
        ("", "Cannot fetch it (the tool exited with status 1)", "Choose another."),
        ("error: failed\ndns error: no address", "its registry cannot be reached (dns error", "needs the network"),
        ("error sending request\nToo many open files (os error 24)", "it (Too many open files", "ulimit -n"),
        ("Could not transfer x: java.lang.OutOfMemoryError", "it (Could not transfer", "Free some memory"),
        ("Could not transfer x: No space left on device", "it (Could not transfer", "Free some space"),
    ],
)
def test_the_cause_is_the_most_telling_line(builder, output, cause, remedy):
    error = failure_of(builder, failing_with(output))
    assert cause in error.cause
    assert remedy in error.remedy


def test_a_feeds_password_reaches_neither_the_message_nor_the_cache(builder, tmp_path):
    # Placed so that cutting the line short first would leave half of the password.
    line = f"error: {'x' * 272} https://me:hunter2hunter2@feed.invalid/simple"
    error = failure_of(builder, failing_with(line))
    assert "hunter2" not in str(error)
    assert "feed.invalid/simple" in (tmp_path / "entry.log").read_text()
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and "hunter2" in path.read_text()]


def test_a_tool_that_cannot_start_is_no_fault_of_the_cache(builder, tmp_path):
    (tmp_path / "tool").touch()
    assert "tool cannot be started: Permission denied" in failure_of(builder, [tmp_path / "tool"]).cause


def test_success_removes_an_earlier_log(builder, tmp_path):
    failure_of(builder, failing_with("error"))
    builder.run(["true"], failure="", remedy="")
    assert not (tmp_path / "entry.log").exists()
