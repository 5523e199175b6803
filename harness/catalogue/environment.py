"""environment/: what the process around ONNX Runtime does to it: locales, subnormals, threads, logging and stacks."""

from collections.abc import Iterator

from ort_parity.catalogue.building import FRESH_PROCESS, inference, opening
from ort_parity.core.check import Check, Terms, failure, outputs
from ort_parity.core.graph import Case
from ort_parity.core.session_options import SETTINGS, severity_of
from ort_parity.core.steps import (
    CreateEnvironment,
    NewOptions,
    OpenSession,
    Run,
    RunInThreads,
    SetOption,
    Step,
    UseGlobalThreads,
    WithoutEnvironment,
)
from ort_parity.core.values.data import Data
from ort_parity.models import arithmetic, environment, layers, lite_ops

_FLUSH = SetOption("session.set_denormal_as_zero", "1")
_USUAL_MODE = "rounds to nearest"
_FLUSHING_MODE = "rounds to nearest, flushes results, flushes operands"
# What many servers give each thread, with -Xss256k.
_SMALL_STACK = 256 << 10
# Python can start no such pool before this release.
_GLOBAL_THREADS_SINCE = (1, 22)


def checks() -> Iterator[Check]:
    """The checks of this family."""
    yield from _subnormals()
    yield from _global_threads()
    yield from _log_levels()
    yield _small_stack()
    yield from _locales()


def _locales() -> Iterator[Check]:
    # A locale's checks stand together, so that they share a worker.
    german = Terms(locale="de_DE.UTF-8")
    for name, case in {
        "decimal-point": environment.host_state("decimal point", "."),
        "hard-swish": environment.hard_swish(),
        "text-to-number": environment.text_to_number(),
        "number-to-text": environment.number_to_text(),
        "dense-layer": layers.dense(),
    }.items():
        yield inference(f"environment/locale/decimal-comma/{name}", case, terms=german)
    turkish = Terms(locale="tr_TR.UTF-8")
    for name, case in {
        "infinity-in-words": environment.infinity_in_words(),
        "lower-case": environment.lower_case(),
        "custom-ops": arithmetic.one_then_two(),
    }.items():
        yield inference(f"environment/locale/turkish/{name}", case, terms=turkish)


def _subnormals() -> Iterator[Check]:
    kept, flushed = (environment.halved_subnormals(flushed=each) for each in (False, True))
    yield inference("environment/denormals/kept", kept)
    yield inference("environment/denormals/usual-float-mode", environment.host_state("float mode", _USUAL_MODE))
    mode = environment.host_state("float mode", _FLUSHING_MODE)
    # The mode outlasts the session that set it.
    steps = (*opening(flushed, _FLUSH), Run(flushed.inputs), NewOptions(), *opening(mode), Run(mode.inputs))
    yield Check("environment/denormals/flushed", steps, outputs({**flushed.outputs, **mode.outputs}), FRESH_PROCESS)
    # ONNX Runtime sets the caller's mode once, for the process's first session.
    earlier = (OpenSession(kept.model), NewOptions())
    yield inference("environment/denormals/only-the-first-session-flushes", kept, *earlier, _FLUSH, terms=FRESH_PROCESS)
    steps = (*opening(flushed, _FLUSH), RunInThreads((flushed.inputs,), 1))
    yield Check(
        "environment/denormals/flushed-in-a-later-thread", steps, outputs(_from_a_thread(flushed)), FRESH_PROCESS
    )


def _global_threads() -> Iterator[Check]:
    terms = Terms(fresh_process=True, since=_GLOBAL_THREADS_SINCE)
    shared, own = lite_ops.thread_count(3), lite_ops.thread_count(2)
    steps = (
        WithoutEnvironment(),
        CreateEnvironment(global_threads=3),
        *opening(shared, UseGlobalThreads()),
        Run(shared.inputs),
    )
    yield Check("environment/global-threads/used", steps, outputs(shared.outputs), terms)
    steps = (
        WithoutEnvironment(),
        CreateEnvironment(global_threads=3),
        *opening(own, SetOption("intra_op_num_threads", 2)),
        Run(own.inputs),
    )
    yield Check("environment/global-threads/not-asked-for", steps, outputs(own.outputs), terms)
    refused = failure("open", "FAIL", "CreateEnvWithGlobalThreadPools")
    yield inference(
        "environment/global-threads/none-to-use",
        layers.dense(),
        UseGlobalThreads(),
        expect=refused,
        terms=Terms(since=terms.since),
    )


def _log_levels() -> Iterator[Check]:
    yield inference("environment/log-level/default", environment.log_level(severity_of("warning")))
    for level in SETTINGS["log_severity_level"].choices:
        case = environment.log_level(severity_of(level))
        yield inference(f"environment/log-level/session/{level}", case, SetOption("log_severity_level", level))
    case = environment.log_level(severity_of("error"))
    steps = (WithoutEnvironment(), CreateEnvironment("error"), *opening(case), Run(case.inputs))
    yield Check("environment/log-level/from-the-environment", steps, outputs(case.outputs), FRESH_PROCESS)


def _small_stack() -> Check:
    steps: list[Step] = []
    expected: dict[str, Data] = {}
    for case in (layers.dense(), arithmetic.one_then_two(), environment.host_state("stack", "256 KiB, later thread")):
        steps += [NewOptions(), *opening(case), RunInThreads((case.inputs,), 1, _SMALL_STACK)]
        expected |= _from_a_thread(case)
    # In a used process, the C library would hand the thread a larger stack that an earlier one has left.
    return Check("environment/small-stack", steps, outputs(expected), FRESH_PROCESS)


def _from_a_thread(case: Case) -> dict[str, Data]:
    """The case's outputs, as a single run in a single thread records them."""
    return {f"0.0:{name}": value for name, value in case.outputs.items()}
