"""The controller's end of one worker process: its channel, its log and its deadlines."""

import os
import selectors
import socket
import sys
import time
from contextlib import ExitStack, suppress
from typing import cast

import msgspec

from ort_parity.core.steps import Stage
from ort_parity.execute.protocol import START_VARIABLE, Failed, Launch, Observed, Ready, Reply, Start
from ort_parity.execute.python_path import installed_entries
from ort_parity.host.environment import users_variables
from ort_parity.host.limits import out_of_memory_kills, shortage_behind_exit
from ort_parity.host.mappings import SharedWord
from ort_parity.host.processes import Child, describe_exit
from ort_parity.host.this_process import poisoning_variables
from ort_parity.host.user_folders import folder_to_start_in

# Of a flood, a log keeps this much from each end.
_LOG_END_BYTES = 32 << 10
# A whole pipe buffer, so that one read drains it.
_READ_BYTES = 64 << 10
# A dead worker's channel stays open if an op forked, so its status is polled too.
_POLL_SECONDS = 0.2
# A socket refuses a timeout of more than 24 days.
_LONGEST_SEND_SECONDS = 24 * 60 * 60
_DECODER: msgspec.json.Decoder[Reply] = msgspec.json.Decoder(Reply)


class WorkerDiedError(Exception):
    """The worker crashed, or ended when it should not have."""


class WorkerFailedError(Exception):
    """The worker said that it cannot go on, for a reason that is no fault of its binding."""

    def __init__(self, failure: Failed) -> None:
        super().__init__(failure.cause)
        self.failure = failure


