"""How two files of tensors differ."""

from contextlib import suppress

from ort_parity.core import labels
from ort_parity.core.expectations import Tolerances, require_usable
from ort_parity.core.values.data import Array, Data
from ort_parity.core.values.tensor_store import MemoryStore
from ort_parity.core.values.value_types import TensorType
from ort_parity.errors import InputError
from ort_parity.judge.compare.tolerance import Strictness
from ort_parity.judge.compare.values import Comparator, Party
from ort_parity.judge.explain.differences import describe
from ort_parity.judge.findings import Difference
from ort_parity.suites.tensor_files.found import Found, Proto
from ort_parity.suites.tensor_files.naming import typed
from ort_parity.suites.tensor_files.protos import name_in
from ort_parity.suites.tensor_files.sources import Source, read_source


def diff_files(old: Source, new: Source, tolerances: Tolerances) -> tuple[list[Difference], int]:
    """The differences, and how many values there were to compare."""
    lefts, rights = _found_in(old), _found_in(new)
    if len(lefts) == len(rights) == 1:
        # One value on each side: whatever they are called, they are the pair.
        name = next((found.name for found in (*lefts.values(), *rights.values()) if found.name), "the tensor")
        lefts, rights = {name: next(iter(lefts.values()))}, {name: next(iter(rights.values()))}
    require_usable(tolerances, {labels.parse(name).output for name in (*lefts, *rights)})
    store, comparator = MemoryStore(), Comparator()
    titles = (old.path.name, new.path.name) if old.path.name != new.path.name else ("first", "second")
    reference, other = (
        Party(title, {name: store.put(_typed_like(found, others.get(name))) for name, found in own.items()}, store)
        for title, own, others in zip(titles, (lefts, rights), (rights, lefts), strict=True)
    )
    differences = []
    for mismatch in comparator.compare(reference, other, Strictness(True, (tolerances,))).mismatches:
        differences.append(describe(mismatch, reference, [other], [reference, other]))
        differences[-1].pattern = comparator.pattern(mismatch, reference, other)
    return differences, len(lefts.keys() | rights.keys())


def _found_in(source: Source) -> dict[str, Found]:
    iterations = read_source(source, "input")
    named = {
        labels.prefix("", index, len(iterations)) + _name(found): found
        for index, iteration in enumerate(iterations)
        for found in iteration
    }
    if not named:
        raise InputError(f"{source.path} holds no tensor", "Give a file that does.")
    return named


def _name(found: Found) -> str:
    return found.name or (name_in(found.value.content) if isinstance(found.value, Proto) else "") or found.hint


def _typed_like(found: Found, other: Found | None) -> Data:
    """Plain JSON has no types, so it takes the other file's where it can."""
    if other and isinstance(found.value, list | int | float) and not isinstance(other.value, list | int | float):
        model = typed(other, None)
        with suppress(InputError):
            return typed(found, TensorType(model.type) if isinstance(model, Array) else None)
    return typed(found, None)
