"""Sorts runs into releases. The runs of one release are judged together, and apart from all the others."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ort_parity.store.reader import StoredRun

# Each binding with the package that it was asked to run.
_Request = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Release:
    """The runs of one ONNX Runtime release, or of one mix of releases that was asked for."""

    name: str
    runs: list[StoredRun]


def in_fixed_order(runs: Iterable[StoredRun]) -> list[StoredRun]:
    """The runs in an order of their own, so that nothing can depend on the order in which they were named."""
    return sorted(runs, key=lambda run: (run.header.shard or (), run.header.started, run.header.id, run.folder))


def group_by_release(runs: Iterable[StoredRun]) -> list[Release]:
    """Puts each run with those that loaded the same one version, and with those that were asked for the same mix."""
    by_request: dict[_Request, list[StoredRun]] = defaultdict(list)
    by_version: dict[str, list[StoredRun]] = defaultdict(list)
    for run in in_fixed_order(runs):
        by_request[_request(run)].append(run)
        versions = _versions([run])
        if len(versions) == 1:
            by_version[versions[0]].append(run)
    mixes = {request: group for request, group in by_request.items() if len(_versions(group)) > 1}
    releases = _named_mixes(mixes)
    for version, group in by_version.items():
        requests = {_request(run) for run in group}
        # Runs that are all parts of one mix are together already.
        if len(requests) > 1 or requests.isdisjoint(mixes):
            releases.append(Release(version, group))
    return sorted(releases, key=lambda release: release.name)


def _named_mixes(mixes: Mapping[_Request, list[StoredRun]]) -> list[Release]:
    names = {request: " with ".join(_versions(group)) for request, group in mixes.items()}
    releases = []
    for request, name in names.items():
        if list(names.values()).count(name) > 1:
            name += f" ({', '.join(f'{binding} {package}' for binding, package in request)})"
        releases.append(Release(name, mixes[request]))
    return releases


def _request(run: StoredRun) -> _Request:
    return tuple(sorted(run.header.packages.items()))


def _versions(runs: Iterable[StoredRun]) -> list[str]:
    versions = set()
    for run in runs:
        loaded = {runtime.identity.ort_version for runtime in run.header.runtimes if runtime.identity}
        versions |= loaded or {run.header.packages[binding] for binding in run.header.bindings}
    return sorted(versions)
