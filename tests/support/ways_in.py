"""Takes one made-up scenario through each way into the judge. Only the workers are faked."""

import json
import tempfile
from concurrent.futures import Future
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import msgspec
import numpy as np
import tomli_w

from ort_parity import Parity
from ort_parity.cli.main import main
from ort_parity.commands.merge import gather_runs
from ort_parity.core.check import Terms
from ort_parity.core.expectations import Tolerances
from ort_parity.core.graph import case, node
from ort_parity.core.observation import Identity
from ort_parity.core.values.tensor_store import TensorStore
from ort_parity.execute.pool import StartedBinding, WorkerPool
from ort_parity.execute.supervisor import LoggedObservation
from support import made_up, save

_X = np.ones(1, np.float32)
_MODEL = case([node("Relu", "x", "y"), node("Relu", "x", "z")], {"x": _X}, {"y": _X, "z": _X})


@dataclass(frozen=True)
class Scenario:
    """One check, with one set of generated inputs, of a model that has the outputs y and z."""

    # By binding, in the order in which they are named or run.
    seen: dict
    # By output: a number.
    expected: dict
    atol: float | None = None
    known: tuple = ()

    def run(self, *bindings):
        tolerances = Tolerances() if self.atol is None else made_up.atol(self.atol)
        return made_up.run(
            {binding: self.seen[binding] for binding in bindings or self.seen},
            expect=made_up.expected(self.expected, partial=True) if self.expected else None,
            terms=Terms(tolerances=tolerances, generated_inputs=True),
            known=list(self.known),
        )


class Answer(NamedTuple):
    verdict: str
    departing: list
    exit_status: int
    passed: bool
    parity: bool


def _answer(report):
    report = msgspec.to_builtins(report)
    (check,) = report["checks"]
    return Answer(check["verdict"], check.get("departing", []), *map(report.get, ("exit_status", "passed", "parity")))


@contextmanager
def _folder():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def _command(*arguments):
    with redirect_stdout(StringIO()):
        return main(list(map(str, arguments)))


def _reported(status, out):
    answer = _answer(json.loads((out / "report.json").read_text()))
    assert answer.exit_status == status
    return answer


def _fake_workers(scenario):
    def start(pool, binding, wanted, platform):
        def observe(job):
            seen, store = scenario.seen[binding], TensorStore(Path(json.loads(job.request)["folder"]))
            for value in seen.values.values():
                store.put(made_up.STORE.get(value))
            return LoggedObservation(seen, b"")

        supervisor = mock.Mock(observe=observe, take_exit_faults=list, opened_digests={})
        future = Future()
        future.set_result(StartedBinding(supervisor, Identity(wanted.version, "runtime", "none", "native.so", "0")))
        return future

    return mock.patch.object(WorkerPool, "start", start)


def _users_files(scenario, folder):
    known = folder / "known.toml"
    known.write_text(tomli_w.dumps({"difference": msgspec.to_builtins(scenario.known)}))
    return save(_MODEL, folder / "m.onnx"), known


def by_the_judge(scenario):
    return _answer(made_up.report(scenario.run()))


def by_merging_in_memory(scenario):
    return _answer(made_up.report(*map(scenario.run, scenario.seen)))


def by_a_run(scenario):
    with _folder() as folder, _fake_workers(scenario):
        model, known = _users_files(scenario, folder)
        flags = ["-b", ",".join(scenario.seen), "--iterations", 1, "--known", known, "--out", folder / "out"]
        if scenario.expected:
            (folder / "expected.json").write_text(json.dumps({name: [y] for name, y in scenario.expected.items()}))
            flags += ["--load-outputs", folder / "expected.json"]
        if scenario.atol is not None:
            flags += ["--atol", scenario.atol]
        return _reported(_command("check", model, *flags), folder / "out")


def by_the_api(scenario):
    with _folder() as folder, _fake_workers(scenario), Parity(bindings=list(scenario.seen), out=folder) as parity:
        model, known = _users_files(scenario, folder)
        expected = [{name: [y] for name, y in scenario.expected.items()}] if scenario.expected else None
        result = parity.check(model, iterations=1, expected=expected, atol=scenario.atol, known=known)
        return _answer(result.report)._replace(passed=bool(result))


def by_merging(scenario):
    with _folder() as folder:
        runs = [made_up.save(scenario.run(binding), folder / binding) for binding in scenario.seen]
        return _reported(_command("report", *runs, "--out", folder / "out"), folder / "out")


def by_gathering(scenario):
    with _folder() as folder:
        runs = [made_up.save(scenario.run(binding), folder / binding) for binding in scenario.seen]
        return _answer(gather_runs(runs[-1], folder / "report"))


def diff_status_in_memory(old, new):
    return made_up.diff(old.run(), list(map(new.run, new.seen))).exit_status


def diff_status(old, new):
    with _folder() as folder:
        return _command("diff", made_up.save(old.run(), folder / "old"), made_up.save(new.run(), folder / "new"))


IN_MEMORY = [by_the_judge, by_merging_in_memory]
ON_DISK = [by_a_run, by_the_api, by_merging, by_gathering]
