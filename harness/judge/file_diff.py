"""How two files of tensors differ."""

from ort_parity.core import labels
from ort_parity.core.expectations import Tolerances, require_usable
from ort_parity.core.values.tensor_store import MemoryStore
from ort_parity.judge.compare.tolerance import Strictness
from ort_parity.judge.compare.values import Comparator, Party
from ort_parity.judge.explain.differences import describe
from ort_parity.judge.findings import Difference
from ort_parity.suites.tensor_files.dumps import read_dumps
from ort_parity.suites.tensor_files.sources import Source


def diff_files(old: Source, new: Source, tolerances: Tolerances) -> tuple[list[Difference], int]:
    """The differences, and how many values there were to compare."""
    lefts, rights, _ = read_dumps(old, new)
    require_usable(tolerances, {labels.parse(name).output for name in (*lefts, *rights)})
    store, comparator = MemoryStore(), Comparator()
    titles = (old.path.name, new.path.name) if old.path.name != new.path.name else ("first", "second")
    reference, other = (
        Party(title, {name: store.put(found) for name, found in own.items()}, store)
        for title, own in zip(titles, (lefts, rights), strict=True)
    )
    differences = []
    for mismatch in comparator.compare(reference, other, Strictness(True, (tolerances,))).mismatches:
        differences.append(describe(mismatch, reference, [other], [reference, other]))
        differences[-1].pattern = comparator.pattern(mismatch, reference, other)
    return differences, len(lefts.keys() | rights.keys())
