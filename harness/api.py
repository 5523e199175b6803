"""The Python API. `ort_parity` exports `Parity` and `Result` from here."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from numbers import Integral
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from ort_parity.commands.earlier_reports import EarlierReports
from ort_parity.commands.folders import numbered_folder
from ort_parity.commands.loaded_runs import overlaps_loaded_run, supplies_named_in, supplies_named_in_suite
from ort_parity.commands.packages import wanted_packages
from ort_parity.commands.plans import Invocation, Plan, check_plan, plan_for, run_plan, write_updates
from ort_parity.commands.progress import Progress
from ort_parity.commands.saving import save_values
from ort_parity.core.values.arrays import as_plain
from ort_parity.errors import InputError, InternalError, MachineError, ParityError, WorkerExitError, choices_remedy
from ort_parity.execute.pool import WorkerPool
from ort_parity.host.shortages import shortage_behind
from ort_parity.host.streams import INTERRUPTED_STATUS
from ort_parity.judge.findings import FAILING
from ort_parity.judge.report import Report
from ort_parity.store.extracting import outputs_of
from ort_parity.store.reader import StoredRun
from ort_parity.store.records import HEADER_FILE
from ort_parity.suites.option_kinds import Switch, as_path
from ort_parity.suites.options import Given, Option, combine, located, only, read_options
from ort_parity.suites.spec import ALL_OPTIONS, MODEL_OPTIONS, RUN_OPTIONS, ModelSpec, RunSpec

if TYPE_CHECKING:
    from ort_parity.commands.update.updating import Update

PathLike: TypeAlias = str | os.PathLike[str]


class Result:
    """What one call found. True only if something was compared and all of it passed."""

    def __init__(
        self, report: Report, folder: Path, runs: Sequence[StoredRun], updates: "Sequence[Update]" = ()
    ) -> None:
        self.report = report
        self.folder = folder
        # After `update_outputs=True`: what became of each model's expected outputs.
        self.updates = list(updates)
        self._run = runs[0]

    def __bool__(self) -> bool:
        return self.report.passed and all(update.outcome != "refused" for update in self.updates)

    def __repr__(self) -> str:
        # pytest prints this for a failed `assert result`.
        failures = [finding.summary for finding in self.report.checks if finding.verdict in FAILING]
        failures += [str(update) for update in self.updates if update.outcome == "refused"]
        return f"<{failures[0] if failures else self.report.answer}>"

    @property
    def verdicts(self) -> dict[str, str]:
        """Each check's verdict by its id, which is followed by the release where a suite ran several."""
        return {f"{finding.id} {finding.release}".strip(): finding.verdict for finding in self.report.checks}

    def explain(self) -> str:
        """What went wrong, as the command line would print it."""
        from ort_parity.report.terminal import report_text

        text = report_text(self.report, self.folder)
        text += "".join(f"{update}\n" for update in self.updates)
        if not self._is_still_stored():
            text += f"The files in {self.folder} are no longer this run's.\n"
        return text

    def assert_parity(self) -> None:
        """Raises AssertionError, with the explanation, unless the result is true."""
        __tracebackhide__ = True
        if not self:
            raise AssertionError(f"{self.report.answer}\n\n{self.explain()}")

    def outputs(self, binding: str, iteration: int = 0) -> dict[str, Any]:
        """What one binding gave in the first check: arrays, or lists, dicts and None."""
        if not self._is_still_stored():
            raise InputError(
                f"This result's run in {self.folder} has since been replaced or removed",
                "Give each call an `out` of its own, or none.",
            )
        by_binding = outputs_of(self._run, next(iter(self._run.checks.values())))
        if not isinstance(binding, str) or binding not in by_binding:
            raise InputError(f"There are no outputs from {binding!r}", choices_remedy(str(binding), by_binding))
        iterations = by_binding[binding]
        if not isinstance(iteration, Integral) or not -len(iterations) <= iteration < len(iterations):
            raise InputError(f"There is no iteration {iteration!r}", f"Give 0 to {len(iterations) - 1}.")
        return {name: as_plain(data) for name, data in iterations[iteration].items()}

    def _is_still_stored(self) -> bool:
        try:
            header = (self._run.folder / HEADER_FILE).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return False
        return self._run.header.id.encode() in header


