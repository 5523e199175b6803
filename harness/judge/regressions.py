"""Is this upgrade safe? Decides what is a regression between two runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from statistics import median
from typing import Literal, NamedTuple, TypeAlias

from ort_parity.errors import DIFFERENCE_STATUS, InputError, MachineError
from ort_parity.judge.changes import Change, ChangeFinder
from ort_parity.judge.comparability import may_depend_on_order, must_have_same_bits, should_be_as_fast
from ort_parity.judge.compare.values import Comparator
from ort_parity.judge.conclusion import Conclusion, conclude
from ort_parity.judge.criteria import Criteria
from ort_parity.judge.evidence import StoredObservation
from ort_parity.judge.faults import DroppedOption, Fault, Leak, Misplacement, UnexpectedEnding
from ort_parity.judge.joining import Renaming, renaming_between
from ort_parity.judge.pairing import Pairing, pair_iterations
from ort_parity.judge.providers import stranded_ops
from ort_parity.judge.rejections import failed_to_run, rejections_of
from ort_parity.judge.verdicts import JudgedCheck
from ort_parity.store.extracting import bad_guesses
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import ExitFault

# A latency or a leak may grow by this factor, since measures on a shared machine vary.
GROWTH_LIMIT = 2

Regression: TypeAlias = Literal["new-difference", "stopped", "moved", "slower"]
Safety: TypeAlias = Literal["not-safe", "incomplete", "unlike-inputs", "nothing-proved", "nothing-compared", "safe"]
_EXIT_STATUSES: dict[Safety, int] = {
    "not-safe": DIFFERENCE_STATUS,
    "incomplete": MachineError.status,
    "unlike-inputs": InputError.status,
    "nothing-proved": InputError.status,
    "nothing-compared": MachineError.status,
    "safe": 0,
}


class Timing(NamedTuple):
    """One binding's median latency in both runs."""

    before: StoredObservation
    after: StoredObservation
    old_seconds: float
    new_seconds: float
    # Both were timed on the same inputs and CPU, with as many threads.
    comparable: bool

    @property
    def is_slower(self) -> bool:
        """Whether it is a regression."""
        return self.comparable and self.new_seconds > GROWTH_LIMIT * self.old_seconds