class _Log:
    """What a worker has printed, less the middle of a flood."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped_bytes = 0

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        excess = len(self._kept) - 2 * _LOG_END_BYTES
        if excess > 0:
            del self._kept[_LOG_END_BYTES : _LOG_END_BYTES + excess]
            self._dropped_bytes += excess

    def content(self) -> bytes:
        if not self._dropped_bytes:
            return bytes(self._kept)
        gap = f"\n[{self._dropped_bytes:,} bytes left out]\n".encode()
        return bytes(self._kept[:_LOG_END_BYTES] + gap + self._kept[_LOG_END_BYTES:])


class WorkerProcess:
    """Starts a worker, and does not wait for it.

    Each method that waits raises TimeoutError, WorkerDiedError or WorkerFailedError, or MachineError if the kernel
    ended the worker for want of something.
    """

    def __init__(self, launch: Launch, *, identify: bool) -> None:
        self._log = _Log()
        self._received = bytearray()
        self._earlier_kills = out_of_memory_kills()
        with ExitStack() as ours, ExitStack() as theirs:
            self._channel, their_channel = socket.socketpair()
            ours.callback(self._channel.close)
            theirs.callback(their_channel.close)
            self._output, their_output = os.pipe()
            ours.callback(os.close, self._output)
            theirs.callback(os.close, their_output)
            os.set_blocking(self._output, False)
            self._stage = SharedWord()
            ours.callback(self._stage.close)
            self._selector = ours.enter_context(selectors.DefaultSelector())
            self._selector.register(self._channel, selectors.EVENT_READ)
            self._selector.register(self._output, selectors.EVENT_READ)
            self._child = self._spawn(launch, their_channel.fileno(), their_output, identify)
            self._descriptors = ours.pop_all()

    def send(self, message: bytes, timeout: float) -> None:
        """Sends one line. That the worker has died is left for `receive` to report."""
        self._channel.settimeout(min(timeout, _LONGEST_SEND_SECONDS))
        with suppress(ConnectionError):
            self._channel.sendall(message)

    def receive(self, timeout: float) -> Ready | Observed:
        """The worker's next message."""
        deadline = time.monotonic() + timeout
        reply = self._next_reply(deadline)
        if reply is None:
            raise self._death(self._exit_status(deadline))
        return reply

    def ask_to_exit(self) -> None:
        """Tells the worker that no more checks will come."""
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_WR)

    def wait_for_exit(self, timeout: float) -> None:
        """Lets the worker end by itself. Returns only if it does so cleanly."""
        deadline = time.monotonic() + timeout
        self.ask_to_exit()
        while self._next_reply(deadline) is not None:
            pass
        status = self._exit_status(deadline)
        if status != 0:
            raise self._death(status)

    def has_exited(self) -> bool:
        """Whether the process has ended, for whatever reason."""
        return self._child.process.poll() is not None

    def stage(self) -> Stage | None:
        """The stage that the worker last entered, even if it has since crashed."""
        return cast("Stage | None", self._stage.read() or None)

    def take_log(self) -> bytes:
        """What the worker has printed since this was last called."""
        self._read_output()
        log, self._log = self._log, _Log()
        return log.content()

    def kill(self) -> None:
        """Ends the worker at once. May be called from any thread."""
        self._child.kill()

    def close(self) -> None:
        """Kills the worker if it still runs, and releases all that was held for it."""
        self.kill()
        self._descriptors.close()

    def _spawn(self, launch: Launch, channel: int, output: int, identify: bool) -> Child:
        users = users_variables()
        # These are for our own start alone, so an op must not find them.
        starting = {
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONPATH": installed_entries(users.get("PYTHONPATH", "")),
            **poisoning_variables(users),
        }
        restoring = {name: os.fsencode(users[name]) if name in users else None for name in starting}
        start = Start(launch, channel, self._stage.descriptor, identify, restoring)
        # -P keeps the working folder off the module path. The paths in a request are UTF-8, whatever the locale.
        command = [sys.executable, "-P", "-u", "-X", "utf8", "-m", "ort_parity.execute.worker"]
        env = {**users, **starting, "ORT_DISABLE_TELEMETRY": "1", **launch.env}
        # In a variable, since a runtime's options may hold a password and any user can read a command line.
        env[START_VARIABLE] = os.fsdecode(msgspec.json.encode(start))
        descriptors = (channel, self._stage.descriptor)
        return Child(command, env, output, cwd=folder_to_start_in(), pass_fds=descriptors, inherit=False)

    def _next_reply(self, deadline: float) -> Ready | Observed | None:
        """None once the worker has gone."""
        while b"\n" not in self._received:
            chunk = self._next_chunk(deadline)
            if not chunk:
                return None
            self._received += chunk
        line, _, self._received = self._received.partition(b"\n")
        try:
            reply = _DECODER.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise WorkerDiedError("something in the process wrote to a file descriptor that it does not own") from None
        if isinstance(reply, Failed):
            raise WorkerFailedError(reply)
        return reply

    def _next_chunk(self, deadline: float) -> bytes:
        """More from the channel, or nothing once the worker has gone. Gathers its log meanwhile."""
        while (remaining := deadline - time.monotonic()) > 0:
            ready = self._readable(min(remaining, _POLL_SECONDS))
            if self._output in ready and not self._read_output():
                self._selector.unregister(self._output)
            if self._channel.fileno() in ready:
                try:
                    return self._channel.recv(_READ_BYTES)
                except ConnectionError:
                    return b""
            if self.has_exited() and self._channel.fileno() not in self._readable(0):
                return b""
        raise TimeoutError

    def _readable(self, timeout: float) -> set[int]:
        return {key.fd for key, _ in self._selector.select(timeout)}

    def _read_output(self) -> bool:
        """Returns False once nothing more can come."""
        try:
            chunk = os.read(self._output, _READ_BYTES)
        except BlockingIOError:
            return True
        self._log.add(chunk)
        return bool(chunk)

    def _exit_status(self, deadline: float) -> int:
        while (status := self._child.process.poll()) is None:
            if time.monotonic() > deadline:
                raise TimeoutError
            # A worker that prints as it exits would block on a full pipe.
            self._read_output()
            time.sleep(0.001)
        return status

    def _death(self, status: int) -> Exception:
        shortage = shortage_behind_exit(status, self._earlier_kills)
        return shortage or WorkerDiedError(f"the process {describe_exit(status)}")
