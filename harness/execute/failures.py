"""Turns a worker's failure that says nothing about its binding into the error that places the blame."""

import os
import re
from typing import assert_never

from ort_parity.bindings import declaration
from ort_parity.core.redaction import redact
from ort_parity.errors import InternalError, MachineError, ParityError, listing
from ort_parity.execute.protocol import Failed
from ort_parity.execute.recipes import StartFaults, recipe
from ort_parity.host.limits import memory_limit_in_force
from ort_parity.host.shortages import shortage_named_in
from ort_parity.host.start_faults import lack_named_in
from ort_parity.provision.tools import variables_like


class CannotStartError(MachineError):
    """One binding's worker does not start. The other bindings can still run."""


class WorkerTracebackError(Exception):
    """Carries a worker's traceback, as the cause of the error that the controller raises."""


def error_in_worker(failure: Failed, binding: str) -> ParityError:
    """The error that ends a run, for a worker that had started and could not go on."""
    match failure.blame:
        case "machine":
            return MachineError(failure.cause, failure.remedy)
        case "harness" | "package":
            return _internal_error(failure, binding)
        case _:
            assert_never(failure.blame)


def error_at_start(
    failure: Failed, log: bytes, binding: str, package_title: str, *, is_published: bool = True
) -> ParityError:
    """The error for a worker that did not get as far as being ready.

    `is_published` is False for the user's own package or native build, which no other release would replace.
    """
    match failure.blame:
        case "harness":
            return _internal_error(failure, binding)
        case "machine":
            return CannotStartError(f"{package_title} cannot start. {failure.cause}", failure.remedy)
        case "package":
            pass
        case _:
            assert_never(failure.blame)
    faults = recipe(binding).START_FAULTS
    # A runtime that fails says why in the log, and its bridge passes on only a number.
    printed = _without_noise(redact(log.decode(errors="replace")))
    text = f"{_without_noise(failure.cause)}\n{printed}"
    cannot_start = f"{package_title} cannot start."
    lack = shortage_named_in(text) or lack_named_in(text)
    if not re.search(faults.package_wording, text):
        cause = lack.cause if lack else f"Its runtime fails ({_quote(printed or failure.cause)})"
        return CannotStartError(f"{cannot_start} {cause}", _remedy_for_runtime(faults, lack))
    if lack:
        return CannotStartError(f"{cannot_start} {lack.cause}", lack.remedy)
    remedy = "Check your own package or native build, or build it again."
    if is_published:
        remedy = f"Choose another release with --ort-version {binding}=VERSION."
    return CannotStartError(f"{package_title} cannot load ({_quote(failure.cause)})", remedy)


def _remedy_for_runtime(faults: StartFaults, lack: MachineError | None) -> str:
    """For a runtime that failed before it came to the package. Any of the user's settings for it may be why."""
    chosen = listing(sorted(name for name in variables_like(f"{faults.variables}|LD_PRELOAD") if os.environ[name]))
    # The JVM and the CLR fail in many ways when a limit forbids what they reserve.
    limit = memory_limit_in_force()
    if lack:
        remedy = lack.remedy
    elif limit:
        remedy = f"{limit.cause}, it seems. {limit.remedy}"
    else:
        return f"Correct or unset {chosen}." if chosen else faults.remedy
    return f"{remedy} Or else correct or unset {chosen}." if chosen else remedy


def _without_noise(log: str) -> str:
    """The log less its stack frames, and the lines in which a runtime repeats its options."""
    return re.sub(r"(?m)(^\s+at |(NOTE: )?Picked up \w*JAVA\w*OPTIONS).*", "", log).strip()


def _quote(text: str) -> str:
    return " ".join(text.split())[:400]


def _internal_error(failure: Failed, binding: str) -> InternalError:
    summary = failure.cause.partition("\n")[0][:300]
    error = InternalError(
        f"{summary}, in the {declaration(binding).title} worker",
        "This is a fault in ort-parity, and says nothing about the binding. Please report it.",
    )
    error.__cause__ = WorkerTracebackError(f"\n{failure.traceback}")
    return error
