"""Counts the mutations of real models that default inputs expose, beside those that Polygraphy's do."""

import argparse
import statistics
import time
from collections import defaultdict
from dataclasses import dataclass

from mutations.mutants import KINDS, Mutants, Mutation
from mutations.running import Outcome
from real_models.catalogue import RealModel, add_model_arguments, chosen_models

from ort_parity.core.values.arrays import as_plain
from ort_parity.errors import InputError
from ort_parity.suites.generation.sets import generate_sets
from ort_parity.suites.model_file import read_model
from ort_parity.suites.spec import ModelSpec


@dataclass(frozen=True)
class Result:
    model: str
    mutation: Mutation
    exposed: bool


def default_feeds(model: RealModel, seed: int) -> list[dict]:
    try:
        sets = generate_sets(read_model(model.path), ModelSpec(model.path, seed=seed))
    except InputError as error:
        print(f"ort-parity makes no inputs for {model.name}: {error}")
        return []
    return [{name: as_plain(value) for name, value in each.values.items()} for each in sets]


def measure(model: RealModel, seed: int) -> list[Result]:
    mutants = Mutants(model)
    mutations = mutants.shown_by_real_data()
    started = time.perf_counter()
    default = mutants.baseline(default_feeds(model, seed))
    results = [
        Result(model.name, each, default.try_mutant(mutants.rebuild(each)) != Outcome.SAME) for each in mutations
    ]
    seconds = time.perf_counter() - started
    print(f"{model.name}: accepts {default.accepted} of {len(default.feeds)} sets ({seconds:.0f} s)")
    for result in results:
        if not result.exposed:
            print(f"  missed {result.mutation.kind}: {result.mutation.description}")
    print(end="", flush=True)
    return results


def shares(results: list[Result]) -> tuple[float, float]:
    """Of ort-parity and of Polygraphy."""
    ours = statistics.mean(result.exposed for result in results)
    return ours, statistics.mean(result.mutation.polygraphy_exposes for result in results)


def print_table(heading: str, groups: dict[str, list[Result]]) -> None:
    print(f"\n| {heading} | Mutations | ort-parity | Polygraphy |\n|---|---|---|---|")
    for name, results in groups.items():
        if results:
            ours, theirs = (f"{share * len(results):.0f} ({share:.0%})" for share in shares(results))
            print(f"| {name} | {len(results)} | {ours} | {theirs} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_model_arguments(parser)
    parser.add_argument("--seed", type=int, default=ModelSpec.seed, help="of the default inputs")
    arguments = parser.parse_args()
    by_model = {model.name: measure(model, arguments.seed) for model in chosen_models(arguments)}
    everything = [result for results in by_model.values() for result in results]
    by_kind = defaultdict(list)
    for result in everything:
        by_kind[result.mutation.kind].append(result)
    print_table("Kind", {kind: by_kind[kind] for kind in KINDS})
    print_table("Model", by_model | {"All": everything})
    ours, theirs = map(statistics.mean, zip(*map(shares, by_model.values()), strict=True))
    print(f"\nWith each model counted alike: ort-parity {ours:.1%}, Polygraphy {theirs:.1%}")


if __name__ == "__main__":
    main()
