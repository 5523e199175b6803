"""`report` on several runs, `diff` on two, and `known` on one."""

import json
import os
import shutil
import tomllib
from itertools import pairwise

import numpy as np
import pytest

from ort_parity.core.graph import case, node
from support import BINDINGS, COMMAND, fault_case, run_cli, save, unary_case

# Matches, known differences, crashes, errors, and routes that only some bindings have.
SELECTION = [f"-k{each}" for each in ("types/optional", "types/string/in", "errors/status/1", "register/by-handle")]


@pytest.fixture(scope="module")
def runs(bindings, op_library, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    parts = {
        "whole": [],
        **{name: ["-b", name] for name in BINDINGS},
        **{f"s{n}": ["--shard", f"{n}/3"] for n in (1, 2, 3)},
    }
    for name, arguments in parts.items():
        assert run_cli(folder, "run", *SELECTION, *arguments, "--out", name).status == 0
    return folder


@pytest.fixture
def merge(cli, runs, tmp_path):
    for run in runs.iterdir():
        shutil.copytree(run, tmp_path / run.name)
    # With an empty cache, nothing could start.
    return lambda *arguments: cli("report", *arguments, "--out", "merged", env={"ORT_PARITY_CACHE": "/dev/null/cache"})


@pytest.fixture
def check_fault(cli, faults, tmp_path):
    def check_fault(out, fault, where, *arguments):
        model = save(fault_case(fault, where), tmp_path / "models" / out / "m.onnx")
        return cli("check", model, "--library", faults, "--out", out, *arguments)

    return check_fault


def edit_header(folder, change):
    header = json.loads((folder / "run.json").read_text())
    change(header)
    (folder / "run.json").write_text(json.dumps(header))


@pytest.mark.parametrize("parts", [("s1", "s2", "s3"), BINDINGS, ("s1", "s1", "whole")])
def test_parts_merge_to_the_verdicts_of_the_whole(merge, cli, tmp_path, parts):
    whole, merged = (
        merge("whole").verdicts,
        merge(*parts, "-b", "python,java,dotnet", "-p", "cpu", "--ort-version", "1.29.0"),
    )
    assert (merged.status, merged.verdicts, merged.report["parity"]) == (0, whole, True)
    for part in set(parts):
        shutil.rmtree(tmp_path / part)
    assert cli("report", "merged", "--out", "again").verdicts == whole


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["s1", "s3"], "Shard 2/3"),
        (["python", "java", "-b", "python,java,dotnet"], "has dotnet"),
        (["whole", "-p", "cpu,cuda"], "the provider cuda"),
        (["whole", "--ort-version", "1.32.0"], "ONNX Runtime 1.32.0"),
        (["python", "s1"], "java has no observation"),
    ],
)
def test_what_is_missing_is_named_and_is_never_parity(merge, arguments, words):
    result = merge(*arguments)
    assert (result.status, result.report["parity"], words in result.stdout) == (3, False, True), result.stdout
    assert words in (result.folder / "junit.xml").read_text()


def test_an_unfinished_run(merge, tmp_path):
    edit_header(tmp_path / "whole", lambda header: header.update(seal=None))
    journal = tmp_path / "whole/observations.jsonl"
    journal.write_bytes(journal.read_bytes()[:-700])
    result = merge("whole")
    assert (result.status, "did not finish" in result.stdout, "not-run" in result.report["counts"]) == (3, True, True)


@pytest.mark.parametrize("pattern", ["run.json", "checks.jsonl", "observations.jsonl", "tensors/*"])
@pytest.mark.parametrize("damage", ["deleted", "cut"])
def test_a_damaged_run(merge, tmp_path, pattern, damage):
    file = max((tmp_path / "whole").glob(pattern), key=lambda path: path.stat().st_size)
    if damage == "deleted":
        file.unlink()
    else:
        file.write_bytes(file.read_bytes()[:-2].rpartition(b"\n")[0] + b"\n")
    merge("whole").assert_refused(2, "whole")


