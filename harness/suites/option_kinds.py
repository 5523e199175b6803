"""The kinds of value that an option can have: how each is typed after a flag, validated, and combined.

A flag's words are first made into the plain value that a suite or a keyword would give. From there on, all three go
through the same code, and so mean the same and are refused alike.
"""

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar, Literal

from ort_parity.bindings import BINDINGS, known_bindings
from ort_parity.core.locale_names import usual_locale_name
from ort_parity.errors import InputError
from ort_parity.suites.library_choices import BindingsLibrary, LibraryChoice
from ort_parity.suites.limits import HIGHEST_RANK, MOST_SECONDS
from ort_parity.suites.routes import ChosenRoutes, chosen_routes
from ort_parity.suites.tensor_files.sources import Supply, parse_source

_LARGEST_BOUND = 1e308


class Kind:
    """One kind of value. Unless a subclass says otherwise, it is one word, and a later value replaces an earlier."""

    # How many words follow the flag, each time that it is given.
    words: ClassVar[Literal["none", "one", "several"]] = "one"

    def parse(self, words: Sequence[str]) -> object:
        """The plain value that all of a flag's words spell. Raises ValueError if they spell none."""
        return words[-1]

    def convert(self, value: object, folder: Path) -> Any:
        """A plain value, validated and in its one form. Paths are relative to `folder`. Raises InputError."""
        raise NotImplementedError

    def combine(self, general: Any, specific: Any) -> Any:
        """The value in force where a suite gives one and a model another, or a suite one and its caller another."""
        return specific


class ListKind(Kind):
    """A kind of which a single item may stand for a list, and whose lists add up."""

    def parse(self, words: Sequence[str]) -> object:
        return list(words)

    def convert(self, value: object, folder: Path) -> tuple[Any, ...]:
        return tuple(self.convert_item(item, folder) for item in items_of(value))

    def convert_item(self, item: object, folder: Path) -> Any:
        """One item, validated and in its one form."""
        raise NotImplementedError

    def combine(self, general: Any, specific: Any) -> Any:
        return (*general, *specific)


class TableKind(Kind):
    """A kind that is a table, of which the more specific wins key by key."""

    def combine(self, general: Any, specific: Any) -> Any:
        return {**general, **specific}


class Switch(Kind):
    """True if the flag is there."""

    words = "none"

    def parse(self, words: Sequence[str]) -> object:
        return True

    def convert(self, value: object, folder: Path) -> bool:
        if not isinstance(value, bool):
            raise wrong_type(value, "true or false")
        return value


class Text(Kind):
    """One piece of text."""

    def convert(self, value: object, folder: Path) -> str:
        return as_text(value)


class LocaleName(Kind):
    """The name of a locale."""

    def convert(self, value: object, folder: Path) -> str:
        return usual_locale_name(as_text(value))


class OnePath(Kind):
    """One file or folder."""

    def convert(self, value: object, folder: Path) -> Path:
        return as_path(value, folder)


class NativeBuild(Kind):
    """A folder, or the word `wheel`."""

    def convert(self, value: object, folder: Path) -> Path | str:
        path = as_path(value, folder)
        return "wheel" if isinstance(value, str) and value == "wheel" else path


@dataclass(frozen=True)
class WholeNumber(Kind):
    """A whole number within bounds."""

    lowest: int
    highest: int | None = None

    def parse(self, words: Sequence[str]) -> object:
        return int(words[-1])

    def convert(self, value: object, folder: Path) -> int:
        number = _as_integer(value)
        if self.highest is None and number < self.lowest:
            raise InputError(f"{number} is out of range", f"Give {self.lowest} or more.")
        if self.highest is not None and not self.lowest <= number <= self.highest:
            raise InputError(f"{number} is out of range", f"Give {self.lowest} to {self.highest:,}.")
        return number


