"""A run folder as `--load-inputs` or `--load-outputs`: finds the model's check in it, and takes out its values."""

from collections.abc import Sequence
from pathlib import Path

from ort_parity.bindings import BINDINGS
from ort_parity.commands.agreed_outputs import agreed_outputs, mismatches_with, why_not_agreed
from ort_parity.commands.loaded_runs import run_folders_at
from ort_parity.core.values.data import Data
from ort_parity.errors import InputError, listing
from ort_parity.judge.compare.values import Comparator
from ort_parity.judge.criteria import Criteria
from ort_parity.judge.evidence import observations_in
from ort_parity.judge.joining import model_id
from ort_parity.judge.rejections import set_aside
from ort_parity.judge.verdicts import judge_releases
from ort_parity.providers.registry import DEFAULT_PROVIDER
from ort_parity.store.extracting import bad_guesses, feeds_in
from ort_parity.store.reader import StoredRun, open_runs
from ort_parity.store.records import StoredCheck
from ort_parity.suites.tensor_files.file_values import Side
from ort_parity.suites.tensor_files.sources import Source, StoredValues

# A check, with the run that holds it.
_Held = tuple[StoredRun, StoredCheck]


def values_from_run(source: Source, side: Side, name: str, providers: Sequence[str]) -> StoredValues:
    """The inputs or the agreed outputs of each set that was not set aside. `name` is the model's."""
    if source.raw_layout:
        raise InputError(f"{source.path} is a run folder, so it has no layout", "Give its path alone.")
    runs = [run for folder in run_folders_at(source.path) for run in open_runs(folder)]
    held = _checks_of_model(runs, source, name)
    held = _on_best_provider(held, providers)
    # Outputs are of use only if it is clear which inputs they are for.
    iterations = _inputs_not_set_aside(held, source.path)
    if side == "output":
        iterations = _agreed_outputs(held, source.path)
    return StoredValues(source, f"the run {source.path.resolve().name}", iterations)


def _checks_of_model(runs: Sequence[StoredRun], source: Source, name: str) -> list[_Held]:
    by_name: dict[str, list[_Held]] = {}
    for run in runs:
        for check in run.checks.values():
            id = model_id(check)
            if id and not id.rest.endswith("/options"):
                by_name.setdefault(id.name, []).append((run, check))
    if not by_name:
        raise InputError(f"The run {source.path} checked no model of yours", "Name a run of `check` or of a suite.")
    wanted = source.runner or name
    if wanted in by_name:
        return by_name[wanted]
    choices = sorted(by_name)
    if len(choices) == 1 and not source.runner:
        return by_name[choices[0]]
    raise InputError(
        f"The run {source.path} has no model named {wanted!r}, but has {listing(choices, limit=12)}",
        f"Choose one, as in {choices[0]}@{source.path}.",
    )


def _on_best_provider(held: Sequence[_Held], providers: Sequence[str]) -> list[_Held]:
    """Those on a provider that is to run now, or else on the CPU, or else on any one. Checks that ran come first."""
    ran = [(run, check) for run, check in held if check.id in run.lines] or held
    present = sorted({check.terms.provider for _, check in ran})
    best = next(provider for provider in (*providers, DEFAULT_PROVIDER, *present) if provider in present)
    return [(run, check) for run, check in ran if check.terms.provider == best]


def _inputs_not_set_aside(held: Sequence[_Held], folder: Path) -> list[dict[str, Data]]:
    first_run, first_check = held[0]
    feeds = feeds_in(first_check)
    others = [run for run, check in held if feeds_in(check) != feeds]
    if others:
        raise InputError(
            f"The runs in {folder} gave the model different inputs",
            f"Name one of them, such as {first_run.folder} or {others[0].folder}.",
        )
    if not feeds:
        raise InputError(f"The run {folder} holds no inputs for {first_check.id}", "Name another run.")
    left_out = _set_aside_by_all(held)
    return [
        {name: first_run.tensors.get(value) for name, value in feed.items()}
        for iteration, feed in enumerate(feeds)
        if iteration not in left_out
    ]


def _set_aside_by_all(held: Sequence[_Held]) -> set[int]:
    """Over all the runs of a merge. A set that the only binding rejected stays, since another might run it."""
    found = [
        stored for run, check in held for binding in BINDINGS for stored in observations_in(run, check.id, binding)
    ]
    ran = [stored for stored in found if stored.observation.outcome != "not-run"]
    return set_aside(ran).keys() & bad_guesses([stored.observation for stored in ran])


def _agreed_outputs(held: Sequence[_Held], folder: Path) -> list[dict[str, Data]]:
    runs = list(dict.fromkeys(run for run, _ in held))
    ids = {check.id for _, check in held}
    releases = judge_releases(runs, Criteria(), Comparator())
    checks = [judged for release in releases for id, judged in release.checks.items() if id in ids]
    for judged in checks:
        reason = why_not_agreed(judged)
        if reason:
            raise InputError(
                f"The run {folder} has no outputs that the bindings agreed on for {judged.evidence.check.id}: {reason}",
                "Load only its inputs, and compare the two runs with `ort-parity diff`.",
            )
    first, *others = checks
    outputs = agreed_outputs(first)
    for other in others:
        if mismatches_with(outputs, other):
            raise InputError(
                f"The releases in {folder} gave different outputs",
                f"Name one of its runs, such as {first.evidence.run.folder} or {other.evidence.run.folder}.",
            )
    return outputs
