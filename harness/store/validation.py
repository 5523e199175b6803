"""Checks that a run's records make sense together, so that the judge and the renderers can trust them.

Decoding has already checked each field's type. Every function here raises DamageError.
"""

import math
import re
import struct
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import BinaryIO

import msgspec

from ort_parity.bindings import BINDINGS
from ort_parity.core.check import Terms
from ort_parity.core.expectations import Tolerances
from ort_parity.core.known import ALL_BINDINGS, KnownDifference
from ort_parity.core.manifest import FILES_FOLDER, LOGS_FOLDER, TENSORS_FOLDER
from ort_parity.core.observation import Costs
from ort_parity.core.values.data import Fact
from ort_parity.core.values.digests import digest_of
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.tensor_store import Compound, Tensor, Value
from ort_parity.core.versions import DEFAULT_VERSION, is_in_range, release_of
from ort_parity.providers.registry import PROVIDERS
from ort_parity.store.confined import ConfinedFolder, is_plain_name
from ort_parity.store.contents import distinct_tensors, values_in
from ort_parity.store.records import ExitFault, Header, MergeHeader, ObservationLine, StoredCheck

# Far beyond any real record, and far short of what would exhaust Python's stack, memory or floats.
_DEEPEST_NESTING = 64
_MOST_SHARDS = 100_000
_LARGEST_NUMBER = 2**63 - 1
# NumPy's own limit.
_HIGHEST_RANK = 64
_PERCENTILES = 101
_STRING_LENGTH_BYTES = 8
_CHUNK_BYTES = 1 << 20
_DIGEST = re.compile("[0-9a-f]{32}")
# The parts of each kind of value that has fixed ones.
_PART_NAMES = {
    "none": set(),
    "map": {"keys", "values"},
    "sparse-coo": {"shape", "values", "indices"},
    "sparse-csr": {"shape", "values", "inner", "outer"},
}


class DamageError(Exception):
    """A run folder holds something that no run would have written. The message says what."""


def validate_merge(header: MergeHeader) -> None:
    """Checks the list of a merged folder's parts."""
    if not header.parts:
        raise DamageError("it lists no parts")
    _require_distinct(header.parts, "part")
    for part in header.parts:
        if "/" in part or not is_plain_name(part):
            raise DamageError(f"its part {part!r} is not the name of a folder")


def validate_run(
    folder: ConfinedFolder, header: Header, checks: Sequence[StoredCheck], lines: Sequence[ObservationLine]
) -> None:
    """Checks one run's records against each other, and against its tensor files."""
    _validate_header(header)
    _require_distinct([check.id for check in checks], "check")
    for check in checks:
        _validate_check(check, header)
    _validate_lines(lines, header, checks)
    values = list(values_in(checks, [*lines, *header.exit_faults]))
    for value in values:
        _validate_value(value, depth=0)
    _validate_tensors(folder, distinct_tensors(values))


def _validate_header(header: Header) -> None:
    if not header.bindings:
        raise DamageError("it lists no bindings")
    _require_distinct(header.bindings, "binding")
    _require_among([*header.bindings, *header.packages], BINDINGS, "is no binding")
    _require_among(header.bindings, header.packages, "has no package")
    for provider in (*header.providers, *header.lacks):
        _require_provider(provider)
    if header.shard and not 1 <= header.shard[0] <= header.shard[1] <= _MOST_SHARDS:
        raise DamageError(f"there is no shard {header.shard[0]}/{header.shard[1]}")
    for count in (header.machine.cores, header.machine.default_threads):
        _require_amount(count, "number of cores or threads")
    if header.installed_ort:
        _require_version(header.installed_ort)
    _require_distinct([entry.id for entry in header.known], "known difference")
    for entry in header.known:
        _validate_known_difference(entry)
    _require_among([runtime.binding for runtime in header.runtimes], header.bindings, "is not among its bindings")
    for runtime in header.runtimes:
        if runtime.identity:
            _require_version(runtime.identity.ort_version)
        elif not runtime.problem:
            raise DamageError(f"{runtime.binding} neither started nor failed to")
    for fault in header.exit_faults:
        _validate_observation(fault, header)