class Seconds(Kind):
    """A length of time."""

    def parse(self, words: Sequence[str]) -> object:
        return float(words[-1])

    def convert(self, value: object, folder: Path) -> float:
        seconds = _as_float(value)
        if not 0 < seconds <= MOST_SECONDS:
            raise InputError(
                f"{seconds:g} is not a usable number of seconds", f"Give a positive number, up to {MOST_SECONDS:,}."
            )
        return seconds


class ShardNumber(Kind):
    """One part of several, as `I/N` or as a pair."""

    def convert(self, value: object, folder: Path) -> tuple[int, int]:
        if isinstance(value, str):
            spelt = re.fullmatch("([0-9]{1,9})/([0-9]{1,9})", value)
            numbers = [int(part) for part in spelt.groups()] if spelt else []
        else:
            numbers = [_as_integer(item) for item in items_of(value)]
        if len(numbers) != 2 or not 1 <= numbers[0] <= numbers[1]:
            raise InputError(f"{value} is not I/N with I from 1 to N", "Write it as 1/4.")
        return numbers[0], numbers[1]


@dataclass(frozen=True)
class Choices(Kind):
    """Names from a registry, in a list or between commas."""

    # Puts them in order, and raises InputError at one that it lacks.
    known: Callable[[Iterable[str]], tuple[str, ...]]

    def parse(self, words: Sequence[str]) -> object:
        return list(words)

    def convert(self, value: object, folder: Path) -> tuple[str, ...]:
        return self.known([name.lower() for name in _names_between_commas(value)])


class Names(ListKind):
    """Names that hold no comma, in a list or between commas."""

    def convert(self, value: object, folder: Path) -> tuple[str, ...]:
        return tuple(_names_between_commas(value))


class Patterns(ListKind):
    """Pieces of text, one after each use of the flag."""

    def convert_item(self, item: object, folder: Path) -> str:
        return as_text(item)


class TensorNames(Patterns):
    """Names of tensors or patterns for them, any number after the flag."""

    words = "several"


class Paths(ListKind):
    """Files, one after each use of the flag."""

    def convert_item(self, item: object, folder: Path) -> Path:
        return as_path(item, folder)


class Libraries(ListKind):
    """Op libraries, each as `[BINDING=]LIB`, or in a table by binding in which `*` stands for all of them."""

    def convert(self, value: object, folder: Path) -> tuple[LibraryChoice, ...]:
        choices: list[LibraryChoice] = []
        for item in items_of(value):
            if isinstance(item, Mapping):
                choices += self._from_table(item, folder)
            elif isinstance(item, str):
                choices.append(self._from_text(item, folder))
            else:
                choices.append(as_path(item, folder))
        return tuple(choices)

    def _from_table(self, table: Mapping[Any, object], folder: Path) -> Iterator[LibraryChoice]:
        for key, files in table.items():
            paths = _files_for(key, files, folder)
            if key in ("", "*"):
                yield from paths
            else:
                yield from (BindingsLibrary(_as_binding(key), path) for path in paths)

    def _from_text(self, text: str, folder: Path) -> LibraryChoice:
        whole = as_path(text, folder)
        prefix, equals, rest = text.partition("=")
        # A path may have `=` in it, as build/opt=3/libops.so has.
        if not equals or not prefix.isalnum() or os.path.lexists(whole):
            return whole
        return BindingsLibrary(_as_binding(prefix), as_path(rest, folder))


class Routes(Kind):
    """A way of opening a model, a way of feeding it, or one of each: in a list or between commas."""

    def parse(self, words: Sequence[str]) -> object:
        return list(words)

    def convert(self, value: object, folder: Path) -> ChosenRoutes:
        typed = list(_names_between_commas(value))
        if not typed:
            raise empty_list()
        return chosen_routes(typed)

    def combine(self, general: ChosenRoutes, specific: ChosenRoutes) -> ChosenRoutes:
        return ChosenRoutes(specific.opening or general.opening, specific.feeding or general.feeding)


