"""types/: every kind of value, into a binding and out of it."""

from collections.abc import Iterator

from ort_parity.checks.building import inference
from ort_parity.checks.check import Check
from ort_parity.models import carrying
from ort_parity.models.samples import COMMON_TYPES, ordinary


def checks() -> Iterator[Check]:
    for type in COMMON_TYPES:
        yield inference(f"types/{type}/round-trip", carrying.identity(ordinary(type, (2, 3))))
