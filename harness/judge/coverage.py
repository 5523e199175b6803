"""Finds what a merge lacks, of all that it should hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ort_parity.errors import listing
from ort_parity.judge.merging import Release
from ort_parity.store.reader import StoredRun


@dataclass(frozen=True)
class Demands:
    """Every shard, and every combination of these."""

    bindings: Sequence[str] = ()
    providers: Sequence[str] = ()
    # Each with its binding, or with "" for any.
    versions: Sequence[tuple[str, str]] = ()


def unmet(demands: Demands, releases: Sequence[Release]) -> Iterator[str]:
    loaded = {
        (runtime.binding, runtime.identity.ort_version)
        for release in releases
        for run in release.runs
        for runtime in run.header.runtimes
        if runtime.identity
    }
    for binding, version in demands.versions:
        if not any(version == seen and binding in ("", name) for name, seen in loaded):
            yield f"No run has ONNX Runtime {version}{f' in {binding}' if binding else ''}."
    for release in releases:
        yield from _missing_shards(release)
        present = sorted({provider for run in release.runs for provider in run.header.providers})
        for provider in dict.fromkeys((*demands.providers, *present)):
            runs = [run for run in release.runs if provider in run.header.providers]
            if not runs:
                yield f"No run of {release.name} has the provider {provider}."
            elif absent := [name for name in demands.bindings if all(name not in run.header.bindings for run in runs)]:
                yield f"No run of {release.name} on {provider} has {listing(absent)}."


def _missing_shards(release: Release) -> Iterator[str]:
    splits: dict[tuple[str, int], list[StoredRun]] = {}
    for run in release.runs:
        if run.header.shard:
            splits.setdefault((run.header.selection_digest, run.header.shard[1]), []).append(run)
    # A shard that only one binding lacks shows as checks with no observation from it.
    for (selection, count), runs in splits.items():
        whole = any(not run.header.shard and run.header.selection_digest == selection for run in release.runs)
        present = {run.header.shard[0] for run in runs if run.header.shard}
        if not whole and (absent := [f"{number}/{count}" for number in range(1, count + 1) if number not in present]):
            yield f"Shard {listing(absent)} of the checks in {runs[0].folder} is missing."
