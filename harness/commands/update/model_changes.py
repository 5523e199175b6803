"""Works out which files, and which keys of the suite, must change for one model. Writes none of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ort_parity.commands.agreed_outputs import labelled, mismatches_with
from ort_parity.commands.loaded_runs import is_run
from ort_parity.commands.supplies import generating_options, resolved
from ort_parity.commands.update.agreement import Agreement
from ort_parity.commands.update.destinations import Destinations, content_in_format_of, kept_content
from ort_parity.commands.update.planning import is_missing, was_generated
from ort_parity.core import labels
from ort_parity.core.values.data import Data
from ort_parity.core.wording import counted
from ort_parity.errors import InputError, listing
from ort_parity.judge.compare.values import Mismatch
from ort_parity.suites.feeds import expected_outputs
from ort_parity.suites.model_file import read_model
from ort_parity.suites.options import Option
from ort_parity.suites.spec import MODEL_OPTIONS, ModelOnProviders
from ort_parity.suites.tensor_files.formats import read_file
from ort_parity.suites.tensor_files.kept_files import KeptValues
from ort_parity.suites.tensor_files.loading import load
from ort_parity.suites.tensor_files.sources import KEPT_SUFFIX, Source, StoredValues, Supply

_Iterations = Sequence[Mapping[str, Data]]


class ListChange(NamedTuple):
    """A model's list of files is to have only the items at these positions, and then one more."""

    option: Option
    staying: Sequence[int]
    added: Path | None


@dataclass
class Changes:
    """All that an update does for one model."""

    files: dict[Path, bytes] = field(default_factory=dict)
    lists: list[ListChange] = field(default_factory=list)
    # For the user.
    sentences: list[str] = field(default_factory=list)


