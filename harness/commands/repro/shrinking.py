"""Halves a model for as long as its fault survives, by running the halves."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from ort_parity.commands.packages import wanted_packages
from ort_parity.commands.progress import Progress
from ort_parity.commands.repro.script import plain_steps, users_file
from ort_parity.commands.repro.subgraphs import cut, working_nodes
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import Settings
from ort_parity.core import labels, steps
from ort_parity.core.check import Check
from ort_parity.core.files import Content, File
from ort_parity.core.values.data import Data
from ort_parity.core.wording import counted
from ort_parity.execute.pool import WorkerPool
from ort_parity.judge.findings import Finding
from ort_parity.store.extracting import inputs_of, outputs_of
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck
from ort_parity.suites.exposing import expose
from ort_parity.suites.model_file import ModelFile, read_model

T = TypeVar("T")

# A part is written as one file, and protobuf holds at most 2 GiB.
_LARGEST_MODEL = 1 << 30


class Showing(NamedTuple):
    """A run in which the fault showed."""

    run: StoredRun
    check: StoredCheck
    finding: Finding
    note: str = ""


def shrink(original: Showing, scratch: Path, pool: WorkerPool, progress: Progress) -> Showing:
    run, check, finding, _ = original
    openings = [step for step in plain_steps(check) if isinstance(step, steps.OpenSession)]
    sound = [
        name for name, result in finding.bindings.items() if result.outcome == "ok" and name not in finding.departing
    ]
    if not check.id.startswith("model/") or finding.verdict not in ("differ", "unstable") or not sound:
        return original
    if not all(package.replace(".", "").isdecimal() for package in run.header.packages.values()):
        return original._replace(note="The model is whole, and the projects name the registries' packages, not yours.")
    path = users_file(Path(check.files[openings[0].model]), openings[0].model, is_model=True).path
    model = read_model(path)
    if sum(path.parent.joinpath(name).stat().st_size for name in (path.name, *model.file.beside)) > _LARGEST_MODEL:
        return original._replace(note="The model is whole: it is too large to cut down.")
    return _Shrinker(original, scratch, pool, progress).shrink(model, sound[0])


class _Shrinker:
    def __init__(self, original: Showing, scratch: Path, pool: WorkerPool, progress: Progress) -> None:
        self._original = original
        self._scratch = scratch
        self._pool = pool
        self._progress = progress
        self._trials = 0

    def shrink(self, model: ModelFile, sound_binding: str) -> Showing:
        proto = model.proto
        if model.file.beside:
            import onnx

            proto = onnx.load(model.file.path, format="protobuf")
        everything = nodes = working_nodes(proto)
        best = self._original
        tensors = self._every_tensor(model, sound_binding) if len(nodes) > 1 else {}
        while len(nodes) > 1 and tensors:
            self._progress.update("cutting", counted(len(nodes), "node"))
            for part in _parts(nodes):
                if (made := cut(proto, part, tensors)) and (
                    showing := self._try(Content("model.onnx", made[0]), made[1])
                ):
                    best, nodes = showing, part
                    break
            else:
                break
        if best is self._original:
            return best._replace(
                note="The model is whole: the fault did not survive cutting it." * (len(everything) > 1)
            )
        kept = ", ".join(f"{node.name or 'unnamed'} ({node.op_type})" for node in nodes[:5])
        return best._replace(note=f"The model is cut down to {len(nodes)} of its {len(everything)} nodes: {kept}.")

    def _every_tensor(self, model: ModelFile, binding: str) -> dict[str, Data]:
        """As a binding that is not at fault computes them."""
        run, check, finding, _ = self._original
        iteration = labels.parse(finding.differences[0].name).iteration if finding.differences else 0
        feed = inputs_of(run, check)[iteration]
        trial = self._run(expose(model, ["*"]).file, feed, [binding], first_session_only=True)
        outputs = outputs_of(trial.run, trial.check).get(binding)
        weights = {tensor.name for tensor in model.proto.graph.initializer}
        return {name: value for name, value in outputs[0].items() if name not in weights} | feed if outputs else {}

    def _try(self, model: File, feed: dict[str, Data]) -> Showing | None:
        trial = self._run(model, feed, self._original.run.header.bindings)
        return trial if _symptoms(trial.finding) == _symptoms(self._original.finding) else None

    def _run(
        self, model: File, feed: dict[str, Data], bindings: Sequence[str], *, first_session_only: bool = False
    ) -> Showing:
        run, check, _, _ = self._original
        self._trials += 1
        terms = msgspec.structs.replace(check.terms, producers={}, generated_inputs=False)
        trial = Check(check.id, list(self._steps(model, feed, first_session_only)), terms=terms)
        slowest = max(result.seconds for result in self._original.finding.bindings.values())
        packages = wanted_packages(run.header.packages, {})
        hung = any(result.outcome == "timeout" for result in self._original.finding.bindings.values())
        settings = Settings(
            self._scratch / str(self._trials), bindings, packages, timeout=slowest if hung else 60 + 10 * slowest
        )
        report, (stored,) = run_checks([trial], [settings], self._pool, Progress())
        return Showing(stored, stored.checks[check.id], report.checks[0])

    def _steps(self, model: File, feed: dict[str, Data], first_session_only: bool) -> Iterator[steps.Step]:
        """The original steps, on another model and one feed. The session that exposed inner tensors is left out."""
        check = self._original.check
        sessions: list[list[steps.Step]] = [[]]
        for step in plain_steps(check):
            if isinstance(step, steps.NewOptions):
                sessions.append([])
            if isinstance(step, steps.RegisterLibrary):
                library = users_file(Path(check.files[step.library]), step.library, is_model=False)
                sessions[-1].append(steps.RegisterLibrary(library, python_symbols=step.python_symbols))
            elif isinstance(step, steps.OpenSession):
                label = labels.POISONED if steps.PoisonMemory() in sessions[-1] else ""
                sessions[-1] += [steps.OpenSession(model), steps.Run(feed, label=label)]
            elif not isinstance(step, steps.Run | steps.Close):
                sessions[-1].append(step)
        yield from sessions[0]
        unwritten = all(each.name.startswith(labels.POISONED) for each in self._original.finding.differences)
        if (
            not first_session_only
            and steps.PoisonMemory() in sessions[-1]
            and (unwritten or self._original.finding.verdict == "unstable")
        ):
            yield from sessions[-1]


def _parts(nodes: list[T]) -> Iterator[list[T]]:
    """Both halves; then, for a fault that straddles the cut, the middle and each end trimmed."""
    half, quarter = len(nodes) // 2, max(1, len(nodes) // 4)
    yield from (nodes[:half], nodes[half:])
    if len(nodes) > 2:
        yield from (nodes[quarter:-quarter], nodes[:-quarter], nodes[quarter:])


def _symptoms(finding: Finding) -> object:
    outcomes = {name: result.outcome for name, result in finding.bindings.items()}
    return finding.verdict in ("differ", "unstable"), finding.departing, outcomes
