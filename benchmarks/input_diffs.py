"""Confirms a sample of input_mutations.py's results with the commands that a user would type."""

import argparse
import copy
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from input_mutations import default_feeds
from mutations.mutants import KINDS, Mutants
from mutations.running import Outcome
from real_models.catalogue import RealModel, add_model_arguments, chosen_models
from timing import SCRIPTS

from ort_parity.suites.spec import ModelSpec


def ort_parity(folder: Path, *arguments) -> int:
    return subprocess.run([SCRIPTS / "ort-parity", *arguments], cwd=folder, capture_output=True, check=False).returncode


def save(model: onnx.ModelProto, weights_folder: Path, path: Path) -> None:
    whole = copy.deepcopy(model)
    onnx.load_external_data_for_model(whole, str(weights_folder))
    onnx.save(whole, path)


def confirm(model: RealModel, kinds: list[str], count: int, folder: Path) -> list[bool]:
    """For each mutation of the sample, whether `diff` says what the run in this process does."""
    mutants = Mutants(model)
    default = mutants.baseline(default_feeds(model, ModelSpec.seed))
    save(mutants.original, mutants.folder, folder / "old.onnx")
    ort_parity(folder, "check", "old.onnx", "-b", "python", "--out", "old")
    mutations = [each for each in mutants.shown_by_real_data() if each.kind in kinds]
    random.Random(model.name).shuffle(mutations)
    # Another file that computes the same, or a `diff` that always failed would seem to agree.
    control = copy.deepcopy(mutants.original)
    control.doc_string += " Saved again."
    agreements = []
    for kind, mutant in [("no mutation", control), *((each.kind, mutants.rebuild(each)) for each in mutations[:count])]:
        is_exposed = default.try_mutant(mutant) != Outcome.SAME
        save(mutant, mutants.folder, folder / "new.onnx")
        ort_parity(folder, "check", "new.onnx", "-b", "python", "--load-inputs", "old", "--out", "new")
        status = ort_parity(folder, "diff", "old", "new")
        agreements.append(status == (1 if is_exposed else 0))
        print(f"{model.name:20} {kind:28} {'differs' if is_exposed else 'same':8} diff exits with {status}", flush=True)
    return agreements


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_model_arguments(parser)
    parser.add_argument("--each", type=int, default=2, help="how many mutations of each model")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS), metavar="KIND", help="of mutation")
    arguments = parser.parse_args()
    agreements = []
    for model in chosen_models(arguments):
        with tempfile.TemporaryDirectory() as scratch:
            agreements += confirm(model, arguments.kinds, arguments.each, Path(scratch))
    print(f"{sum(agreements)} of {len(agreements)} agree")
    sys.exit(0 if all(agreements) else 1)


if __name__ == "__main__":
    main()
