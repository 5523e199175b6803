"""Finds how what each binding did in one check changed, from one run or release to another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Literal, TypeAlias, get_args

from ort_parity.core import labels
from ort_parity.core.observation import Rejection
from ort_parity.judge.comparability import must_repeat_bits, same_ending
from ort_parity.judge.compare.tolerance import Strictness
from ort_parity.judge.compare.values import Comparator, Comparison, Mismatch, NamedValues
from ort_parity.judge.evidence import StoredObservation, own_outputs
from ort_parity.judge.pairing import Pairing, pair_iterations
from ort_parity.judge.rejections import failed_to_run, rejections_of
from ort_parity.judge.verdicts import JudgedCheck, JudgedRelease
from ort_parity.store.extracting import rejected_iterations

# From the least to the most serious.
ChangeKind: TypeAlias = Literal["none", "repaired", "drifted", "placed-otherwise", "other-error", "moved", "broke"]
_SERIOUSNESS = get_args(ChangeKind)


@dataclass(frozen=True)
class Change:
    """How one binding's observation changed. Both sides hold only the shared sets of inputs, by their old numbers."""

    kind: ChangeKind
    before: StoredObservation
    after: StoredObservation
    # The values that moved or drifted.
    mismatches: list[Mismatch] = field(default_factory=list)
    # By iteration: the sets that it ran before and rejects now.
    now_rejected: dict[int, Rejection] = field(default_factory=dict)
    # The iterations that it rejected before and runs now.
    now_accepted: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class ReleaseChange:
    """A check whose outputs in one release are not those in another."""

    id: str
    earlier: str
    later: str
    # Empty where this stands for inputs that only one of the two ran on, which cannot be compared.
    changes: list[Change]
    pairing: Pairing


class ChangeFinder:
    """Compares one check's observations in an old run with those in a new one, on the inputs that they share."""

    def __init__(self, old: JudgedCheck, new: JudgedCheck, pairing: Pairing, comparator: Comparator) -> None:
        self._old = old
        self._new = new
        self._pairing = pairing
        self._comparator = comparator

    def changes(self) -> list[Change]:
        """The most serious change in each binding that ran both times."""
        changes = []
        for binding in self._new.evidence.bindings:
            befores = [stored for stored in self._old.evidence.observations if stored.binding == binding]
            afters = [stored for stored in self._new.evidence.observations if stored.binding == binding]
            if befores:
                changes.append(self._most_serious(befores, afters))
        return changes

    def _most_serious(self, befores: list[StoredObservation], afters: list[StoredObservation]) -> Change:
        """With reruns, each observation on either side is held to the one that is most like it on the other."""
        table = [[self.change(before, after) for after in afters] for before in befores]
        nearest: list[Change] = [min(changes, key=_seriousness) for changes in (*table, *zip(*table, strict=True))]
        return max(nearest, key=_seriousness)

    def change(self, old: StoredObservation, new: StoredObservation) -> Change:
        """How one observation of the new run differs from one of the old."""
        before, after = self._pairing.shared_part_of_old(old), self._pairing.shared_part_of_new(new)
        change = self._change_of_results(before, after, new)
        now_rejected = _only_rejected_by(after, before)
        now_accepted = list(_only_rejected_by(before, after))
        change = replace(change, now_rejected=now_rejected, now_accepted=now_accepted)
        if not now_rejected and not self._now_answers_wrongly(change, new):
            return change
        # A drift or a repair beside it is no part of what broke.
        return replace(change, kind="broke", mismatches=change.mismatches if change.kind == "moved" else [])

    def _now_answers_wrongly(self, change: Change, new: StoredObservation) -> bool:
        """A rejection that has become a wrong answer is no repair."""
        if not change.now_accepted or self._is_known(new):
            return False
        return any(labels.parse(name).iteration in change.now_accepted for name in self._wrong_names(change.after))

    def _change_of_results(self, before: StoredObservation, after: StoredObservation, new: StoredObservation) -> Change:
        """Leaves out the sets that either rejected. `new` is `after` as its own run has it."""
        comparison = self._compare(before, after)
        mismatches = comparison.mismatches
        if not same_ending(before.observation, after.observation):
            ending = self._change_of_ending(before, after, new)
            # The ending accounts for the values that only one has, but not for those that both have.
            shared = before.observation.values.keys() & after.observation.values.keys()
            moved = self._unrepaired([each for each in mismatches if each.name in shared], before, after, new)
            return Change("moved", before, after, moved) if moved else Change(ending, before, after)
        moved = self._unrepaired(mismatches, before, after, new)
        if moved:
            return Change("moved", before, after, moved)
        if mismatches:
            return Change("repaired", before, after, mismatches)
        if before.observation.placement != after.observation.placement:
            return Change("placed-otherwise", before, after)
        if comparison.tolerated:
            return Change("drifted", before, after, comparison.tolerated)
        return Change("none", before, after)

    def _unrepaired(
        self, mismatches: list[Mismatch], before: StoredObservation, after: StoredObservation, new: StoredObservation
    ) -> list[Mismatch]:
        if not mismatches:
            return []
        # The new run may expect something else than the old one did.
        unexpected = {mismatch.name: mismatch for mismatch in self._new.comparer.unexcused_against_expected(new)}
        wrong_now = self._pairing.in_old_numbers(unexpected).keys()
        repaired = self._wrong_names(before) - self._wrong_names(after) - wrong_now
        return [mismatch for mismatch in mismatches if mismatch.name not in repaired]

    def _change_of_ending(
        self, before: StoredObservation, after: StoredObservation, new: StoredObservation
    ) -> ChangeKind:
        ends_as_expected = self._old.comparer.ends_as_expected
        if before.observation.rejected and not before.observation.values and failed_to_run(after.observation):
            # A lone set of inputs is not recorded as rejected. Its error is the check's.
            return "none"
        if ends_as_expected(before.observation):
            return "broke"
        if ends_as_expected(after.observation):
            # An error that has become a wrong answer is no repair.
            return "broke" if self._wrong_names(after) and not self._is_known(new) else "repaired"
        dying = ("crash", "timeout")
        if after.observation.outcome in dying and before.observation.outcome not in dying:
            return "broke"
        return "other-error"

    def _is_known(self, stored: StoredObservation) -> bool:
        return self._new.verdict == "known" and stored in self._new.predicted

    def _wrong_names(self, stored: StoredObservation) -> set[str]:
        """The values that are not what the old run held to be right: the expected ones, or a blameless binding's."""
        old = self._old
        mismatches = old.comparer.against_expected(stored).mismatches
        blamed = {suspect.binding for fault in old.faults for suspect in fault.suspects}
        blamed |= {predicted.binding for predicted in old.predicted}
        for other in old.evidence.observations:
            if other.binding not in blamed and old.comparer.ends_as_expected(other.observation):
                mismatches += self._compare(other, stored).mismatches
        return {mismatch.name for mismatch in mismatches if self._pairing.shares(mismatch.name)}

    def _compare(self, left: StoredObservation, right: StoredObservation) -> Comparison:
        old, new = self._old.comparer, self._new.comparer
        exact = must_repeat_bits(left, right)
        strictness = Strictness(exact, override=new.override, of_runs=old.tolerances + new.tolerances)
        return self._comparator.compare(*comparable_values(left, right), strictness)


