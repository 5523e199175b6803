"""The judge's laws, over made-up observations and through every way in."""

from dataclasses import replace
from itertools import combinations

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ort_parity.bindings import BINDINGS
from ort_parity.core.check import Terms
from ort_parity.judge.findings import FAILING
from support import made_up, ways_in
from support.made_up import CRASH, DECLINED, MACHINE, OTHER_CPU, UNSUPPORTED, MadeUpCheck, atol, entry, error, ok
from support.ways_in import Scenario

NAN = float("nan")
# Within the default tolerance of 1, within an atol of 1 of it, and beyond both.
NUMBERS = st.sampled_from([1, 1, 1, 1.00001, 2, 3])
FAILURES = st.sampled_from([CRASH, UNSUPPORTED, error(), error("EP_FAIL", "open")])
OUTPUTS = st.fixed_dictionaries({"y": NUMBERS, "z": NUMBERS})
OBSERVATIONS = st.one_of(st.just(ok(y=1, z=1)), OUTPUTS.map(ok), OUTPUTS.map(ok), FAILURES, st.just(DECLINED))
ATOLS = st.sampled_from([None, 0.5, 1])
EXPECTED = st.sampled_from([{}, {"y": 1}, {"y": 1, "z": 1}])
ENTRIES = st.one_of(
    st.builds(entry, st.sampled_from(BINDINGS), values=st.dictionaries(st.sampled_from("yz"), NUMBERS, min_size=1)),
    st.builds(entry, st.sampled_from(BINDINGS), st.sampled_from(["crash", "unsupported"])),
)
KNOWN = st.lists(ENTRIES, max_size=2, unique_by=lambda known: known.id).map(tuple)


def some_bindings(fewest=1):
    return st.lists(st.sampled_from(BINDINGS), min_size=fewest, unique=True)


@st.composite
def scenarios(draw):
    seen = {binding: draw(OBSERVATIONS) for binding in draw(some_bindings())}
    return Scenario(seen, draw(EXPECTED), draw(ATOLS), draw(KNOWN))


@st.composite
def runs(draw):
    """Any part of two checks, on any machine and release, perhaps with reruns and a tolerance of its own."""
    bindings, tolerance = draw(some_bindings()), draw(ATOLS)
    terms = Terms() if tolerance is None else Terms(tolerances=atol(tolerance))
    checks = [
        MadeUpCheck({name: draw(st.lists(OBSERVATIONS, min_size=1, max_size=2)) for name in bindings}, id, terms=terms)
        for id in draw(st.sampled_from(["a", "ab", "ba"]))
    ]
    versions = draw(
        st.sampled_from([{}, {}, {"java": "1.32.0"}, {"dotnet": "1.32.0"}, dict.fromkeys(BINDINGS, "1.32.0")])
    )
    return made_up.run_of(*checks, versions=versions, machine=draw(st.sampled_from([MACHINE, OTHER_CPU])))


def through_every_way(law):
    """Runs `law(data, way, diff_status)` on many examples in memory, and on a few through the disk and the commands."""

    @pytest.mark.parametrize("way", ways_in.IN_MEMORY + ways_in.ON_DISK, ids=lambda way: way.__name__)
    def test(way):
        in_memory = way in ways_in.IN_MEMORY
        diff_status = ways_in.diff_status_in_memory if in_memory else ways_in.diff_status

        @settings(max_examples=60 if in_memory else 7, suppress_health_check=list(HealthCheck))
        @given(st.data())
        def holds(data):
            law(data, way, diff_status)

        holds()

    return test


@through_every_way
def test_every_way_in_gives_one_answer_whatever_the_order(data, way, diff_status):
    scenario = data.draw(scenarios())
    shuffled = replace(scenario, seen=dict(data.draw(st.permutations(list(scenario.seen.items())))))
    assert way(replace(shuffled, known=scenario.known[::-1])) == ways_in.by_the_judge(scenario)
    assert diff_status(scenario, shuffled) != 1


