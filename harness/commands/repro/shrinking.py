"""Halves a model for as long as its fault survives, by running the halves."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ort_parity.commands.progress import Progress
from ort_parity.commands.repro.check_to_show import CheckToShow
from ort_parity.commands.repro.plain_steps import has_free_form_options, plain_steps
from ort_parity.commands.repro.reruns import Rerunner
from ort_parity.commands.repro.subgraphs import cut, working_nodes
from ort_parity.core import labels, steps
from ort_parity.core.files import Content, UserFile
from ort_parity.core.values.data import Data
from ort_parity.core.values.onnx_protos import pb
from ort_parity.core.wording import counted
from ort_parity.execute.pool import WorkerPool
from ort_parity.store.extracting import feeds_in, outputs_of, rejected_iterations
from ort_parity.store.signing import was_run_by_this_user
from ort_parity.suites.exposing import expose
from ort_parity.suites.model_file import ModelFile, read_model

# A part is written as one file, and protobuf holds at most 2 GiB.
_LARGEST_MODEL = 1 << 30
_NODES_NAMED = 5
# Nothing but an official release is fetched and run on a record's word.
_PLAIN_RELEASE = re.compile(r"[0-9]+\.[0-9]+\.[0-9]+")
_VERDICTS_TO_SHRINK = ("differ", "unstable")


class Shrunk(NamedTuple):
    """The smallest check that still shows the fault, and a sentence, if any, on how it came about."""

    judged: CheckToShow
    note: str = ""


def shrink(original: CheckToShow, user_files: Mapping[str, UserFile], scratch: Path, progress: Progress) -> Shrunk:
    """Cuts down the user's model, where the bindings differ on it. Any other check comes back as it is."""
    model_file = _users_model(original, user_files)
    if not model_file or original.finding.verdict not in _VERDICTS_TO_SHRINK or not _sound_bindings(original):
        return Shrunk(original)
    obstacle = _obstacle(original, model_file)
    if obstacle:
        return Shrunk(original, f"The model is whole: {obstacle}.")
    model = read_model(model_file.path)
    proto = _with_weights(model)
    if proto is None:
        return Shrunk(
            original, "The model is whole: its external data is a link, which the onnx package will not read."
        )
    with WorkerPool(progress.note, keep_warm=True) as pool:
        rerunner = Rerunner(original, user_files, scratch, pool)
        return _Shrinker(original, model, proto, rerunner, progress).shrink()


def _users_model(original: CheckToShow, user_files: Mapping[str, UserFile]) -> UserFile | None:
    """The model, if it and every library are the user's own. What lies in a run folder is never run."""
    if not original.check.id.startswith("model/"):
        return None
    recorded = plain_steps(original.check)
    models = [step.model for step in recorded if isinstance(step, steps.OpenSession)]
    libraries = [step.library for step in recorded if isinstance(step, steps.RegisterLibrary)]
    if not models or not all(library in user_files for library in libraries):
        return None
    return user_files.get(models[0])


def _sound_bindings(original: CheckToShow) -> list[str]:
    """Those that ran the model and are not at fault."""
    finished = [binding for binding, outcome in _outcomes(original).items() if outcome == "ok"]
    return [binding for binding in finished if binding not in original.finding.departing]


def _obstacle(original: CheckToShow, model: UserFile) -> str:
    """Why the model cannot be cut down, or "" if it can."""
    if not all(map(_PLAIN_RELEASE.fullmatch, original.run.header.packages.values())):
        return "the run had packages of its own, and the projects name the registries' packages"
    if has_free_form_options(original.check) and not was_run_by_this_user(original.check):
        return "cutting it would run options that only the record vouches for"
    if original.check.terms.model and original.check.terms.model.seeded_ops:
        return "a part of it would draw other random numbers"
    if model.size > _LARGEST_MODEL:
        return "it is too large to cut down"
    return ""


