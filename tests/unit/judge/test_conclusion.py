"""From verdicts to an answer and an exit status, for one run and for merges."""

import pytest
from msgspec.structs import replace

from ort_parity.core.check import Terms
from ort_parity.core.expectations import Tolerances
from ort_parity.errors import InputError
from ort_parity.judge.comparability import why_stale
from ort_parity.judge.criteria import Demands
from ort_parity.store.records import ExitFault, Library, Runtime
from support.made_up import (
    CRASH,
    DECLINED,
    MACHINE,
    OTHER_CPU,
    MadeUpCheck,
    atol,
    entry,
    everyone,
    expected,
    finding,
    ok,
    report,
    run,
    run_of,
    verdict,
)

SOUND, OFF = everyone(ok(y=1)), everyone(ok(y=1), java=ok(y=2))
NEARLY = ok(y=1.00005)
ON_GPU = Terms("cuda", "gpu")


def standing(*runs, **keywords):
    judged = report(*runs, **keywords)
    return judged.answer.partition(":")[0], judged.exit_status, judged.passed, judged.parity


def with_problem(made, binding, platform="cpu"):
    others = [each for each in made.header.runtimes if each.binding != binding]
    made.header.runtimes = [*others, Runtime(binding, problem="No JDK.", platform=platform)]
    return made


@pytest.mark.parametrize(
    ("runs", "result"),
    [
        ([run(SOUND)], ("Parity", 0, True, True)),
        ([run(SOUND), run(everyone(DECLINED), id="b")], ("Parity", 0, True, True)),
        ([run(OFF, known=[entry("java", values={"y": 2})])], ("Parity, known differences aside", 0, True, True)),
        ([run(OFF), run(SOUND, id="b")], ("No parity", 1, False, False)),
        ([run(SOUND, exit_faults=[ExitFault("java", CRASH)])], ("No parity", 1, False, False)),
        ([run(OFF, seal=None)], ("No parity", 3, False, False)),
        ([run(SOUND, seal=None)], ("Incomplete", 3, False, False)),
        (
            [run(SOUND), run(everyone(ok(y=())), id="model/b/cpu", terms=Terms(generated_inputs=True))],
            ("Nothing proved", 2, False, False),
        ),
        ([run(everyone(DECLINED))], ("Nothing ran", 3, False, False)),
        ([run({"java": ok(y=1)})], ("Recorded only", 0, False, False)),
        ([run({"java": ok(y=1)}, expect=expected(y=1))], ("java alone passes", 0, True, False)),
        (
            [
                run({"java": ok(y=1)}, expect=expected(y=1)),
                run({"python": ok(y=1)}, expect=expected(y=1), version="1.32.0"),
            ],
            ("Each binding passes alone", 0, True, False),
        ),
        (
            [run(SOUND), run({"java": ok(y=1)}, id="b", expect=expected(y=1), terms=Terms(only=("java",)))],
            ("Parity", 0, True, True),
        ),
    ],
)
def test_the_answer_and_the_exit_status(runs, result):
    assert standing(*runs) == result


@pytest.mark.parametrize("strict_first", [True, False])
def test_one_runs_tolerance_does_not_loosen_anothers(strict_first):
    loose = run({"python": ok(y=1)}, terms=Terms(tolerances=atol(10)), started="2" if strict_first else "0")
    assert verdict(loose, run({"java": ok(y=2)}, started="1")) == "differ"
    assert verdict(loose, run({"java": ok(y=2)}, terms=Terms(tolerances=atol(0.5)), started="1")) == "differ"
    assert verdict(loose, run({"java": ok(y=2)}, terms=Terms(tolerances=atol(1)), started="1")) == "match"


def test_a_stated_tolerance_is_in_the_answer():
    made = run(OFF, terms=Terms(tolerances=Tolerances({"y": 5}, {"": 0.1})))
    assert report(made).answer.startswith("Parity within the stated tolerance: 1 match (atol y:5, rtol 0.1; ONNX")
    assert report(made, tolerances=atol(100)).tolerances == ["atol 100", "rtol 0.1"]
    assert verdict(made, tolerances=atol(0.5)) == "differ"
    assert report(made, run(OFF)).tolerances == ["atol y:5", "rtol 0.1", "the default in another run"]


