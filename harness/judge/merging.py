"""Sorts runs into releases. The runs of one release are judged together, and apart from all the others."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ort_parity.store.reader import StoredRun


@dataclass(frozen=True)
class Release:
    """The runs of one ONNX Runtime release, or of one mix of releases that was asked for."""

    name: str
    runs: list[StoredRun]


def in_fixed_order(runs: Iterable[StoredRun]) -> list[StoredRun]:
    """The runs in an order of their own, so that nothing can depend on the order in which they were named."""
    return sorted(runs, key=lambda run: (run.header.shard or (), run.header.started, run.header.id, run.folder))


def group_by_release(runs: Iterable[StoredRun]) -> list[Release]:
    """Puts each run with those that loaded the same versions, and with those that were asked for the same mix."""
    by_versions: dict[str, list[StoredRun]] = defaultdict(list)
    by_request: dict[frozenset[tuple[str, str]], list[StoredRun]] = defaultdict(list)
    for run in in_fixed_order(runs):
        by_versions[_name([run])].append(run)
        by_request[_request(run)].append(run)
    groups: dict[str, set[StoredRun]] = defaultdict(set)
    for group in by_request.values():
        groups[_name(group)].update(group)
    for name, group in by_versions.items():
        # Runs of one request are already together. A further run must not take one of them away from these.
        if len({_request(run) for run in group}) > 1:
            groups[name].update(group)
    return [Release(name, in_fixed_order(groups[name])) for name in sorted(groups)]


def _request(run: StoredRun) -> frozenset[tuple[str, str]]:
    return frozenset(run.header.packages.items())


def _name(runs: Iterable[StoredRun]) -> str:
    versions = set()
    for run in runs:
        loaded = {runtime.identity.ort_version for runtime in run.header.runtimes if runtime.identity}
        versions |= loaded or {run.header.packages[binding] for binding in run.header.bindings}
    return " with ".join(sorted(versions))
