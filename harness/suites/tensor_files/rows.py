"""Deals the rows of one file out to several iterations."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

from ort_parity.core.values.arrays import from_numpy, to_numpy
from ort_parity.core.values.data import Array, Data, Group, sequence_of
from ort_parity.suites.tensor_files.targets import Targets


def batch_sizes_of(feeds: Sequence[Mapping[str, Data]]) -> list[int]:
    """The number of rows in each iteration's inputs. Empty unless all of the inputs of each have the same."""
    sizes = [_count_rows(feed) for feed in feeds]
    return [size for size in sizes if size] if all(sizes) else []


def has_rows_of_all_iterations(outputs: Mapping[str, Data], targets: Targets) -> bool:
    """Whether these outputs have a row for each row of the inputs, over several iterations."""
    if len(targets.batch_sizes) < 2 or _count_rows(outputs) != sum(targets.batch_sizes):
        return False
    for name, data in outputs.items():
        type = targets.tensor_type(name)
        # With just the shape that the model declares, it is one iteration's, and the numbers agree by chance.
        if isinstance(data, Array) and type is not None and type.shape == data.shape:
            return False
    return True


def _count_rows(values: Mapping[str, Data]) -> int | None:
    """The number of rows that all of the values have. None if they differ, or one has none."""
    counts = {_rows_in(data) for data in values.values()}
    return counts.pop() if len(counts) == 1 else None


def _rows_in(data: Data) -> int | None:
    if isinstance(data, Array) and data.shape:
        return data.shape[0]
    if isinstance(data, Group) and data.kind == "sequence":
        return len(data.parts)
    return None


def deal_rows(values: Mapping[str, Data], sizes: Sequence[int], targets: Targets) -> list[dict[str, Data]]:
    """An iteration for each size, with that many rows of each value."""
    spans = [slice(start, end) for start, end in pairwise(accumulate(sizes, initial=0))]
    pieces = {name: _pieces(name, data, spans, targets) for name, data in values.items()}
    return [dict(zip(pieces, each, strict=True)) for each in zip(*pieces.values(), strict=True)]


def _pieces(name: str, data: Data, spans: list[slice], targets: Targets) -> list[Data]:
    if isinstance(data, Group):
        items = list(data.parts.values())
        return [sequence_of(items[span]) for span in spans]
    assert isinstance(data, Array)
    array = to_numpy(data)
    type = targets.tensor_type(name)
    has_no_batch_axis = type is not None and type.shape is not None and len(type.shape) == array.ndim - 1
    if has_no_batch_axis and len(spans) == len(array):
        return [from_numpy(array[span].reshape(array.shape[1:])) for span in spans]
    return [from_numpy(array[span]) for span in spans]