def test_a_tolerance_must_name_an_output():
    made = run(everyone(ok({"(iteration 1) y": 1}), java=ok({"(iteration 1) y": 2})))
    assert verdict(made, tolerances=atol(1, "y")) == "match"
    with pytest.raises(InputError, match="no output 'z'"):
        report(made, tolerances=atol(1, "z"))


FORMAT_1 = replace(MACHINE, cpu_features=(), default_threads=0)


@pytest.mark.parametrize(
    ("machine", "result"),
    [
        (MACHINE, "differ"),
        (replace(MACHINE, host="elsewhere", system="Other", cores=1, cpu="Another name"), "differ"),
        (OTHER_CPU, "match"),
        (replace(OTHER_CPU, cpu=MACHINE.cpu), "match"),
        (replace(FORMAT_1, host="elsewhere"), "differ"),
        (replace(FORMAT_1, cpu="Another name"), "match"),
    ],
)
def test_one_release_on_the_same_cpu_features_is_bit_exact(machine, result):
    assert verdict(run({"python": ok(y=1)}), run({"java": NEARLY}, machine=machine)) == result


def test_other_releases_are_compared_within_tolerance():
    assert verdict(run(SOUND | {"java": NEARLY}, versions={"java": "1.32.0"})) == "match"


@pytest.mark.parametrize(
    ("machine", "threads", "hint"),
    [
        (replace(MACHINE, default_threads=1), None, "it had 1 thread against 4"),
        (replace(FORMAT_1, cores=2), 0, "it had 2 threads against 4"),
        (replace(MACHINE, default_threads=1), 2, None),
        (MACHINE, None, None),
    ],
)
def test_thread_counts_are_named_as_a_likely_cause(machine, threads, hint):
    steps = () if threads is None else ({"step": "SetOption", "key": "intra_op_num_threads", "value": threads},)
    summary = finding(
        run({"python": ok(y=1)}, steps=steps), run({"java": NEARLY}, machine=machine, steps=steps)
    ).summary
    assert summary.partition("A likely cause is that ")[2].partition(",")[0] == (hint or "")


def with_dependency(digest, name="libdep.so"):
    return Terms(dependencies={name: digest})


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ({}, {"inputs": (2,)}, "ran model/m/cpu on different inputs, models, options or expected outputs"),
        ({"library": Library("a", "1")}, {"library": Library("a", "2")}, "were made from different op-library sources"),
        ({}, {"packages": {"python": "x", "java": "digest", "dotnet": "x"}}, "were made from different java packages"),
        (
            {"terms": with_dependency("1")},
            {"terms": with_dependency("2")},
            "ran model/m/cpu with different builds of libdep.so",
        ),
    ],
)
def test_runs_of_other_work_are_refused(first, second, words):
    runs = run({"java": ok(y=1)}, **first), run({"java": ok(y=1)}, **second)
    with pytest.raises(InputError) as refusal:
        report(*runs)
    assert refusal.value.cause == f"{runs[0].folder} and {runs[1].folder} {words}"
    assert refusal.value.remedy == "Merge only runs of the same work, or run them again."


def test_another_build_of_the_same_sources_merges():
    first = run({"python": ok(y=1)}, library=Library("a", "1"), terms=with_dependency("1"))
    assert verdict(first, run({"java": ok(y=1)}, library=Library("b", "1"))) == "match"


@pytest.mark.parametrize(
    ("change", "what"),
    [
        ({}, None),
        ({"version": "1.32.0"}, "ONNX Runtime version or package"),
        ({"harness_digest": "0"}, "harness"),
        ({"library": Library("a", "1")}, "op library"),
        ({"known": [entry("java", "crash")]}, "set of known differences"),
        ({"inputs": (2,)}, "set of checks or inputs"),
        ({"id": "other"}, "set of checks or inputs"),
        ({"terms": Terms(libraries=("0",))}, "tolerance, or build of a library that the op library loads"),
    ],
)
def test_what_makes_an_earlier_run_stale(change, what):
    assert why_stale(run({"java": ok(y=1)}, **change), run({"python": ok(y=1)})) == what