class Parity:
    """Runs checks on workers that stay warm until it is closed. Use it from one thread at a time.

    Its keywords, and those of its methods, are the flags of `ort-parity check` under the names that a suite gives
    them. Those given here hold for every call, but for `out`: each call gets a numbered run folder inside that.
    """

    def __init__(self, **options: Any) -> None:
        self._options = _read_keywords(options, RUN_OPTIONS)
        spec = RunSpec(**self._options)
        # Refuses a bad package now, and not at each call.
        wanted_packages(spec.ort_version, spec.packages, spec.native)
        self._out = spec.out
        self._is_closed = False
        self._pool = WorkerPool(keep_warm=True)
        self._pool.confirm()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if isinstance(error, KeyboardInterrupt):
            self._kill_workers()
            return
        try:
            self.close()
        except Exception as fault:
            # `sys.exit(0)` is no failure, and prints no note.
            is_clean_exit = isinstance(error, SystemExit) and not error.code
            if error is None or is_clean_exit:
                raise
            error.add_note(str(fault))

    def close(self) -> None:
        """Lets the workers exit as programs would. Raises WorkerExitError if one crashed or hung doing so."""
        __tracebackhide__ = True
        if self._is_closed:
            return
        try:
            faults = self._pool.finish()
        finally:
            self._kill_workers()
        if faults:
            sentences = ". ".join(fault.rstrip(".") for fault in faults)
            raise WorkerExitError(sentences, "A program that ran the same checks would fail as it exits.")

    def check(self, model: PathLike, **options: Any) -> Result:
        """Runs one model, as `ort-parity check` does. Raises InputError where that exits with 2 before running."""

        def make_plan(invocation: Invocation) -> Plan:
            with located("Argument model"):
                path = as_path(model, Path())
            return check_plan(ModelSpec(path, **only(invocation.options, MODEL_OPTIONS)), invocation)

        return self._call(make_plan, options, ALL_OPTIONS)

    def run(self, suite: PathLike | None = None, *, update_outputs: bool = False, **options: Any) -> Result:
        """Runs a suite, `"onnx"` or by default the bundled checks, as `ort-parity run` does. `select` is its -k."""

        def make_plan(invocation: Invocation) -> Plan:
            with located("Argument update_outputs"):
                invocation = replace(invocation, updates_outputs=Switch().convert(update_outputs, Path()))
            if suite is None:
                return plan_for(None, invocation)
            with located("Argument suite"):
                as_path(suite, Path())
            return plan_for(os.fsdecode(suite), invocation)

        return self._call(make_plan, options, RUN_OPTIONS, suite)

    def _call(
        self,
        make_plan: Callable[[Invocation], Plan],
        keywords: Mapping[str, Any],
        accepted: Mapping[str, Option],
        suite: PathLike | None = None,
    ) -> Result:
        # Read first, so that the earlier report there is replaced even if another keyword is refused.
        out = _read_keywords({"out": keywords.get("out")}, accepted).get("out")
        with _reporting_failure(EarlierReports([out] if out else [], partial(_is_loaded_from, keywords, suite))):
            if self._is_closed:
                raise InputError("This Parity has been closed", "Make a new one.")
            options = combine(self._options, _read_keywords(keywords, accepted), accepted)
            with nullcontext(out) if out else numbered_folder(self._out) as folder:
                plan = make_plan(Invocation({**options, "out": folder}))
                outcome = run_plan(plan, self._pool, Progress())
            save_values(plan.models, outcome.runs[0])
            updates = list(write_updates(plan, outcome))
        return Result(outcome.report, folder, outcome.runs, updates)

    def _kill_workers(self) -> None:
        self._is_closed = True
        self._pool.close()


def _read_keywords(keywords: Mapping[str, Any], accepted: Mapping[str, Option]) -> Given:
    return read_options(keywords, accepted, Path(), "Argument ")


def _is_loaded_from(keywords: Mapping[str, Any], suite: object, folder: Path) -> bool:
    """Whether the call loads values from a run in that folder, whose reports must then stay."""
    supplies = list(supplies_named_in(keywords, Path()))
    if isinstance(suite, str | os.PathLike):
        supplies += supplies_named_in_suite(Path(os.path.expanduser(suite)))  # noqa: PTH111 (Path may raise)
    return overlaps_loaded_run(folder, supplies)


@contextmanager
def _reporting_failure(earlier_reports: EarlierReports) -> Iterator[None]:
    """If the block fails, leaves no earlier report standing, and blames any shortage on the machine."""
    try:
        yield
    except KeyboardInterrupt:
        earlier_reports.replace("The run was interrupted.", INTERRUPTED_STATUS)
        raise
    except Exception as error:
        shortage = None if isinstance(error, MachineError) else shortage_behind(error)
        blamed = shortage or error
        earlier_reports.replace(str(blamed), blamed.status if isinstance(blamed, ParityError) else InternalError.status)
        if shortage:
            raise shortage from error
        raise
