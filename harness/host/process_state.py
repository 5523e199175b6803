"""Reads the settings that hold for a whole process or thread, and that any native code can change."""

import ctypes
import locale
import os
import resource
import signal
from typing import NamedTuple

_LIBC = ctypes.CDLL(None)
_LIBM = ctypes.CDLL("libm.so.6")
_LIBC.uselocale.restype = _LIBC.initstate.restype = _LIBC.seed48.restype = ctypes.c_void_p
_RAND_STATE_BYTES = 128
_DRAND48_STATE_BYTES = 6
_VARIABLES = ctypes.POINTER(ctypes.c_char_p).in_dll(_LIBC, "environ")
_LIMITS = [getattr(resource, name) for name in dir(resource) if name.startswith("RLIMIT_")]
# Room for a `struct sigaction`, which starts with the handler.
_SignalAction = ctypes.c_size_t * 32
# x86-64's `fenv_t`, which starts with the x87 control word and ends with MXCSR.
_FloatEnvironment = ctypes.c_uint32 * 8
_SSE_STATUS_BITS = 0x3F
_USUAL_FLOAT_CONTROL = (0x037F, 0x1F80)


class ProcessState(NamedTuple):
    """Two of these are equal if nothing that they cover was changed in between."""

    locale: tuple[str, int]
    signal_handlers: list[int]
    blocked_signals: set[int]
    variables: list[bytes]
    working_folder: tuple[int, int]
    file_mode_mask: int
    limits: list[tuple[int, int]]
    processors: set[int]
    random_numbers: bytes


def process_state() -> ProcessState:
    """The state now, as the calling thread has it."""
    folder = os.stat("/proc/self/cwd")  # noqa: PTH116
    return ProcessState(
        locale=(locale.setlocale(locale.LC_ALL), _LIBC.uselocale(None)),
        signal_handlers=_signal_handlers(),
        blocked_signals=set(signal.pthread_sigmask(signal.SIG_BLOCK, [])),
        variables=_variables(),
        working_folder=(folder.st_dev, folder.st_ino),
        file_mode_mask=_file_mode_mask(),
        limits=[resource.getrlimit(kind) for kind in _LIMITS],
        processors=os.sched_getaffinity(0),
        random_numbers=_random_state(),
    )


def inherited_settings() -> tuple[object, ...]:
    """What a child takes from this process, beside its variables and its working folder."""
    return [resource.getrlimit(kind) for kind in _LIMITS], os.sched_getaffinity(0)


def has_usual_float_mode() -> bool:
    """Whether the calling thread rounds to nearest, keeps subnormal numbers, and traps on nothing."""
    # fegetround and its kin read only the x87 unit's half of this.
    environment = _FloatEnvironment()
    _LIBM.fegetenv(environment)
    x87_control, sse_control = environment[0] & 0xFFFF, environment[7] & ~_SSE_STATUS_BITS
    return (x87_control, sse_control) == _USUAL_FLOAT_CONTROL


def _random_state() -> bytes:
    """Of `rand` and of `drand48`. Each shows its state only in exchange for another, so that is then put back."""
    stand_in = ctypes.create_string_buffer(_RAND_STATE_BYTES)
    address = _LIBC.initstate(1, stand_in, _RAND_STATE_BYTES)
    of_rand = ctypes.string_at(address, _RAND_STATE_BYTES)
    _LIBC.setstate(ctypes.c_void_p(address))
    of_drand48 = ctypes.string_at(_LIBC.seed48(bytes(_DRAND48_STATE_BYTES)), _DRAND48_STATE_BYTES)
    _LIBC.seed48(of_drand48)
    return of_rand + of_drand48


def _signal_handlers() -> list[int]:
    """From the system, since Python knows only of those that it set."""
    handlers = []
    action = _SignalAction()
    for number in range(1, signal.SIGSYS + 1):
        _LIBC.sigaction(number, None, action)
        handlers.append(action[0])
    return handlers


def _variables() -> list[bytes]:
    """From C's own list, of which `os.environ` is an early copy."""
    entries: list[bytes] = []
    while _VARIABLES and _VARIABLES[len(entries)] is not None:
        entries.append(_VARIABLES[len(entries)])
    return entries


def _file_mode_mask() -> int:
    # It can be read only by setting it.
    mask = os.umask(0o077)
    os.umask(mask)
    return mask
