"""A damaged or hostile run folder gets one message, and never a verdict or a traceback."""

import copy
import json
import os
import random
import shutil
from contextlib import suppress

import pytest

from ort_parity.core.values.arrays import from_numpy, strings
from ort_parity.core.values.data import Array
from ort_parity.errors import InputError
from ort_parity.judge.conclusion import judge
from ort_parity.judge.criteria import Criteria
from ort_parity.report.files import write_reports
from ort_parity.store.reader import open_runs
from support import ROOT
from support.run_folders import forge, read_records, write_records, write_run

Y = "observations.0.observation.values.y"
COSTS = {"load_seconds": 1, "session_seconds": 1, "runs_per_second": 1, "latency": [1] * 101}
COSTS["memory"] = [[0, 1, 1], [5, 1, 1]]
KNOWN = {"id": "a", "binding": "java", "reason": "why", "expect": []}
FACT = {"is": "fact", "value": 1}


def nested(depth, wrap, innermost):
    for _ in range(depth):
        innermost = wrap(innermost)
    return innermost


@pytest.fixture(scope="module")
def intact(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("intact"), log=b"").run.folder


@pytest.fixture
def run(intact, tmp_path):
    return shutil.copytree(intact, tmp_path / "run")


def assert_damaged(folder, words):
    with pytest.raises(InputError, match="is damaged") as raised:
        open_runs(folder)
    assert words in raised.value.cause


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("header.bindings", [], "no bindings"),
        ("header.bindings", ["java", "java"], "twice"),
        ("header.bindings", ["python", "java", "dotnet", "rust"], "'rust' is no binding"),
        ("header.bindings", ["python", "java"], "'dotnet' is not among its bindings"),
        ("header.packages", {"java": "1.29.0"}, "has no package"),
        ("header.providers", ["cpu", "cuda+tpu"], "'tpu' is no provider"),
        ("header.providers", [], "'cpu' is not among its providers"),
        ("header.shard", [0, 2], "no shard"),
        ("header.shard", [3, 2], "no shard"),
        ("header.shard", [1, 10**15], "no shard"),
        ("header.runtimes", [], "never started"),
        ("header.runtimes.0.platform", "gpu", "never started"),
        ("header.runtimes.0.identity", None, "neither started nor failed"),
        ("header.runtimes.0.identity.ort_version", "new", "no version"),
        ("header.known", [KNOWN | {"versions": "~~1"}], "no range"),
        ("header.known", [KNOWN | {"expect": [{"checks": [], "outcome": "ok", "within": -1}]}], "no tolerance"),
        ("header.known", [KNOWN, KNOWN], "twice"),
        ("checks.0.terms", {"tolerances": {"atol": {"": -1}}}, "no tolerance"),
        ("checks.0.terms", {"tolerances": {"rtol": {"": float("nan")}}}, "malformed"),
        ("checks.0.terms", {"only": ["rust"]}, "no binding"),
        ("checks.0.files", {"a": "files/../../private"}, "does not lie in"),
        ("checks.0.steps", 5, "Expected `array`"),
        ("checks.0.id", "other", "not among its checks"),
        ("observations.0.log", "/etc/passwd", "does not lie in"),
        ("observations.0.seconds", -1, "negative"),
        ("observations.0.observation.costs", COSTS | {"latency": []}, "0 percentiles"),
        ("observations.0.observation.costs", COSTS | {"memory": [[0, 1, 1]]}, "fewer than 2"),
        ("observations.0.observation.costs", COSTS | {"memory": [[0, 1, 1], [0, 1, 1]]}, "out of order"),
        ("observations.0.observation.costs", COSTS | {"memory": [[0, 1, 1], [1, 10**400, 1]]}, "impossibly large"),
        (f"{Y}.type", "float33", "no element type"),
        (f"{Y}.type", "float64", "does not hold"),
        (f"{Y}.type", "string", "does not hold"),
        (f"{Y}.shape", [2, 2], "does not hold"),
        (f"{Y}.shape", [-2, -3], "impossible shape"),
        (f"{Y}.shape", [0, 2**62, 2**62], "impossible shape"),
        (f"{Y}.shape", [1] * 99 + [6], "impossible shape"),
        (f"{Y}.digest", "../run.json", "no tensor's digest"),
        (f"{Y}.digest", "0" * 32, "is missing"),
        (Y, {"is": "compound", "kind": "map"}, "wrong parts"),
        (Y, {"is": "compound", "kind": "none", "parts": {"0": FACT}}, "wrong parts"),
        (Y, {"is": "fact", "value": nested(100, lambda inner: [inner], 1)}, "nested too deeply"),
        (Y, nested(100, lambda inner: {"is": "compound", "kind": "sequence", "parts": {"0": inner}}, FACT), "deeply"),
    ],
    ids=lambda argument: argument if isinstance(argument, str) else "",
)
def test_a_record_that_no_run_would_write(run, field, value, words):
    forge(run, field, value)
    assert_damaged(run, words)


