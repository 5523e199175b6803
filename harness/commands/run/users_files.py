"""Keeps track of the user's files that a run depends on, so that no result is recorded under another file's digest."""

from collections.abc import Iterable, Sequence

from ort_parity.core.check import Check
from ort_parity.core.files import Extended, UserFile
from ort_parity.core.steps import RegisterLibrary
from ort_parity.core.values.digests import digest_of_text
from ort_parity.errors import InputError
from ort_parity.execute.pool import stamps_of_package
from ort_parity.host.stamps import Stamp, stamp_of
from ort_parity.provision.packages import PackageRequest
from ort_parity.store.staging import files_of


class UsersFiles:
    """The models, external data, libraries, dependencies and packages of a run, as they were when they were read."""

    def __init__(self, checks: Sequence[Check], packages: Iterable[PackageRequest]) -> None:
        files: list[UserFile] = []
        libraries: list[UserFile] = []
        workloads = set()
        for check in checks:
            own_files = _users_files_in(check)
            files += own_files
            libraries += _users_libraries_in(check)
            if own_files:
                digests = tuple(sorted({file.digest for file in own_files}))
                workloads.add((digests, check.terms.libraries, check.terms.provider))

        self.paths = {file.path for file in files}
        self.library_stamps = _stamps_of(libraries)
        self._stamps = _stamps_of(files)
        for package in packages:
            self._stamps += stamps_of_package(package)
        self._external_data = {file.path.parent / name for file in files for name in file.beside}
        # Equal for two runs of the same models and libraries on the same providers, whatever their inputs.
        self.workload = digest_of_text(sorted(workloads))

    def require_unchanged(self) -> None:
        """Raises InputError if any file has changed since it was read, even if it has been put back."""
        for stamp in self._stamps:
            now = stamp_of(stamp.path)
            # Another run may be staging the same model.
            was_linked = now.hard_links != stamp.hard_links and self._may_be_our_links(stamp, now)
            if now != stamp and not was_linked:
                raise InputError(
                    f"{stamp.path} changed during the run, so the results may be of either version",
                    "Run again once nothing is writing to it.",
                )

    def accept_staging(self) -> None:
        """Forgives the hard links to external data that staging has just made, or removed from an earlier run."""
        for index, stamp in enumerate(self._stamps):
            if stamp.path in self._external_data:
                now = stamp_of(stamp.path)
                if self._may_be_our_links(stamp, now):
                    self._stamps[index] = now

    def _may_be_our_links(self, stamp: Stamp, now: Stamp) -> bool:
        return stamp.path in self._external_data and stamp.differs_only_in_links(now)


def _users_files_in(check: Check) -> list[UserFile]:
    files = (file.model if isinstance(file, Extended) else file for file in files_of(check))
    return [file for file in files if isinstance(file, UserFile)]


def _users_libraries_in(check: Check) -> list[UserFile]:
    libraries = (step.library for step in check.steps if isinstance(step, RegisterLibrary))
    return [library for library in libraries if isinstance(library, UserFile)]


def _stamps_of(files: Iterable[UserFile]) -> list[Stamp]:
    """Each once. A file that was not stamped when it was read is stamped now."""
    stamps: list[Stamp] = []
    for file in files:
        stamps += file.stamps or [stamp_of(file.path)]
    return list(dict.fromkeys(stamps))
