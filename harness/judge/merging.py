"""Gathers the evidence of several runs by check, and finds what they leave uncovered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ort_parity.core.wording import counted, names
from ort_parity.errors import InputError, listing
from ort_parity.judge.evidence import Evidence, Witness
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import Runtime, StoredCheck

_DIFF_REMEDY = "Merge only runs of the same work, or run them again."


@dataclass
class Release:
    """Runs whose observations can be compared. Runs of other ONNX Runtime releases are judged apart."""

    name: str
    runs: list[StoredRun] = field(default_factory=list)


def group_by_release(runs: Sequence[StoredRun]) -> list[Release]:
    # Runs that were asked for the same mix of versions belong together, whichever part of it each one ran.
    by_request: dict[str, list[StoredRun]] = {}
    for run in {run.header.id: run for run in runs}.values():
        by_request.setdefault(str(sorted(run.header.packages.items())), []).append(run)
    releases: dict[str, Release] = {}
    for group in by_request.values():
        name = " with ".join(sorted({version for run in group for version in _versions(run)}))
        releases.setdefault(name, Release(name)).runs.extend(group)
    return list(releases.values())


def gather(release: Release) -> list[Evidence]:
    _refuse_unlike(release.runs)
    found: dict[str, Evidence] = {}
    for run in release.runs:
        for check in run.checks.values():
            evidence = found.setdefault(check.id, Evidence(check, run))
            if evidence.check.fingerprint != check.fingerprint:
                raise InputError(
                    f"{evidence.home.folder} and {run.folder} ran {check.id} on different inputs or models",
                    _DIFF_REMEDY,
                )
            for entry in run.lines.get(check.id, ()):
                identity = next(each.identity for each in _runtimes(run, entry.binding, check) if each.identity)
                evidence.witnesses.setdefault(entry.binding, []).append(Witness(entry, run, identity.ort_version))
    asked = {
        provider: _bindings_asked(release, provider)
        for provider in {each.check.terms.provider for each in found.values()}
    }
    for evidence in found.values():
        bindings = asked[evidence.check.terms.provider]
        evidence.witnesses = {name: evidence.witnesses[name] for name in bindings if name in evidence.witnesses}
        for binding in (name for name in bindings if name not in evidence.witnesses):
            _account_for(binding, evidence, release)
    return list(found.values())


def gaps(release: Release, evidence: Sequence[Evidence]) -> Iterator[str]:
    """Each reason that these runs cannot show parity, whatever their verdicts."""
    for run in release.runs:
        if not run.header.seal:
            yield f"The run in {run.folder} did not finish. Run it again."
        yield from run.header.lacks.values()
        yield from (f"{each.binding} did not run. {each.problem}" for each in run.header.runtimes if each.problem)
    lacking: dict[str, list[str]] = {}
    for each in evidence:
        for binding in each.lacking:
            lacking.setdefault(binding, []).append(each.check.id)
    for binding, ids in lacking.items():
        yield f"{binding} has no observation of {counted(len(ids), 'check')} ({listing(ids, limit=2)})."


def _versions(run: StoredRun) -> set[str]:
    loaded = {each.identity.ort_version for each in run.header.runtimes if each.identity}
    return loaded or {run.header.packages[binding] for binding in run.header.bindings}


def _runtimes(run: StoredRun, binding: str, check: StoredCheck) -> list[Runtime]:
    return [each for each in run.header.runtimes if (each.binding, each.platform) == (binding, check.terms.platform)]


def _bindings_asked(release: Release, provider: str) -> list[str]:
    headers = [run.header for run in release.runs if provider in run.header.providers]
    asked = {binding for header in headers for binding in header.bindings}
    return [binding for binding in headers[0].packages if binding in asked]


def _account_for(binding: str, evidence: Evidence, release: Release) -> None:
    terms = evidence.check.terms
    only = terms.only
    holders = [run for run in release.runs if evidence.check.id in run.checks]
    if only and binding not in only:
        evidence.excused[binding] = f"only {names(only)} {'has' if len(only) == 1 else 'have'} this route"
    elif terms.platform == "gpu" and any(run.header.no_device for run in holders):
        evidence.excused[binding] = "kernels, memory and the effect of options need a GPU, and --no-device was given"
    elif terms.platform == "gpu" and any(terms.provider in run.header.lacks for run in holders):
        evidence.excused[binding] = f"this machine cannot run {terms.provider}"
    elif any(each.problem for run in holders for each in _runtimes(run, binding, evidence.check)):
        evidence.excused[binding] = f"{binding} could not be set up"
    else:
        evidence.lacking.append(binding)


def _refuse_unlike(runs: Sequence[StoredRun]) -> None:
    first_with: dict[str, tuple[str, StoredRun]] = {}
    for run in runs:
        marks = {f"{binding} packages": run.header.packages[binding] for binding in run.header.bindings}
        if run.header.library:
            marks["op-library sources"] = run.header.library.source_digest
        for what, mark in marks.items():
            first_mark, first = first_with.setdefault(what, (mark, run))
            if mark != first_mark:
                raise InputError(f"{first.folder} and {run.folder} were made from different {what}", _DIFF_REMEDY)
