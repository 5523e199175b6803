"""Made-up runs, for testing the judge with no binding."""

import itertools
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from ort_parity.bindings import BINDINGS
from ort_parity.core.check import Terms
from ort_parity.core.expectations import Expected, Tolerances
from ort_parity.core.known import Amendment, KnownDifference, Prediction
from ort_parity.core.observation import Costs, Identity, MemorySample, Observation
from ort_parity.core.values.arrays import as_data
from ort_parity.core.values.digests import digest_of
from ort_parity.core.values.tensor_store import MemoryStore, tensors_in
from ort_parity.judge.compare.spelling import spell
from ort_parity.judge.conclusion import judge
from ort_parity.judge.criteria import Criteria
from ort_parity.judge.explain.run_diffs import describe_run_diff
from ort_parity.judge.regressions import diff_runs
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import Header, Machine, ObservationLine, Runtime, Seal, StoredCheck

ID = "model/m/cpu"
MACHINE = Machine("host", "Linux", "Made-up CPU", 4, cpu_features=("avx2",), default_threads=4)
OTHER_CPU = replace(MACHINE, cpu="Another CPU", cpu_features=("avx2", "avx512f"))
# Content-addressed, so every made-up run can share it.
STORE = MemoryStore()
_numbers = itertools.count()


def stored(value):
    """A float or a tuple of them stands for a float32 tensor."""
    if isinstance(value, int | float | tuple):
        value = np.array(value, np.float32).reshape(-1)
    return STORE.put(as_data(value))


def values_of(values):
    return {name: stored(value) for name, value in values.items()}


def ok(values=None, /, **named):
    return Observation("ok", values_of((values or {}) | named))


def error(code="FAIL", stage="run", message="it failed", **values):
    return Observation("error", values_of(values), stage, code, message)


CRASH = Observation("crash", stage="run", message="killed")
UNSUPPORTED = Observation("unsupported", stage="run", message="cannot make a tensor")
DECLINED = Observation("not-run", message="it needs a later release")


def timed(seen, p50=1.0, leak=0):
    memory = [MemorySample(runs, leak * runs, 0) for runs in range(0, 16_001, 500)]
    return replace(seen, costs=Costs(1, 1, [p50 * share / 50 for share in range(101)], 1, memory))


def expected(values=None, /, *, partial=False, exact=False, **named):
    return Expected(values_of((values or {}) | named), exact=exact, partial=partial)


def atol(value, name=""):
    return Tolerances({name: value})


def entry(binding, outcome="ok", *, values=None, id=None, checks=("*",), of_entry=None, **prediction):
    spelt = {
        name: value if isinstance(value, str) else spell(stored(value), STORE) for name, value in (values or {}).items()
    }
    predicted = Prediction(checks, outcome, values=spelt, **prediction)
    return KnownDifference(id or f"in-{binding}", binding, "It was made up.", (predicted,), **(of_entry or {}))


def everyone(seen, **others):
    return dict.fromkeys(BINDINGS, seen) | others


@dataclass
class MadeUpCheck:
    # By binding: an observation, or a list of them where it ran more than once.
    seen: dict
    id: str = ID
    expect: Expected | None = None
    terms: Terms = field(default_factory=Terms)
    inputs: tuple = (1,)
    steps: tuple = ({"step": "OpenSession", "model": "model-key"},)

    def stored(self):
        steps, inputs = msgspec.json.encode(self.steps), list(map(stored, self.inputs))
        fingerprint = digest_of([steps, msgspec.json.encode([inputs, self.expect])])
        files = {step[kind]: f"/made/up/{kind}" for step in self.steps for kind in ("model", "library") if kind in step}
        return StoredCheck(self.id, fingerprint, msgspec.Raw(steps), files, inputs, self.expect, self.terms)


def run_of(*checks, version="1.29.0", versions=None, bindings=None, **header):
    """`versions` are by binding. Other keywords replace fields of the header."""
    number = next(_numbers)
    bindings = bindings or [name for name in BINDINGS if any(name in check.seen for check in checks)]
    packages = dict.fromkeys(BINDINGS, version) | (versions or {})
    runtimes = [
        Runtime(name, Identity(packages[name], "runtime", "none", "native.so", "0"), platform=platform)
        for name in bindings
        for platform in dict.fromkeys(check.terms.platform for check in checks)
    ]
    fields = {
        "id": f"{number:032}",
        "started": "2027-01-01T00:00:00Z",
        "command": [],
        "machine": MACHINE,
        "bindings": bindings,
        "providers": list(dict.fromkeys(check.terms.provider for check in checks)),
        "packages": packages,
        "runtimes": runtimes,
        "seal": Seal("", ""),
    }
    made = StoredRun(Path(f"run-{number}"), Header(**fields | header))
    made.tensors = STORE
    for check in checks:
        made.checks[check.id] = check.stored()
        for binding, seen in check.seen.items():
            for observation in seen if isinstance(seen, list) else [seen]:
                made.add(ObservationLine(check.id, binding, observation))
    return made


def run(seen, **keywords):
    """A run of one check. Takes the keywords of MadeUpCheck and of `run_of`."""
    of_check = {key: keywords.pop(key) for key in ("id", "expect", "terms", "inputs", "steps") if key in keywords}
    return run_of(MadeUpCheck(seen, **of_check), **keywords)


def criteria(known=(), retire=(), **others):
    return Criteria([Amendment(tuple(known), tuple(retire))], **others)


def report(*runs, **keywords):
    return judge(runs, criteria(**keywords))


def finding(*runs, **keywords):
    (only,) = report(*runs, **keywords).checks
    return only


def verdict(*runs, **keywords):
    return finding(*runs, **keywords).verdict


def diff(old, new, **keywords):
    """Each side is a run or a list of them."""
    sides = [side if isinstance(side, list) else [side] for side in (old, new)]
    return describe_run_diff(diff_runs(*sides, criteria(**keywords)))


def save(made, folder):
    """Writes a made-up run as a sealed run folder."""
    (folder / "tensors").mkdir(parents=True)
    lines = [line for lines in made.lines.values() for line in lines]
    values = [value for line in lines for value in line.observation.values.values()]
    for check in made.checks.values():
        values += [*check.inputs, *(check.expect.values.values() if check.expect else ())]
    for tensor in {tensor for value in values for tensor in tensors_in(value)}:
        (folder / "tensors" / tensor.digest).write_bytes(STORE.array(tensor).data)
    encoder = msgspec.json.Encoder()
    journals = encoder.encode_lines(made.checks.values()), encoder.encode_lines(lines)
    (folder / "checks.jsonl").write_bytes(journals[0])
    (folder / "observations.jsonl").write_bytes(journals[1])
    seal = Seal(*(digest_of([journal]) for journal in journals)) if made.header.seal else None
    (folder / "run.json").write_bytes(encoder.encode(replace(made.header, seal=seal)))
    return folder
