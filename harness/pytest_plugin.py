"""The `parity` fixture, and suites collected as tests. Imports the rest of ort-parity only when one is used."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ort_parity.errors import ParityError, WorkerExitError

if TYPE_CHECKING:
    from ort_parity.api import Parity

_PARITY = pytest.StashKey["Parity"]()
# A message for each Parity whose workers crashed or hung at exit: this process's, or under xdist each worker's.
_EXIT_FAULTS = pytest.StashKey[list[str]]()
# The key under which an xdist worker sends those to the controller.
_EXIT_FAULTS_OUTPUT = "ort_parity_exit_faults"
# Either way of writing an array of tables: [[model]], or model = [{...}].
_MODEL_TABLE = re.compile(rb"^\W*(\[\[\W*model\W*\]\]|model\W*=\s*\[\s*(#.*\s*)*\{)", re.MULTILINE)


def pytest_addoption(parser: pytest.Parser) -> None:
    """Adds the plugin's flags."""
    add = parser.getgroup("ort-parity").addoption
    add("--parity-bindings", metavar="BINDING,...", help="the bindings to compare (default: all of them)")
    add("--parity-ort-version", metavar="VERSION", help="the ONNX Runtime release to run")
    add("--parity-locale", metavar="NAME", help="the locale to run in (default: the environment's)")


@pytest.fixture(scope="session")
def _ort_parity(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> "Parity":
    """The process's one Parity. Suites ask for it by this name, since a project may have its own `parity`."""
    from ort_parity.api import Parity

    if _PARITY not in pytestconfig.stash:
        pytestconfig.stash[_PARITY] = Parity(
            bindings=pytestconfig.getoption("--parity-bindings"),
            ort_version=pytestconfig.getoption("--parity-ort-version"),
            locale=pytestconfig.getoption("--parity-locale"),
            out=tmp_path_factory.mktemp("parity"),
        )
    return pytestconfig.stash[_PARITY]


@pytest.fixture(scope="session")
def parity(_ort_parity: "Parity") -> "Parity":
    """Runs models in ONNX Runtime's bindings, on workers that stay warm: `parity.check("m.onnx").assert_parity()`."""
    return _ort_parity


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    """Closes the Parity, and fails the session if a worker failed at exit.

    A fixture's teardown would not do: its failure is put down to the last test, and excused if that is an xfail.
    """
    config = session.config
    faults = config.stash.setdefault(_EXIT_FAULTS, [])
    if _PARITY in config.stash:
        try:
            config.stash[_PARITY].close()
        except WorkerExitError as fault:
            faults.append(str(fault))
    if not faults:
        return
    if hasattr(config, "workeroutput"):
        config.workeroutput[_EXIT_FAULTS_OUTPUT] = faults
    elif session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """Takes in the faults of an xdist worker that has finished. One that crashed has no output."""
    faults = getattr(node, "workeroutput", {}).get(_EXIT_FAULTS_OUTPUT, [])
    node.config.stash.setdefault(_EXIT_FAULTS, []).extend(faults)


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    """Says why the session failed, though its tests may all have passed."""
    faults = config.stash.get(_EXIT_FAULTS, [])
    if faults:
        terminalreporter.section("FAILED: ort-parity, at exit", red=True, bold=True)
    for fault in faults:
        terminalreporter.line(fault)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "SuiteFile | None":
    """Collects a suite.toml that has a model. Some other tool's is left alone."""
    if not file_path.name.endswith("suite.toml"):
        return None
    from ort_parity.core.git_lfs import is_lfs_pointer

    # A Git LFS pointer may stand for a suite, whose tests must not vanish in silence. Reading it then says so.
    if _MODEL_TABLE.search(file_path.read_bytes()) or is_lfs_pointer(file_path):
        return SuiteFile.from_parent(parent, path=file_path)
    return None


class SuiteFile(pytest.File):
    """A suite, with a test for each of its checks."""

    def collect(self) -> Iterator[pytest.Item]:
        """Reads the suite, and none of its models."""
        from ort_parity.commands.plans import Invocation, list_ids

        try:
            ids = list_ids(str(self.path), Invocation({}))
        except ParityError as error:
            raise self.CollectError(str(error)) from None
        for id in ids:
            yield SuiteCheck.from_parent(self, name=id, callobj=_run_suite_check)


class SuiteCheck(pytest.Function):
    """One check of a suite. It is a Function, since no other kind of test can ask for a fixture."""

    def reportinfo(self) -> tuple[Path, int, str]:
        """Points at the suite, and not at the function behind it."""
        return self.path, 0, self.name


def _run_suite_check(_ort_parity: "Parity", request: pytest.FixtureRequest) -> None:
    try:
        _ort_parity.run(request.node.path, select=request.node.name).assert_parity()
    except (ParityError, AssertionError) as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