def test_a_run_that_opened_another_build_of_a_library_is_stale():
    latest = run({"python": ok(y=1)}, opened_digests={"/a.so": "1", "/of-python.so": "1"})
    assert why_stale(run({"java": ok(y=1)}, opened_digests={"/of-java.so": "2", "/a.so": "1"}), latest) is None
    assert why_stale(run({"java": ok(y=1)}, opened_digests={"/a.so": "2"}), latest) == "build of /a.so"


def verdicts_by_release(*runs):
    return {found.release: found.verdict for found in report(*runs).checks}


def test_releases_are_judged_apart_and_a_mix_together():
    mix = {"java": "1.32.0"}
    assert verdicts_by_release(run(SOUND), run(OFF, version="1.32.0")) == {"1.29.0": "match", "1.32.0": "differ"}
    python, java = run({"python": ok(y=1)}, versions=mix), run({"java": ok(y=1)}, versions=mix)
    assert verdicts_by_release(python, java) == {"": "match"}
    other = run({"dotnet": ok(y=2)})
    assert verdicts_by_release(python, other) == {"": "differ"}
    assert verdicts_by_release(python, other, java) == {"1.29.0": "differ", "1.29.0 with 1.32.0": "match"}


def test_a_run_in_which_nothing_started_belongs_to_the_release_that_it_asked_for():
    failed = with_problem(run({}, bindings=["java"], versions={"python": "1.20.1"}), "java")
    assert finding(run({"python": ok(y=1)}), failed).bindings["java"].message == "java could not be set up"


@pytest.mark.parametrize(
    ("later", "lead", "moves"),
    [
        (SOUND, "Parity", []),
        (everyone(NEARLY), "Parity in each release, but outputs moved within tolerance between releases", [False]),
        (everyone(ok(y=2)), "Parity in each release, but outputs moved beyond tolerance between releases", [True]),
        (OFF, "No parity, and outputs moved beyond tolerance between releases", [True]),
    ],
)
def test_the_answer_says_when_outputs_move_between_releases(later, lead, moves):
    judged = report(run(SOUND), run(later, version="1.32.0"), run(SOUND, id="only-here"))
    assert (judged.answer.partition(":")[0], [move.beyond_tolerance for move in judged.moves]) == (lead, moves)
    assert all((move.id, move.releases) == ("model/m/cpu", ("1.29.0", "1.32.0")) for move in judged.moves)


def test_an_output_that_a_release_repairs_has_moved_too():
    (move,) = report(run(OFF), run(SOUND, version="1.32.0")).moves
    assert move.text.startswith("in java: y differs")
    assert move.text.endswith("1.29.0 has 2.0, 1.32.0 has 1.0")


def test_releases_that_ran_on_other_inputs_are_not_compared():
    checks = [MadeUpCheck(SOUND, "a", inputs=(2,)), MadeUpCheck(everyone(ok(y=2)), "b")]
    judged = report(run_of(MadeUpCheck(SOUND, "a"), MadeUpCheck(SOUND, "b")), run_of(*checks, version="1.32.0"))
    assert "a had other inputs in 1.29.0 than in 1.32.0, so those are not compared." in judged.not_checked
    assert [move.id for move in judged.moves] == ["b"]


