"""The commands that run the new model on the old run's inputs, and then compare the two again."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

from ort_parity.bindings import BINDINGS
from ort_parity.commands.rebuilt_command import OWN_PACKAGE, rebuilt_command
from ort_parity.judge.joining import model_id
from ort_parity.judge.regressions import CheckDiff, RunDiff
from ort_parity.judge.setup import input_types, seed_of_random_ops, setup_of
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck
from ort_parity.suites.spec import MODEL_OPTIONS

_PROGRAM = "ort-parity"
# Expected outputs belong to the inputs that they were given with.
_REPLACED_OPTIONS = [
    option for option in MODEL_OPTIONS.values() if option.group == "inputs" or option.key == "load_outputs"
]
_REPLACED_FLAGS = {flag for option in _REPLACED_OPTIONS for flag in option.flags}


@dataclass(frozen=True)
class _Rerun:
    """A command of `check` or `bench`, with no inputs and no run folder."""

    words: tuple[str, ...]
    is_rebuilt: bool


def remedy_for_other_inputs(diff: RunDiff, old: Path, new: Path, diff_flags: Sequence[str]) -> list[str]:
    """Lines to print, of which the indented ones are commands. Empty if no run would help."""
    reruns = list(dict.fromkeys(rerun for check in diff.shared for rerun in _reruns(check, diff)))
    if not reruns:
        return []
    out = _free_folder(old, new)
    parts = [out] if len(reruns) == 1 else [f"{out}-{number + 1}" for number in range(len(reruns))]
    commands = [
        _with_flags(rerun.words, "--load-inputs", _as_word(old), "--out", part)
        for rerun, part in zip(reruns, parts, strict=True)
    ]
    if len(parts) > 1:
        commands.append([_PROGRAM, "report", *parts, "--out", out])
    commands.append([_PROGRAM, "diff", _as_word(old), out, *diff_flags])
    lines = ["To run the new model on the old run's inputs, and compare again:"]
    lines += [f"  {shlex.join(command)}" for command in commands]
    if any(rerun.is_rebuilt for rerun in reruns):
        lines.append("That was put together from the new run's records. Add any --known or --allow-cpu that it had.")
    if any(rerun.is_rebuilt and word.endswith(f"={OWN_PACKAGE}") for rerun in reruns for word in rerun.words):
        lines.append(f"In place of each --package with {OWN_PACKAGE}, give the --package or --native that it had.")
    return lines


def _reruns(check: CheckDiff, diff: RunDiff) -> list[_Rerun]:
    """One for each of the new runs that has the check, since a merged folder may hold a run for each binding."""
    old, new = check.old.evidence.check, check.new.evidence.check
    id, new_inputs = model_id(new), input_types(new)
    if check.same_inputs or id is None or not new_inputs or not set(new_inputs) <= set(input_types(old)):
        return []
    seed = seed_of_random_ops(old)
    reruns = []
    for run in diff.new.releases[0].release.runs:
        if new.id in run.checks:
            stored = _stored_command(run, run.checks[new.id])
            words = stored or rebuilt_command(run, id.name)
            if seed is not None:
                words = _with_flags(words, "--seed", str(seed))
            reruns.append(_Rerun(tuple(words), is_rebuilt=not stored))
    return reruns


def _stored_command(run: StoredRun, check: StoredCheck) -> list[str]:
    """The run's own command, less its inputs. Empty for a suite's or the API's, or one that would run another file."""
    command = run.header.command
    if command[:2] not in ([_PROGRAM, "check"], [_PROGRAM, "bench"]):
        return []
    model = Path(check.files.get(setup_of(check, BINDINGS[0]).model or "", ""))
    words = _without_input_flags(command, model)
    # Its paths are relative to the folder where it was typed. A model that is not there at all came with a download.
    if os.path.isfile(model) and not any(_is_same_file(word, model) for word in words):  # noqa: PTH113 (Path may raise)
        return []
    return words


def _without_input_flags(command: Sequence[str], model: Path) -> list[str]:
    kept: list[str] = []
    rest = list(command)
    while rest and rest[0] != "--":
        word = rest.pop(0)
        if word in _REPLACED_FLAGS:
            following = list(takewhile(lambda each: not each.startswith("-"), rest))
            del rest[: len(following)]
            # The first word is always the flag's, but the model may come after its values.
            kept += [each for each in following[1:] if _is_model(each, model)]
        elif word.partition("=")[0] not in _REPLACED_FLAGS:
            kept.append(word)
    return kept + rest


def _is_model(word: str, model: Path) -> bool:
    return word.lower().endswith((".onnx", ".ort")) or Path(word).name == model.name


def _is_same_file(word: str, path: Path) -> bool:
    return os.path.realpath(os.path.expanduser(word)) == os.path.realpath(path)  # noqa: PTH111 (Path may raise)


def _with_flags(command: Sequence[str], *flags: str) -> list[str]:
    end = command.index("--") if "--" in command else len(command)
    return [*command[:end], *flags, *command[end:]]


def _free_folder(old: Path, new: Path) -> str:
    """A name outside both runs that nothing starts with, so that its numbered parts are free too."""
    parent = Path()
    while any(parent.resolve().is_relative_to(run.resolve()) for run in (old, new)) and parent.resolve().name:
        parent /= ".."
    taken = [entry.name for entry in parent.iterdir()]
    names = (f"{new.resolve().name}-on-old-inputs{number if number > 1 else ''}" for number in count(1))
    free = next(name for name in names if not any(each == name or each.startswith(f"{name}-") for each in taken))
    return _as_word(parent / free)


def _as_word(path: Path) -> str:
    """Spelt so that it is taken for neither a flag nor a home folder."""
    return f"./{path}" if str(path).startswith(("-", "~")) else str(path)
