"""Turns a worker's failure that says nothing about its binding into the error that places the blame."""

from typing import assert_never

from ort_parity.bindings import declaration
from ort_parity.errors import InternalError, MachineError, ParityError
from ort_parity.execute.protocol import Failed
from ort_parity.host.limits import memory_limit_in_force
from ort_parity.host.shortages import shortage_named_in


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


def error_at_start(failure: Failed, log: bytes, binding: str, package_title: str) -> ParityError:
    """The error for a worker that did not get as far as being ready."""
    match failure.blame:
        case "harness":
            return _internal_error(failure, binding)
        case "machine":
            shortage: MachineError | None = MachineError(failure.cause, failure.remedy)
        case "package":
            # The JVM and the CLR each reserve gigabytes, and fail in many ways when a limit forbids that.
            shortage = shortage_named_in(f"{failure.cause}\n{log.decode(errors='replace')}") or memory_limit_in_force()
        case _:
            assert_never(failure.blame)
    if shortage:
        return CannotStartError(f"{package_title} cannot start. {shortage.cause}", shortage.remedy)
    return CannotStartError(
        f"{package_title} cannot load ({' '.join(failure.cause.split())[:400]})",
        f"Choose another release with --ort-version {binding}=VERSION.",
    )


def _internal_error(failure: Failed, binding: str) -> InternalError:
    summary = failure.cause.partition("\n")[0][:300]
    error = InternalError(
        f"{summary}, in the {declaration(binding).title} worker",
        "This is a fault in ort-parity, and says nothing about the binding. Please report it.",
    )
    error.__cause__ = WorkerTracebackError(f"\n{failure.traceback}")
    return error
