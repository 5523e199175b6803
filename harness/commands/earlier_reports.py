"""Keeps an earlier run's report from standing for a command that failed. Imports nothing heavy until one does."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from ort_parity.core.report_files import REPORT_FILES
from ort_parity.errors import InputError
from ort_parity.host.limits import require_room_to_start

# A file's inode and time of last change. Reports are replaced and never edited, so writing one changes this.
_Stamp = tuple[int, int]


class EarlierReports:
    """The reports that lie in some folders when a command starts."""

    def __init__(self, folders: Sequence[Path], is_spared: Callable[[Path], bool] = lambda folder: False) -> None:
        """`is_spared` says whether a folder must be left as it is. It is asked only after a failure."""
        self._is_spared = is_spared
        self._stamps = {folder: _stamps_in(folder) for folder in folders}

    def replace(self, message: str, exit_status: int) -> list[Path]:
        """Puts a report of the failure wherever the command has not written its own, and keeps the records.

        Never raises. Returns the folders in which an earlier report could not be taken away.
        """
        still_earlier = []
        for folder in self._stamps:
            try:
                if self._lacks_new_report(folder) and not self._is_spared(folder):
                    self._replace_in(folder, message, exit_status)
            except Exception:
                # The failure that is being reported, such as a full disk, can stop this too.
                if self._has_earlier_report(folder):
                    still_earlier.append(folder)
        return still_earlier

    def _has_earlier_report(self, folder: Path) -> bool:
        return bool(_stamps_in(folder).items() & self._stamps[folder].items())

    def _lacks_new_report(self, folder: Path) -> bool:
        return self._has_earlier_report(folder) or len(_stamps_in(folder)) < len(REPORT_FILES)

    def _replace_in(self, folder: Path, message: str, exit_status: int) -> None:
        if not folder.is_dir():
            return
        require_room_to_start()
        from ort_parity.store.folder import is_run_folder, locked

        if not is_run_folder(folder):
            return
        try:
            with locked(folder, wait=False):
                # Asked again under the lock, since another run may have finished meanwhile.
                if self._lacks_new_report(folder):
                    _write_failure(folder, message, exit_status)
        except InputError:
            # Another run holds the folder, and will write its own report.
            return


def _write_failure(folder: Path, message: str, exit_status: int) -> None:
    # Deleted first, so that no pass is left even if nothing can be written.
    for name in REPORT_FILES:
        (folder / name).unlink(missing_ok=True)
    from ort_parity.core.redaction import redact
    from ort_parity.judge.explain.reports import report_of_failure
    from ort_parity.report.files import write_reports

    write_reports(report_of_failure(redact(message), exit_status), folder)


def _stamps_in(folder: Path) -> dict[str, _Stamp]:
    stamps = {}
    for name in REPORT_FILES:
        try:
            status = os.lstat(folder / name)
        except (OSError, ValueError):
            continue
        stamps[name] = (status.st_ino, status.st_mtime_ns)
    return stamps