@dataclass(frozen=True)
class CheckDiff:
    """One check in both runs."""

    old: JudgedCheck
    new: JudgedCheck
    pairing: Pairing
    # One for each binding that ran both times, unless the runs share no inputs.
    changes: list[Change] = field(default_factory=list)
    timings: list[Timing] = field(default_factory=list)

    @cached_property
    def regression(self) -> Regression | None:
        """The worst thing that happened to it. However many ways one cause shows, it is one regression."""
        if self.new_faults or self._newly_known:
            return "new-difference"
        if self.stopped or self._no_longer_runs:
            return "stopped"
        if any(change.kind in ("moved", "broke") for change in self.changes):
            return "moved"
        if any(timing.is_slower for timing in self.timings):
            return "slower"
        return None

    @property
    def same_inputs(self) -> bool:
        """Whether the new run was fed all that the old one accepted, and in the same order if that may matter."""
        return not self.pairing.only_old and not self.order_in_doubt

    @property
    def order_in_doubt(self) -> bool:
        """Whether equal outputs may be owed to the order in which the inputs were fed."""
        checks = self.old.evidence.check, self.new.evidence.check
        return bool(self.pairing.reordered) and any(map(may_depend_on_order, checks))

    @property
    def new_faults(self) -> list[Fault]:
        """The new run's faults that blame a binding for something that the old run did not."""
        before = {charge for fault in self.old.faults for charge in _charges(fault)}
        # To reject a guess was no failure in itself. To reject the same inputs once they are loaded is no news.
        rejecting = [stored for stored in self.new.evidence.observations if self._rejects_as_before(stored)]
        before |= {(UnexpectedEnding, stored.binding) for stored in rejecting}
        return [fault for fault in self.new.faults if not _charges(fault) <= before or self._leaks_faster(fault)]

    @property
    def stopped(self) -> list[str]:
        """The bindings that ran it before, were asked to again, and did not."""
        evidence = self.new.evidence
        idle = {*evidence.absent, *evidence.lacking, *(stored.binding for stored in evidence.declined)}
        return [binding for binding in self.old.evidence.bindings if binding in idle]

    @property
    def unpaired(self) -> list[str]:
        """The bindings that ran it in only one of the two runs."""
        return sorted(set(self.old.evidence.bindings) ^ set(self.new.evidence.bindings))

    @property
    def fixed(self) -> list[str]:
        """The bindings that differed and no longer do, though they are held to as much as before."""
        old, new = self.old, self.new
        if self.regression or not self._is_held_to_as_much:
            return []
        return [binding for binding in old.departing if binding not in _blamed_or_known(new)]

    @property
    def was_compared(self) -> bool:
        """Whether some binding's work was held against its earlier work. Two failures to run show nothing."""
        if "not-run" in (self.old.verdict, self.new.verdict):
            return False
        as_expected = self.old.comparer.ends_as_expected
        befores = [change.before.observation for change in self.changes]
        return any(seen.values or (as_expected(seen) and not seen.rejected) for seen in befores)

    @property
    def _no_longer_runs(self) -> bool:
        if self.new.inputs_at_fault and self.pairing.only_old:
            # Other guesses at the inputs came to nothing, which says nothing of the old ones.
            return False
        return self.new.verdict == "not-run" and self.old.verdict != "not-run"

    @property
    def _is_held_to_as_much(self) -> bool:
        old, new = self.old.evidence, self.new.evidence
        old_demands = [(terms.tolerances, terms.placement, terms.options) for terms in old.all_terms]
        return (
            self.same_inputs
            and set(old.bindings) <= set(new.bindings)
            and old.check.expect == new.check.expect
            and all((terms.tolerances, terms.placement, terms.options) in old_demands for terms in new.all_terms)
            and (_is_bit_exact(self.new) or not _is_bit_exact(self.old))
        )

    def _rejects_as_before(self, stored: StoredObservation) -> bool:
        """Whether it failed only on inputs that its binding did not run in the old run either."""
        seen = stored.observation
        befores = [each.observation for each in self.old.evidence.observations if each.binding == stored.binding]
        if failed_to_run(seen) and any(map(failed_to_run, befores)):
            return not self.pairing.only_new
        shared = self.pairing.shared_part_of_new(stored).observation
        if not seen.failed_only_by_rejecting or len(shared.rejected) < len(seen.rejected):
            return False
        rejected = rejections_of(shared).keys()
        if not befores:
            # A binding that is new to the check has lost nothing by rejecting what none of the old ones ran.
            return rejected <= bad_guesses([each.observation for each in self.old.evidence.observations])
        return any(rejected <= rejections_of(before).keys() for before in befores)

    def _leaks_faster(self, fault: Fault) -> bool:
        if not isinstance(fault, Leak):
            return False
        (before,) = (each.bytes_a_run for each in self.old.faults if isinstance(each, Leak))
        return any(size > GROWTH_LIMIT * before[binding] for binding, size in fault.bytes_a_run.items())

    @property
    def _newly_known(self) -> bool:
        """A known difference that was not there before is still news to someone who upgrades."""
        if self.old.verdict == "not-run":
            # Nothing worked before, so a binding that still lags has lost nothing.
            return False
        sound_before = set(self.old.evidence.bindings) - _blamed_or_known(self.old)
        return self.new.verdict == "known" and not sound_before.isdisjoint(self.new.departing)


@dataclass(frozen=True)
class RunDiff:
    """What changed between two runs, before any of it is put into words."""

    old: Conclusion
    new: Conclusion
    shared: list[CheckDiff]
    added: list[JudgedCheck]
    gone: list[JudgedCheck]
    new_exit_faults: list[ExitFault]
    # Set where each run has one model, and their checks were joined though their names differ.
    renaming: Renaming | None

    @property
    def regression_count(self) -> int:
        """At most one for each check, and one for each worker that now fails at exit."""
        regressed = [diff for diff in self.shared if diff.regression]
        return len(regressed) + len([check for check in self.added if check.faults]) + len(self.new_exit_faults)

    @property
    def compared(self) -> list[CheckDiff]:
        """The checks in which some binding's work could be held against its earlier work."""
        return [diff for diff in self.shared if diff.was_compared]

    @property
    def safety(self) -> Safety:
        """`safe` is reached only when everything else has been ruled out."""
        if self.regression_count:
            return "not-safe"
        if self.old.gaps or self.new.gaps:
            return "incomplete"
        if not all(diff.same_inputs for diff in self.shared):
            return "unlike-inputs"
        if any(check.inputs_at_fault for side in (self.old, self.new) for check in side.releases[0].checks.values()):
            return "nothing-proved"
        if not self.compared and not any(diff.new.passes for diff in self.shared if diff.changes):
            return "nothing-compared"
        return "safe"

    @property
    def exit_status(self) -> int:
        """1 for a regression, and 2 or 3 where the two runs cannot tell."""
        return _EXIT_STATUSES[self.safety]


