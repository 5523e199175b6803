"""Says what a check was given in one run and not in another: its model, libraries, options and machine."""

from collections.abc import Iterator
from pathlib import PurePath

from ort_parity.core.expectations import spell_tolerances
from ort_parity.core.wording import counted
from ort_parity.judge.comparability import thread_count
from ort_parity.judge.setup import setup_of
from ort_parity.judge.verdicts import JudgedCheck
from ort_parity.store.records import StoredCheck

_SHORT_DIGEST = 8


def setup_changes(old: JudgedCheck, new: JudgedCheck) -> Iterator[str]:
    """A phrase for each thing that changed, with its old and new value."""
    before, after = _facts(old), _facts(new)
    for name in {**before, **after}:
        if before.get(name) != after.get(name):
            yield f"{name}: {before.get(name, '(unset)')} to {after.get(name, '(unset)')}"
    if old.evidence.check.expect != new.evidence.check.expect:
        yield "the expected outputs changed"
    if not old.evidence.observations or not new.evidence.observations:
        return
    was, now = old.evidence.observations[0], new.evidence.observations[0]
    for name, old_value, new_value in (
        ("the CPU", was.run.header.machine.cpu, now.run.header.machine.cpu),
        ("the GPU", was.run.header.machine.gpu, now.run.header.machine.gpu),
        ("the usable cores", was.run.header.machine.cores, now.run.header.machine.cores),
        ("the thread count", counted(thread_count(was), "thread"), counted(thread_count(now), "thread")),
    ):
        if old_value != new_value:
            yield f"{name}: {old_value or 'none'} to {new_value or 'none'}"


def _facts(judged: JudgedCheck) -> dict[str, str]:
    check = judged.evidence.check
    setup = setup_of(check)
    facts = {}
    if setup.model:
        facts["the model"] = _file(check, setup.model)
    if setup.libraries:
        facts["the op library"] = ", ".join(_file(check, key) for key in setup.libraries)
    for name, digest in check.terms.dependencies.items():
        facts[f"the library {name}"] = digest[:_SHORT_DIGEST]
    for key, value in setup.session_options.items():
        facts[f"the session option {key}"] = str(value)
    for key, text in setup.provider_options.items():
        facts[f"the provider option {key}"] = text
    tolerances = sorted({spelt for each in judged.comparer.tolerances for spelt in spell_tolerances(each)})
    if tolerances:
        facts["the tolerance"] = ", ".join(tolerances)
    return facts


def _file(check: StoredCheck, key: str) -> str:
    """The file's name and the start of its digest. Its folder is left out, since a file that only moved is the same."""
    name = PurePath(check.files.get(key, "")).name.replace(key, "model")
    return f"{name} ({key[:_SHORT_DIGEST]})"
