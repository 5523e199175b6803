"""The atol that a failure offers must pass the whole check."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ort_parity.core.check import Terms
from ort_parity.core.expectations import Tolerances
from ort_parity.core.values.arrays import from_numpy
from ort_parity.core.values.data import map_of
from support.made_up import CRASH, atol, entry, everyone, expected, finding, ok, run, timed, verdict

NUMBERS = st.tuples(*[st.floats(-1000, 1000, width=32)] * 2)
OUTPUTS = st.builds(ok, y=NUMBERS, z=NUMBERS)
RAMP = np.arange(1, 9, dtype=np.float32)


@given(
    st.fixed_dictionaries(dict.fromkeys(("python", "java", "dotnet"), OUTPUTS)),
    st.none() | st.builds(expected, y=NUMBERS, z=NUMBERS),
    st.sampled_from([Tolerances(), atol(900, "z"), Tolerances(rtol={"": 0.5})]),
)
def test_the_offered_atol_passes_the_whole_check(seen, expect, tolerances):
    made = run(seen, expect=expect, terms=Terms(tolerances=tolerances))
    for difference in finding(made).differences:
        assert verdict(made, tolerances=atol(difference.passing_atol)) == "match"


def test_it_covers_the_widest_pair_and_every_output():
    seen = {"python": ok(y=0, z=0), "java": ok(y=1, z=-2), "dotnet": ok(y=0, z=3)}
    summary = finding(run(seen)).summary
    assert (summary.count("would pass"), "(atol 5 would pass every value)" in summary) == (1, True)


@pytest.mark.parametrize(
    "made",
    [
        run(everyone(ok(y=RAMP), java=ok(y=RAMP * 255))),
        run(everyone(ok(y=1, z=RAMP), java=ok(y=2, z=RAMP * 255))),
        run(everyone(ok(y=1, z=np.int8(1)), java=ok(y=2, z=np.int8(2)))),
        run(everyone(ok(y=1, z=1), java=ok(y=2, z=(1, 1)))),
        run(everyone(ok(y=1, z=1), java=ok(y=2, z=float("nan")))),
        run({"python": ok(y=1), "java": ok(y=2), "dotnet": CRASH}),
        run({"python": ok(y=1), "java": timed(ok(y=2), leak=1000)}),
        run({"python": ok(y=1), "java": ok(y=2), "dotnet": ok(y=1.5)}, known=[entry("dotnet", values={"y": 1.5})]),
        run(everyone([ok(y=1), ok(y=2)])),
    ],
)
def test_there_is_no_advice_where_no_atol_would_do_or_a_pattern_is_named(made):
    found = finding(made)
    assert "(atol" not in found.summary
    assert {difference.passing_atol for difference in found.differences} == {None}


def test_each_figure_of_a_zipmap_says_what_it_covers():
    def zipmap(*rows):
        return ok(y=[map_of(from_numpy(np.arange(2)), from_numpy(np.float32(row))) for row in rows])

    summary = finding(run(everyone(zipmap((1, 0), (1, 0)), java=zipmap((0.875, 0.0625), (0.25, 0.5))))).summary
    assert "by up to 0.125 in this map (over all maps: cosine" in summary
    assert "(atol 0.75 would pass every value)" in summary