@pytest.mark.parametrize(
    ("keywords", "reason", "gaps"),
    [
        ({"terms": Terms(only=("python",))}, "this route is only in python", []),
        (
            {"terms": Terms(only=("python", "java"))},
            "no observation was recorded",
            ["java has no observation of 1 check (model/m/cpu)."],
        ),
        (
            {"terms": ON_GPU, "no_device": True},
            "kernels, memory and the effect of options need a GPU, and --no-device was given",
            [],
        ),
        ({"terms": ON_GPU, "lacks": {"cuda": "No GPU."}}, "this machine cannot run cuda", ["No GPU."]),
        ({"terms": ON_GPU}, "no observation was recorded", ["java has no observation of 1 check (model/m/cpu)."]),
        ({"no_device": True}, "no observation was recorded", ["java has no observation of 1 check (model/m/cpu)."]),
    ],
)
def test_why_a_binding_is_absent(keywords, reason, gaps):
    judged = report(run({"python": ok(y=1)}, bindings=["python", "java"], **keywords))
    assert (judged.checks[0].bindings["java"].message, judged.gaps) == (reason, gaps)


def test_a_binding_that_could_not_be_set_up_is_a_gap():
    def gaps(platform):
        return report(with_problem(run({"python": ok(y=1)}, bindings=["python", "java"]), "java", platform)).gaps

    assert gaps("cpu") == ["java did not run. No JDK."]
    assert gaps("gpu") == ["java did not run. No JDK.", "java has no observation of 1 check (model/m/cpu)."]


def test_one_bindings_no_device_does_not_excuse_anothers_missing_observation():
    idle = run({}, bindings=["python"], terms=ON_GPU, no_device=True)
    assert report(idle, run({"dotnet": ok(y=1)}, bindings=["java", "dotnet"], terms=ON_GPU)).exit_status == 3


def test_checks_that_one_binding_lacks_are_counted():
    made = run_of(*(MadeUpCheck({"python": ok(y=1)}, id) for id in "abc"), seal=None)
    assert report(made, run({"java": ok(y=1)}, id="d")).gaps == [
        f"The run in {made.folder} did not finish. Run it again.",
        "java has no observation of 3 checks (a, b and 1 more).",
        "python has no observation of 1 check (d).",
    ]


def test_a_binding_that_was_not_asked_for_a_provider_is_named_and_is_no_gap():
    judged = report(run(SOUND), run({"python": ok(y=1)}, id="b", terms=ON_GPU))
    assert (judged.gaps, judged.not_checked) == ([], ["1 check ran in only some of the bindings (b)."])


@pytest.mark.parametrize(
    ("demands", "gaps"),
    [
        (Demands(["python", "java"], ["cpu"], [("", "1.29.0"), ("java", "1.29.0")]), []),
        (Demands(["python", "dotnet"]), ["No run of 1.29.0 on cpu has dotnet."]),
        (Demands(["python"], ["cuda"]), ["No run of 1.29.0 has the provider cuda."]),
        (Demands(versions=[("", "1.32.0")]), ["No run has ONNX Runtime 1.32.0."]),
        (Demands(versions=[("dotnet", "1.29.0")]), ["No run has ONNX Runtime 1.29.0 in dotnet."]),
    ],
)
def test_what_a_merge_must_hold(demands, gaps):
    assert report(run({"python": ok(y=1)}), run({"java": ok(y=1)}), demands=demands).gaps == gaps


def shard(number, count=4, selection="all"):
    return run(SOUND, id=f"check-{number}", shard=(number, count) if number else None, selection_digest=selection)


@pytest.mark.parametrize(
    ("runs", "missing"),
    [
        ([shard(1), shard(2), shard(3), shard(4)], []),
        ([shard(3), shard(2)], ["1/4, 4/4"]),
        ([shard(2), shard(0)], []),
        ([shard(1, 2), shard(0, selection="other")], ["2/2"]),
        ([shard(1, 2), shard(2, 2, "other")], ["2/2", "1/2"]),
        ([shard(1, 2), shard(2, 3)], ["2/2", "1/3, 3/3"]),
    ],
)
def test_missing_shards(runs, missing):
    gaps = report(*runs, demands=Demands()).gaps
    assert [gap.removeprefix("Shard ").partition(" of the checks in run-")[0] for gap in gaps] == missing
    assert report(*runs).gaps == []