def comparable_values(left: StoredObservation, right: StoredObservation) -> tuple[NamedValues, NamedValues]:
    """All their values, or only the model's own outputs where one check has sessions or tensors of its own.

    Those of an iteration that either rejected are left out.
    """
    left_values, right_values = left.values, right.values
    same_tensors_exposed = left.check.terms.producers.keys() == right.check.terms.producers.keys()
    if not same_tensors_exposed or _variants(left) != _variants(right):
        left_values, right_values = _own_values(left), _own_values(right)
    rejected = rejected_iterations(left.observation) | rejected_iterations(right.observation)
    return _without(left_values, rejected), _without(right_values, rejected)


def changes_between_releases(releases: Sequence[JudgedRelease], comparator: Comparator) -> list[ReleaseChange]:
    """Releases are judged apart, so parity in each says nothing of this."""
    found = []
    for earlier, later in combinations(releases, 2):
        for id, old, new in _shared_checks(earlier, later):
            names = earlier.release.name, later.release.name
            pairing = pair_iterations(old.evidence, new.evidence)
            if pairing.only_old or pairing.only_new:
                found.append(ReleaseChange(id, *names, [], pairing))
            changes = _moves(old, new, pairing, comparator) if pairing.shares_any else []
            if changes:
                found.append(ReleaseChange(id, *names, changes, pairing))
    return found


def _moves(old: JudgedCheck, new: JudgedCheck, pairing: Pairing, comparator: Comparator) -> list[Change]:
    finder = ChangeFinder(old, new, pairing, comparator)
    changes = finder.changes()
    if not changes and _sound(old) and _sound(new):
        # No binding ran in both, so one of each stands for its release.
        changes = [finder.change(_sound(old)[0], _sound(new)[0])]
    # Any other failure shows in its own release's verdict, but a set that every binding rejects is only set aside.
    return [change for change in changes if change.mismatches or change.now_rejected]


def _shared_checks(earlier: JudgedRelease, later: JudgedRelease) -> Iterator[tuple[str, JudgedCheck, JudgedCheck]]:
    for id, check in earlier.checks.items():
        if id in later.checks:
            yield id, check, later.checks[id]


def _sound(check: JudgedCheck) -> list[StoredObservation]:
    """The observations that ran to the end, with no known difference of their own."""
    observations = check.evidence.observations
    return [each for each in observations if each.observation.outcome == "ok" and not check.comparer.predicted[each]]


def _seriousness(change: Change) -> int:
    return _SERIOUSNESS.index(change.kind)


def _only_rejected_by(one: StoredObservation, other: StoredObservation) -> dict[int, Rejection]:
    """By iteration: the sets that `one` rejected, and that `other` has values for."""
    rejections = rejections_of(one.observation)
    ran = {labels.parse(name).iteration for name in other.observation.values} if rejections else set()
    return {iteration: why for iteration, why in rejections.items() if iteration in ran}


def _variants(stored: StoredObservation) -> set[str]:
    return {labels.parse(name).variant for name in stored.observation.values}


def _own_values(stored: StoredObservation) -> NamedValues:
    values = {name.removeprefix(labels.UNEXPOSED): stored.observation.values[name] for name in own_outputs(stored)}
    return NamedValues(stored.binding, values, stored.run.tensors)


def _without(side: NamedValues, iterations: set[int]) -> NamedValues:
    if not iterations:
        return side
    kept = {name: value for name, value in side.values.items() if labels.parse(name).iteration not in iterations}
    return replace(side, values=kept)