def test_a_check_twice(run):
    forge(run, "checks", read_records(run)["checks"] * 2)
    assert_damaged(run, "twice")


def test_string_lengths_must_add_up(tmp_path):
    tensors = write_run(tmp_path).run.tensors
    good = tensors.put(from_numpy(strings("a", "bc")))
    forge(tmp_path, Y, {"is": "tensor", "type": "string", "shape": [2], "digest": good.digest})
    open_runs(tmp_path)
    lengths = (-1).to_bytes(8, "little", signed=True) + (4).to_bytes(8, "little")
    forge(tmp_path, f"{Y}.digest", tensors.put(Array("string", (2,), memoryview(lengths + b"abc"))).digest)
    assert_damaged(tmp_path, "does not hold")


def test_an_empty_seal_vouches_for_nothing(run):
    header = read_records(run)["header"] | {"seal": {"checks_digest": "", "observations_digest": ""}}
    (run / "run.json").write_text(json.dumps(header))
    assert_damaged(run, "has changed")


def test_a_header_nested_deeply(run):
    (run / "run.json").write_text('{"format":2,"kind":"run","a":' + "[" * 100_000)
    assert_damaged(run, "nested too deeply")


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ([], "no parts"),
        (["1", "1"], "twice"),
        ([".."], "not the name of a folder"),
        (["../../run"], "not the name of a folder"),
        (["2"], "is missing"),
        (["link"], "not a real folder"),
        (["inner"], "itself a merge"),
    ],
)
def test_the_parts_of_a_merge(run, tmp_path, parts, words):
    folder = tmp_path / "merge"
    shutil.copytree(run, folder / "merged/1")
    (folder / "merged/link").symlink_to(run)
    (folder / "merged/inner").mkdir()
    for path in (folder, folder / "merged/inner"):
        (path / "run.json").write_text(json.dumps({"kind": "merge", "format": 2, "parts": parts}))
    assert_damaged(folder, words)


@pytest.mark.parametrize("pattern", ["run.json", "checks.jsonl", "observations.jsonl", "tensors", "tensors/*"])
@pytest.mark.parametrize("kind", ["link", "fifo"])
def test_a_record_that_is_no_regular_file(run, tmp_path, pattern, kind):
    path = min(run.glob(pattern))
    path.rename(tmp_path / "elsewhere")
    if kind == "link":
        path.symlink_to(tmp_path / "elsewhere")
    else:
        os.mkfifo(path)
    assert_damaged(run, path.name)


MUTATIONS_PER_RUN = 12
ODD_VALUES = {
    str: ["", "x", "..", "\0", "java", "cuda", "gpu", "string", "int4", "map", "ok", "crash", "[", "0", "1.1"],
    int: [-1, 0, 1, 2, 2**63, 10**30],
    float: [-1.0, 0.0, 1e-320, 1e18, 1e308],
    bool: [True, False],
}


def places_in(holder):
    """Each container and key in some JSON. Of a long list only the first few, so that the rest get their turn."""
    for key in list(holder) if isinstance(holder, dict) else range(min(len(holder), 6)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places_in(holder[key])


def mutate(records, chance):
    places = list(places_in(chance.choice(list(records.values()))))
    holder, key = chance.choice(places)
    alike = [other[name] for other, name in places if type(other[name]) is type(holder[key])]
    match chance.randrange(4):
        case 0:
            del holder[key]
        case 1:
            holder[key] = copy.deepcopy(chance.choice(alike))
        case _:
            holder[key] = chance.choice(ODD_VALUES.get(type(holder[key]), [None, [], {}]))


@pytest.mark.parametrize("part", sorted(ROOT.glob("tests/data/format-1/run/merged/*")), ids=lambda part: part.name)
def test_any_change_is_refused_or_can_be_judged_and_rendered(part, tmp_path):
    run = shutil.copytree(part, tmp_path / "run")
    chance = random.Random(part.name)
    for _ in range(MUTATIONS_PER_RUN):
        records = read_records(part)
        mutate(records, chance)
        write_records(run, records)
        with suppress(InputError):
            write_reports(judge(open_runs(run), Criteria()), run)
