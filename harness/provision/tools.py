"""Runs a build tool, and turns its failure into one message."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ort_parity.core.redaction import redact
from ort_parity.errors import MachineError
from ort_parity.host.processes import Child, describe_exit
from ort_parity.host.shortages import raise_if_shortage, remedy_for_shortage

_NETWORK_FAULT = re.compile(
    r"dns error|failed to lookup|connection (refused|reset|closed)|unknown ?host|network is unreachable|timed out"
    r"|error sending request|NU1301|could not transfer|failure in name resolution|name or service not known",
    re.IGNORECASE,
)
_FULL_DISK = re.compile(r"no space left|disk quota exceeded", re.IGNORECASE)
_ERROR_LINE = re.compile(r"\berror\b|because ", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# What MSBuild, uv and Maven put around a message.
_DECORATION = re.compile(r"^.*\.csproj : |^\W+|\[ERROR\] |ERROR\] | -> \[Help \d\]| \[[^\]]*\.csproj\]")
_LONGEST_QUOTE = 300


@dataclass(frozen=True)
class Builder:
    """Where a cache entry is built: `out` becomes `destination`, and `scratch` is thrown away."""

    out: Path
    scratch: Path
    destination: Path

    def run(
        self, command: Sequence[str | Path], *, failure: str, remedy: str, env: Mapping[str, str] | None = None
    ) -> None:
        """Runs a tool in `scratch`. If it fails, keeps its log and raises MachineError.

        `failure` says what could not be done. `remedy` is given unless the log shows a better one.
        """
        import tempfile

        log = Path(f"{self.destination}.log")
        # A file with no name, since the output may hold a feed's password until it is redacted.
        with tempfile.TemporaryFile(dir=self.scratch) as output:
            try:
                status = self._wait_for(command, env or {}, output)
            except OSError as error:
                raise_if_shortage(error, failure)
                raise MachineError(
                    f"{failure} ({command[0]} cannot be started: {error.strerror})",
                    "Check that it is a program, on a file system that lets programs run.",
                ) from None
            if status == 0:
                log.unlink(missing_ok=True)
                return
            output.seek(0)
            text = redact(_COLOUR.sub("", output.read().decode(errors="replace")))
        log.write_text(text, encoding="utf-8")
        lines = [line for line in text.splitlines() if line.strip()]
        cause, remedy = _explain(lines or [f"the tool {describe_exit(status)}"], failure, remedy)
        raise MachineError(cause, f"{remedy} Log: {log}")

    def _wait_for(self, command: Sequence[str | Path], env: Mapping[str, str], output: IO[bytes]) -> int:
        child = Child(command, env, output, cwd=self.scratch)
        try:
            return child.process.wait()
        finally:
            child.kill()


def _explain(lines: Sequence[str], failure: str, remedy: str) -> tuple[str, str]:
    """The cause, with the most telling line of the tool's output, and the remedy."""
    # These come first, because tools word them as a failed download.
    for line in lines:
        if _FULL_DISK.search(line):
            return f"{failure} ({_quote(line)})", "Free some space, or set ORT_PARITY_CACHE to a folder that has it."
        shortage_remedy = remedy_for_shortage(line)
        if shortage_remedy:
            return f"{failure} ({_quote(line)})", shortage_remedy
    for line in lines:
        if _NETWORK_FAULT.search(line):
            return (
                f"{failure}, because its registry cannot be reached ({_quote(line)})",
                "The first run needs the network: connect, or set a mirror as docs/provisioning.md describes.",
            )
    first_error = next(filter(_ERROR_LINE.search, lines), lines[-1])
    return f"{failure} ({_quote(first_error)})", remedy


def _quote(line: str) -> str:
    return _DECORATION.sub("", line).strip()[:_LONGEST_QUOTE]
