"""The phrases that summaries are made of."""

from collections.abc import Sequence

from ort_parity.execute.observation import Observation
from ort_parity.judge.comparison import Comparison
from ort_parity.judge.findings import Difference

_LONGEST_MESSAGE = 400


def names(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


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


def summarise(differences: Sequence[Difference], comparison: Comparison) -> str:
    first = differences[0]
    text = f"{first.name} {first.text}"
    if first.samples[0].index is not None:
        text += ": " + ", ".join(f"{party} {value}" for party, value in first.samples[0].values.items())
    more = len(comparison.mismatches) - 1
    return text + (f"; {counted(more, 'more value')} differ{'s' if more == 1 else ''}" if more else "")