class ModelChanges:
    """Holds what the suite now loads for a model against what the bindings agreed on."""

    def __init__(self, model: ModelOnProviders, agreement: Agreement, destinations: Destinations) -> None:
        self._model = model
        self._file = read_model(model.spec.path)
        self._agreement = agreement
        self._destinations = destinations
        self._changes = Changes()

    def work_out(self) -> Changes:
        """No change at all if the files that the suite names still hold."""
        are_inputs_new = self._keep_inputs()
        self._keep_outputs(are_inputs_new=are_inputs_new)
        return self._changes

    def _keep_inputs(self) -> bool:
        """The user's own files stay in use, and whatever else was fed is kept. Returns whether an earlier set went."""
        spec, fed = self._model.spec, self._agreement.inputs
        if not any(fed):
            return False
        # By position. A run folder is no place to keep inputs in, and a kept file may have been deleted.
        lasting = {
            position: resolved(supply, "input", self._model)
            for position, supply in enumerate(spec.load_inputs)
            if not is_run(supply) and not is_missing(supply)
        }
        is_all_lasting = len(lasting) == len(spec.load_inputs)
        if is_all_lasting and all(map(self._is_current, lasting.values())) and self._loads_as_fed([*lasting.values()]):
            return False

        own = {position: supply for position, supply in lasting.items() if not isinstance(supply, StoredValues)}
        own_names = {name for feed in self._loaded([*own.values()]) for name in feed}
        rest = [{name: data for name, data in feed.items() if name not in own_names} for feed in fed]
        path = self._destinations.own_file("input")
        # The user's files may not line up with the sets, as where the bindings rejected one of them.
        is_copy = not self._loads_as_fed([*own.values(), StoredValues(Source(path), path.name, rest)])
        if is_copy:
            own, rest = {}, fed
        if not any(rest):
            self._changes.lists.append(ListChange(MODEL_OPTIONS["load_inputs"], list(own), None))
            return True

        is_from_run = any(map(is_run, spec.load_inputs))
        earlier = [supply for supply in lasting.values() if isinstance(supply, StoredValues)]
        has_generated = self._agreement.judged.evidence.check.terms.generated_inputs or any(
            supply.generated_with is not None for supply in earlier
        )
        is_renewable = not is_copy and not is_from_run and all(map(was_generated, earlier))
        generated_with = generating_options(spec) if has_generated else None
        model_digest = self._file.file.digest if is_renewable else ""
        self._changes.files[path] = kept_content(KeptValues(rest, generated_with, is_renewable, model_digest))
        if list(spec.load_inputs) != [*own.values(), Source(path)]:
            self._changes.lists.append(ListChange(MODEL_OPTIONS["load_inputs"], list(own), path))
        self._changes.sentences.append(f"Kept {counted(len(rest), 'set')} of inputs in {path}.")
        if is_copy:
            self._changes.sentences.append("It has a copy of your own inputs, and takes their place in the suite.")
        return bool(spec.load_inputs) and not is_from_run

    def _keep_outputs(self, *, are_inputs_new: bool) -> None:
        supplies, outputs = self._model.spec.load_outputs, self._agreement.outputs
        what_changed = self._what_changed(are_inputs_new=are_inputs_new)
        still_hold = supplies and not what_changed and not any(is_missing(each) or is_run(each) for each in supplies)
        if still_hold and self._cover_every_output():
            return

        named = supplies[0] if len(supplies) == 1 and isinstance(supplies[0], Source) and not still_hold else None
        content = None
        if named and self._destinations.is_only_for_outputs(named) and self._holds_only_outputs(named):
            content = content_in_format_of(named, outputs, self._reads_back)
        if named and content:
            path = named.path
        else:
            path, content = self._destinations.own_file("output"), kept_content(KeptValues(outputs))
            self._changes.lists.append(ListChange(MODEL_OPTIONS["load_outputs"], [], path))
        self._changes.files[path] = content
        self._changes.sentences.append(f"{'Replaced' if path.exists() else 'Wrote'} {path}.")
        if what_changed:
            self._changes.sentences.append(what_changed)
        dropped = [str(each.path) for each in supplies if isinstance(each, Source) and each.path != path]
        if dropped:
            self._changes.sentences.append(f"The suite no longer expects what is in {listing(dropped, limit=2)}.")

    def _cover_every_output(self) -> bool:
        """Keeps beside the user's own files the outputs that those leave out. False if the two cannot add up."""
        supplies, outputs = self._model.spec.load_outputs, self._agreement.outputs
        lacking = outputs[0].keys() - self._expected_in(supplies)[0].keys()
        if not lacking:
            return True
        path = self._destinations.own_file("output")
        own = {position: supply for position, supply in enumerate(supplies) if supply != Source(path)}
        own_names = self._expected_in([*own.values()])[0].keys() if own else set()
        rest = [{name: data for name, data in values.items() if name not in own_names} for values in outputs]
        try:
            together = self._expected_in([*own.values(), StoredValues(Source(path), path.name, rest)])
        except InputError:
            return False
        if not all(values.keys() >= outputs[0].keys() for values in together):
            return False
        self._changes.files[path] = kept_content(KeptValues(rest))
        self._changes.lists.append(ListChange(MODEL_OPTIONS["load_outputs"], list(own), path))
        self._changes.sentences.append(f"Added {listing(sorted(lacking))}, which had no expected value, in {path}.")
        return True

    def _holds_only_outputs(self, source: Source) -> bool:
        """Whether replacing the file would lose nothing but this model's outputs."""
        if is_missing(source):
            return True
        try:
            # NAME:PATH may pick one value among many.
            if source.name is not None and any(len(iteration) > 1 for iteration in read_file(source)):
                return False
            self._expected_in([source])
        except InputError:
            # An update wrote it, for the model as it then was.
            return source.path.suffix == KEPT_SUFFIX and source.name is None
        return True

    def _what_changed(self, *, are_inputs_new: bool) -> str:
        """How the outputs differ from those that were expected. Empty if those still hold, or there were none."""
        supplies = self._model.spec.load_outputs
        if not supplies or any(map(is_missing, supplies)):
            return ""
        try:
            old = self._expected_in(supplies)
        except InputError as error:
            return f"The old outputs were of no use: {error.cause.rstrip('.')}."
        mismatches = mismatches_with(old, self._agreement.judged)
        if not all(isinstance(each, Source) and each.path.suffix == KEPT_SUFFIX for each in supplies):
            # The user's own files may leave an output out.
            covered = labelled(old).values
            mismatches = [mismatch for mismatch in mismatches if mismatch.name in covered]
        if mismatches and are_inputs_new:
            return "The old outputs were for other inputs."
        return _described(mismatches)

    def _is_current(self, supply: Supply) -> bool:
        if not isinstance(supply, StoredValues) or supply.generated_with is None:
            return True
        return generating_options(self._model.spec) in ({}, supply.generated_with)

    def _loaded(self, supplies: Sequence[Supply]) -> _Iterations:
        return load(supplies, self._file.inputs | self._file.overridable, list(self._file.inputs), "input").iterations

    def _loads_as_fed(self, supplies: Sequence[Supply]) -> bool:
        try:
            return _are_identical(self._loaded(supplies), self._agreement.inputs)
        except InputError:
            return False

    def _expected_in(self, supplies: Sequence[Supply]) -> _Iterations:
        stored = [resolved(supply, "output", self._model) for supply in supplies]
        spec = replace(self._model.spec, load_inputs=self._agreement.inputs, load_outputs=stored)
        exposed = self._agreement.judged.evidence.check.terms.producers
        return expected_outputs(self._file, spec, exposed, self._agreement.inputs)

    def _reads_back(self, source: Source) -> bool:
        try:
            return _are_identical(self._expected_in([source]), self._agreement.outputs)
        except InputError:
            return False


def _are_identical(left: _Iterations, right: _Iterations) -> bool:
    return len(left) == len(right) and labelled(left).values == labelled(right).values


def _described(mismatches: Sequence[Mismatch]) -> str:
    by_output: dict[str, list[Mismatch]] = {}
    for mismatch in mismatches:
        by_output.setdefault(labels.parse(mismatch.name).output, []).append(mismatch)
    phrases = []
    for output, its_own in by_output.items():
        pairs = [mismatch.tensors for mismatch in its_own if mismatch.tensors]
        if len(pairs) < len(its_own):
            phrases.append(f"{output} (new, gone, or of another shape)")
        elif any(pair.reference.type in ("string", "bool") for pair in pairs):
            phrases.append(output)
        else:
            phrases.append(f"{output} (by up to {max(pair.largest_error for pair in pairs):.3g})")
    return f"Changed: {listing(phrases)}." if phrases else ""
