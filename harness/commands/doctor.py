"""Looks at what each binding would load, and at a user's library. Downloads and builds nothing."""

import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import ort_parity.host
from ort_parity.bindings import BINDINGS, WHEEL_BINDING
from ort_parity.core.platforms import Platform
from ort_parity.core.versions import release_of
from ort_parity.core.wording import names
from ort_parity.errors import InputError, MachineError, listing
from ort_parity.execute.pool import WorkerPool
from ort_parity.providers.registry import providers_in
from ort_parity.provision.cache import Cache
from ort_parity.provision.packages import PackageRequest
from ort_parity.suites.library_choices import LibraryChoice, bindings_by_library

if TYPE_CHECKING:
    from ort_parity.suites.library_file import LibraryFacts

_API_VERSION_PROBE = Path(ort_parity.host.__file__).with_name("api_version_probe.py")
_PROBE_SECONDS = 30
_TITLES: dict[Platform, str] = {
    "cpu": "{binding}",
    "stubs": "{binding}, GPU package over link stubs",
    "gpu": "{binding}, GPU package",
}


class Note(NamedTuple):
    """One thing that was found. `later` is something that the first run will set up by itself."""

    state: Literal["ok", "later", "problem"]
    text: str


class Section(NamedTuple):
    """The notes on one provider, locale, binding or library."""

    title: str
    notes: list[Note]

    @property
    def has_problem(self) -> bool:
        """Whether something here would stop a run."""
        return any(note.state == "problem" for note in self.notes)


@dataclass(frozen=True)
class Diagnosis:
    """All that `doctor` found."""

    cache: Path
    machine: list[Section]
    libraries: list[Section]

    @property
    def status(self) -> int:
        """The exit status. It is never 1, since nothing was compared."""
        if any(section.has_problem for section in self.machine):
            return MachineError.status
        if any(section.has_problem for section in self.libraries):
            return InputError.status
        return 0


class _NotSetUpError(Exception):
    """The cache lacks something. The message says what a run would do about it."""


def diagnose(
    packages: Mapping[str, PackageRequest],
    providers: Sequence[str],
    libraries: Sequence[LibraryChoice],
    *,
    no_device: bool,
    locale: str = "",
) -> Diagnosis:
    """Examines the machine for these bindings' packages, these providers and this locale, and vets each library."""
    library_sections = []
    for path, bindings in bindings_by_library(libraries).items():
        title = str(path) if bindings == BINDINGS else f"{path}, for {names(bindings)}"
        library_sections.append(Section(title, list(_examine_library(path, bindings, packages))))
    locale_sections = [Section(f"the locale {locale}", [_examine_locale(locale)])] if locale else []
    provider_sections = []
    platforms = []
    for choice in providers:
        section = Section(choice, [] if no_device else _examine_provider(choice))
        if section.notes:
            provider_sections.append(section)
        first = providers_in(choice)[0]
        platform = first.platform_without_device if no_device or section.has_problem else first.platform
        if platform not in platforms:
            platforms.append(platform)
    with WorkerPool(_refuse_to_build) as pool:
        binding_sections = _examine_bindings(pool, packages, platforms)
    return Diagnosis(pool.cache.root, provider_sections + locale_sections + binding_sections, library_sections)


def _refuse_to_build(doing: str) -> None:
    raise _NotSetUpError(doing)


def _examine_locale(name: str) -> Note:
    from ort_parity.provision.locales import locale_variables

    try:
        locale_variables(name, (), Cache(_refuse_to_build))
    except _NotSetUpError as doing:
        return _not_set_up(doing)
    except MachineError as error:
        return Note("problem", str(error))
    return Note("ok", "the bindings can run in it")


def _not_set_up(doing: _NotSetUpError) -> Note:
    return Note("later", f"not set up yet; the first run starts by {doing}")


def _examine_provider(choice: str) -> list[Note]:
    notes = []
    try:
        for provider in providers_in(choice):
            for text in provider.examine_machine():
                notes.append(Note("ok", text))
    except MachineError as error:
        notes.append(Note("problem", str(error)))
    # The providers in a chain can need the same things.
    return list(dict.fromkeys(notes))