def test_a_run_from_a_later_release(merge, tmp_path):
    edit_header(tmp_path / "whole", lambda header: header.update(format=99))
    merge("whole").assert_refused(2, "format 99", "Upgrade")


def test_runs_of_other_library_sources(merge, tmp_path):
    edit_header(tmp_path / "java", lambda header: header["library"].update(source_digest="0"))
    merge(*BINDINGS).assert_refused(2, "op-library sources")


def test_merging_never_replaces_one_of_its_runs(merge, cli):
    cli("report", "java", "python", "--out", "java").assert_refused(2, "would be replaced")
    merge("java", "python")
    merge("merged/merged/1", "dotnet").assert_refused(2, "would replace")
    assert cli("report", "merged", "--out", "merged").status == 0


def test_runs_of_other_inputs(cli, bindings, tmp_path):
    model = save(unary_case(), tmp_path / "m.onnx")
    assert cli("check", model, "-b", "python", "--out", "a").check["verdict"] == "recorded"
    cli("check", model, "-b", "java", "--seed", "2", "--out", "b")
    cli("report", "a", "b", "--out", "merged").assert_refused(2, "different inputs")


def test_a_difference_shows_only_in_the_merge_and_can_be_judged_again(cli, check_fault, tmp_path):
    assert [check_fault(name, "one-bit", "java", "-b", name).status for name in BINDINGS] == [0, 0, 0]
    assert cli("report", *BINDINGS, "--out", "merged").check["verdict"] == "differ"
    assert cli("report", "merged", "--out", "loose", "--atol", "y:1e-6").check["verdict"] == "match"
    cli("report", "merged", "--out", "loose", "--atol", "z:1").assert_refused(2, "no output 'z'")
    edit_header(tmp_path / "java", lambda header: header["machine"].update(host="elsewhere"))
    assert cli("report", *BINDINGS, "--out", "merged").check["verdict"] == "differ"
    edit_header(tmp_path / "java", lambda header: header["machine"].update(cpu_features=["another"]))
    across_cpus = cli("report", *BINDINGS, "--out", "merged").check
    assert (across_cpus["verdict"], across_cpus["bits_equal"]) == ("match", False)


def test_a_run_on_fewer_cores_is_still_held_to_the_bit(cli, check_fault, faults):
    check_fault("a", "one-bit", "java", "-b", "python")
    pinned = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *COMMAND]
    cli("check", "models/a/m.onnx", "--library", faults, "-b", "java", "--out", "b", command=pinned)
    assert cli("report", "a", "b", "--out", "merged").check["verdict"] == "differ"


def test_one_runs_tolerance_loosens_no_other_run(cli, check_fault):
    check_fault("a", "plus-one", "java", "-b", "python", "--atol", "10")
    check_fault("b", "plus-one", "java", "-b", "java")
    assert [cli("report", *order, "--out", "merged").status for order in ("ab", "ba")] == [1, 1]
    loose = cli("report", "a", "b", "--out", "merged", "--atol", "100")
    assert loose.status == 0
    for name in ("report.json", "report.md", "report.html", "junit.xml"):
        assert "atol 100" in (loose.folder / name).read_text()


