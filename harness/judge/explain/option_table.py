"""Provider options, binding beside binding: asked, accepted, read back, in effect."""

from collections.abc import Iterable

from ort_parity.core.check import OptionCase
from ort_parity.core.values.arrays import to_numpy
from ort_parity.core.values.data import Fact
from ort_parity.core.values.tensor_store import Tensor
from ort_parity.judge.compare.spelling import MISSING
from ort_parity.judge.evidence import Evidence, Witness
from ort_parity.judge.report import OptionRow, OptionState

_NO_READ_BACK = {"java": "none: only an echo"}


def option_rows(evidence: Iterable[Evidence], release: str) -> list[OptionRow]:
    rows: dict[tuple[str, str, str], OptionRow] = {}
    for each in evidence:
        for case in each.check.terms.options:
            row = rows.setdefault(
                (case.provider, case.key, case.asked), OptionRow(case.provider, case.key, case.asked, {}, release)
            )
            for binding, (witness, *_) in each.witnesses.items():
                if witness.observation.outcome != "not-run":
                    state = row.bindings.setdefault(binding, OptionState(read_back=_NO_READ_BACK.get(binding)))
                    _fill(state, case, witness)
    return [row for row in rows.values() if row.bindings]


def _fill(state: OptionState, case: OptionCase, witness: Witness) -> None:
    seen = witness.observation
    verdict = seen.values.get(case.asked) or seen.values.get(case.provider)
    if case.aspect == "accepted":
        state.accepted = verdict.value == "accepted" if isinstance(verdict, Fact) else None
    elif case.aspect == "given":
        state.accepted = verdict.value == "accepted" if isinstance(verdict, Fact) else seen.stage != "open"
        state.read_back = seen.read_back.get(f"{case.provider}:{case.key}", state.read_back)
    elif seen.outcome == "ok" and case.aspect == "read-back":
        value = seen.values.get(case.key)
        state.read_back = str(value.value) if isinstance(value, Fact) else MISSING
    elif seen.outcome == "ok" and case.aspect == "in-effect":
        live = seen.values.get("live")
        state.in_effect = str(to_numpy(witness.run.tensors.array(live)).item()) if isinstance(live, Tensor) else None
