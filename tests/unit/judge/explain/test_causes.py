"""A known difference's symptom explains any kind of finding, and only where it can be the cause."""

import pytest

from ort_parity.core.check import Terms
from ort_parity.core.known import Symptom
from support.made_up import entry, error, everyone, expected, finding, ok, run

SYMPTOMS = (Symptom("ok"), Symptom("error", "surrogate"))
KNOWN = [entry("java", checks=("elsewhere",), of_entry={"symptoms": SYMPTOMS})]
REFUSED = error(message="a surrogate")
GENERATED = {"terms": Terms(generated_inputs=True)}


@pytest.mark.parametrize(
    ("seen", "given", "verdict", "is_explained"),
    [
        (everyone(ok(y=1), java=REFUSED), {}, "differ", True),
        ({"java": REFUSED}, {}, "wrong", True),
        ({"java": REFUSED}, GENERATED, "not-run", True),
        ({"java": REFUSED, "dotnet": error(code="EP_FAIL")}, {}, "differ", True),
        ({"java": ok(y=2), "dotnet": ok(y=1)}, {}, "differ", True),
        ({"java": ok(y=2)}, {"expect": expected(y=1)}, "wrong", True),
        (everyone(ok(y=1), java=[ok(y=1), REFUSED]), {}, "unstable", True),
        ({"java": error()}, {}, "wrong", False),
        ({"java": ok(y=1), "dotnet": error()}, {}, "differ", False),
        ({"java": ok(y=1), "dotnet": ok(y=2)}, {"expect": expected(y=1)}, "differ", False),
        ({"java": ok(y=1), "dotnet": ok(y=1)}, {"expect": expected(y=2)}, "wrong", False),
        (everyone(ok(y=1), dotnet=ok(y=2)), {}, "differ", False),
        (everyone(ok(y=1)), {}, "match", False),
    ],
)
def test_where_a_symptom_is_cited(seen, given, verdict, is_explained):
    found = finding(run(seen, **given), known=KNOWN)
    assert (found.verdict, found.known) == (verdict, ["in-java"] if is_explained else [])
    assert found.explanation == ("It was made up." if is_explained else "")


def test_rejected_inputs_have_their_cause_in_the_summary():
    assert finding(run({"java": REFUSED}, **GENERATED), known=KNOWN).summary.endswith("Known cause: It was made up.")
