"""Says who disagrees with whom, and how."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from ort_parity.core.wording import names
from ort_parity.judge.compare.values import Party
from ort_parity.judge.evidence import Witness
from ort_parity.judge.explain.wording import ending
from ort_parity.judge.findings import Difference
from ort_parity.judge.gpu_rules import placement_difference
from ort_parity.judge.scales import Scales, same_ending


class Dispute(NamedTuple):
    summary: str
    suspects: list[Witness]
    differences: Sequence[Difference] = ()


def with_itself(scales: Scales, first: Witness, repeat: Witness) -> Dispute | None:
    lead = f"{first.binding} disagrees with itself when run again"
    before, after = first.observation, repeat.observation
    if not same_ending(before, after):
        return Dispute(f"{lead}: first it {ending(before)}, then it {ending(after)}", [first])
    if before.placement != after.placement:
        return Dispute(f"{lead}: {placement_difference(before.placement, after.placement)}", [first])
    if (comparison := scales.between(first, repeat)).mismatches:
        pair = [first.party(), repeat.party(f"{first.binding} again")]
        words, differences = scales.explain(comparison, pair[0], pair[1:], pair)
        return Dispute(f"{lead}: {words}", [first], differences)
    return None


def among(scales: Scales, witnesses: Sequence[Witness], everyone: Sequence[Party]) -> Dispute | None:
    if not (pairs := [(left, right) for left, right in combinations(witnesses, 2) if not scales.agree(left, right)]):
        return None
    # The reference is whoever is right, or else has most company. One that is within tolerance of two others, which
    # are not of each other, is in no pair and cannot show the difference.
    involved = [each for each in witnesses if any(each is side for pair in pairs for side in pair)]
    reference = max(
        involved, key=lambda each: (scales.is_right(each), -sum(each is side for pair in pairs for side in pair))
    )
    suspects = [other for other in witnesses if not scales.agree(reference, other)]
    peers = names([each.binding for each in witnesses if each not in suspects])
    phrases: list[str] = []
    differences: list[Difference] = []
    for camp in _camps(suspects):
        who, seen = names([each.binding for each in camp]), camp[0].observation
        if not scales.end_alike(reference, camp[0]):
            phrases.append(f"{who} {ending(seen)}; {peers} {ending(reference.observation)}")
        elif reference.observation.placement != seen.placement:
            moved = placement_difference(reference.observation.placement, seen.placement)
            phrases.append(f"{who} placed nodes unlike {peers}: {moved}")
        else:
            comparison = scales.between(reference, camp[0])
            words, found = scales.explain(comparison, reference.party(), [each.party() for each in camp], everyone)
            differences += found
            phrases.append(f"{who} against {peers}: {words}")
    return Dispute("; ".join(phrases), suspects, differences)


def _camps(witnesses: Sequence[Witness]) -> list[list[Witness]]:
    """Groups the witnesses that did exactly the same."""
    camps: list[list[Witness]] = []
    for witness in witnesses:
        seen = witness.observation
        for camp in camps:
            other = camp[0].observation
            if same_ending(other, seen) and (other.values, other.placement) == (seen.values, seen.placement):
                camp.append(witness)
                break
        else:
            camps.append([witness])
    return camps
