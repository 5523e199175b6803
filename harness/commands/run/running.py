"""Runs checks in every binding, into a run folder, and reports on them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ort_parity.catalogue.known import entries_in_force
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.binding_runner import BindingRunner
from ort_parity.commands.run.chosen_checks import ChosenChecks, MakeChecks, choose_among
from ort_parity.commands.run.config_keys import refuse_misspelt_keys
from ort_parity.commands.run.header import new_header
from ort_parity.commands.run.locales import RunLocales
from ort_parity.commands.run.machine_support import MachineSupport, find_machine_support
from ort_parity.commands.run.users_files import UsersFiles
from ort_parity.commands.settings import Settings
from ort_parity.core.check import Check
from ort_parity.errors import MachineError, writing
from ort_parity.execute.pool import WorkerPool
from ort_parity.execute.threads import side_by_side
from ort_parity.host.limits import forbids_libraries
from ort_parity.host.shortages import reporting_shortages
from ort_parity.judge.compare.values import Comparator
from ort_parity.judge.conclusion import Conclusion, conclude
from ort_parity.judge.criteria import Criteria
from ort_parity.judge.explain.reports import describe_conclusion
from ort_parity.judge.report import Report
from ort_parity.judge.verdicts import JudgedCheck
from ort_parity.providers.registry import providers_in
from ort_parity.provision.op_library import OpLibrary, build_op_library
from ort_parity.report.files import write_reports
from ort_parity.store.folder import EARLIER_RUN, claimed, delete_earlier_run, is_run_folder
from ort_parity.store.merged import start_merge
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck
from ort_parity.store.staging import Stager, uses_built_library
from ort_parity.store.writer import RunWriter


class FinishedRun(NamedTuple):
    """A finished run: its report, and the stored run of each round."""

    report: Report
    runs: list[StoredRun]


def run_checks(
    checks: Sequence[Check], rounds: Sequence[Settings], pool: WorkerPool, progress: Progress
) -> FinishedRun:
    """Runs the checks once for each round, judges them, and writes the reports.

    Rounds differ only in their packages. Several make a merged folder, with a run for each. If this raises, the round
    that was under way is left unsealed, and the pool can still be used.
    """
    return run_chosen(choose_among(checks, rounds[0]), rounds, pool, progress)


def run_chosen(chosen: ChosenChecks, rounds: Sequence[Settings], pool: WorkerPool, progress: Progress) -> FinishedRun:
    """The same, for checks to which -k and --shard have been applied."""
    with reporting_shortages():
        return _Execution(chosen, rounds, pool, progress).run()


class _Execution:
    """One call of `run_checks`. Making it vets all that can be vetted before anything is downloaded or replaced."""

    def __init__(self, chosen: ChosenChecks, rounds: Sequence[Settings], pool: WorkerPool, progress: Progress) -> None:
        self._rounds = rounds
        self._pool = pool
        self._progress = progress
        self._comparator = Comparator()
        self._settings = settings = rounds[0]
        self._selected = chosen.selected
        self._makers = chosen.makers
        self._checks = chosen.outlines
        self._known = entries_in_force(settings.known)
        self._support: MachineSupport = find_machine_support(self._checks, no_device=settings.no_device)
        self._runnable = [check for check in self._checks if self._support.can_run(check.terms)]
        self._users_files = UsersFiles(self._checks, settings.chosen_packages().values())
        self._needing_op_library = [check for check in self._runnable if uses_built_library(check)]
        if self._needing_op_library and forbids_libraries(settings.out):
            raise MachineError(
                f"{settings.out} lies on a noexec mount, so the op library cannot be loaded from there",
                "Choose another --out.",
            )

    def run(self) -> FinishedRun:
        out = self._settings.out
        self._pool.confirm()
        self._warm_up(self._settings)
        refuse_misspelt_keys(self._runnable, self._rounds, self._pool)
        library = self._settings.library or self._build_op_library()
        locales = RunLocales(self._settings.locale, [check.terms for check in self._runnable], self._pool.cache)
        self._runnable = [check for check in self._runnable if locales.can_run(check.terms)]
        self._users_files.require_unchanged()
        with claimed(out, spare=[*self._settings.spare, *self._users_files.paths], keep_earlier=True):
            # Every round's header is written first, so that a folder that is cut short opens as unfinished.
            writers = [
                RunWriter(folder, new_header(self._selected, settings, self._known, library, self._support, locales))
                for settings, folder in zip(self._rounds, self._round_folders(), strict=True)
            ]
            runs = [writer.run for writer in writers]
            for settings, writer in zip(self._rounds, writers, strict=True):
                conclusion = self._run_round(settings, writer, library, locales)
            if len(runs) > 1:
                conclusion = self._conclude(runs)
            report = describe_conclusion(conclusion, Criteria(notes=self._settle_earlier_run(conclusion)))
            write_reports(report, out)
        self._pool.forget_failures()
        return FinishedRun(report, runs)

    def _warm_up(self, settings: Settings) -> None:
        for platform in {check.terms.platform for check in self._runnable}:
            self._pool.warm_up(settings.chosen_packages(), platform)

    def _build_op_library(self) -> OpLibrary | None:
        if not self._needing_op_library:
            return None
        cuda = any(_needs_cuda_kernels(check) for check in self._needing_op_library)
        return build_op_library(self._pool.cache, cuda=cuda)

    def _round_folders(self) -> list[Path]:
        """Where each round goes. If there are several, this also marks the run folder as a merged one."""
        out = self._settings.out.absolute()
        if len(self._rounds) == 1:
            return [out]
        return start_merge(out, len(self._rounds))

    def _settle_earlier_run(self, conclusion: Conclusion) -> list[str]:
        """Deletes the run that this one replaces, unless this one showed nothing. Returns any note on it."""
        out = self._settings.out
        checks = [check for judged in conclusion.releases for check in judged.checks.values()]
        if conclusion.standing != "nothing-proved" and any(check.verdict != "not-run" for check in checks):
            delete_earlier_run(out)
        if not is_run_folder(out / EARLIER_RUN):
            return []
        return [f"The earlier run is kept in {out / EARLIER_RUN}."]

    def _run_round(
        self, settings: Settings, writer: RunWriter, library: OpLibrary | None, locales: RunLocales
    ) -> Conclusion:
        self._warm_up(settings)
        writer.add_checks([check for make in self._makers for check in _staged(make, writer.run.folder, library)])
        self._users_files.accept_staging()

        runners = [
            BindingRunner(binding, settings, self._users_files, locales, self._pool, writer, self._progress)
            for binding in settings.bindings
        ]
        try:
            conclusion = self._observe(writer, runners)
        except BaseException as error:
            for runner in runners:
                runner.cancel()
            self._pool.abort()
            if isinstance(error, Exception):
                # A file that changed under a worker can make anything go wrong, so it takes the blame.
                self._users_files.require_unchanged()
            raise
        self._users_files.require_unchanged()
        writer.seal()
        return conclusion or self._conclude([writer.run])

    def _observe(self, writer: RunWriter, runners: Sequence[BindingRunner]) -> Conclusion | None:
        """Runs every check, and reruns those in doubt. Returns the conclusion, unless reruns have outdated it."""
        run = writer.run
        checks = [run.checks[check.id] for check in self._runnable]
        _run_in_each_binding(checks, runners)
        self._users_files.require_unchanged()

        # Judged as if finished, so that a run with nothing to repeat is judged only once.
        run.header.seal = writer.current_seal()
        conclusion = self._conclude([run])
        run.header.seal = None

        (judged,) = conclusion.releases
        doubtful = [check.evidence.check for check in judged.checks.values() if _needs_rerun(check)]
        if not doubtful:
            return conclusion
        side_by_side(partial(runner.rerun, doubtful) for runner in runners)
        return None

    def _conclude(self, runs: Sequence[StoredRun]) -> Conclusion:
        return conclude(runs, Criteria(), self._comparator)


def _staged(make: MakeChecks, folder: Path, library: OpLibrary | None) -> list[StoredCheck]:
    """The stager remembers the files that it has written, so it is let go with the checks."""
    checks = make()
    with writing(folder):
        stager = Stager(folder, library)
        return [stager.stage(check) for check in checks]


def _run_in_each_binding(checks: Sequence[StoredCheck], runners: Sequence[BindingRunner]) -> None:
    if not any(check.terms.timed for check in checks):
        side_by_side(partial(runner.run, checks) for runner in runners)
        return
    # The bindings take turns, and only once all have started, so that none is timed while another is busy.
    for runner in runners:
        runner.start(checks)
    for runner in runners:
        runner.run(checks)


def _needs_cuda_kernels(check: Check) -> bool:
    """A check of options alone runs no kernel."""
    return any(
        provider.needs_cuda_kernels and provider.platform == check.terms.platform
        for provider in providers_in(check.terms.provider)
    )


def _needs_rerun(check: JudgedCheck) -> bool:
    """Whether a rerun could show that the check is unstable. A benchmark takes too long to repeat."""
    if check.evidence.check.terms.timed:
        return False
    # Bindings that are wrong together have already repeated each other.
    return check.verdict == "differ" or (check.verdict == "wrong" and len(check.departing) == 1)
