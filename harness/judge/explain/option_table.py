"""Provider options, binding beside binding: asked, accepted, read back, in effect."""

from collections.abc import Iterable
from typing import assert_never

from ort_parity.bindings import declaration
from ort_parity.core.check import OptionCase
from ort_parity.core.values.arrays import to_numpy
from ort_parity.core.values.data import Fact
from ort_parity.core.values.tensor_store import Tensor
from ort_parity.judge.compare.spelling import MISSING
from ort_parity.judge.evidence import Evidence, StoredObservation
from ort_parity.judge.explain.failures import first_of_each_binding
from ort_parity.judge.providers import read_back
from ort_parity.judge.report import NO_READ_BACK, OptionRow, OptionState


def option_rows(all_evidence: Iterable[Evidence], release: str) -> list[OptionRow]:
    """A row for each value of each option that some binding was asked for."""
    rows: dict[tuple[str, str], OptionRow] = {}
    for evidence in all_evidence:
        for case in evidence.check.terms.options:
            row = rows.setdefault((case.name, case.asked), OptionRow(case.provider, case.key, case.asked, {}, release))
            for stored in first_of_each_binding(evidence.observations):
                _fill(row.bindings.setdefault(stored.binding, _new_state(stored.binding)), case, stored)
    return [row for row in rows.values() if row.bindings]


def _new_state(binding: str) -> OptionState:
    return OptionState(read_back=None if declaration(binding).reads_options_back_on else NO_READ_BACK)


def _fill(state: OptionState, case: OptionCase, stored: StoredObservation) -> None:
    seen = stored.observation
    answer = seen.values.get(case.asked) or seen.values.get(case.provider)
    accepted = answer.value == "accepted" if isinstance(answer, Fact) else None
    match case.aspect:
        case "accepted":
            state.accepted = accepted
        case "given":
            state.accepted = seen.stage != "open" if accepted is None else accepted
            if state.accepted:
                state.read_back = read_back(case, stored) or state.read_back
        case "read-back":
            value = seen.values.get(case.key)
            if seen.outcome == "ok":
                state.read_back = str(value.value) if isinstance(value, Fact) else MISSING
        case "in-effect":
            live = seen.values.get("live")
            if seen.outcome == "ok" and isinstance(live, Tensor):
                state.in_effect = ", ".join(map(str, to_numpy(stored.run.tensors.array(live)).flat))
        case _:
            assert_never(case.aspect)