def diff_runs(old_runs: Sequence[StoredRun], new_runs: Sequence[StoredRun], criteria: Criteria) -> RunDiff:
    """Judges each side, and then each check's change. Each side must hold one release."""
    criteria.require_usable_on([*old_runs, *new_runs])
    comparator = Comparator()
    old, new = conclude(old_runs, criteria, comparator), conclude(new_runs, criteria, comparator)
    (old_release,), (new_release,) = old.releases, new.releases
    old_checks = old_release.checks
    failed_at_exit = {fault.binding for run in old_runs for fault in run.header.exit_faults}
    exit_faults = {fault.binding: fault for run in new_release.release.runs for fault in run.header.exit_faults}
    renaming = renaming_between(old_runs, new_runs)
    # By the id that each has, or would have, in the old run.
    new_checks = {renaming.old_id(id) if renaming else id: check for id, check in new_release.checks.items()}
    return RunDiff(
        old,
        new,
        shared=[_diff_check(old_checks[id], check, comparator) for id, check in new_checks.items() if id in old_checks],
        added=[check for id, check in new_checks.items() if id not in old_checks],
        gone=[check for id, check in old_checks.items() if id not in new_checks],
        new_exit_faults=[fault for binding, fault in exit_faults.items() if binding not in failed_at_exit],
        renaming=renaming,
    )


def _diff_check(old: JudgedCheck, new: JudgedCheck, comparator: Comparator) -> CheckDiff:
    if set(old.evidence.bindings).isdisjoint(new.evidence.bindings):
        # No binding ran both times, so the inputs are not what stands in the way.
        return CheckDiff(old, new, Pairing())
    pairing = pair_iterations(old.evidence, new.evidence)
    if not pairing.shares_any:
        return CheckDiff(old, new, pairing)
    changes = ChangeFinder(old, new, pairing, comparator).changes()
    timings = [_timing(old, new, binding) for binding in new.evidence.bindings]
    return CheckDiff(old, new, pairing, changes, list(filter(None, timings)))


def _timing(old: JudgedCheck, new: JudgedCheck, binding: str) -> Timing | None:
    befores, afters = _median_latencies(old, binding), _median_latencies(new, binding)
    if not befores or not afters:
        return None
    comparable = all(should_be_as_fast(before, after) for before in befores for after in afters)
    return Timing(
        next(iter(befores)), next(iter(afters)), median(befores.values()), median(afters.values()), comparable
    )


def _median_latencies(check: JudgedCheck, binding: str) -> dict[StoredObservation, float]:
    latencies = {}
    for stored in check.evidence.observations:
        if stored.binding == binding and stored.observation.costs:
            latencies[stored] = stored.observation.costs.latency[50]
    return latencies


def _charges(fault: Fault) -> set[tuple[object, str]]:
    """What the fault blames on which binding, finely enough to tell one option or op from another."""
    charges: set[tuple[object, str]] = set()
    for suspect in fault.suspects:
        charges.add((type(fault), suspect.binding))
        if isinstance(fault, DroppedOption):
            charges.add((fault.option.name, suspect.binding))
        if isinstance(fault, Misplacement):
            charges |= {(op, suspect.binding) for op in stranded_ops(fault.rule, suspect.observation.placement or ())}
    return charges


def _is_bit_exact(check: JudgedCheck) -> bool:
    return all(must_have_same_bits(*pair) for pair in combinations(check.evidence.observations, 2))


def _blamed_or_known(check: JudgedCheck) -> set[str]:
    suspects = [suspect for fault in check.faults for suspect in fault.suspects]
    return {stored.binding for stored in (*suspects, *check.predicted)}
