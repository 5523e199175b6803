"""Takes from a judged check the outputs that its bindings agreed on, to serve as expected outputs."""

from collections.abc import Mapping, Sequence

from ort_parity.core import labels
from ort_parity.core.values.data import Data
from ort_parity.core.values.tensor_store import MemoryStore, Value
from ort_parity.judge.compare.tolerance import Strictness
from ort_parity.judge.compare.values import Comparator, Mismatch, NamedValues
from ort_parity.judge.evidence import StoredObservation, bindings_of, own_outputs
from ort_parity.judge.findings import FAILING
from ort_parity.judge.verdicts import JudgedCheck


def why_not_agreed(judged: JudgedCheck) -> str | None:
    """Why the check's outputs cannot be taken as right. None if they can."""
    if judged.verdict in FAILING:
        return f"its verdict is `{judged.verdict}`"
    if judged.inputs_at_fault:
        return "it proved nothing"
    if judged.verdict == "not-run":
        return "it did not run"
    if len(judged.evidence.bindings) < 2:
        return "it ran in only one binding"
    if not judged.shows_parity or len(bindings_of(_unexcused(judged))) < 2:
        return "known differences leave fewer than two bindings that agree"
    return None


def agreed_observation(judged: JudgedCheck) -> StoredObservation:
    """One of those that agreed. Only for a check of which `why_not_agreed` gives None."""
    return _unexcused(judged)[0]


def agreed_outputs(judged: JudgedCheck) -> list[dict[str, Data]]:
    """The model's own outputs, for each set of inputs that the bindings accepted."""
    stored = agreed_observation(judged)
    by_iteration: dict[int, dict[str, Data]] = {}
    for name in own_outputs(stored):
        label = labels.parse(name)
        value = stored.observation.values[name]
        by_iteration.setdefault(label.iteration, {})[label.output] = stored.run.tensors.get(value)
    return [by_iteration[iteration] for iteration in sorted(by_iteration)]


def mismatches_with(expected: Sequence[Mapping[str, Data]], judged: JudgedCheck) -> list[Mismatch]:
    """How the check's agreed outputs would fail, if these were its expected outputs."""
    strictness = Strictness(exact=False, symmetric=False, of_runs=judged.comparer.tolerances)
    return Comparator().compare(labelled(expected), labelled(agreed_outputs(judged)), strictness).mismatches


def labelled(iterations: Sequence[Mapping[str, Data]]) -> NamedValues:
    """The values of all the iterations, ready to be compared."""
    store = MemoryStore()
    values: dict[str, Value] = {}
    for iteration, by_name in enumerate(iterations):
        prefix = labels.prefix(labels.MAIN, iteration, len(iterations))
        values |= {prefix + name: store.put(data) for name, data in by_name.items()}
    return NamedValues("", values, store)


def _unexcused(judged: JudgedCheck) -> list[StoredObservation]:
    """The observations that ended well, and of which no known difference predicts anything."""
    observations = judged.evidence.observations
    return [each for each in observations if each.observation.outcome == "ok" and each not in judged.predicted]
