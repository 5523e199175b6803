"""The `repro` command: writes a folder in which plain programs show one check of a run."""

import tempfile
from pathlib import Path

from ort_parity.commands.progress import Progress
from ort_parity.commands.repro.check_to_show import find_check, which_release
from ort_parity.commands.repro.plain_steps import has_free_form_options
from ort_parity.commands.repro.rendering import write_programs
from ort_parity.commands.repro.shrinking import Shrunk, shrink
from ort_parity.commands.repro.user_files import NamedFiles, approved_files
from ort_parity.errors import InputError, writing
from ort_parity.store.reader import open_runs
from ort_parity.store.records import StoredCheck
from ort_parity.store.signing import was_run_by_this_user


def write_bug_report(
    run_folder: Path, pattern: str, out: Path, named: NamedFiles, progress: Progress, *, whole: bool
) -> str:
    """Writes the check that matches the pattern into `out`. Returns what the user should know about it, or ""."""
    _require_new_or_empty(out)
    runs = open_runs(run_folder)
    original = find_check(runs, pattern)
    user_files = approved_files(original.run, original.check, named)
    out = out.absolute()
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".repro-", dir=out.parent) as scratch:
            shrunk = Shrunk(original) if whole else shrink(original, user_files, Path(scratch), progress)
            note = f"{shrunk.note} {_caution(original.check)}".strip()
            # Written apart and then moved, so that a failure leaves no half of a report.
            draft = Path(scratch, "draft")
            draft.mkdir()
            write_programs(shrunk.judged, user_files, note, draft)
            out.mkdir(exist_ok=True)
            for written in draft.iterdir():
                written.rename(out / written.name)
    # Only for the user, since the folders that it names mean nothing to whoever is sent the report.
    return f"{which_release(original.finding, runs)} {note}".strip()


def _require_new_or_empty(out: Path) -> None:
    with writing(out):
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(f"{out} is not empty", "Choose a new --out.")


def _caution(check: StoredCheck) -> str:
    if was_run_by_this_user(check) or not has_free_form_options(check):
        return ""
    return "The programs set options from the record, and some options load or write files: read them first."
