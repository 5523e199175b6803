"""The one place that says what may be compared with what, and how strictly."""

from collections.abc import Iterator, Sequence

import msgspec

from ort_parity.core.observation import Observation
from ort_parity.errors import InputError
from ort_parity.judge.evidence import StoredObservation
from ort_parity.judge.setup import feeds_of, iterations_of, seed_of_random_ops, setup_of, timed_inputs
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import Machine, StoredCheck


def require_same_work(runs: Sequence[StoredRun]) -> None:
    """Raises InputError unless these runs of one release may be judged as one."""
    first_seen: dict[str, tuple[str, StoredRun]] = {}
    for run in runs:
        for difference, mark in _marks_of_work(run):
            first_mark, first_run = first_seen.setdefault(difference, (mark, run))
            if mark != first_mark:
                raise InputError(
                    f"{first_run.folder} and {run.folder} {difference}",
                    "Merge only runs of the same work, or run them again.",
                )


def why_stale(run: StoredRun, latest: StoredRun) -> str | None:
    """What has changed between an earlier run and the latest, if anything has. Stricter than `require_same_work`."""
    earlier_header, latest_header = run.header, latest.header
    if earlier_header.packages != latest_header.packages:
        return "ONNX Runtime version or package"
    if earlier_header.harness_digest != latest_header.harness_digest:
        return "harness"
    if earlier_header.library != latest_header.library:
        return "op library"
    if earlier_header.known != latest_header.known:
        return "set of known differences"
    if _fingerprints(run) != _fingerprints(latest):
        return "set of checks or inputs"
    if any(check.terms != latest.checks[id].terms for id, check in run.checks.items()):
        return "tolerance, or build of a library that the op library loads"
    if earlier_header.locale != latest_header.locale:
        return "locale"
    for path, digest in earlier_header.opened_digests.items():
        if latest_header.opened_digests.get(path, digest) != digest:
            return f"build of {path}"
    return None


def must_have_same_bits(left: StoredObservation, right: StoredObservation) -> bool:
    """One release gives the same bits for the same work on the same CPU features, whatever the package or the host."""
    return left.check.fingerprint == right.check.fingerprint and _same_kernels(left, right)


def must_repeat_bits(left: StoredObservation, right: StoredObservation) -> bool:
    """The same for the iterations that two runs share, whatever else each was fed."""
    if left.check.fingerprint == right.check.fingerprint:
        return _same_kernels(left, right)
    return (
        _same_kernels(left, right)
        and bool(iterations_of(left.check))
        and setup_of(left.check, left.binding) == setup_of(right.check, right.binding)
        and left.check.terms.producers == right.check.terms.producers
    )


def should_be_as_fast(left: StoredObservation, right: StoredObservation) -> bool:
    """Whether the two were timed on the same inputs, CPU and GPU, with as many threads."""
    left_machine, right_machine = left.run.header.machine, right.run.header.machine
    return (
        left_machine.cpu == right_machine.cpu
        and left_machine.gpu == right_machine.gpu
        and _same_cpu_features(left_machine, right_machine)
        and parallel_threads(left) == parallel_threads(right)
        and timed_inputs(left.check) == timed_inputs(right.check)
    )


def may_depend_on_order(check: StoredCheck) -> bool:
    """Whether one iteration may change what the next gives, as a custom op with state or a random op does."""
    return bool(check.terms.libraries) or seed_of_random_ops(check) is not None


def have_other_seeds(left: StoredCheck, right: StoredCheck) -> bool:
    """Whether their random ops drew other numbers, which is as much as to have other inputs."""
    seeds = {seed_of_random_ops(left), seed_of_random_ops(right)}
    return len(seeds - {None}) > 1


def parallel_threads(stored: StoredObservation) -> int:
    """How many of its threads could run at once. More threads than cores run no faster."""
    return min(thread_count(stored), stored.run.header.machine.cores)


def thread_count(stored: StoredObservation) -> int:
    """How many threads ONNX Runtime had for one op."""
    chosen = setup_of(stored.check, stored.binding).session_options.get("intra_op_num_threads")
    if isinstance(chosen, int) and chosen:
        return chosen
    machine = stored.run.header.machine
    return machine.default_threads or machine.cores


def same_inputs(left: StoredCheck, right: StoredCheck) -> bool:
    """Whether two checks fed the same values, under the same names and in the same order of runs."""
    if left.fingerprint == right.fingerprint:
        return True
    return feeds_of(left) == feeds_of(right) and _distinct_inputs(left) == _distinct_inputs(right)


def same_ending(left: Observation, right: Observation) -> bool:
    """Whether two observations ended in the same way, at the same stage and with the same status."""
    return (left.outcome, left.stage, left.code) == (right.outcome, right.stage, right.code)


def _marks_of_work(run: StoredRun) -> Iterator[tuple[str, str]]:
    """Each thing that merged runs must share, under the words that say that they do not."""
    for binding in run.header.bindings:
        yield f"were made from different {binding} packages", run.header.packages[binding]
    if run.header.library:
        yield "were made from different op-library sources", run.header.library.source_digest
    for path, digest in run.header.opened_digests.items():
        yield f"were made with different builds of {path}", digest
    for check in run.checks.values():
        yield f"ran {check.id} on different inputs, models, options or expected outputs", check.fingerprint
        for name, digest in check.terms.dependencies.items():
            yield f"ran {check.id} with different builds of {name}", digest


def _fingerprints(run: StoredRun) -> dict[str, str]:
    return {id: check.fingerprint for id, check in run.checks.items()}


def _same_kernels(left: StoredObservation, right: StoredObservation) -> bool:
    return (
        left.check.terms.platform == "cpu"
        and left.ort_version == right.ort_version
        and _same_cpu_features(left.run.header.machine, right.run.header.machine)
    )


def _same_cpu_features(left: Machine, right: Machine) -> bool:
    if left.cpu_features and right.cpu_features:
        return left.cpu_features == right.cpu_features
    # Format 1 recorded only the CPU's name.
    return left.cpu == right.cpu


def _distinct_inputs(check: StoredCheck) -> set[bytes]:
    """Also those that no run feeds, such as an initializer's."""
    return set(map(msgspec.json.encode, check.inputs))