def _validate_known_difference(entry: KnownDifference) -> None:
    _require_among([entry.binding], (*BINDINGS, ALL_BINDINGS), "is no binding")
    _require_version_range(entry.versions)
    for prediction in entry.expect:
        _require_version_range(prediction.versions)
        if prediction.within is not None:
            _require_tolerance(prediction.within)


def _validate_check(check: StoredCheck, header: Header) -> None:
    _validate_terms(check.terms, header)
    if check.expect:
        _validate_tolerances(check.expect.tolerances)
    # What the steps mean changes from release to release, so only their outline is checked.
    _require_shallow(msgspec.json.decode(check.steps, type=list[dict[str, object]]))
    for path in check.files.values():
        is_users_file = path.startswith("/") and "\0" not in path
        if not is_users_file:
            _require_inside(path, FILES_FOLDER)


def _validate_terms(terms: Terms, header: Header) -> None:
    _require_among([terms.provider], header.providers, "is not among its providers")
    _require_among(terms.only, BINDINGS, "is no binding")
    _validate_tolerances(terms.tolerances)
    if terms.placement:
        _require_provider(terms.placement.provider)
    for option in terms.options:
        _require_provider(option.provider)


def _validate_tolerances(tolerances: Tolerances) -> None:
    for tolerance in (*tolerances.atol.values(), *tolerances.rtol.values()):
        _require_tolerance(tolerance)


def _validate_lines(lines: Sequence[ObservationLine], header: Header, checks: Sequence[StoredCheck]) -> None:
    platforms = {check.id: check.terms.platform for check in checks}
    started = {(runtime.binding, runtime.platform) for runtime in header.runtimes if runtime.identity}
    for line in lines:
        if line.check not in platforms:
            raise DamageError(f"it has an observation of {line.check!r}, which is not among its checks")
        _validate_observation(line, header)
        if (line.binding, platforms[line.check]) not in started:
            raise DamageError(f"it has an observation of {line.check!r} by {line.binding}, which never started")
        _require_amount(line.seconds, "time")


def _validate_observation(line: ObservationLine | ExitFault, header: Header) -> None:
    _require_among([line.binding], header.bindings, "is not among its bindings")
    if line.log:
        _require_inside(line.log, LOGS_FOLDER)
    if line.observation.costs:
        _validate_costs(line.observation.costs)


def _validate_costs(costs: Costs) -> None:
    if len(costs.latency) != _PERCENTILES:
        raise DamageError(f"a benchmark has {len(costs.latency)} percentiles, not {_PERCENTILES}")
    if len(costs.memory) < 2:
        raise DamageError("a benchmark has fewer than 2 memory samples")
    for seconds in (costs.load_seconds, costs.session_seconds, *costs.latency):
        _require_amount(seconds, "time")
    _require_amount(costs.runs_per_second, "number of runs a second")
    for sample in costs.memory:
        for amount in (sample.runs, sample.malloc, sample.resident):
            _require_amount(amount, "memory sample")
    if any(later.runs <= earlier.runs for earlier, later in pairwise(costs.memory)):
        raise DamageError("a benchmark's memory samples are out of order")


def _validate_value(value: Value, depth: int) -> None:
    if depth > _DEEPEST_NESTING:
        raise DamageError("a value is nested too deeply")
    if isinstance(value, Fact):
        _require_shallow(value.value)
    elif isinstance(value, Compound):
        for part in value.parts.values():
            _validate_value(part, depth + 1)
        if not _has_right_parts(value):
            raise DamageError(f"a value of the kind {value.kind!r} has the wrong parts")


def _has_right_parts(value: Compound) -> bool:
    parts = value.parts
    if value.kind == "sequence":
        return list(parts) == [str(index) for index in range(len(parts))]
    if parts.keys() != _PART_NAMES[value.kind]:
        return False
    tensors = [part for part in parts.values() if isinstance(part, Tensor)]
    if value.kind == "none":
        return True
    if value.kind == "map":
        return len(tensors) == len(parts) and tensors[0].shape == tensors[1].shape and len(tensors[0].shape) == 1
    shape = parts["shape"]
    if not isinstance(shape, Fact) or not isinstance(shape.value, list):
        return False
    return len(tensors) == len(parts) - 1 and all(isinstance(size, int) for size in shape.value)


