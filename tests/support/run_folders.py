"""Real run folders with made-up observations, written by the store itself with no binding started."""

import json

import numpy as np

from ort_parity.bindings import BINDINGS
from ort_parity.core import steps
from ort_parity.core.check import Check, outputs
from ort_parity.core.graph import case, node
from ort_parity.core.observation import Identity, Observation
from ort_parity.core.values.arrays import from_numpy
from ort_parity.core.values.digests import digest_of
from ort_parity.execute.supervisor import LoggedObservation
from ort_parity.store.folder import claimed
from ort_parity.store.records import Header, Machine, Runtime
from ort_parity.store.staging import Stager
from ort_parity.store.writer import RunWriter

X = np.arange(6, dtype=np.float32).reshape(2, 3)
IDENTITY = Identity("1.29.0", "a runtime", "a bridge", "/lib/libonnxruntime.so", "0" * 32)


def new_header(**changes):
    fields = {
        "id": "made-up",
        "started": "2027-01-01T00:00:00Z",
        "command": ["ort-parity", "run"],
        "machine": Machine("host", "Linux", "a CPU", 2),
        "bindings": list(BINDINGS),
        "providers": ["cpu"],
        "packages": dict.fromkeys(BINDINGS, IDENTITY.ort_version),
    }
    return Header(**fields | changes)


def adding_case(bias=1):
    """A model with external data, which is staged as two files in a folder of their own."""
    weights = {"bias": from_numpy(X + bias)}
    return case(node("Add", "x bias", "y"), {"x": X}, {"y": 2 * X + bias}, initializers=weights, external_data=True)


def adding_check(*first_steps, bias=1, model=None, id="ops/add"):
    adding = adding_case(bias)
    planned = [*first_steps, steps.OpenSession(model or adding.model), steps.Run(adding.inputs)]
    return Check(id, planned, outputs(adding.outputs))


def write_run(folder, *checks, sealed=True, log=b"a log", **header):
    """Every binding gives each check's expected outputs. Returns the writer."""
    checks = checks or [adding_check()]
    with claimed(folder):
        writer = RunWriter(folder, new_header(**header))
        writer.add_checks(list(map(Stager(folder, None).stage, checks)))
        for binding in writer.run.header.bindings:
            writer.add_runtime(Runtime(binding, IDENTITY))
            for check in writer.run.checks.values():
                observation = Observation("ok", dict(check.expect.values))
                writer.add_observation(check.id, binding, LoggedObservation(observation, log), 0.1)
        if sealed:
            writer.seal()
    return writer


def read_records(folder):
    """The header, checks and observations of a run, as plain JSON."""
    records = {"header": json.loads((folder / "run.json").read_text())}
    for journal in ("checks", "observations"):
        records[journal] = list(map(json.loads, (folder / f"{journal}.jsonl").read_text().splitlines()))
    return records


def write_records(folder, records):
    """Writes them back and seals them again, as a forger would."""
    seal = {}
    for journal in ("checks", "observations"):
        content = "".join(compact(record) + "\n" for record in records[journal]).encode()
        (folder / f"{journal}.jsonl").write_bytes(content)
        seal[f"{journal}_digest"] = digest_of([content])
    (folder / "run.json").write_text(compact(records["header"] | {"seal": seal}))


def compact(record):
    return json.dumps(record, separators=(",", ":"), ensure_ascii=False)


def forge(folder, path, value):
    """Sets one field of the records, by a path such as `checks.0.id`."""
    records = read_records(folder)
    *parents, last = [int(part) if part.isdecimal() else part for part in path.split(".")]
    holder = records
    for parent in parents:
        holder = holder[parent]
    holder[last] = value
    write_records(folder, records)


def tree(folder):
    """Every path in the folder, with no link followed."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
