"""ops/: each op of the bundled library, with its edge values."""

from collections.abc import Iterator

import numpy as np

from ort_parity.checks.building import inference
from ort_parity.checks.check import Check
from ort_parity.models import arithmetic


def checks() -> Iterator[Check]:
    yield inference("ops/custom-op-one/cpu", arithmetic.custom_op_one())
    yield inference("ops/custom-op-one/edges/cpu", arithmetic.custom_op_one_edges())
    yield inference("ops/custom-op-two/cpu", arithmetic.custom_op_two(np.arange(-8, 9) / 4))
    yield inference("ops/one-then-two/cpu", arithmetic.one_then_two())
