"""Says what a check was given in one run and not in another: its model, libraries, options, route and machine."""

from collections.abc import Iterator, Mapping

from ort_parity.bindings import BINDINGS
from ort_parity.core.expectations import spell_tolerances
from ort_parity.core.wording import counted, names
from ort_parity.judge.comparability import thread_count
from ort_parity.judge.explain.setup_facts import SHORT_DIGEST, UNSET, Facts, library_facts, option_facts, spell_file
from ort_parity.judge.setup import routes_in, setup_of
from ort_parity.judge.verdicts import JudgedCheck
from ort_parity.suites.routes import routes_named_in_steps


def setup_changes(old: JudgedCheck, new: JudgedCheck) -> Iterator[str]:
    """A phrase for each thing that changed, with its old and new value."""
    if not _is_same_work(old, new):
        before, after = _facts(old), _facts(new)
        for name in {**before, **after}:
            yield from _changes_in(name, before.get(name, {}), after.get(name, {}))
    if old.evidence.check.expect != new.evidence.check.expect:
        yield "the expected outputs changed"
    if not old.evidence.observations or not new.evidence.observations:
        return
    was, now = old.evidence.observations[0], new.evidence.observations[0]
    # A run from before locales were recorded has none.
    old_locale, new_locale = was.run.header.locale, now.run.header.locale
    if old_locale and new_locale and old_locale != new_locale:
        yield f"the locale: {old_locale} to {new_locale}"
    for name, old_value, new_value in (
        ("the CPU", was.run.header.machine.cpu, now.run.header.machine.cpu),
        ("the GPU", was.run.header.machine.gpu, now.run.header.machine.gpu),
        ("the usable cores", was.run.header.machine.cores, now.run.header.machine.cores),
        ("the thread count", counted(thread_count(was), "thread"), counted(thread_count(now), "thread")),
    ):
        if old_value != new_value:
            yield f"{name}: {old_value or 'none'} to {new_value or 'none'}"


def _is_same_work(old: JudgedCheck, new: JudgedCheck) -> bool:
    """A quick way to see that no fact changed, as is so for most checks."""
    before, after = old.evidence.check, new.evidence.check
    is_same_check = (before.fingerprint, before.files, before.terms) == (after.fingerprint, after.files, after.terms)
    return is_same_check and old.comparer.tolerances == new.comparer.tolerances


def _changes_in(name: str, before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[str]:
    """A change that is not the same in every binding names those that it is in."""
    bindings_by_change: dict[tuple[str, str], list[str]] = {}
    for binding in BINDINGS:
        bindings_by_change.setdefault((before.get(binding, UNSET), after.get(binding, UNSET)), []).append(binding)
    for (old_value, new_value), bindings in bindings_by_change.items():
        if old_value != new_value:
            where = f" in {names(bindings)}" if len(bindings_by_change) > 1 else ""
            yield f"{name}{where}: {old_value} to {new_value}"


def _facts(judged: JudgedCheck) -> Facts:
    check = judged.evidence.check
    setups = {binding: setup_of(check, binding) for binding in BINDINGS}
    # The bindings can differ only in their libraries, their session options and the routes that they have.
    common = setups[BINDINGS[0]]
    facts = {}
    if common.model:
        facts["the model"] = _in_all(spell_file(check, common.model))
    facts |= library_facts(check, setups)
    for name, digest in check.terms.dependencies.items():
        facts[f"the library {name}"] = _in_all(digest[:SHORT_DIGEST])
    facts |= option_facts(setups)
    for key, text in common.provider_options.items():
        facts[f"the provider option {key}"] = _in_all(text)
    routes = [route.name for route in routes_named_in_steps(routes_in(check))]
    facts["the route"] = _in_all(",".join(routes) or "usual")
    tolerances = sorted({spelt for each in judged.comparer.tolerances for spelt in spell_tolerances(each)})
    if tolerances:
        facts["the tolerance"] = _in_all(", ".join(tolerances))
    return facts


def _in_all(value: str) -> dict[str, str]:
    return dict.fromkeys(BINDINGS, value)