class Tensors(ListKind):
    """Files of tensors as `parse_source` takes them, or values by name."""

    words = "several"

    def parse(self, words: Sequence[str]) -> object:
        return rejoined(words)

    def convert(self, value: object, folder: Path) -> tuple[Any, ...]:
        # An array can be iterated over, but its rows are no more use than it is.
        return super().convert([value] if hasattr(value, "__array__") else value, folder)

    def convert_item(self, item: object, folder: Path) -> Supply:
        if isinstance(item, Mapping):
            return {as_text(name): content for name, content in item.items()}
        if isinstance(item, str):
            _refuse_nul(item)
            return parse_source(item, folder)
        if isinstance(item, os.PathLike):
            return parse_source(as_path(item, Path()), folder)
        raise InputError(f"this {type(item).__name__} has no name to go by", 'Give a dict, as in {"input": array}.')


@dataclass(frozen=True)
class KeyValues(TableKind):
    """Settings by key, which ONNX Runtime takes as text."""

    # What joins the parts of a key that TOML has read as nested tables.
    separator: str
    # How true and false are spelt.
    true: str
    false: str

    def parse(self, words: Sequence[str]) -> object:
        table = {}
        for word in words:
            key, equals, value = word.partition("=")
            if not key or not equals:
                raise InputError(f"{word} is not a key and a value", "Write it as KEY=VALUE.")
            table[key.strip()] = value
        return table

    def convert(self, value: object, folder: Path) -> dict[str, str]:
        if not isinstance(value, Mapping):
            raise wrong_type(value, "a table of keys and values")
        return {key: self._spell(item) for key, item in _flattened(value, self.separator).items()}

    def _spell(self, item: object) -> str:
        if isinstance(item, bool):
            return self.true if item else self.false
        if isinstance(item, Real | os.PathLike):
            return as_text(str(item))
        return as_text(item)


class SessionOptions(KeyValues):
    """Session options, as KEY or BINDING:KEY. A table under a binding's name holds that binding's."""

    def convert(self, value: object, folder: Path) -> dict[str, str]:
        if not isinstance(value, Mapping):
            raise wrong_type(value, "a table of keys and values")
        table: dict[str, object] = {}
        for key, item in value.items():
            if key in BINDINGS and isinstance(item, Mapping):
                entries = {f"{key}:{inner}": each for inner, each in _flattened(item, self.separator).items()}
            elif key == "*" and isinstance(item, Mapping):
                entries = dict(_flattened(item, self.separator))
            else:
                binding, rest = binding_and_key(as_text(key))
                entries = {f"{binding}:{rest}" if binding else rest: item}
            _refuse_repeats(entries, table)
            table |= entries
        return super().convert(table, folder)


class ByName(TableKind):
    """A value for each input or output, as `[NAME:]VALUE`. With no name or `*`, it is kept under "", for the rest."""

    words = "several"

    def parse(self, words: Sequence[str]) -> object:
        table = {}
        for word in rejoined(words):
            # The last colon, since names may hold them, as TensorFlow's do.
            name, _, text = word.rpartition(":")
            table[name] = self.parse_item(text.strip())
        return table

    def convert(self, value: object, folder: Path) -> dict[str, Any]:
        table = _flattened(value, ".") if isinstance(value, Mapping) else {"": value}
        return {("" if name == "*" else name): self.convert_item(item) for name, item in table.items()}

    def parse_item(self, text: str) -> object:
        """The plain value that follows a name. Raises ValueError if it is none."""
        raise NotImplementedError

    def convert_item(self, item: object) -> Any:
        """One name's value, validated and in its one form."""
        raise NotImplementedError


class Tolerances(ByName):
    """A tolerance for each output."""

    def parse_item(self, text: str) -> object:
        return float(text)

    def convert_item(self, item: object) -> float:
        tolerance = _as_float(item)
        if not 0 <= tolerance < math.inf:
            raise InputError(f"{tolerance} is no tolerance", "Give a finite number, 0 or more.")
        return tolerance