class _Shrinker:
    def __init__(
        self, original: CheckToShow, model: ModelFile, proto: "pb.ModelProto", rerunner: Rerunner, progress: Progress
    ) -> None:
        self._original = original
        self._model = model
        self._proto = proto
        self._rerunner = rerunner
        self._progress = progress

    def shrink(self) -> Shrunk:
        all_nodes = working_nodes(self._proto)
        if len(all_nodes) < 2:
            return Shrunk(self._original)
        values = self._every_value()
        smallest, nodes = self._original, all_nodes
        while values and len(nodes) > 1:
            self._progress.update("cutting", counted(len(nodes), "node"))
            found = self._faulty_part(nodes, values)
            if not found:
                break
            smallest, nodes = found
        if smallest is self._original:
            return Shrunk(smallest, "The model is whole: the fault did not survive cutting it.")
        kept = ", ".join(f"{node.name or 'unnamed'} ({node.op_type})" for node in nodes[:_NODES_NAMED])
        return Shrunk(smallest, f"The model is cut down to {len(nodes)} of its {len(all_nodes)} nodes: {kept}.")

    def _every_value(self) -> dict[str, Data]:
        """The model's inputs and inner tensors, as a binding that is not at fault computes them. Empty if it cannot."""
        run, check, _ = self._original
        iteration = _iteration_at_fault(self._original)
        feeds = feeds_in(check)
        if iteration >= len(feeds):
            return {}
        feed = {name: run.tensors.get(value) for name, value in feeds[iteration].items()}
        binding = _sound_bindings(self._original)[0]
        exposed = self._rerunner.run_in(binding, expose(self._model, ["*"]).file, feed)
        outputs = outputs_of(exposed.run, exposed.check).get(binding)
        if not outputs:
            return {}
        weights = {tensor.name for tensor in self._proto.graph.initializer}
        inner = {name: value for name, value in outputs[0].items() if name not in weights}
        return inner | feed

    def _faulty_part(
        self, nodes: list["pb.NodeProto"], values: Mapping[str, Data]
    ) -> tuple[CheckToShow, list["pb.NodeProto"]] | None:
        """The first part of these nodes that fails as the whole model did, with its run."""
        for part in _parts(nodes):
            subgraph = cut(self._proto, part, values)
            if not subgraph:
                continue
            rerun = self._rerunner.run_everywhere(Content("model.onnx", subgraph.model), subgraph.feed)
            if _is_same_fault(rerun, self._original):
                return rerun, part
        return None


def _iteration_at_fault(original: CheckToShow) -> int:
    run, check, finding = original
    if finding.differences:
        return labels.parse(finding.differences[0].name).iteration
    set_aside = finding.inputs.set_aside.keys() if finding.inputs else set()
    rejected = {
        iteration for line in run.lines.get(check.id, ()) for iteration in rejected_iterations(line.observation)
    }
    return min(rejected - set_aside, default=0)


def _with_weights(model: ModelFile) -> "pb.ModelProto | None":
    """The model with its external data read in, so that each part can be one file."""
    if not model.file.beside:
        return model.proto
    import onnx

    try:
        return onnx.load(model.file.path, format="protobuf")
    except onnx.checker.ValidationError:
        return None


def _parts(nodes: list["pb.NodeProto"]) -> list[list["pb.NodeProto"]]:
    """Both halves. Then, for a fault that straddles the cut, the middle, and the whole with each end trimmed."""
    half = len(nodes) // 2
    parts = [nodes[:half], nodes[half:]]
    if len(nodes) > 2:
        quarter = max(1, len(nodes) // 4)
        parts += [nodes[quarter:-quarter], nodes[:-quarter], nodes[quarter:]]
    return parts


def _is_same_fault(rerun: CheckToShow, original: CheckToShow) -> bool:
    return (
        rerun.finding.verdict in _VERDICTS_TO_SHRINK
        and rerun.finding.departing == original.finding.departing
        and _outcomes(rerun) == _outcomes(original)
    )


def _outcomes(judged: CheckToShow) -> dict[str, str]:
    """By binding: how it would end if it ran only the iteration that is at fault."""
    outcomes: dict[str, str] = {binding: seen.outcome for binding, seen in judged.finding.bindings.items()}
    iteration = _iteration_at_fault(judged)
    for line in judged.run.lines.get(judged.check.id, ()):
        if iteration in rejected_iterations(line.observation):
            outcomes[line.binding] = "error"
    return outcomes
