"""Finds what was asked for and is missing. Any gap rules out parity, whatever the verdicts."""

from collections.abc import Iterator, Sequence

from ort_parity.core.wording import counted
from ort_parity.errors import listing
from ort_parity.host.shortages import missing_locale
from ort_parity.judge.criteria import Demands
from ort_parity.judge.evidence import Evidence
from ort_parity.judge.merging import Release
from ort_parity.judge.verdicts import JudgedRelease


def gaps_in(judged: JudgedRelease) -> Iterator[str]:
    """What the release's own runs set out to do and did not."""
    for run in judged.release.runs:
        if not run.header.seal:
            yield f"The run in {run.folder} did not finish. Run it again."
        yield from run.header.lacks.values()
        yield from run.header.locale_problems
        for runtime in run.header.runtimes:
            if runtime.problem:
                yield f"{runtime.binding} did not run. {runtime.problem}"
    lacking: dict[str, list[str]] = {}
    for id, check in judged.checks.items():
        if check.obstacle == "out-of-memory":
            yield f"There is not enough memory for {id}. Free some, or use smaller inputs."
        if check.obstacle == "lacks-locale":
            yield _missing_locales(id, check.evidence)
        for binding in check.evidence.lacking:
            lacking.setdefault(binding, []).append(id)
    for binding, ids in lacking.items():
        yield f"{binding} has no observation of {counted(len(ids), 'check')} ({listing(ids, limit=2)})."


def unmet_demands(demands: Demands, releases: Sequence[Release]) -> Iterator[str]:
    """What a merge was told to hold and does not."""
    loaded = set()
    for release in releases:
        for run in release.runs:
            loaded |= {(each.binding, each.identity.ort_version) for each in run.header.runtimes if each.identity}
    for binding, version in demands.versions:
        if binding and (binding, version) not in loaded:
            yield f"No run has ONNX Runtime {version} in {binding}."
        elif all(version != loaded_version for _, loaded_version in loaded):
            yield f"No run has ONNX Runtime {version}."
    for release in releases:
        yield from _missing_shards(release)
        yield from _missing_combinations(demands, release)


def _missing_locales(id: str, evidence: Evidence) -> str:
    locales = {missing_locale(stored.observation.message) for stored in evidence.observations}
    named = listing(sorted(filter(None, locales)))
    return (
        f"{id} needs the locale {named}, which this machine lacks and ort-parity cannot provide. "
        "Install it, or have the model name it as Linux does, such as en_US.UTF-8."
    )


def _missing_combinations(demands: Demands, release: Release) -> Iterator[str]:
    bindings_by_provider: dict[str, set[str]] = {provider: set() for provider in demands.providers}
    for run in release.runs:
        for provider in run.header.providers:
            bindings_by_provider.setdefault(provider, set()).update(run.header.bindings)
    for provider, present in bindings_by_provider.items():
        absent = [binding for binding in demands.bindings if binding not in present]
        if not present:
            yield f"No run of {release.name} has the provider {provider}."
        elif absent:
            yield f"No run of {release.name} on {provider} has {listing(absent)}."


def _missing_shards(release: Release) -> Iterator[str]:
    # A shard that only one binding lacks shows as checks with no observation from it.
    present = {(run.header.selection_digest, run.header.shard) for run in release.runs}
    reported = set()
    for run in release.runs:
        selection, shard = run.header.selection_digest, run.header.shard
        if shard is None or (selection, None) in present or (selection, shard[1]) in reported:
            continue
        count = shard[1]
        reported.add((selection, count))
        absent = [f"{number}/{count}" for number in range(1, count + 1) if (selection, (number, count)) not in present]
        if absent:
            yield f"Shard {listing(absent)} of the checks in {run.folder} is missing."