@through_every_way
def test_any_one_unpredicted_change_beyond_the_tolerance_fails(data, way, diff_status):
    bindings, tolerance = data.draw(some_bindings(2)), data.draw(ATOLS)
    # Some of the bindings have an entry for y, which has come true. Nothing predicts z.
    excused = data.draw(st.sets(st.sampled_from(bindings)))
    y = {binding: 5 if binding in excused else 1 for binding in bindings}
    known = tuple(entry(binding, values={"y": 5}) for binding in sorted(excused))
    sound = Scenario({binding: ok(y=y[binding], z=1) for binding in bindings}, data.draw(EXPECTED), tolerance, known)
    victim, just_beyond = data.draw(st.sampled_from(bindings)), 1.000001 + (tolerance or 0)
    changes = [ok(y=y[victim], z=z) for z in (just_beyond, NAN, (1, 1))]
    changes += [ok(y=y[victim]), ok(y=y[victim], z=1, extra=1)]
    # A binding that is alone in having no entry has nothing to be held to for y, and the report says so.
    if victim in excused or sound.expected or len(bindings) - len(excused) > 1:
        changes.append(ok(y=9, z=1))
    changed = replace(sound, seen=sound.seen | {victim: data.draw(st.sampled_from(changes) | FAILURES)})
    assert way(sound).parity
    assert way(changed)[2:] == (1, False, False)
    assert diff_status(sound, changed) == 1


@through_every_way
def test_a_further_binding_or_entry_removes_only_what_the_entry_predicts(data, way, diff_status):
    outputs = {binding: data.draw(OUTPUTS) for binding in data.draw(some_bindings(2))}
    seen = {binding: ok(values) for binding, values in outputs.items()}
    scenario = Scenario(seen, data.draw(EXPECTED), data.draw(ATOLS))
    # Entries that have come true, since any other is stale and fails by itself.
    predicted = data.draw(st.dictionaries(st.sampled_from(list(outputs)), st.sampled_from("yz")))
    known = tuple(entry(binding, values={name: outputs[binding][name]}) for binding, name in predicted.items())
    further = {binding: data.draw(OBSERVATIONS) for binding in BINDINGS if binding not in seen}
    unpredicted_difference = any(
        abs(outputs[left][name] - outputs[right][name]) > (scenario.atol or 0)
        for left, right in combinations(outputs, 2)
        for name in "yz"
        if name not in (predicted.get(left), predicted.get(right))
    )
    answer = way(replace(scenario, seen=seen | further, known=known))
    assert answer.verdict in FAILING or not unpredicted_difference


@through_every_way
def test_nothing_compared_never_reads_as_parity(data, way, diff_status):
    bindings, lone = data.draw(some_bindings()), data.draw(st.sampled_from(BINDINGS))
    empty = data.draw(st.sampled_from([DECLINED, error(), ok(), ok(y=NAN, z=())]))
    crashes = tuple(entry(binding, "crash") for binding in bindings)
    other_crashes = tuple(each for each in crashes if each.binding != lone)
    scenario = data.draw(
        st.sampled_from(
            [
                Scenario(dict.fromkeys(bindings, empty), {}),
                Scenario({lone: ok(y=1, z=1)}, {}),
                Scenario({lone: ok(y=1, z=1)}, {"y": 1}),
                Scenario(dict.fromkeys(bindings, CRASH), data.draw(EXPECTED), known=crashes),
                Scenario(dict.fromkeys(bindings, CRASH) | {lone: ok(y=1, z=1)}, {}, known=other_crashes),
            ]
        )
    )
    answer = way(scenario)
    assert (answer.passed, answer.parity, answer.verdict == "match") == (False, False, False)
    if answer.verdict == "not-run":
        assert answer.exit_status in (2, 3)
        assert diff_status(scenario, scenario) in (2, 3)


@given(st.lists(runs(), min_size=2, max_size=3), st.data())
def test_the_order_of_merged_runs_changes_nothing_in_the_report(made, data):
    shuffled = data.draw(st.permutations(made))
    assert msgspec.to_builtins(made_up.report(*shuffled)) == msgspec.to_builtins(made_up.report(*made))


@given(scenarios(), st.permutations(BINDINGS))
def test_no_binding_is_favoured(scenario, order):
    other = dict(zip(BINDINGS, order, strict=True))
    seen = {other[binding]: observation for binding, observation in scenario.seen.items()}
    known = tuple(msgspec.structs.replace(each, binding=other[each.binding]) for each in scenario.known)
    first, second = map(ways_in.by_the_judge, (scenario, replace(scenario, seen=seen, known=known)))
    assert first._replace(departing=[]) == second._replace(departing=[])


@given(st.lists(runs(), min_size=1, max_size=2), runs())
def test_a_further_run_removes_no_difference(made, further):
    def failing(*runs):
        return {finding.id for finding in made_up.report(*runs).failures}

    assert failing(*made) <= failing(*made, further)