def _examine_bindings(
    pool: WorkerPool, packages: Mapping[str, PackageRequest], platforms: Sequence[Platform]
) -> list[Section]:
    pool.confirm()
    # They all start before any is waited for.
    for platform in platforms:
        pool.warm_up(packages, platform)
    sections = []
    for platform in platforms:
        for binding, wanted in packages.items():
            title = _TITLES[platform].format(binding=binding)
            sections.append(Section(title, _examine_binding(pool, binding, wanted, platform)))
    return sections


def _examine_binding(pool: WorkerPool, binding: str, wanted: PackageRequest, platform: Platform) -> list[Note]:
    try:
        _, identity = pool.start(binding, wanted, platform).result()
    except _NotSetUpError as doing:
        return [_not_set_up(doing)]
    except MachineError as error:
        return [Note("problem", str(error))]
    running = f"ONNX Runtime {identity.ort_version} on {identity.runtime}"
    if identity.bridge != "none":
        running += f", through {identity.bridge}"
    return [Note("ok", running), Note("ok", f"loads {identity.native_path} (xxh128 {identity.native_digest})")]


def _examine_library(given: Path, bindings: Sequence[str], packages: Mapping[str, PackageRequest]) -> Iterator[Note]:
    # Late, because it is slow to import and most calls name no library.
    from ort_parity.suites.library_file import inspect_library, unusable
    from ort_parity.suites.library_packages import library_in

    path = library_in(given, Cache())
    if path != given:
        yield Note("ok", f"it holds the op library {path}")
    facts = inspect_library(path)
    fault = unusable(facts)
    if fault:
        cause, remedy = fault
        yield Note("problem", f"it {cause}. {remedy}")
        return
    yield Note("ok", "it is for x86-64, and exports RegisterCustomOps")
    problems = list(_linking_problems(facts, bindings))
    for problem in problems:
        yield Note("problem", problem)
    if not problems and facts.python_symbols:
        yield Note("ok", "its dependencies and symbols all resolve in a Python process, and only there")
    elif not problems:
        yield Note("ok", "its dependencies and symbols all resolve with no Python in the process")
    can_load = not facts.missing_dependencies and not facts.undefined_symbols
    if can_load:
        yield _examine_api_version(path, [packages[binding] for binding in bindings if binding in packages])


def _linking_problems(facts: "LibraryFacts", bindings: Sequence[str]) -> Iterator[str]:
    missing = [name for name in facts.missing_dependencies if name not in facts.linked_runtimes]
    if missing:
        yield (
            f"it needs {listing(missing)}, which the loader cannot find. "
            "Give it a run path of $ORIGIN, or set LD_LIBRARY_PATH."
        )
    if facts.linked_runtimes and WHEEL_BINDING in bindings:
        yield (
            f"it links to {listing(facts.linked_runtimes)}. Python's package does not use that file, so it fails or "
            "gets a second ONNX Runtime there. Define ORT_API_MANUAL_INIT, call Ort::InitApi, and drop the link."
        )
    if facts.python_symbols and list(bindings) != [WHEEL_BINDING]:
        yield (
            f"it needs {listing(facts.python_symbols)}, which only a Python process provides, so it will not load in "
            "a plain JVM or CLR. Build it without Python, or link the library that defines that."
        )
    # A missing dependency may well define them.
    if facts.undefined_symbols and not facts.missing_dependencies:
        yield f"nothing defines {listing(facts.undefined_symbols)}. Link the library that does."


def _examine_api_version(path: Path, packages: Iterable[PackageRequest]) -> Note:
    command: list[str | Path] = [sys.executable, "-I", "-S", _API_VERSION_PROBE, path.absolute()]
    try:
        probe = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        return Note("problem", "it hangs as it loads or registers. Run it under a debugger.")
    last_line = probe.stdout.rpartition(b"\n")[2]
    if probe.returncode != 0 or not last_line.isdigit():
        return Note(
            "problem",
            "it ends or crashes before asking for ONNX Runtime's API. Call GetApi first in RegisterCustomOps.",
        )
    api = int(last_line)
    # Release 1.N has API N. The version of a package that the user built is not known until it loads.
    published = {package.version for package in packages if not package.files}
    too_old = sorted(version for version in published if release_of(version) < (1, api))
    if too_old:
        return Note(
            "problem", f"it asks for API {api}, which ONNX Runtime {listing(too_old)} lacks. Build it on older headers."
        )
    return Note("ok", f"it asks for API {api}, so it needs ONNX Runtime 1.{api} or later")
