"""Removes secrets from the free text in records.

Values and options are left alone: they are what is compared, and masking them could hide a difference.
"""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from msgspec.structs import replace

from ort_parity.core.redaction import Redactor
from ort_parity.store.records import ExitFault, Header, ObservationLine, StoredCheck

Line = TypeVar("Line", ObservationLine, ExitFault)


def redact_header(header: Header, redactor: Redactor) -> None:
    """Changes the header in place."""
    header.command = [redactor.redact(word) for word in header.command]
    header.locale_problems = [redactor.redact(text) for text in header.locale_problems]
    header.lacks = {provider: redactor.redact(text) for provider, text in header.lacks.items()}
    header.runtimes = [replace(runtime, problem=redactor.redact(runtime.problem)) for runtime in header.runtimes]
    header.exit_faults = [redacted_line(fault, redactor) for fault in header.exit_faults]


def redacted_line(line: Line, redactor: Redactor, fragments: Iterable[str] = ()) -> Line:
    """The line with no secret in its observation's messages. `fragments` are what the judge will look for in it."""
    seen = line.observation
    if not seen.message and not seen.rejected:
        return line
    rejected = {label: replace(each, message=redactor.redact(each.message)) for label, each in seen.rejected.items()}
    message = redactor.redact(seen.message, fragments)
    return replace(line, observation=replace(seen, message=message, rejected=rejected))


def fragments_for(header: Header, check: StoredCheck) -> Iterator[str]:
    """The text that a verdict can rest on. A secret with such a value, as in KEY=UNDEFINED, must not mask it."""
    if check.expect and check.expect.failure:
        yield check.expect.failure.fragment
    for entry in header.known:
        yield from (prediction.fragment for prediction in entry.expect)
        yield from (symptom.fragment for symptom in entry.symptoms)
