"""Child processes that cannot outlive this one."""

import fcntl
import locale
import os
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO


class Child:
    """A process group, which the kernel kills when our end of a pipe closes: on `kill`, or however we die."""

    def __init__(
        self,
        command: Sequence[str | Path],
        env: Mapping[str, str],
        output: int | IO[bytes],
        cwd: Path | None = None,
        pass_fds: Sequence[int] = (),
        *,
        inherit: bool = True,
    ) -> None:
        """`env` is added to this process's variables, or without `inherit` is all that the child gets."""
        if inherit:
            env = {**os.environ, **_utf8_locale(), **env}
        theirs, ours = os.pipe()
        self._lifeline = os.fdopen(ours, "wb")
        self._killing = threading.Lock()
        try:
            self.process = subprocess.Popen(
                command,
                env=env,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=(theirs, *pass_fds),
                start_new_session=True,
            )
            # When the pipe's other end closes, the kernel signals its owner: here, SIGKILL to the whole group.
            fcntl.fcntl(theirs, fcntl.F_SETOWN, -self.process.pid)
            fcntl.fcntl(theirs, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(theirs, fcntl.F_SETFL, os.O_ASYNC)
        except OSError:
            self._lifeline.close()
            raise
        finally:
            os.close(theirs)

    def kill(self) -> None:
        """Kills the process and all that it started, and waits for it. May be called from any thread."""
        with self._killing:
            if not self._lifeline.closed:
                with suppress(ProcessLookupError):
                    os.killpg(self.process.pid, signal.SIGKILL)
                self._lifeline.close()
        self.process.wait()


def describe_exit(status: int) -> str:
    """How a process ended, as the rest of a sentence about it."""
    if status >= 0:
        return f"exited with status {status}"
    try:
        return f"was killed by {signal.Signals(-status).name}"
    except ValueError:
        return f"was killed by signal {-status}"


def _utf8_locale() -> dict[str, str]:
    # Under a C locale the JVM cannot open a path that is not ASCII.
    return {} if locale.getencoding().upper() == "UTF-8" else {"LC_ALL": "C.UTF-8"}