def test_shards_are_listed_in_their_order_and_other_runs_by_their_start():
    late, early = run(SOUND, id="late", started="2"), run(SOUND, id="early", started="1")
    ids = [found.id for found in report(shard(2), shard(1), late, early).checks]
    assert ids == ["early", "late", "check-1", "check-2"]


def test_a_failure_in_any_release_fails_the_whole():
    assert standing(run(OFF), run(SOUND, id="other", version="1.32.0")) == ("No parity", 1, False, False)


def test_meeting_every_demand_makes_up_for_no_other_gap():
    assert standing(run(SOUND, seal=None), demands=Demands(["java"])) == ("Incomplete", 3, False, False)


def test_a_demand_or_a_tolerance_may_be_met_by_any_run():
    first, second = run({"python": ok(y=1)}, id="a"), run({"java": ok(z=1)}, id="b", version="1.32.0")
    demands = Demands(versions=[("python", "1.29.0"), ("java", "1.32.0")])
    assert report(first, second, demands=demands, tolerances=Tolerances({"y": 1, "z": 1})).gaps == []


def test_the_views_of_a_report_that_renderers_use():
    known = [
        entry("java", values={"y": 2}, checks=("a/known",)),
        entry("java", "crash", id="stale", checks=("b/stale",)),
    ]
    checks = [MadeUpCheck(OFF, "a/known"), MadeUpCheck(SOUND, "a/b/sound"), MadeUpCheck(OFF, "b/stale")]
    judged = report(run_of(*checks, known=known))
    assert [found.title for found in judged.failures] == ["b/stale"]
    assert [cause.id for cause in judged.excuses] == ["in-java"]
    assert judged.families == {"a/": judged.checks[:2], "b/": judged.checks[2:]}
    several = report(run(SOUND), run(SOUND, version="1.32.0"))
    assert (several.checks[0].title, several.checks[0].family) == ("model/m/cpu (1.29.0)", "model/ 1.29.0")


@pytest.mark.parametrize(
    ("runs", "mood"),
    [
        ([run(SOUND)], "good"),
        ([run(SOUND), run(everyone(NEARLY), version="1.32.0")], "good"),
        ([run(SOUND), run(everyone(ok(y=2)), version="1.32.0")], "neutral"),
        ([run({"java": ok(y=1)})], "neutral"),
        ([run(OFF)], "bad"),
    ],
)
def test_only_parity_is_green(runs, mood):
    assert report(*runs).mood == mood


def test_a_binding_that_ran_only_in_another_release_is_still_compared():
    earlier = run({"java": ok(y=2), "dotnet": ok(y=1)}, known=[entry("java", values={"y": 2})])
    (move,) = report(earlier, run({"python": ok(y=1000)}, version="1.32.0")).moves
    assert (move.beyond_tolerance, move.text.startswith("in dotnet and python: y differs")) == (True, True)
    assert report(earlier, run({"python": ok(y=1)}, version="1.32.0")).moves == []
    assert report(earlier, run({"python": CRASH}, version="1.32.0")).moves == []


def test_two_mixes_of_the_same_releases_are_judged_apart():
    assert verdicts_by_release(run(SOUND, versions={"java": "1.32.0"}), run(OFF, versions={"dotnet": "1.32.0"})) == {
        "1.29.0 with 1.32.0 (dotnet 1.29.0, java 1.32.0, python 1.29.0)": "match",
        "1.29.0 with 1.32.0 (dotnet 1.32.0, java 1.29.0, python 1.29.0)": "differ",
    }


@pytest.mark.parametrize(
    ("locales", "said"),
    [
        (("C", "C.UTF-8"), ""),
        (("de_DE.UTF-8", "de_DE.UTF-8"), "; locale de_DE.UTF-8"),
        (("de_DE.UTF-8", "C"), "; locale C in java; locale de_DE.UTF-8 in python"),
    ],
)
def test_the_answer_says_which_binding_ran_in_which_locale(locales, said):
    runs = [run({binding: ok(y=1)}, locale=each) for binding, each in zip(("python", "java"), locales, strict=True)]
    assert report(*runs).answer.endswith(f"in python and java{said}).")
