"""Runs checks in every binding, into a run folder, and reports on them."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from ort_parity.checks.check import Check
from ort_parity.checks.files import UserFile
from ort_parity.checks.known import amend, bundled_differences
from ort_parity.checks.selection import select
from ort_parity.errors import MachineError, writing
from ort_parity.execute.observation import Observation, release
from ort_parity.execute.protocol import Request, encode
from ort_parity.execute.supervisor import CannotStartError, Sighting, Supervisor
from ort_parity.judge.comparison import Comparator
from ort_parity.judge.findings import Finding
from ort_parity.pipeline.crew import Crew
from ort_parity.pipeline.header import new_header
from ort_parity.pipeline.progress import Progress
from ort_parity.pipeline.settings import Settings
from ort_parity.pipeline.threads import side_by_side
from ort_parity.provision.op_library import build_op_library
from ort_parity.report.building import Criteria, build_report
from ort_parity.report.files import write_reports
from ort_parity.report.model import Report
from ort_parity.store.folder import claimed
from ort_parity.store.records import Runtime, StoredCheck
from ort_parity.store.staging import Stager, files_of, uses_built_library
from ort_parity.store.writer import RunWriter


def run_checks(checks: Sequence[Check], settings: Settings, crew: Crew, progress: Progress) -> Report:
    checks = select(checks, settings.patterns)
    known = amend(bundled_differences(), settings.known_files)
    crew.confirm()
    crew.warm_up(settings)
    library = build_op_library(crew.cache, sanitize=settings.sanitize) if any(map(uses_built_library, checks)) else None
    users_files = [file.path for check in checks for file in files_of(check) if isinstance(file, UserFile)]
    folder = settings.out.absolute()
    with claimed(settings.out, spare=users_files):
        writer = RunWriter(folder, new_header(checks, settings, known, library))
        with writing(folder):
            writer.add_checks(list(map(Stager(folder, library).stage, checks)))
        lanes = [_Lane(binding, settings, crew, writer, progress) for binding in settings.bindings]
        comparator = Comparator()

        def in_every_lane(work: Callable[[_Lane], None]) -> None:
            side_by_side(partial(work, lane) for lane in lanes)

        try:
            in_every_lane(_Lane.run_all)
            first_findings = build_report([writer.run], Criteria(), comparator).checks
            doubtful = [writer.run.checks[finding.id] for finding in first_findings if _needs_rerun(finding)]
            in_every_lane(lambda lane: lane.rerun(doubtful))
        except BaseException:
            crew.abort()
            raise
        writer.seal()
        report = build_report([writer.run], Criteria(), comparator)
        write_reports(report, folder)
    return report


def _needs_rerun(finding: Finding) -> bool:
    """Bindings that are wrong together have already repeated each other."""
    return finding.verdict == "differ" or (finding.verdict == "wrong" and len(finding.departing) == 1)


class _Lane:
    """One binding's share of a run."""

    def __init__(self, binding: str, settings: Settings, crew: Crew, writer: RunWriter, progress: Progress) -> None:
        self._binding = binding
        self._settings = settings
        self._crew = crew
        self._writer = writer
        self._progress = progress
        self._supervisor: Supervisor | None = None
        self._ort_version = ""

    def run_all(self) -> None:
        self._progress.update(self._binding, "starting")
        try:
            self._supervisor, identity = self._crew.member(
                self._binding, self._settings.packages[self._binding]
            ).result()
        except MachineError as error:
            self._give_up(error)
            return
        self._ort_version = identity.ort_version
        self._writer.add_runtime(Runtime(self._binding, identity))
        self._observe(list(self._writer.run.checks.values()), rerun=False)
        if self._supervisor and not self._crew.keep_warm and (fault := self._supervisor.finish()):
            self._writer.add_exit_fault(self._binding, fault)

    def rerun(self, checks: Sequence[StoredCheck]) -> None:
        self._observe(checks, rerun=True)

    def _observe(self, checks: Sequence[StoredCheck], *, rerun: bool) -> None:
        checks = [check for check in checks if self._binding in (check.terms.only or [self._binding])]
        for number, check in enumerate(checks, 1):
            if not self._supervisor:
                break
            self._progress.update(self._binding, f"{'rerun ' * rerun}{number}/{len(checks)}")
            if release(self._ort_version) < check.terms.since:
                reason = f"it needs ONNX Runtime {'.'.join(map(str, check.terms.since))} or later"
                self._writer.add_sighting(
                    check.id, self._binding, Sighting(Observation("not-run", message=reason), b""), 0
                )
                continue
            request = encode(Request(str(self._writer.run.folder), check.steps, check.files))
            started = time.perf_counter()
            try:
                sighting = self._supervisor.observe(
                    request, self._settings.timeout, fresh=rerun or check.terms.fresh_process
                )
            except CannotStartError as error:
                self._give_up(error)
            else:
                self._writer.add_sighting(check.id, self._binding, sighting, time.perf_counter() - started)
        self._progress.update(self._binding, "")

    def _give_up(self, error: MachineError) -> None:
        self._supervisor = None
        self._writer.add_runtime(Runtime(self._binding, problem=str(error)))
        self._progress.update(self._binding, "")
