"""Runs checks in every binding, into a run folder, and reports on them."""

from collections.abc import Sequence
from functools import partial

from ort_parity.checks.check import Check
from ort_parity.checks.files import UserFile
from ort_parity.checks.known import amend, bundled_differences
from ort_parity.checks.selection import select
from ort_parity.errors import writing
from ort_parity.judge.comparison import Comparator
from ort_parity.judge.findings import Finding
from ort_parity.pipeline.crew import Crew
from ort_parity.pipeline.header import new_header
from ort_parity.pipeline.lane import Lane
from ort_parity.pipeline.progress import Progress
from ort_parity.pipeline.settings import Settings
from ort_parity.pipeline.survey import Survey, survey_machine
from ort_parity.pipeline.threads import side_by_side
from ort_parity.provision.cache import Cache
from ort_parity.provision.op_library import OpLibrary, build_op_library
from ort_parity.report.building import Criteria, build_report
from ort_parity.report.files import write_reports
from ort_parity.report.model import Report
from ort_parity.store.folder import claimed
from ort_parity.store.staging import Stager, files_of, uses_built_library
from ort_parity.store.writer import RunWriter


def run_checks(checks: Sequence[Check], settings: Settings, crew: Crew, progress: Progress) -> Report:
    checks = select(checks, settings.patterns)
    known = amend(bundled_differences(), settings.known_files)
    survey = survey_machine(checks, no_device=settings.no_device)
    crew.confirm()
    for platform in {check.terms.platform for check in checks if survey.can_run(check.terms)}:
        crew.warm_up(settings, platform)
    library = settings.library or _library_for(checks, survey, crew.cache)
    users_files = [file.path for check in checks for file in files_of(check) if isinstance(file, UserFile)]
    folder = settings.out.absolute()
    with claimed(settings.out, spare=users_files):
        writer = RunWriter(folder, new_header(checks, settings, known, library, survey))
        with writing(folder):
            writer.add_checks(list(map(Stager(folder, library).stage, checks)))
        lanes = [Lane(binding, settings, crew, writer, progress) for binding in settings.bindings]
        runnable = [check for check in writer.run.checks.values() if survey.can_run(check.terms)]
        comparator = Comparator()
        try:
            side_by_side(partial(lane.run, runnable) for lane in lanes)
            findings = build_report([writer.run], Criteria(), comparator).checks
            if doubtful := [writer.run.checks[finding.id] for finding in findings if _needs_rerun(finding)]:
                side_by_side(partial(lane.run, doubtful, again=True) for lane in lanes)
        except BaseException:
            crew.abort()
            raise
        writer.seal()
        report = build_report([writer.run], Criteria(), comparator)
        write_reports(report, folder)
    return report


def _library_for(checks: Sequence[Check], survey: Survey, cache: Cache) -> OpLibrary | None:
    platforms = {check.terms.platform for check in checks if uses_built_library(check) and survey.can_run(check.terms)}
    return build_op_library(cache, cuda="gpu" in platforms) if platforms else None


def _needs_rerun(finding: Finding) -> bool:
    """Bindings that are wrong together have already repeated each other."""
    return finding.verdict == "differ" or (finding.verdict == "wrong" and len(finding.departing) == 1)
