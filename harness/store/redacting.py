"""Removes secrets from the free text in records.

Values and options are left alone: they are what is compared, and masking them could hide a difference.
"""

from typing import TypeVar

from msgspec.structs import replace

from ort_parity.core.redaction import Redactor
from ort_parity.store.records import ExitFault, Header, ObservationLine

Line = TypeVar("Line", ObservationLine, ExitFault)


def redact_header(header: Header, redactor: Redactor) -> None:
    """Changes the header in place."""
    header.command = [redactor.redact(word) for word in header.command]
    header.lacks = {provider: redactor.redact(text) for provider, text in header.lacks.items()}
    header.runtimes = [replace(runtime, problem=redactor.redact(runtime.problem)) for runtime in header.runtimes]
    header.exit_faults = [redacted_line(fault, redactor) for fault in header.exit_faults]


def redacted_line(line: Line, redactor: Redactor) -> Line:
    """The line with no secret in its observation's message."""
    if not line.observation.message:
        return line
    return replace(line, observation=replace(line.observation, message=redactor.redact(line.observation.message)))
