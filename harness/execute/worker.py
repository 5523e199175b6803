"""The worker process: starts one binding, then serves checks until the controller closes the channel."""

import gc
import importlib
import os
import socket
from collections.abc import Sequence
from typing import NoReturn

import msgspec
from msgspec.structs import replace

from ort_parity.core.observation import Identity
from ort_parity.core.values.digests import digest_of_file
from ort_parity.errors import MachineError
from ort_parity.execute.adapter import Adapter
from ort_parity.execute.interpreter import Interpreter
from ort_parity.execute.leftovers import Leftovers
from ort_parity.execute.protocol import (
    START_VARIABLE,
    Failed,
    Launch,
    Observed,
    Ready,
    Request,
    StagedStep,
    Start,
    encode,
    storable,
)
from ort_parity.execute.python_path import append_other_entries
from ort_parity.host import this_process
from ort_parity.host.environment import set_variables
from ort_parity.host.limits import shortage_now
from ort_parity.host.mappings import SharedWord
from ort_parity.host.shortages import shortage_behind

# Made beforehand, since there may be no memory to make it with.
_OUT_OF_MEMORY = encode(Failed("machine", "A worker ran out of memory", "Free some, or use smaller inputs."))


class _PackageError(Exception):
    """The binding's package or runtime does not load."""


def main() -> None:
    """Runs the worker. Any exception is reported, so that the controller never takes it for a crash of the binding."""
    start = msgspec.json.decode(os.fsencode(os.environ.pop(START_VARIABLE)), type=Start)
    users_variables = {
        name: None if value is None else os.fsdecode(value) for name, value in start.users_variables.items()
    }
    channel = socket.socket(fileno=start.channel_descriptor)
    channel.set_inheritable(False)
    try:
        this_process.prepare_to_crash()
        append_other_entries(users_variables["PYTHONPATH"] or "")
        stage = SharedWord(start.stage_descriptor)
        adapter, identity = _start_binding(start)
        set_variables(users_variables)
        channel.sendall(encode(Ready(identity)))
        # What start-up made lasts, so no collection need walk it again.
        gc.freeze()
        _serve(adapter, start.launch, channel, stage)
    except Exception as error:
        _fail(channel, error)


def _start_binding(start: Start) -> tuple[Adapter, Identity | None]:
    try:
        module = importlib.import_module(f"ort_parity.{start.launch.binding}.runtime")
        adapter: Adapter = module.start(start.launch.settings)
        identity = _identify(adapter) if start.identify else None
    except (AssertionError, KeyError, NameError):
        # Mistakes in our own code. A package that does not load can raise almost anything else.
        raise
    except Exception as error:
        raise _PackageError(f"{type(error).__name__}: {error}") from error
    shortage = shortage_now()
    if shortage:
        raise shortage
    return adapter, identity


def _identify(adapter: Adapter) -> Identity:
    adapter.start_environment()
    versions = adapter.versions()
    native = this_process.loaded_library(adapter.native_library)
    return Identity(versions.ort, versions.runtime, versions.bridge, str(native), digest_of_file(native))


def _serve(adapter: Adapter, launch: Launch, channel: socket.socket, stage: SharedWord) -> NoReturn:
    decoder = msgspec.json.Decoder(Request[Sequence[StagedStep]])
    for line in channel.makefile("rb"):
        request = decoder.decode(line)
        if request.working_folder:
            os.chdir(request.working_folder)
        leftovers = Leftovers(adapter, [launch.native, *launch.library_folders]) if request.has_users_library else None
        interpreter = Interpreter(adapter, request, stage.write, leftovers)
        observation = interpreter.observe()
        # What an op printed belongs in this check's log and not the next one's.
        this_process.flush_native_output()
        reply = Observed(observation, interpreter.exiting)
        if leftovers:
            is_spent = leftovers.remain()
            libraries = tuple(leftovers.libraries)
            reply = replace(reply, libraries=libraries, is_spent=is_spent, changed_process=leftovers.changed_process)
        channel.sendall(encode(reply))
        if interpreter.exiting:
            # The interpreter stays alive, and with it all that the check left open.
            break
        del interpreter
    stage.write("exit")
    adapter.exit()


def _fail(channel: socket.socket, error: Exception) -> NoReturn:
    try:
        message = encode(_describe_failure(error))
    except MemoryError:
        message = _OUT_OF_MEMORY
    channel.sendall(message)
    # The runtime is in no known state, so it gets no chance to hang or crash on the way out.
    os._exit(1)


def _describe_failure(error: Exception) -> Failed:
    shortage = error if isinstance(error, MachineError) else shortage_behind(error) or shortage_now()
    if shortage:
        return Failed("machine", storable(shortage.cause), shortage.remedy)
    if isinstance(error, _PackageError):
        return Failed("package", storable(str(error)))
    import traceback

    cause = f"{type(error).__name__}: {error}"
    return Failed("harness", storable(cause), traceback=storable("".join(traceback.format_exception(error))))


if __name__ == "__main__":
    main()
