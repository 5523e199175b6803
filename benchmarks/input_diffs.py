"""Confirms a sample of input_mutations.py's results with the commands that a user would type."""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from input_mutations import default_feeds
from mutations.mutants import Mutants
from mutations.running import Outcome
from real_models.catalogue import RealModel, add_model_arguments, chosen_models
from timing import SCRIPTS

from ort_parity.suites.spec import ModelSpec


def ort_parity(folder: Path, *arguments) -> int:
    return subprocess.run([SCRIPTS / "ort-parity", *arguments], cwd=folder, capture_output=True, check=False).returncode


def confirm(model: RealModel, count: int, folder: Path) -> list[bool]:
    """For each mutation of the sample, whether `diff` says what the run in this process does."""
    mutants = Mutants(model)
    default = mutants.baseline(default_feeds(model, ModelSpec.seed))
    ort_parity(folder, "check", model.path, "-b", "python", "--out", "old")
    agreements = []
    for mutation in random.Random(model.name).sample(mutants.shown_by_real_data(), count):
        mutant = mutants.rebuild(mutation)
        is_exposed = default.try_mutant(mutant) != Outcome.SAME
        onnx.load_external_data_for_model(mutant, str(mutants.folder))
        onnx.save(mutant, folder / "model.onnx")
        ort_parity(folder, "check", "model.onnx", "-b", "python", "--load-inputs", "old", "--out", "new")
        status = ort_parity(folder, "diff", "old", "new")
        agreements.append(status == (1 if is_exposed else 0))
        outcome = "exposed" if is_exposed else "missed"
        print(f"{model.name:20} {mutation.kind:28} {outcome:8} diff exits with {status}", flush=True)
    return agreements


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_model_arguments(parser)
    parser.add_argument("--each", type=int, default=2, help="how many mutations of each model")
    arguments = parser.parse_args()
    agreements = []
    for model in chosen_models(arguments):
        with tempfile.TemporaryDirectory() as scratch:
            agreements += confirm(model, arguments.each, Path(scratch))
    print(f"{sum(agreements)} of {len(agreements)} agree")
    sys.exit(0 if all(agreements) else 1)


if __name__ == "__main__":
    main()
