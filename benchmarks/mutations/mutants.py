"""Makes a model's mutants, and remembers those that its real data shows."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass

import onnx
from polygraphy.backend.onnxrt import OnnxrtRunner
from polygraphy.comparator import DataLoader
from polygraphy.logger import G_LOGGER
from real_models.catalogue import RealModel

from mutations import classical, inputs, networks
from mutations.editor import Editor, NotApplicableError, graphs_in, set_attribute
from mutations.running import Baseline, Outcome, open_session

MUTATORS = (
    classical.threshold_moved,
    classical.thresholds_tripled,
    classical.split_feature_changed,
    classical.split_on_equal_flipped,
    classical.missing_direction_flipped,
    classical.leaf_changed,
    classical.coefficient_nudged,
    classical.scaler_nudged,
    classical.imputed_value_nudged,
    classical.category_renamed,
    classical.categories_swapped,
    classical.class_labels_swapped,
    networks.weight_changed,
    networks.weights_scaled,
    networks.bias_nudged,
    networks.scalar_nudged,
    networks.embedding_row_changed,
    networks.positions_shifted,
    networks.positions_capped,
    networks.activation_bounded,
    networks.op_swapped,
    networks.node_dropped,
    networks.attribute_changed,
    networks.branch_changed,
    inputs.mask_ignored,
    inputs.past_ignored,
    inputs.input_clipped,
    inputs.input_rounded,
    inputs.batch_mixed_up,
    inputs.channels_reversed,
)
KINDS: dict[str, Callable[[Editor], str]] = {mutate.__name__: mutate for mutate in MUTATORS}
# A model above this size is slow to run, so it gets fewer mutations.
LARGE_BYTES = 4 << 20
# For each kind: how many mutations are wanted, and how many are tried to find them.
SMALL_QUOTA = (5, 60)
LARGE_QUOTA = (3, 8)


@dataclass(frozen=True)
class Mutation:
    """One that the real data shows."""

    kind: str
    attempt: int
    description: str
    polygraphy_exposes: bool


class Mutants:
    """The mutants of one model. They share one file of weights, in `folder`."""

    def __init__(self, model: RealModel) -> None:
        self.folder = model.folder / "mutants"
        self._model = model
        self._real_feeds = model.real_feeds()
        path = self.folder / "original.onnx"
        if not path.exists():
            self.folder.mkdir(exist_ok=True)
            onnx.save(_prepared(model), path, save_as_external_data=True, location="weights", size_threshold=16384)
        self.original = onnx.load(path, load_external_data=False)

    def baseline(self, feeds: list[dict]) -> Baseline:
        baseline = Baseline(self.original, self.folder, feeds)
        if baseline.try_mutant(self.original) != Outcome.SAME:
            sys.exit(f"{self._model.name} differs from itself, so every mutation would seem to be exposed")
        return baseline

    def shown_by_real_data(self) -> list[Mutation]:
        record = self.folder / "shown.json"
        if not record.exists():
            print(f"Finding the mutations that the real data of {self._model.name} shows", flush=True)
            real = self.baseline(self._real_feeds)
            assert real.accepted == len(self._real_feeds)
            polygraphy = self.baseline(self._polygraphy_feeds())
            found = [mutation for kind in KINDS for mutation in self._search(kind, real, polygraphy)]
            record.write_text(json.dumps([asdict(mutation) for mutation in found], indent=1))
        return [Mutation(**fields) for fields in json.loads(record.read_text())]

    def rebuild(self, mutation: Mutation) -> onnx.ModelProto:
        mutant, description = self._mutate(mutation.kind, mutation.attempt)
        if description != mutation.description:
            sys.exit(f"The mutations have changed since {self.folder} was made. Delete it.")
        return mutant

    def _search(self, kind: str, real: Baseline, polygraphy: Baseline) -> list[Mutation]:
        wanted, attempts = LARGE_QUOTA if self._model.path.stat().st_size > LARGE_BYTES else SMALL_QUOTA
        found: list[Mutation] = []
        tried = set()
        for attempt in range(attempts):
            try:
                mutant, description = self._mutate(kind, attempt)
            except NotApplicableError:
                continue
            if description in tried:
                continue
            tried.add(description)
            outcome = real.try_mutant(mutant)
            if outcome == Outcome.DIFFERENT:
                found.append(Mutation(kind, attempt, description, polygraphy.try_mutant(mutant) != Outcome.SAME))
            elif outcome != Outcome.SAME:
                print(f"  left out, as it {outcome.name.lower().replace('_', ' ')}: {kind}: {description}")
            if len(found) == wanted:
                break
        return found

    def _mutate(self, kind: str, attempt: int) -> tuple[onnx.ModelProto, str]:
        mutant = onnx.ModelProto()
        mutant.CopyFrom(self.original)
        editor = Editor(mutant, self.folder, self._real_feeds, seed=f"{self._model.name} {kind} {attempt}")
        return mutant, KINDS[kind](editor)

    def _polygraphy_feeds(self) -> list[dict]:
        """What `polygraphy run MODEL --onnxrt` feeds the model. Nothing, if it cannot make the inputs."""
        G_LOGGER.module_severity = G_LOGGER.CRITICAL
        with OnnxrtRunner(open_session(self.original, self.folder)) as runner:
            try:
                return [dict(feed) for feed in DataLoader(input_metadata=runner.get_input_metadata(False))]
            except Exception as error:
                print(f"Polygraphy makes no inputs for {self._model.name}: {error}")
                return []


def _prepared(model: RealModel) -> onnx.ModelProto:
    """The model with a seed for its random ops, and an opset that has the ops which mutations add."""
    proto = onnx.load(model.path)
    for graph in graphs_in(proto.graph):
        for node in graph.node:
            if node.op_type.startswith("Random"):
                set_attribute(node, "seed", 1.0)
            if node.op_type == "StringNormalizer":
                # Its default, en_US.UTF-8, is not on every machine.
                set_attribute(node, "locale", "C.UTF-8")
    # Converters of boosted trees ask for the oldest opset that they can, or for none.
    if not any(each.domain == "" for each in proto.opset_import):
        proto.opset_import.add(domain="", version=1)
    for each in proto.opset_import:
        if each.domain == "":
            each.version = max(each.version, 10)
    # Before version 4, each initializer must be an input too.
    proto.ir_version = max(proto.ir_version, 4)
    return proto
