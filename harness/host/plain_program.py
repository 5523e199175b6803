"""Undoes what Python does to its process, before a bridge starts another runtime there."""

import ctypes
import locale
import os
import signal
from contextlib import suppress
from pathlib import Path

from ort_parity.host.environment import set_variables, users_variables


def become_like(launcher: Path) -> list[ctypes.CDLL]:
    """Gives this process the locale, signals and libraries with which the runtime's own program would start.

    Returns those libraries, whose symbols an op library can use without linking to them.
    """
    set_variables({"LC_CTYPE": users_variables().get("LC_CTYPE")})
    locale.setlocale(locale.LC_ALL, "C")
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # A shell has a job in the background ignore it, and Python then leaves it alone.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return [load_globally(path) for path in _libraries_of(launcher)]


def adopt_locale() -> None:
    """Takes the whole locale from the environment. As in a C program, one that the machine lacks leaves it at C."""
    locale.setlocale(locale.LC_ALL, "C")
    with suppress(locale.Error):
        locale.setlocale(locale.LC_ALL, "")
    # The C library's own messages stay in English, by which a shortage or a known difference is recognised.
    locale.bindtextdomain("libc", os.devnull)


def load_globally(path: str) -> ctypes.CDLL:
    """Loads a library for good, so that any other can find its symbols by name."""
    return ctypes.CDLL(path, os.RTLD_GLOBAL)


def _libraries_of(program: Path) -> list[str]:
    """The libraries that the loader would give the program, each after those that it needs. None of it is run."""
    if not program.is_file():
        return []
    ours, theirs = os.pipe()
    # Not by subprocess, whose import would cost each worker more than all of this.
    env = {**os.environ, "LD_TRACE_LOADED_OBJECTS": "1"}
    process = os.posix_spawn(program, [str(program)], env, file_actions=[(os.POSIX_SPAWN_DUP2, theirs, 1)])
    os.close(theirs)
    with os.fdopen(ours, "rb") as answer:
        lines = os.fsdecode(answer.read()).splitlines()
    os.waitpid(process, 0)
    # Each reads `name => path (address)`.
    return [line.partition(" => ")[2].rpartition(" (")[0] for line in reversed(lines) if " => /" in line]
