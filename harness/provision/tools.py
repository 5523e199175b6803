"""Runs a build tool, and turns its failure into one message."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ort_parity.errors import MachineError
from ort_parity.host.processes import Child, describe_exit

_NETWORK_FAULT = re.compile(
    r"dns error|failed to lookup|connection (refused|reset|closed)|unknown ?host|network is unreachable|timed out"
    r"|error sending request|NU1301|could not transfer|failure in name resolution|name or service not known",
    re.IGNORECASE,
)
_ERROR_LINE = re.compile(r"\berror\b|because |no space left", re.IGNORECASE)
_DECORATION = re.compile(r"\x1b\[[0-9;]*m|^.*\.csproj : |^\W+|\[ERROR\] |ERROR\] | -> \[Help \d\]| \[[^\]]*\.csproj\]")


@dataclass(frozen=True)
class Builder:
    """Where a cache entry is built: `out` becomes `destination`, and `scratch` is thrown away."""

    out: Path
    scratch: Path
    destination: Path

    def run(
        self, command: Sequence[str | Path], *, failure: str, remedy: str, env: Mapping[str, str] | None = None
    ) -> None:
        log = Path(f"{self.destination}.log")
        with log.open("wb") as output:
            child = Child(command, env or {}, output, cwd=self.scratch)
            try:
                status = child.process.wait()
            finally:
                child.kill()
        if status == 0:
            log.unlink()
            return
        lines = [line for line in log.read_text(errors="replace").splitlines() if line.strip()]
        lines = lines or [f"the tool {describe_exit(status)}"]
        if telling := [line for line in lines if _NETWORK_FAULT.search(line)]:
            failure += ", because its registry cannot be reached"
            remedy = "The first run needs the network: connect, or set a mirror as docs/provisioning.md describes."
        line = (telling or [line for line in lines if _ERROR_LINE.search(line)] or lines[-1:])[0]
        raise MachineError(f"{failure} ({_DECORATION.sub('', line).strip()[:300]})", f"{remedy} Log: {log}")
