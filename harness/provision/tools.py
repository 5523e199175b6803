"""Runs a build tool, and turns its failure into one message."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ort_parity.core.redaction import redact
from ort_parity.errors import MachineError
from ort_parity.host.limits import allocator_variables, memory_limit_in_force
from ort_parity.host.processes import Child, describe_exit
from ort_parity.host.shortages import raise_if_shortage, remedy_for_shortage
from ort_parity.provision.download_faults import DOWNLOAD_FAULTS

_FULL_DISK = re.compile(r"no space left|disk quota exceeded", re.IGNORECASE)
_ERROR_LINE = re.compile(r"\berror\b|because ", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# What MSBuild, uv and Maven put around a message.
_DECORATION = re.compile(r"^.*\.csproj : |^\W+|\[?(ERROR|FATAL)\] | -> \[Help \d\]| \[[^\]]*\.csproj\]")
_LONGEST_QUOTE = 300
# A JVM can then open any path, and a tool's messages are in the English that is looked for in them.
_TOOL_LOCALE = {"LC_ALL": "C.UTF-8", "LANGUAGE": ""}


@dataclass(frozen=True)
class Builder:
    """Where a cache entry is built: `out` becomes `destination`, and `scratch` is thrown away."""

    out: Path
    scratch: Path
    destination: Path

    def run(
        self,
        command: Sequence[str | Path],
        *,
        failure: str,
        remedy: str,
        remedies: Mapping[str, str] | None = None,
        env: Mapping[str, str] | None = None,
        without: Collection[str] = (),
        inquire: Callable[[str], str] = lambda output: "",
    ) -> str:
        """Runs a tool in `scratch`, and returns what it printed. If it fails, keeps its log and raises MachineError.

        `failure` says what could not be done. `remedy` is given unless the log shows a fault of the machine's, or
        has one of the patterns in `remedies`. The tool gets the user's variables less `without`, and `env`.
        For a tool that hides why it failed, `inquire` is given its output and returns more to add to the log.
        """
        import tempfile

        variables = {name: value for name, value in os.environ.items() if name not in without}
        variables |= {**_TOOL_LOCALE, **allocator_variables(), **(env or {})}
        log = Path(f"{self.destination}.log")
        # A file with no name, since the output may hold a feed's password until it is redacted.
        with tempfile.TemporaryFile(dir=self.scratch) as output:
            try:
                status = self._wait_for(command, variables, output)
            except OSError as error:
                raise_if_shortage(error, failure)
                raise MachineError(
                    f"{failure} ({command[0]} cannot be started: {error.strerror})",
                    "Check that it is a program, on a file system that lets programs run.",
                ) from None
            output.seek(0)
            text = _COLOUR.sub("", output.read().decode(errors="replace"))
        if status == 0:
            log.unlink(missing_ok=True)
            return text
        # A JVM repeats its options, which may hold a secret of any name and shape.
        text = redact(re.sub(r"(?m)^(NOTE: )?Picked up .*\n", "", text) + inquire(text))
        log.write_text(text, encoding="utf-8")
        lines = [line for line in text.splitlines() if line.strip()]
        cause, remedy = _explain(lines or [f"the tool {describe_exit(status)}"], failure, remedy, remedies or {})
        raise MachineError(cause, f"{remedy} Log: {log}")

    def _wait_for(self, command: Sequence[str | Path], env: Mapping[str, str], output: IO[bytes]) -> int:
        child = Child(command, env, output, cwd=self.scratch, inherit=False)
        try:
            return child.process.wait()
        finally:
            child.kill()


def variables_like(pattern: str) -> list[str]:
    """The names of the user's variables that match the pattern as a whole."""
    return [name for name in os.environ if re.fullmatch(pattern, name)]


def _explain(lines: Sequence[str], failure: str, remedy: str, remedies: Mapping[str, str]) -> tuple[str, str]:
    """The cause, with the most telling line of the tool's output, and the remedy."""
    # These come first, because tools word them as a failed download.
    for line in lines:
        if _FULL_DISK.search(line):
            return f"{failure} ({_quote(line)})", "Free some space, or set ORT_PARITY_CACHE to a folder that has it."
        shortage_remedy = remedy_for_shortage(line)
        if shortage_remedy:
            return f"{failure} ({_quote(line)})", shortage_remedy
    for fault in DOWNLOAD_FAULTS:
        evidence = _first_with(fault.wording, lines)
        if evidence:
            return f"{failure}, because {fault.cause} ({_quote(evidence, fault.wording)})", fault.remedy
    for wording, own_remedy in remedies.items():
        evidence = _first_with(wording, lines)
        if evidence:
            return f"{failure} ({_quote(evidence, wording)})", own_remedy
    first_error = next(filter(_ERROR_LINE.search, lines), lines[-1])
    # Under a limit on memory, tools fail in many ways that do not name it.
    if memory_limit_in_force():
        remedy = f"{remedy} Or else raise the limit on memory (`ulimit -v`, `ulimit -d`)."
    return f"{failure} ({_quote(first_error)})", remedy


def _first_with(wording: str, lines: Sequence[str]) -> str | None:
    return next((line for line in lines if re.search(wording, line, re.IGNORECASE)), None)


def _quote(line: str, wording: str = "") -> str:
    """The line's message. Of a long one, the part that has this wording."""
    message = _DECORATION.sub("", line).strip()
    found = re.search(wording, message, re.IGNORECASE)
    if found and found.end() > _LONGEST_QUOTE:
        return "..." + message[found.end() - _LONGEST_QUOTE // 2 :][:_LONGEST_QUOTE]
    return message[:_LONGEST_QUOTE]
