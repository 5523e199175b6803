"""The controller's end of one worker process: its channel, its log and its deadlines."""

import os
import select
import socket
import sys
import time
from contextlib import suppress
from typing import cast

import msgspec

from ort_parity.core.steps import Stage
from ort_parity.execute.protocol import STAGE_BYTES, Launch, Reply, encode
from ort_parity.host.processes import Child, describe_exit

# Of a flood, a log keeps this much from each end.
_LOG_END_BYTES = 32 << 10
# A whole pipe buffer, so that one read drains it.
_READ_BYTES = 64 << 10
# A dead worker's channel stays open if an op forked, so its status is polled too.
_POLL_SECONDS = 0.2
_DECODER: msgspec.json.Decoder[Reply] = msgspec.json.Decoder(Reply)
_WORKER_ENV = {
    "ORT_DISABLE_TELEMETRY": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Memory from the per-thread cache would escape poisoning. Huge pages make large tensors cheap to touch.
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.hugetlb=1",
}


class WorkerDiedError(Exception):
    pass


class WorkerProcess:
    def __init__(self, launch: Launch, *, identify: bool) -> None:
        self._channel, their_channel = socket.socketpair()
        self._output, their_output = os.pipe()
        os.set_blocking(self._output, False)
        self._stage_memory = os.memfd_create("stage")
        os.ftruncate(self._stage_memory, STAGE_BYTES)
        shared = (their_channel.fileno(), self._stage_memory)
        command = [sys.executable, "-P", "-u", "-m", "ort_parity.execute.worker", *map(str, (*shared, identify))]
        try:
            self._child = Child(
                [*command, encode(launch).decode()], _WORKER_ENV | launch.env, their_output, None, shared
            )
        finally:
            their_channel.close()
            os.close(their_output)
        self._poll = select.poll()
        self._poll.register(self._channel, select.POLLIN)
        self._poll.register(self._output, select.POLLIN)
        self._log = bytearray()
        self._dropped = 0

    def send(self, message: bytes, timeout: float) -> None:
        self._channel.settimeout(timeout)
        # A worker that has died is reported by `receive`.
        with suppress(ConnectionError):
            self._channel.sendall(message)

    def receive(self, timeout: float) -> Reply:
        """Raises TimeoutError or WorkerDiedError."""
        deadline = time.monotonic() + timeout
        line = bytearray()
        while not line.endswith(b"\n"):
            if not (chunk := self._next_chunk(deadline)):
                raise WorkerDiedError(f"the process {describe_exit(self._exit_status(deadline))}")
            line += chunk
        try:
            return _DECODER.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise WorkerDiedError("something in the process wrote to a file descriptor that it does not own") from None

    def wait_for_exit(self, timeout: float) -> None:
        """Lets the worker end by itself. Raises TimeoutError or WorkerDiedError unless it does so cleanly."""
        deadline = time.monotonic() + timeout
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_WR)
        while self._next_chunk(deadline):
            pass
        if status := self._exit_status(deadline):
            raise WorkerDiedError(f"the process {describe_exit(status)}")

    def stage(self) -> Stage | None:
        return cast("Stage | None", os.pread(self._stage_memory, STAGE_BYTES, 0).strip(b" \0").decode() or None)

    def take_log(self) -> bytes:
        self._drain_output()
        log, self._log = self._log, bytearray()
        if self._dropped:
            log[_LOG_END_BYTES:_LOG_END_BYTES] = f"\n[{self._dropped:,} bytes left out]\n".encode()
        self._dropped = 0
        return bytes(log)

    def kill(self) -> None:
        """May be called from any thread."""
        self._child.kill()

    def close(self) -> None:
        self.kill()
        self._channel.close()
        os.close(self._output)
        os.close(self._stage_memory)

    def _next_chunk(self, deadline: float) -> bytes:
        """More from the channel, or nothing once the worker has gone."""
        while (remaining := deadline - time.monotonic()) > 0:
            ready = {fd for fd, _ in self._poll.poll(1000 * min(remaining, _POLL_SECONDS))}
            if self._output in ready and not self._drain_output():
                self._poll.unregister(self._output)
            if self._channel.fileno() in ready:
                with suppress(ConnectionError):
                    return self._channel.recv(_READ_BYTES)
                return b""
            if self._child.process.poll() is not None and not self._channel_has_data():
                return b""
        raise TimeoutError

    def _channel_has_data(self) -> bool:
        return any(fd == self._channel.fileno() for fd, _ in self._poll.poll(0))

    def _exit_status(self, deadline: float) -> int:
        while (status := self._child.process.poll()) is None:
            if time.monotonic() > deadline:
                raise TimeoutError
            self._drain_output()
            time.sleep(0.001)
        return status

    def _drain_output(self) -> bool:
        """Returns False once nothing more can come."""
        try:
            chunk = os.read(self._output, _READ_BYTES)
        except BlockingIOError:
            return True
        self._log += chunk
        if (excess := len(self._log) - 2 * _LOG_END_BYTES) > 0:
            del self._log[_LOG_END_BYTES : _LOG_END_BYTES + excess]
            self._dropped += excess
        return bool(chunk)