def test_a_model_that_became_far_slower_is_a_regression(cli, bindings, tmp_path):
    x = np.ones((100, 100), np.float32)
    links = ["x", *(f"t{index}" for index in range(300)), "y"]
    chains = {"old": ["x", "y"], "new": links}
    for name, chain in chains.items():
        nodes = [node("Transpose" if name == "old" else "Sin", *link) for link in pairwise(chain)]
        model = save(case(nodes, {"x": x}, {"y": x}), tmp_path / name / "m.onnx")
        flags = ("-b", "python", "--seconds", "0.1", "--val-range", "[0,1]")
        assert cli("bench", model, *flags, "--out", f"{name}/run").status == 0
    result = cli("diff", "old/run", "new/run", "--atol", "10")
    assert (result.status, "Over 2 times slower (1)" in result.stdout, "the model: " in result.stdout) == (
        1,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("old", "new", "status", "heading"),
    [
        (("none", ""), ("none", ""), 0, "No regression"),
        (("none", ""), ("crash", "java"), 1, "New differences (1)"),
        (("crash", "java"), ("crash", "java dotnet"), 1, "New differences (1)"),
        (("plus-one", "java"), ("none", ""), 0, "Fixed (1)"),
        (("plus-one", "java"), ("plus-one", " ".join(BINDINGS)), 1, "Not safe: 1 regression"),
        (("none", ""), ("plus-one", " ".join(BINDINGS)), 1, "moved beyond tolerance (1)"),
        (("none", ""), ("one-bit", " ".join(BINDINGS)), 0, "moved within tolerance (1)"),
        (("none", ""), ("none", "", "--seed", "2"), 2, "the inputs differ"),
    ],
)
def test_diff_of_two_runs(cli, check_fault, old, new, status, heading):
    check_fault("old", *old)
    check_fault("new", *new)
    result = cli("diff", "old", "new")
    assert (result.status, heading in result.stdout) == (status, True), result.stdout


def test_diff_lists_checks_added_and_gone(cli, merge):
    assert "Checks added" in cli("diff", "s1", "whole").stdout
    assert "Checks gone" in cli("diff", "whole", "s1").stdout
    cli("diff", "s1", "s2").assert_refused(2, "no check in common")


def test_a_case_that_a_later_release_first_runs_is_no_regression(cli, require_versions):
    require_versions({"python": "1.32.0", "dotnet": "1.32.0"})
    # .NET cannot take its types in either release.
    case = ("run", "onnx", "-k", "onnx/abs", "-k", "onnx/cast_FLOAT_to_FLOAT8E5M2", "-b", "python,dotnet")
    old, new = cli(*case, "--out", "old"), cli(*case, "--ort-version", "1.32.0", "--out", "new")
    if (old.report["counts"].get("not-run"), new.report["counts"].get("known")) != (1, 1):
        pytest.skip("this release of onnx builds the case for another opset")
    assert (cli("diff", "old", "new").status, cli("diff", "new", "old").status) == (0, 1)


def test_a_binding_that_no_longer_loads_is_a_regression(cli, require_versions, tmp_path):
    require_versions({"": "1.24.1"})
    model = save(unary_case(), tmp_path / "m.onnx")
    cli("check", model, "--out", "old")
    cli("check", model, "--ort-version", "1.24.1", "--out", "new")
    result = cli("diff", "old", "new")
    assert (result.status, "No longer run (1)" in result.stdout) == (1, True)


@pytest.mark.parametrize(("fault", "where"), [("one-bit", "java"), ("crash", "java dotnet"), ("refuse", "python")])
def test_drafted_entries_make_the_differences_known(cli, check_fault, tmp_path, fault, where):
    check_fault("first", fault, where)
    (tmp_path / "known.toml").write_text(cli("known", "first").stdout)
    assert check_fault("again", fault, where, "--known", "known.toml").check["verdict"] == "known"
    assert "stale" in check_fault("mended", "none", "", "--known", "known.toml").check["summary"]


def test_drafting_a_shared_wrong_answer_and_an_unstable_one(cli, check_fault, tmp_path):
    x = np.ones(3, np.float32)
    np.save(tmp_path / "x.npy", x)
    model = save(case(node("Neg", "x", "y"), {"x": x}, {"y": x}), tmp_path / "m [1].onnx")
    cli("check", model, "--load-inputs", "x.npy", "--load-outputs", "x.npy", "--out", "wrong")
    (tmp_path / "known.toml").write_text(cli("known", "wrong").stdout)
    assert cli("report", "wrong", "--out", "judged", "--known", "known.toml").check["verdict"] == "known"
    check_fault("unstable", "random", "java")
    draft = cli("known", "unstable").stdout
    assert (tomllib.loads(draft), "No entry can predict" in draft) == ({}, True)
