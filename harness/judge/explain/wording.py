"""The phrases that summaries are made of."""

from collections.abc import Sequence

from ort_parity.core.observation import Observation
from ort_parity.core.wording import counted
from ort_parity.judge.findings import Difference

_LONGEST_MESSAGE = 400
_REFUSALS = {
    "Unsupported model IR version": "the model's IR version is too new for this release",
    "is under development": "the model's opset is too new for this release",
    "Could not find an implementation": "it has no kernel for this op and type",
    "is not a registered function/op": "it does not know this op",
    "No Op registered": "it does not know this op",
    "Failed to find kernel": "it has no kernel for this op and type",
    "This is an invalid model": "the model is not valid by this release's own copy of the standard",
    "is not currently registered or supported": "it does not know this type",
}


def ending(seen: Observation) -> str:
    """What a binding did, to follow its name."""
    message = seen.message
    if len(message) > _LONGEST_MESSAGE:
        # ONNX Runtime leads with source locations, and gives the cause last.
        message = f"{message[:80]} ... {message[80 - _LONGEST_MESSAGE :]}"
    stage = f" at {seen.stage}" if seen.stage else ""
    return {
        "ok": "ran",
        "error": f"failed{stage} with {seen.code or 'no status code'} ({message})",
        "unsupported": f"cannot do this ({message})",
        "crash": f"crashed{stage} ({message})",
        "timeout": f"hung{stage} ({message})",
        "not-run": f"did not run ({message})",
    }[seen.outcome]


def summarise(differences: Sequence[Difference], total: int) -> str:
    """The first of `total` differences."""
    first = differences[0]
    text = f"{first.name} {f'[{first.pattern}] ' if first.pattern else ''}{first.text}"
    if first.samples[0].index is not None:
        text += ": " + ", ".join(f"{party} {value}" for party, value in first.samples[0].values.items())
    return text + (f"; {counted(total - 1, 'more value')} differ{'s' * (total == 2)}" if total > 1 else "")


def refusal(seen: Observation) -> str:
    """Why ONNX Runtime refused a model, in words that many refusals share."""
    return next((reason for fragment, reason in _REFUSALS.items() if fragment in seen.message), ending(seen))
