"""Runs checks in every binding, into a run folder, and reports on them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ort_parity.catalogue.known import entries_in_force
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.binding_runner import BindingRunner
from ort_parity.commands.run.header import new_header
from ort_parity.commands.run.machine_support import MachineSupport, find_machine_support
from ort_parity.commands.settings import Settings
from ort_parity.core.check import Check
from ort_parity.core.files import Extended, UserFile
from ort_parity.core.selection import in_shard, select
from ort_parity.errors import writing
from ort_parity.execute.pool import WorkerPool
from ort_parity.execute.threads import side_by_side
from ort_parity.judge.compare.values import Comparator
from ort_parity.judge.conclusion import judge
from ort_parity.judge.criteria import Criteria
from ort_parity.judge.findings import Finding
from ort_parity.judge.report import Report
from ort_parity.provision.cache import Cache
from ort_parity.provision.op_library import OpLibrary, build_op_library
from ort_parity.report.files import write_reports
from ort_parity.store.folder import claimed
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import PARTS_FOLDER, MergeHeader
from ort_parity.store.staging import Stager, files_of, uses_built_library
from ort_parity.store.writer import RunWriter, write_header


class Outcome(NamedTuple):
    report: Report
    runs: list[StoredRun]


def run_checks(checks: Sequence[Check], rounds: Sequence[Settings], pool: WorkerPool, progress: Progress) -> Outcome:
    """`rounds` differ only in their packages. Several make a merged folder, with a run for each."""
    settings = rounds[0]
    selected = select(checks, settings.patterns)
    checks = in_shard(selected, settings.shard)
    known = entries_in_force(settings.known)
    support = find_machine_support(checks, no_device=settings.no_device)
    pool.confirm()
    _warm_up(pool, settings, checks, support)
    library = settings.library or _library_for(checks, support, pool.cache)
    comparator = Comparator()
    with claimed(settings.out, spare=[*settings.spare, *_users_files(checks)]):
        folders = [settings.out.absolute()]
        if len(rounds) > 1:
            names = [str(number) for number in range(1, len(rounds) + 1)]
            write_header(settings.out, MergeHeader(parts=names))
            folders = [folders[0] / PARTS_FOLDER / name for name in names]
        runs = []
        for each, folder in zip(rounds, folders, strict=True):
            _warm_up(pool, each, checks, support)
            writer = RunWriter(folder, new_header(selected, each, known, library, support))
            with writing(folder):
                writer.add_checks(list(map(Stager(folder, library).stage, checks)))
            report = _execute(
                writer,
                [BindingRunner(name, each, pool, writer, progress) for name in each.bindings],
                support,
                comparator,
                pool,
            )
            runs.append(writer.run)
        if len(runs) > 1:
            report = judge(runs, Criteria(), comparator)
        write_reports(report, settings.out)
    return Outcome(report, runs)


def _execute(
    writer: RunWriter, lanes: Sequence[BindingRunner], support: MachineSupport, comparator: Comparator, pool: WorkerPool
) -> Report:
    run = writer.run
    runnable = [check for check in run.checks.values() if support.can_run(check.terms)]
    try:
        if any(check.terms.timed for check in runnable):
            for lane in lanes:
                lane.start(runnable)
            for lane in lanes:
                lane.run(runnable)
        else:
            side_by_side(partial(lane.run, runnable) for lane in lanes)
        # Judged as if finished, so that a run with nothing to repeat is judged only once.
        run.header.seal = writer.current_seal()
        report = judge([run], Criteria(), comparator)
        run.header.seal = None
        doubtful = [
            run.checks[finding.id]
            for finding in report.checks
            if _needs_rerun(finding) and not run.checks[finding.id].terms.timed
        ]
        side_by_side(partial(lane.run, doubtful, again=True) for lane in lanes if doubtful)
    except BaseException:
        pool.abort()
        raise
    writer.seal()
    return judge([run], Criteria(), comparator) if doubtful else report


def _warm_up(pool: WorkerPool, settings: Settings, checks: Sequence[Check], support: MachineSupport) -> None:
    for platform in {check.terms.platform for check in checks if support.can_run(check.terms)}:
        pool.warm_up(settings.chosen_packages(), platform)


def _users_files(checks: Sequence[Check]) -> set[Path]:
    files = (file.model if isinstance(file, Extended) else file for check in checks for file in files_of(check))
    return {file.path for file in files if isinstance(file, UserFile)}


def _library_for(checks: Sequence[Check], support: MachineSupport, cache: Cache) -> OpLibrary | None:
    platforms = {check.terms.platform for check in checks if uses_built_library(check) and support.can_run(check.terms)}
    return build_op_library(cache, cuda="gpu" in platforms) if platforms else None


def _needs_rerun(finding: Finding) -> bool:
    """Bindings that are wrong together have already repeated each other."""
    return finding.verdict == "differ" or (finding.verdict == "wrong" and len(finding.departing) == 1)
