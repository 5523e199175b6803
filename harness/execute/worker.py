"""The worker process: starts one binding, then serves checks until the controller closes the channel."""

import ctypes
import gc
import importlib
import mmap
import os
import resource
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec

from ort_parity.core.observation import Identity
from ort_parity.core.steps import Stage
from ort_parity.core.values.digests import digest_of_file
from ort_parity.errors import ParityError
from ort_parity.execute.adapter import Adapter
from ort_parity.execute.interpreter import Interpreter
from ort_parity.execute.protocol import STAGE_BYTES, Broken, Launch, Observed, Ready, Request, StagedStep, encode


def main(channel_fd: str, stage_fd: str, identify: str, launch_json: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    channel = socket.socket(fileno=int(channel_fd))
    channel.set_inheritable(False)
    launch = msgspec.json.decode(launch_json, type=Launch)
    try:
        binding: Adapter = importlib.import_module(f"ort_parity.{launch.binding}.adapter").start(launch.settings)
        channel.sendall(encode(Ready(_identify(binding) if identify == "True" else None)))
    except Exception as error:
        channel.sendall(encode(Broken(f"{type(error).__name__}: {error}")))
        os._exit(1)
    # What start-up made lasts, so no collection need walk it again.
    gc.freeze()
    _serve(binding, channel, mmap.mmap(int(stage_fd), STAGE_BYTES))


def _serve(binding: Adapter, channel: socket.socket, stage_memory: mmap.mmap) -> None:
    def enter(stage: Stage) -> None:
        stage_memory[:] = stage.encode().ljust(STAGE_BYTES)

    decoder = msgspec.json.Decoder(Request[Sequence[StagedStep]])
    libc = ctypes.CDLL(None)
    for line in channel.makefile("rb"):
        interpreter = Interpreter(binding, decoder.decode(line), enter)
        try:
            reply: Observed | Broken = Observed(interpreter.observe(), interpreter.exiting)
        except ParityError as error:
            reply = Broken(str(error))
        # What an op printed belongs in this check's log and not the next one's.
        libc.fflush(None)
        channel.sendall(encode(reply))
        if interpreter.exiting:
            break
        del interpreter
    enter("exit")
    binding.exit()


def _identify(binding: Adapter) -> Identity:
    binding.start_environment()
    versions = binding.versions()
    mappings = os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines()
    mapped = (Path(line.split(maxsplit=5)[-1]) for line in mappings if binding.native_library in line)
    native = next(path for path in mapped if path.name.startswith(binding.native_library))
    return Identity(*versions, str(native), digest_of_file(native))


if __name__ == "__main__":
    main(*sys.argv[1:])
