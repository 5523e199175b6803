"""Times `check` with no flags on real models, beside another release of ort-parity."""

import argparse
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from real_models.catalogue import add_model_arguments, chosen_models
from timing import SCRIPTS


class Cost(NamedTuple):
    seconds: float
    # Of the command and its workers. Other work on the machine changes it less.
    cpu_seconds: float
    status: int


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost_of(program: Path, model: Path) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        started, cpu_before = time.perf_counter(), children_cpu_seconds()
        status = subprocess.run([program, "check", model], cwd=scratch, capture_output=True, check=False).returncode
        return Cost(time.perf_counter() - started, children_cpu_seconds() - cpu_before, status)


def describe(cost: Cost) -> str:
    return f"{cost.seconds:.2f} s" + (f" (exit {cost.status})" if cost.status else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_model_arguments(parser)
    parser.add_argument("--before", type=Path, required=True, help="the other release's `ort-parity` program")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    programs = (arguments.before.absolute(), SCRIPTS / "ort-parity")
    print("| Model | Before | Now | Ratio | Ratio of CPU time |\n|---|---|---|---|---|")
    for model in chosen_models(arguments):
        # Interleaved, so that a busy moment falls on both alike. The first round only warms the caches.
        rounds = [[cost_of(program, model.path) for program in programs] for _ in range(arguments.repeats + 1)][1:]
        before, now = (
            Cost(*map(statistics.median_low, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)
        )
        ratios = f"{now.seconds / before.seconds:.2f} | {now.cpu_seconds / before.cpu_seconds:.2f}"
        print(f"| {model.name} | {describe(before)} | {describe(now)} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
