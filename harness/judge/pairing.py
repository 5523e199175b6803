"""Pairs the iterations of one check in two runs by what they were fed, since their numbers may differ."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import msgspec

from ort_parity.core import labels
from ort_parity.judge.comparability import have_other_seeds, same_inputs
from ort_parity.judge.evidence import Evidence, StoredObservation
from ort_parity.judge.joining import model_id
from ort_parity.judge.setup import Feed, iterations_of, seed_of_random_ops
from ort_parity.store.extracting import bad_guesses, rejected_iterations

T = TypeVar("T")


@dataclass(frozen=True)
class Pairing:
    """Which sets of inputs two runs of a check share. Each set goes by the number of its iteration."""

    # Both were fed the same, in the same order, so no value needs another name. The other fields are then unused.
    is_identical: bool = False
    # By its number in the old run: each shared set's number in the new.
    shared: dict[int, int] = field(default_factory=dict)
    # Those that one run accepted and the other lacks.
    only_old: list[int] = field(default_factory=list)
    only_new: list[int] = field(default_factory=list)
    # By their old numbers: the sets in both that came after other accepted sets in the new run than in the old.
    reordered: list[int] = field(default_factory=list)
    old_count: int = 1

    @property
    def shares_any(self) -> bool:
        """Whether there is anything to compare."""
        return self.is_identical or bool(self.shared)

    def shares(self, old_name: str) -> bool:
        """Whether this value of the old run is that of a shared set."""
        return self.is_identical or labels.parse(old_name).iteration in self.shared

    def shared_part_of_old(self, stored: StoredObservation) -> StoredObservation:
        """An observation of the old run, as if only the shared sets had been fed."""
        return self._shared_part(stored, {old: old for old in self.shared})

    def shared_part_of_new(self, stored: StoredObservation) -> StoredObservation:
        """The same for the new run, with the old run's numbers."""
        return self._shared_part(stored, {new: old for old, new in self.shared.items()})

    def in_old_numbers(self, of_new_run: Mapping[str, T]) -> dict[str, T]:
        """Those of the new run's named items that belong to a shared set, under the old run's names."""
        return self._renumbered(of_new_run, {new: old for old, new in self.shared.items()})

    def _shared_part(self, stored: StoredObservation, old_numbers: Mapping[int, int]) -> StoredObservation:
        seen = stored.observation
        values, rejected = self._renumbered(seen.values, old_numbers), self._renumbered(seen.rejected, old_numbers)
        shared = msgspec.structs.replace(seen, values=values, rejected=rejected)
        if seen.failed_only_by_rejecting:
            # Each set that it rejected is judged by itself.
            shared = msgspec.structs.replace(shared, outcome="ok", stage=None, code=None)
        return replace(stored, line=msgspec.structs.replace(stored.line, observation=shared))

    def _renumbered(self, named: Mapping[str, T], old_numbers: Mapping[int, int]) -> dict[str, T]:
        if self.is_identical:
            return dict(named)
        renumbered = {}
        for name, item in named.items():
            label = labels.parse(name)
            if label.iteration in old_numbers:
                prefix = labels.prefix(label.variant, old_numbers[label.iteration], self.old_count)
                renumbered[prefix + label.output] = item
        return renumbered


def pair_iterations(old: Evidence, new: Evidence) -> Pairing:
    """A set that was fed twice counts twice, since a second run may show what the first does not."""
    if old.check.fingerprint == new.check.fingerprint:
        return Pairing(is_identical=True)
    old_feeds, new_feeds = _feeds(old), _feeds(new)
    if not old_feeds or not new_feeds:
        # Any other kind of check is compared whole, or not at all.
        return Pairing(is_identical=True) if same_inputs(old.check, new.check) else Pairing(only_old=[0])
    shared = {} if have_other_seeds(old.check, new.check) else _pair_equal(old_feeds, new_feeds)
    old_accepted, new_accepted = _accepted(old, len(old_feeds)), _accepted(new, len(new_feeds))
    # A guess that the old run's only binding rejected is loaded with the rest. Rejected again, it changes no order.
    rejected_again = {shared[number] for number in shared.keys() - old_accepted if _is_rejected(new, shared[number])}
    reordered = _reordered(shared, old_accepted, [number for number in new_accepted if number not in rejected_again])
    if seed_of_random_ops(old.check) is not None and seed_of_random_ops(new.check) is not None:
        # After other sets, the same inputs meet other random numbers.
        shared = {before: after for before, after in shared.items() if before not in reordered}
    paired_in_new = set(shared.values())
    return Pairing(
        shared=shared,
        only_old=[number for number in old_accepted if number not in shared],
        only_new=[number for number in new_accepted if number not in paired_in_new],
        reordered=reordered,
        old_count=len(old_feeds),
    )


def _feeds(evidence: Evidence) -> list[Feed]:
    return iterations_of(evidence.check) if model_id(evidence.check) else []


def _pair_equal(old_feeds: list[Feed], new_feeds: list[Feed]) -> dict[int, int]:
    unpaired: dict[bytes, list[int]] = {}
    for number, feed in enumerate(new_feeds):
        unpaired.setdefault(_content(feed), []).append(number)
    shared = {}
    for number, feed in enumerate(old_feeds):
        equal = unpaired.get(_content(feed))
        if equal:
            shared[number] = equal.pop(0)
    return shared


def _content(feed: Feed) -> bytes:
    """A stored tensor is its type, shape and digest, so no tensor is read."""
    return msgspec.json.encode(feed, order="sorted")


def _accepted(evidence: Evidence, count: int) -> list[int]:
    bad = bad_guesses([stored.observation for stored in evidence.observations])
    return [number for number in range(count) if number not in bad]


def _is_rejected(evidence: Evidence, number: int) -> bool:
    return all(number in rejected_iterations(stored.observation) for stored in evidence.observations)


def _reordered(shared: Mapping[int, int], old_accepted: list[int], new_accepted: list[int]) -> list[int]:
    """Once the two orders part, every later set has another past."""
    in_step = set()
    for old, new in zip(old_accepted, new_accepted, strict=False):
        if shared.get(old) != new:
            break
        in_step.add(old)
    accepted_in_new = set(new_accepted)
    return [old for old in old_accepted if old not in in_step and shared.get(old) in accepted_in_new]
