"""Telling the machine's shortages from a binding's faults."""

import signal

import pytest

from ort_parity.errors import InputError, MachineError
from ort_parity.host import limits, shortages


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("Load model m.onnx failed:system error number 24", "ulimit -n"),
        ("terminate called after throwing an instance of 'std::bad_alloc'", "ulimit -v"),
        ("Failed to allocate memory for requested buffer of size 4294967296", "ulimit -v"),
        ("java.lang.OutOfMemoryError: Java heap space", "ulimit -v"),
        ("# There is insufficient memory for the Java Runtime Environment to continue.", "ulimit -v"),
        ("OutOfMemoryException: Insufficient memory", "ulimit -v"),
        ("java.lang.OutOfMemoryError: unable to create native thread", "ulimit -u"),
        ("pthread_create failed, error code: 11", "ulimit -u"),
        ("libop.so: failed to map segment from shared object", "noexec"),
    ],
)
def test_a_shortage_is_known_by_its_words(text, remedy):
    shortage = shortages.shortage_named_in(f"an earlier line\n{text}\na later line")
    assert remedy in shortage.remedy
    assert shortage.cause.endswith(f"({text})")


@pytest.mark.parametrize(
    "text",
    [
        "Available memory of 524288 is smaller than requested bytes of 1048576",
        f"Failed to allocate memory for requested buffer of size {2**62}",
        "Event: 0.01 Loading class java/lang/OutOfMemoryError",
        "Load model m.onnx failed:system error number 2",
    ],
)
def test_a_bindings_own_fault_is_none(text):
    assert shortages.shortage_named_in(text) is None


@pytest.mark.parametrize(
    ("error", "raised"),
    [
        (MemoryError(), MachineError),
        (OSError(24, "in any language"), MachineError),
        (BlockingIOError(11, "in any language"), MachineError),
        (RuntimeError("can't start new thread"), MachineError),
        (KeyError("x"), KeyError),
        (InputError("No tensor is called std::bad_alloc", "Check the name."), InputError),
    ],
)
def test_only_a_shortage_becomes_the_machines_fault(error, raised):
    with pytest.raises(raised), shortages.reporting_shortages():
        raise error


def test_a_kill_is_for_memory_only_if_the_kernel_has_counted_one():
    kills = limits.out_of_memory_kills()
    assert limits.shortage_behind_exit(-signal.SIGKILL, kills - 1)
    assert not limits.shortage_behind_exit(-signal.SIGKILL, kills + 1000)
    assert not limits.shortage_behind_exit(-signal.SIGSEGV, kills - 1)
