"""A worker that does not start is blamed on its release only if the release is the cause."""

import pytest

from ort_parity.execute.failures import error_at_start
from ort_parity.execute.protocol import Failed
from ort_parity.provision.tools import variables_like

LINK_ERROR = "java.lang.UnsatisfiedLinkError: /x/libonnxruntime.so: "
NOT_THERE = ": cannot open shared object file: No such file or directory"


@pytest.fixture(autouse=True)
def plain_machine(monkeypatch):
    for name in variables_like(r"\w*JAVA\w*OPTIONS|DOTNET_\w+|LD_PRELOAD"):
        monkeypatch.delenv(name)


def remedy_for(binding, cause, log="", **keywords):
    return error_at_start(Failed("package", cause), log.encode(), binding, "The package", **keywords).remedy


@pytest.mark.parametrize(
    ("binding", "cause", "remedy"),
    [
        ("java", LINK_ERROR + "undefined symbol: x", "Choose another release"),
        ("dotnet", f"DllNotFoundException: /x/libonnxruntime.dll.so{NOT_THERE}", "Choose another release"),
        ("python", "ImportError: numpy.core.multiarray failed to import", "Choose another release"),
        ("java", f"{LINK_ERROR}libstdc++.so.6{NOT_THERE}", "Install it"),
        ("java", LINK_ERROR + "/lib/libstdc++.so.6: version `GLIBCXX_3.4.30' not found", "Update that library"),
        ("python", "the process was killed by SIGILL: ", "processor"),
        ("python", "it hung: ", "import onnxruntime"),
        ("java", "the process exited with status 1: Could not determine current working directory", "Change to"),
        ("java", "RuntimeError: Unable to start JVM", "JAVA_HOME"),
        ("dotnet", "ClrError: 0x80008096", "DOTNET_ROOT"),
    ],
)
def test_the_remedy_fits_the_cause(binding, cause, remedy):
    assert remedy in remedy_for(binding, cause)


def test_options_that_only_mention_the_package_do_not_blame_it(monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Dai.onnxruntime.x -Xmx1q")
    log = "Picked up JAVA_TOOL_OPTIONS: -Dai.onnxruntime.x -Xmx1q\nInvalid maximum heap size: -Xmx1q"
    assert remedy_for("java", "RuntimeError: Unable to start JVM", log) == "Correct or unset JAVA_TOOL_OPTIONS."


def test_no_release_would_replace_the_users_own_build():
    assert "your own package" in remedy_for("java", LINK_ERROR + "undefined symbol: x", is_published=False)
