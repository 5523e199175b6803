"""What the inputs of a user's model made it do. To agree on outputs that show nothing proves nothing."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal, TypeAlias

import msgspec

from ort_parity.core import labels
from ort_parity.core.model_facts import Branch, ModelFacts
from ort_parity.core.observation import Rejection
from ort_parity.core.values.tensor_store import Tensor, Value, tensors_in
from ort_parity.judge.compare.sameness import Held, blankness, is_all_zeros, is_constant
from ort_parity.judge.comparer import CheckComparer
from ort_parity.judge.evidence import StoredObservation, own_outputs
from ort_parity.judge.rejections import rejections_of, set_aside
from ort_parity.store.extracting import feeds_in

# How an output failed to show anything. `zero` is for one set of inputs, which cannot show that it is constant.
Stillness: TypeAlias = Literal["empty", "NaN", "constant", "zero"]


class Exercise:
    """The inputs of one check of a user's model, and what they reached. It assumes that the bindings agree."""

    def __init__(self, comparer: CheckComparer) -> None:
        self._comparer = comparer
        self._evidence = comparer.evidence
        self.facts = self._evidence.check.terms.model or self._facts_of_an_earlier_release()

    @cached_property
    def feeds(self) -> list[dict[str, Value]]:
        """The inputs of every iteration, by name."""
        return feeds_in(self._evidence.check)

    @cached_property
    def set_aside(self) -> dict[int, Rejection]:
        """By iteration, the guesses that every binding rejected alike."""
        return set_aside(self._finished)

    @cached_property
    def rejected_on_one_word(self) -> dict[int, Rejection]:
        """By iteration, those that the only binding to finish rejected. They wait for another binding's word."""
        rejections = rejections_of(self._finished[0].observation) if self._finished else {}
        return {iteration: each for iteration, each in rejections.items() if iteration not in self.set_aside}

    @property
    def accepted(self) -> list[int]:
        """The numbers of the iterations that ran."""
        rejected = self.set_aside.keys() | self.rejected_on_one_word.keys()
        return [iteration for iteration in range(len(self.feeds)) if iteration not in rejected]

    @cached_property
    def still_outputs(self) -> dict[str, Stillness]:
        """The outputs that some input reaches, and that showed nothing."""
        stillness = {output: self._stillness(output, values) for output, values in self._dependent_outputs.items()}
        return {output: how for output, how in stillness.items() if how}

    @cached_property
    def possible_indices(self) -> list[str]:
        """The integer outputs of one generated set, beside a NaN output. TopK gives indices even for NaN scores."""
        if "NaN" not in self.still_outputs.values():
            return []
        return [
            output
            for output, values in self._dependent_outputs.items()
            if output not in self.still_outputs
            and not self.facts.loaded.keys() >= set(self.facts.reached_by[output])
            and self._count_of_input_sets(output, values) == 1
            and all(_is_integers(value) for value, _ in values.values())
        ]

    @property
    def proves_nothing(self) -> bool:
        """Whether outputs depend on the inputs, and none of those showed anything."""
        outputs = self._dependent_outputs
        return bool(outputs) and not any(self._counts_as_shown(output) for output in outputs)

    @property
    def branches_not_run(self) -> list[Branch] | None:
        """Less those inside another that did not run. None if a binding could not tell."""
        branches = self.facts.branches
        run_by_all = set(range(len(branches)))
        for stored in self._finished if branches else ():
            if stored.observation.branches_run is None:
                return None
            run_by_all &= set(stored.observation.branches_run)
        return [
            branch
            for number, branch in enumerate(branches)
            if number not in run_by_all and (branch.inside is None or branch.inside in run_by_all)
        ]

    def _counts_as_shown(self, output: str) -> bool:
        are_loaded = [name in self.facts.loaded for name in self.facts.reached_by[output]]
        match self.still_outputs.get(output):
            case None:
                return output not in self.possible_indices
            case "empty" | "NaN":
                return any(are_loaded) and self._is_expected(output)
            case "constant":
                return all(are_loaded) or (any(are_loaded) and not self._has_a_blank)
            case "zero":
                return all(are_loaded) or not self._has_a_blank

    @cached_property
    def _has_a_blank(self) -> bool:
        """Beside no boxes, a still output is their count. Beside NaN scores, it is their ArgMax."""
        return any(how in ("empty", "NaN") for how in self.still_outputs.values())

    def _stillness(self, output: str, values: Mapping[int, Held]) -> Stillness | None:
        blank = blankness(list(values.values()))
        if blank:
            return blank
        filled = {iteration: held for iteration, held in values.items() if not blankness([held])}
        if self._count_of_input_sets(output, filled) == 1:
            return "zero" if is_all_zeros(list(filled.values())) else None
        if is_constant(list(filled.values())) and not self._shape_follows_values(filled):
            return "constant"
        return None

    def _count_of_input_sets(self, output: str, iterations: Iterable[int]) -> int:
        """How many of these iterations differ in the inputs that reach the output. At least one."""
        names = self.facts.reached_by[output]
        feeds = [self.feeds[iteration] for iteration in iterations if iteration < len(self.feeds)]
        return max(1, len({msgspec.json.encode([feed.get(name) for name in names]) for feed in feeds}))

    def _shape_follows_values(self, values: Mapping[int, Held]) -> bool:
        """Whether inputs of the same shapes gave outputs of different ones, as a count of matches does."""
        first_seen: dict[object, object] = {}
        for iteration, (value, _) in values.items():
            if iteration < len(self.feeds):
                input_shapes = tuple(_shapes(each) for each in self.feeds[iteration].values())
                if first_seen.setdefault(input_shapes, _shapes(value)) != _shapes(value):
                    return True
        return False

    def _is_expected(self, output: str) -> bool:
        expect = self._evidence.check.expect
        return expect is not None and any(labels.parse(name).output == output for name in expect.values)

    @cached_property
    def _dependent_outputs(self) -> dict[str, dict[int, Held]]:
        """By output and iteration: the values of the outputs that some input reaches."""
        outputs: dict[str, dict[int, Held]] = {}
        for stored, name in self._values_that_count():
            label = labels.parse(name)
            held = (stored.observation.values[name], stored.run.tensors)
            outputs.setdefault(label.output, {}).setdefault(label.iteration, held)
        return outputs

    def _values_that_count(self) -> list[tuple[StoredObservation, str]]:
        """A value that is compared with nothing counts only while there is no other."""
        comparer, expect = self._comparer, self._evidence.check.expect
        # Exposed tensors are left out, since a Shape node's is never NaN.
        values = [(stored, name) for stored in self._evidence.observations for name in own_outputs(stored)]
        values = [(stored, name) for stored, name in values if labels.parse(name).output in self.facts.reached_by]
        if not any(comparer.predicted.values()):
            return values
        unexcused = [(stored, name) for stored, name in values if not comparer.is_excused(stored, name)]
        compared = comparer.compared_values | set(expect.values if expect else ())
        return [(stored, name) for stored, name in unexcused if name in compared] or unexcused or values

    @property
    def _finished(self) -> list[StoredObservation]:
        """Any other observation has a known difference, or the check has a fault."""
        return [stored for stored in self._evidence.observations if stored.observation.outcome == "ok"]

    def _facts_of_an_earlier_release(self) -> ModelFacts:
        """It recorded nothing of the graph, so any input may reach any output."""
        evidence = self._evidence
        if not evidence.check.inputs:
            return ModelFacts()
        inputs = tuple(dict.fromkeys(name for feed in self.feeds for name in feed)) or ("",)
        outputs = {labels.parse(name).output for stored in evidence.observations for name in own_outputs(stored)}
        were_generated = any(terms.generated_inputs for terms in evidence.all_terms)
        loaded = {} if were_generated else dict.fromkeys(inputs, "loaded")
        return ModelFacts(loaded=loaded, reached_by=dict.fromkeys(outputs, inputs))


def _is_integers(value: Value) -> bool:
    return isinstance(value, Tensor) and value.type in ("int32", "int64")


def _shapes(value: Value) -> tuple[tuple[int, ...], ...]:
    return tuple(tensor.shape for tensor in tensors_in(value))