def _validate_tensors(folder: ConfinedFolder, tensors: Iterable[Tensor]) -> None:
    # Tensors of several types and shapes can share a file, which is read only once.
    sizes: dict[str, int] = {}
    for tensor in tensors:
        if tensor.type not in TYPES:
            raise DamageError(f"{tensor.type!r} is no element type")
        if not _DIGEST.fullmatch(tensor.digest):
            raise DamageError(f"{tensor.digest!r} is no tensor's digest")
        if not _is_possible_shape(tensor):
            raise DamageError(f"a tensor has the impossible shape {str(list(tensor.shape))[:100]}")
        name = f"{TENSORS_FOLDER}/{tensor.digest}"
        if name not in sizes:
            sizes[name] = _verified_size(folder, name, tensor.digest)
        if not _fits(tensor, sizes[name], folder, name):
            raise DamageError(f"{name} does not hold a {tensor.type} tensor of shape {list(tensor.shape)}")


def _is_possible_shape(tensor: Tensor) -> bool:
    if len(tensor.shape) > _HIGHEST_RANK:
        return False
    # NumPy refuses even an empty array whose other dimensions would overflow.
    size_if_full = max(1, TYPES[tensor.type].bits // 8)
    for dimension in tensor.shape:
        size_if_full *= dimension or 1
        if not 0 < size_if_full <= _LARGEST_NUMBER:
            return False
    return True


def _verified_size(folder: ConfinedFolder, name: str, digest: str) -> int:
    with folder.open(name) as file:
        if digest_of(iter(lambda: file.read(_CHUNK_BYTES), b"")) != digest:
            raise DamageError(f"{name} has been altered")
        return file.tell()


def _fits(tensor: Tensor, size: int, folder: ConfinedFolder, name: str) -> bool:
    count = math.prod(tensor.shape)
    if tensor.type != "string":
        return size == TYPES[tensor.type].size_in_bytes(count)
    text_bytes = size - count * _STRING_LENGTH_BYTES
    if text_bytes < 0:
        return False
    with folder.open(name) as file:
        return _total_string_length(file, count) == text_bytes


def _total_string_length(file: BinaryIO, count: int) -> int:
    # Read as unsigned, so that a negative length makes the total far too great.
    lengths: tuple[int, ...] = struct.unpack(f"<{count}Q", file.read(count * _STRING_LENGTH_BYTES))
    return sum(lengths)


def _require_shallow(decoded_json: object) -> None:
    level = [decoded_json]
    for _ in range(_DEEPEST_NESTING):
        inner: list[object] = []
        for item in level:
            if isinstance(item, dict):
                inner.extend(item.values())
            elif isinstance(item, list):
                inner.extend(item)
        if not inner:
            return
        level = inner
    raise DamageError("a record is nested too deeply")


def _require_distinct(names: Iterable[str], what: str) -> None:
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise DamageError(f"it lists the {what} {repeated[0]!r} twice")


def _require_among(names: Iterable[str], allowed: Iterable[str], complaint: str) -> None:
    strangers = set(names).difference(allowed)
    if strangers:
        raise DamageError(f"{min(strangers)!r} {complaint}")


def _require_provider(chain: str) -> None:
    _require_among(chain.split("+"), PROVIDERS, "is no provider")


def _require_inside(path: str, subfolder: str) -> None:
    if not path.startswith(f"{subfolder}/") or not is_plain_name(path):
        raise DamageError(f"the path {path!r} does not lie in its {subfolder} folder")


def _require_amount(number: float, what: str) -> None:
    if not 0 <= number <= _LARGEST_NUMBER:
        raise DamageError(f"a {what} is negative or impossibly large")


def _require_tolerance(tolerance: float) -> None:
    if not 0 <= tolerance < math.inf:
        raise DamageError(f"{tolerance} is no tolerance")


def _require_version(version: str) -> None:
    try:
        release_of(version)
    except ValueError:
        raise DamageError(f"{version!r} is no version") from None


def _require_version_range(versions: str) -> None:
    try:
        is_in_range(DEFAULT_VERSION, versions)
    except ValueError:
        raise DamageError(f"{versions!r} is no range of versions") from None