class Shapes(ByName):
    """A shape for each input, typed as `[8,128]` or `8x128`."""

    def parse_item(self, text: str) -> object:
        if not text:
            raise ValueError
        return [int(size) for size in (text.split("x") if "x" in text else _bracketed(text))]

    def convert_item(self, item: object) -> tuple[int, ...]:
        if not _is_list(item):
            raise wrong_type(item, "a list of sizes")
        shape = tuple(_as_integer(size) for size in items_of(item))
        if len(shape) > HIGHEST_RANK or any(size < 0 for size in shape):
            raise InputError(f"{list(shape)} is not a shape", f"Give at most {HIGHEST_RANK} sizes, each 0 or more.")
        return shape


class Dimensions(TableKind):
    """A size for each named dimension, as `NAME=SIZE`."""

    def parse(self, words: Sequence[str]) -> object:
        table = {}
        for word in words:
            name, _, size = word.rpartition("=")
            if not name.strip():
                raise ValueError
            table[name.strip()] = int(size)
        return table

    def convert(self, value: object, folder: Path) -> dict[str, int]:
        if not isinstance(value, Mapping):
            raise wrong_type(value, "a table of sizes by dimension")
        return {name: WholeNumber(0).convert(size, folder) for name, size in _flattened(value, ".").items()}


class Ranges(ByName):
    """A minimum and a maximum for each input."""

    def parse_item(self, text: str) -> object:
        return [int(bound) if re.fullmatch(r"[-+]?\d+", bound) else float(bound) for bound in _bracketed(text)]

    def convert_item(self, item: object) -> tuple[float, float]:
        # Whole numbers stay whole, since a float cannot hold every int64.
        bounds = [_as_integer(bound) if isinstance(bound, Integral) else _as_float(bound) for bound in items_of(item)]
        if len(bounds) != 2 or not -_LARGEST_BOUND < bounds[0] <= bounds[1] < _LARGEST_BOUND:
            raise InputError(f"{bounds} is not a range", "Give a finite minimum, then the maximum.")
        return bounds[0], bounds[1]


class Versions(Kind):
    """A release of ONNX Runtime for each binding, as `[BINDING=]VERSION`. That for the rest is kept under ""."""

    def parse(self, words: Sequence[str]) -> object:
        return {binding: version for binding, _, version in (word.rpartition("=") for word in words)}

    def convert(self, value: object, folder: Path) -> dict[str, str]:
        from ort_parity.core.versions import full_version

        table = value if isinstance(value, Mapping) else {"": value}
        versions = {}
        for key, version in table.items():
            binding = "" if key in ("", "*") else _as_binding(key)
            versions[binding] = full_version(as_text(version))
        return versions


class Packages(TableKind):
    """The files of a package for each binding, as `BINDING=FILE`."""

    def parse(self, words: Sequence[str]) -> object:
        table: dict[str, list[str]] = {}
        for word in words:
            binding, equals, file = word.partition("=")
            if not equals:
                raise InputError(f"{word} names no binding", f"Write it as BINDING={word}.")
            table.setdefault(binding, []).append(file)
        return table

    def convert(self, value: object, folder: Path) -> dict[str, tuple[Path, ...]]:
        if not isinstance(value, Mapping):
            raise wrong_type(value, "a table of files by binding")
        return {_as_binding(binding): _files_for(binding, files, folder) for binding, files in value.items()}


def binding_and_key(spelling: str) -> tuple[str, str]:
    """The parts of a session option's `[BINDING:]KEY`. The binding is "" if it is for all of them."""
    prefix, colon, key = spelling.partition(":")
    # A config key may have a colon in it, but has its dot first.
    if not colon or "." in prefix:
        return "", spelling
    return _as_binding(prefix.strip()), key.strip()


