"""Decides which models and libraries a bug report may use.

A record's word is not enough, since anyone may have written it: it could name a private file, to have it copied into
the report, or a library, to have it loaded. A file is used only if this user ran the check, or names the file now.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ort_parity.commands.repro.plain_steps import actions
from ort_parity.core import steps
from ort_parity.core.files import UserFile
from ort_parity.core.git_lfs import refuse_lfs_pointer
from ort_parity.core.values.digests import digest_of_file
from ort_parity.errors import InputError, reading
from ort_parity.provision.cache import Cache
from ort_parity.store.confined import ConfinedFolder
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck
from ort_parity.store.signing import sha256_of_file, was_run_by_this_user
from ort_parity.suites.library_packages import library_in
from ort_parity.suites.model_file import read_model, user_file


class NamedFiles(NamedTuple):
    """The files that the user names now, in place of those at the recorded paths."""

    model: Path | None = None
    libraries: Sequence[Path] = ()


class _Unapproved(NamedTuple):
    flag: str
    path: Path


def approved_files(run: StoredRun, check: StoredCheck, named: NamedFiles) -> dict[str, UserFile]:
    """By key, each file of the check that lies outside the run folder.

    Raises InputError, with the flags to add, unless each of those and each library in the folder may be used.
    """
    approval = _Approval(run, check)
    if named.model:
        approval.accept_named_model(named.model)
    for library in named.libraries:
        approval.accept_named_library(library)
    is_own = was_run_by_this_user(check)
    if is_own:
        approval.accept_recorded_files()
    unapproved = approval.unapproved()
    if not unapproved:
        return approval.user_files
    paths = " and ".join(str(file.path) for file in unapproved)
    flags = " ".join(f"{file.flag} FILE" for file in unapproved)
    if is_own:
        verb = "has" if len(unapproved) == 1 else "have"
        raise InputError(
            f"{paths} {verb} changed or gone since the run",
            f"Name what ran with {flags}, or run the check again.",
        )
    raise InputError(
        f"{check.id} uses {paths}, and nothing shows that you ran it on this machine",
        f"Name the files that you trust and mean to share with {flags}, or run the check again.",
    )


class _Approval:
    """Keeps track of which of a check's files have been approved so far."""

    def __init__(self, run: StoredRun, check: StoredCheck) -> None:
        self._check = check
        self._folder = ConfinedFolder(run.folder)
        self.user_files: dict[str, UserFile] = {}
        # The keys that still need approval. A model inside the run folder needs none: it is only copied.
        self._models: list[str] = []
        self._libraries: list[str] = []
        for step in actions(check):
            if isinstance(step, steps.OpenSession) and self._is_outside(step.model):
                self._models.append(step.model)
            elif isinstance(step, steps.RegisterLibrary) and self._has_content(step.library):
                self._libraries.append(step.library)
        self._approved_models: set[str] = set()
        self._approved_libraries: set[str] = set()

    def accept_named_model(self, path: Path) -> None:
        file = read_model(_regular_file("model", path)).file
        if file.digest not in self._models:
            raise InputError(f"{path} is not the model that {self._check.id} ran", "Name that one, or run it again.")
        self._approved_models.add(file.digest)
        self.user_files[file.digest] = file

    def accept_named_library(self, path: Path) -> None:
        with reading("library", path):
            library = library_in(_regular_file("library", path), Cache())
            digest = digest_of_file(library)
            keys = [key for key in self._libraries if self._library_digest(key) == digest]
        if not keys:
            raise InputError(f"{path} is not a library that {self._check.id} ran", "Name that one, or run it again.")
        for key in keys:
            self._approve_library(key, library)

    def accept_recorded_files(self) -> None:
        """For a check that this user ran: approves each file that is still as it was then."""
        for key in set(self._models) - self._approved_models:
            path = self._recorded_path(key)
            with reading("model", path):
                file = read_model(path).file if path.is_file() else None
            if file and file.digest == key:
                self._approved_models.add(key)
                self.user_files[key] = file
        for key in set(self._libraries) - self._approved_libraries:
            path = self._recorded_path(key)
            with reading("library", path):
                is_unchanged = path.is_file() and sha256_of_file(path) == self._check.library_sha256.get(key)
            if is_unchanged:
                self._approve_library(key, path)

    def unapproved(self) -> list[_Unapproved]:
        models = [key for key in dict.fromkeys(self._models) if key not in self._approved_models]
        libraries = [key for key in dict.fromkeys(self._libraries) if key not in self._approved_libraries]
        return [
            *(_Unapproved("--model", self._recorded_path(key)) for key in models),
            *(_Unapproved("--library", self._recorded_path(key)) for key in libraries),
        ]

    def _approve_library(self, key: str, path: Path) -> None:
        self._approved_libraries.add(key)
        if self._is_outside(key):
            self.user_files[key] = user_file(path, key)

    def _library_digest(self, key: str) -> str:
        # The key of a user's file starts with its digest. That of a bundled library comes from its sources.
        return key.partition("-")[0] if self._is_outside(key) else digest_of_file(self._recorded_path(key))

    def _recorded_path(self, key: str) -> Path:
        return self._folder.path / self._check.files[key]

    def _is_outside(self, key: str) -> bool:
        return Path(self._check.files[key]).is_absolute()

    def _has_content(self, key: str) -> bool:
        """Some bundled checks register a library that is missing on purpose."""
        return self._is_outside(key) or self._folder.has_file(self._check.files[key])


def _regular_file(what: str, path: Path) -> Path:
    with reading(what, path):
        if not path.is_file():
            raise InputError(f"There is no {what} file {path}", "Check the path.")
    refuse_lfs_pointer(path)
    return path
