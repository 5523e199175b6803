"""The `parity` fixture, and suites collected as tests. Imports the rest of ort-parity only when one is used."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ort_parity.api import Parity

_PARITY = pytest.StashKey["Parity"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("ort-parity").addoption
    add("--parity-bindings", metavar="python,java,dotnet", help="the bindings to compare (default: all three)")
    add("--parity-ort-version", metavar="VERSION", help="the ONNX Runtime release to run")


def _shared_parity(config: pytest.Config) -> "Parity":
    """One for the process, so that under xdist each worker has its own."""
    if _PARITY not in config.stash:
        import tempfile

        from ort_parity.api import Parity

        # Under pytest's own temporary folder, of which it keeps the last few.
        factory = getattr(config, "_tmp_path_factory", None)
        config.stash[_PARITY] = Parity(
            bindings=config.getoption("--parity-bindings"),
            ort_version=config.getoption("--parity-ort-version"),
            out=factory.mktemp("parity") if factory else tempfile.mkdtemp(prefix="parity-"),
        )
        config.add_cleanup(config.stash[_PARITY].close)
    return config.stash[_PARITY]


@pytest.fixture(scope="session")
def parity(pytestconfig: pytest.Config) -> "Parity":
    """Runs models in ONNX Runtime's bindings, on workers that stay warm: `parity.check("m.onnx").assert_parity()`."""
    return _shared_parity(pytestconfig)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> "SuiteFile | None":
    # Some other tool's suite.toml is left alone.
    if file_path.name.endswith("suite.toml") and re.search(rb"(?m)^\W*\[\[\s*model\s*\]\]", file_path.read_bytes()):
        return SuiteFile.from_parent(parent, path=file_path)
    return None


class SuiteFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from ort_parity.errors import ParityError
        from ort_parity.suites.suite_file import read_suite

        try:
            entries = read_suite(self.path).entries
        except ParityError as error:
            raise self.CollectError(str(error)) from None
        for id in (entry.spec.check_id(provider) for entry in entries for provider in entry.providers):
            yield SuiteCheck.from_parent(self, name=id)


class SuiteCheck(pytest.Item):
    def runtest(self) -> None:
        from ort_parity.errors import ParityError

        try:
            _shared_parity(self.config).run(self.path, select=self.name).assert_parity()
        except (ParityError, AssertionError) as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
