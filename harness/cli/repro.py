import argparse
import copy
import tempfile
from pathlib import Path

from msgspec.structs import replace

from ort_parity.commands.progress import ConsoleProgress
from ort_parity.commands.repro.rendering import write_programs
from ort_parity.commands.repro.script import plain_steps
from ort_parity.commands.repro.shrinking import Showing, shrink
from ort_parity.core.selection import select_ids
from ort_parity.errors import InputError, listing, writing
from ort_parity.execute.pool import WorkerPool
from ort_parity.judge.conclusion import judge
from ort_parity.judge.criteria import Criteria
from ort_parity.judge.findings import FAILING
from ort_parity.judge.merging import group_by_release
from ort_parity.report.text import one_line
from ort_parity.store.reader import open_runs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", type=Path, metavar="RUN", help="a run folder")
    add("check", metavar="CHECK", help="a check's id, or a piece that only one id has")
    add("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    add("--whole", action="store_true", help="do not cut the model down; starts no binding")


def execute(arguments: argparse.Namespace) -> int:
    out: Path = arguments.out.absolute()
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{arguments.out} is not empty", "Choose a new --out.")
    showing = _find(arguments.run, arguments.check)
    plain_steps(showing.check)
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".repro-", dir=out.parent) as scratch:
            if not arguments.whole:
                with ConsoleProgress() as progress, WorkerPool(progress.note, keep_warm=True) as pool:
                    showing = shrink(showing, Path(scratch), pool, progress)
            # Built apart, so that a failure leaves no half of a folder.
            Path(scratch, "repro").mkdir()
            write_programs(*showing, Path(scratch, "repro"))
            out.mkdir(exist_ok=True)
            for written in Path(scratch, "repro").iterdir():
                written.rename(out / written.name)
    print(one_line(f"{showing.note} Wrote {arguments.out}; its README.md says how to run it.".strip()))
    return 0


def _find(folder: Path, pattern: str) -> Showing:
    runs = open_runs(folder)
    findings = judge(runs, Criteria()).checks
    ids = select_ids({finding.id for finding in findings}, [pattern])
    if len(ids) > 1:
        raise InputError(f"{pattern!r} matches {listing(sorted(ids))}", "Give one whole id.")
    # Of several releases, one in which it failed.
    finding = min((each for each in findings if each.id in ids), key=lambda each: each.verdict not in FAILING)
    release = next(each for each in group_by_release(runs) if finding.release in ("", each.name))
    holders = [run for run in release.runs if finding.id in run.checks]
    # The first holds the check's files; the bindings may have run apart.
    run = copy.copy(holders[0])
    run.header = replace(
        run.header,
        bindings=list(finding.bindings),
        runtimes=[each for holder in holders for each in holder.header.runtimes],
    )
    return Showing(run, run.checks[finding.id], finding)
