"""Runs a stored check again, with another model in place of its own."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from ort_parity.commands.packages import wanted_packages
from ort_parity.commands.progress import Progress
from ort_parity.commands.repro.check_to_show import CheckToShow
from ort_parity.commands.repro.locale_commands import locale_settings
from ort_parity.commands.repro.plain_steps import plain_steps
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import Settings
from ort_parity.core import labels, steps
from ort_parity.core.check import Check
from ort_parity.core.files import File, UserFile
from ort_parity.core.model_facts import ModelFacts
from ort_parity.core.values.data import Data
from ort_parity.execute.pool import WorkerPool

# The times come from a record, so they are held within reason.
_SHORTEST_TIMEOUT = 1.0
_LONGEST_TIMEOUT = 24 * 3600.0


class Rerunner:
    """Reruns one check with its own libraries, options and packages, each time into a new scratch folder."""

    def __init__(
        self, original: CheckToShow, user_files: Mapping[str, UserFile], scratch: Path, pool: WorkerPool
    ) -> None:
        self._original = original
        self._user_files = user_files
        self._scratch = scratch
        self._pool = pool
        self._count = 0

    def run_everywhere(self, model: File, feed: dict[str, Data]) -> CheckToShow:
        """Runs the model in every binding, and on poisoned memory too if the fault needs that to show."""
        first, *later = self._sessions(model, feed)
        if later and steps.PoisonMemory() in later[-1] and self._needs_poisoned_memory():
            return self._run([*first, *later[-1]], self._original.run.header.bindings)
        return self._run(first, self._original.run.header.bindings)

    def run_in(self, binding: str, model: File, feed: dict[str, Data]) -> CheckToShow:
        """Runs the model in one binding, in one session, by the usual route, which can give any kind of value."""
        first = self._sessions(model, feed)[0]
        planned = [replace(step, route="usual") if isinstance(step, steps.Run) else step for step in first]
        return self._run(planned, [binding])

    def _run(self, planned: list[steps.Step], bindings: Sequence[str]) -> CheckToShow:
        run, check, _ = self._original
        self._count += 1
        terms = replace(check.terms, producers={}, generated_inputs=False, model=ModelFacts())
        packages = wanted_packages(run.header.packages, {})
        # A locale that is a mixture of several cannot be asked for, and is left to the environment.
        locale = locale_settings(run, check).get("LC_ALL", "")
        out = self._scratch / str(self._count)
        settings = Settings(out, bindings, packages, timeout=self._timeout(), locale=locale)
        report, (rerun,) = run_checks([Check(check.id, planned, terms=terms)], [settings], self._pool, Progress())
        return CheckToShow(rerun, rerun.checks[check.id], report.checks[0])

    def _timeout(self) -> float:
        observations = self._original.finding.bindings.values()
        slowest = max(observation.seconds for observation in observations)
        # Where the fault is a hang, the slowest time is the original run's own timeout.
        has_hung = any(observation.outcome == "timeout" for observation in observations)
        timeout = slowest if has_hung else 60 + 10 * slowest
        return min(max(timeout, _SHORTEST_TIMEOUT), _LONGEST_TIMEOUT)

    def _sessions(self, model: File, feed: dict[str, Data]) -> list[list[steps.Step]]:
        """The steps of each of the check's sessions, changed to open this model and run it once by the same routes."""
        sessions: list[list[steps.Step]] = [[]]
        for step in plain_steps(self._original.check):
            if isinstance(step, steps.NewOptions):
                sessions.append([])
            session = sessions[-1]
            if isinstance(step, steps.RegisterLibrary):
                library = self._user_files[step.library]
                session.append(steps.RegisterLibrary(library, python_symbols=step.python_symbols, only=step.only))
            elif isinstance(step, steps.OpenSession):
                session.append(steps.OpenSession(model, step.source, only=step.only))
            elif isinstance(step, steps.Run):
                # Bindings that take different routes each have a step of their own.
                if not any(isinstance(earlier, steps.Run) and earlier.only == step.only for earlier in session):
                    label = labels.POISONED if steps.PoisonMemory() in session else ""
                    session.append(steps.Run(feed, label=label, route=step.route, only=step.only))
            elif not isinstance(step, steps.Close):
                session.append(step)
        # That session's model is a variant which only the whole model has.
        return [session for session in sessions if steps.Read(in_pairs=True) not in session]

    def _needs_poisoned_memory(self) -> bool:
        finding = self._original.finding
        only_when_poisoned = all(difference.name.startswith(labels.POISONED) for difference in finding.differences)
        return only_when_poisoned or finding.verdict == "unstable"