def empty_list() -> InputError:
    """The error for a list with nothing in it, where that is not the same as giving none."""
    return InputError("the list is empty", "Give at least one, or leave it out.")


def wrong_type(value: object, expected: str) -> InputError:
    """The error for a value of another type. It names only the type, since the value may be huge."""
    return InputError(f"expected {expected}, got {type(value).__name__}", "Correct that value.")


def as_text(value: object) -> str:
    """Text that can be handed to every binding."""
    if not isinstance(value, str):
        raise wrong_type(value, "text")
    _refuse_nul(value)
    if value.encode(errors="replace").decode() != value:
        raise InputError(f"{value!r} is not UTF-8", "Spell it in UTF-8.")
    return str(value)


def as_path(value: object, folder: Path) -> Path:
    """A path, relative to `folder`, with any `~` expanded."""
    if not isinstance(value, str | os.PathLike):
        raise wrong_type(value, "a path")
    text = os.fsdecode(value)
    _refuse_nul(text)
    if not text:
        raise InputError("the path is empty", "Name a file or folder.")
    return folder / os.path.expanduser(text)  # noqa: PTH111 (Path raises for an unknown user)


def items_of(value: Any) -> list[object]:
    """The items of a list or its like. Anything else is a list of one."""
    return list(value) if _is_list(value) else [value]


def _is_list(value: object) -> bool:
    is_scalar_array = getattr(value, "ndim", None) == 0
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) and not is_scalar_array


def _refuse_nul(text: str) -> None:
    # Native code would read only as far as the NUL, and use another file or key than the one that was named.
    if "\0" in text:
        raise InputError(f"{text!r} has a NUL character in it", "Take it out.")


def _as_integer(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise wrong_type(value, "a whole number")
    return int(value)


def _as_float(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise wrong_type(value, "a number")
    try:
        return float(value)
    except OverflowError:
        raise InputError("the number is too large", "Give a smaller one.") from None


def _as_binding(value: object) -> str:
    return known_bindings([as_text(value).lower()])[0]


def _files_for(binding: object, files: object, folder: Path) -> tuple[Path, ...]:
    paths = Paths().convert(files, folder)
    if not paths:
        raise InputError(f"the list for {binding} is empty", "Give at least one file, or leave it out.")
    return paths


def _names_between_commas(value: object) -> Iterator[str]:
    for item in items_of(value):
        names = [name.strip() for name in as_text(item).split(",") if name.strip()]
        if not names:
            raise InputError(f"{item!r} names nothing", "Give a name, or leave it out.")
        yield from names


def _flattened(table: Mapping[Any, object], separator: str) -> dict[str, object]:
    """TOML reads an unquoted `session.disable_prepacking` or `input.1` as a table inside a table."""
    flat: dict[str, object] = {}
    for key, value in table.items():
        name = as_text(key)
        if isinstance(value, Mapping):
            entries = {name + separator + rest: item for rest, item in _flattened(value, separator).items()}
        else:
            entries = {name: value}
        _refuse_repeats(entries, flat)
        flat |= entries
    return flat


def _refuse_repeats(entries: Mapping[str, object], earlier: Mapping[str, object]) -> None:
    repeated = sorted(entries.keys() & earlier.keys())
    if repeated:
        raise InputError(f"{repeated[0]!r} is given twice", "Keep one.")


def rejoined(words: Sequence[str]) -> list[str]:
    """The words as they were meant, where the shell has split `x:[1, 3]` at its space."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1].endswith(","):
            joined[-1] += word
        else:
            joined.append(word)
    return joined


def _bracketed(text: str) -> list[str]:
    """The items of `[1,3]`, `(1,3)` or `1,3`."""
    if text[:1] + text[-1:] in ("[]", "()"):
        text = text[1:-1].strip()
    if not text:
        return []
    return [item.strip() for item in text.removesuffix(",").split(",")]
