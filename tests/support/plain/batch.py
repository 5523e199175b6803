"""Many bug reports' programs, built at once and run in as few plain processes as is safe."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from ort_parity.commands.repro.check_to_show import CheckToShow
from ort_parity.commands.repro.rendering import write_programs
from ort_parity.commands.repro.user_files import NamedFiles, approved_files
from ort_parity.dotnet.toolchain import DOTNET_ENV
from ort_parity.java.toolchain import find_java_home
from ort_parity.judge.conclusion import judge
from ort_parity.judge.criteria import Criteria
from ort_parity.provision.cache import Cache
from ort_parity.provision.locales import locale_variables
from support import BINDINGS

HERE = Path(__file__).parent
SOURCES = {"python": "python/repro.py", "java": "java/src/main/java/Repro.java", "dotnet": "dotnet/Program.cs"}
COMMANDS = {"python": "python python/", "java": "mvn ", "dotnet": "dotnet run"}
# A string literal that names one of a report's files.
REPORT_PATH = re.compile(r'"(\./)?(?=(model|library|inputs)(-\d+)?/)')
TIMEOUT = 300
NEEDED_VARIABLES = {"LD_LIBRARY_PATH", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"}


class Ending(NamedTuple):
    """What a program printed, and whether a signal ended it."""

    printed: str
    crashed: bool


def first_observations(run, id):
    """By binding. Any later one is a rerun."""
    return {line.binding: line.observation for line in reversed(run.lines.get(id, ()))}


class Batch:
    """The bug report of each check of some runs. Those that need a GPU are at least compiled.

    All programs run from the folder `reports`, so each path in one gains its report's number. That, and a package or
    namespace, is all that is changed.
    """

    def __init__(self, runs, launches, folder):
        self.launches = launches
        self.folder = folder
        self.reports = folder / "reports"
        # By id.
        self.numbers = {}
        self.checks = {}
        self.findings = {}
        for run in runs:
            for finding in judge([run], Criteria()).checks:
                self._add(CheckToShow(run, run.checks[finding.id], finding))

    def _add(self, judged):
        id = judged.check.id
        self.numbers[id] = len(self.numbers)
        self.checks[id], self.findings[id] = judged.check, judged.finding
        self.report(id).mkdir(parents=True)
        write_programs(judged, approved_files(judged.run, judged.check, NamedFiles()), "", self.report(id))
        # A library that is registered by its bare name lies in the working folder.
        for library in self.report(id).glob("*.so"):
            shutil.copy(library, self.reports)

    def report(self, id):
        return self.reports / str(self.numbers[id])

    def source(self, id, binding):
        return self.report(id) / SOURCES[binding]

    def build(self):
        with ThreadPoolExecutor() as executor:
            builds = [executor.submit(build) for build in (self._build_python, self._build_java, self._build_dotnet)]
        self.commands = dict(zip(BINDINGS, (build.result() for build in builds), strict=True))

    def endings(self, run):
        """By check and binding: how each program ends in the run's locale, for all that the run's workers took."""
        locale = run.header.locale
        jobs = []
        for binding in BINDINGS:
            observed = {id: first_observations(run, id).get(binding) for id in run.checks}
            taken = [id for id, observation in observed.items() if observation and observation.outcome != "not-run"]
            alone = [id for id in taken if observed[id].outcome == "crash" or self._needs_own_process(id, binding)]
            # The longest first.
            jobs.insert(0, (binding, [id for id in taken if id not in alone], locale))
            jobs += [(binding, [id], locale) for id in alone]
        with ThreadPoolExecutor(min(4, os.cpu_count())) as executor:
            results = list(executor.map(lambda job: self._run_all(*job), jobs))
        return {key: ending for result in results for key, ending in result.items()}

    def _needs_own_process(self, id, binding):
        terms = self.checks[id].terms
        has_own_variables = self._variables(id, binding).keys() - {"LC_ALL"}
        return terms.fresh_process or terms.locale or terms.named_locales or has_own_variables

    def _variables(self, id, binding):
        """Those that the README's command sets."""
        lines = (self.report(id) / "README.md").read_text().splitlines()
        (settings,) = [line.partition(COMMANDS[binding])[0] for line in lines if self._is_command(line, binding)]
        words = shlex.split(settings.replace("LD_PRELOAD=", f"LD_PRELOAD={self.numbers[id]}/"))
        return dict(word.split("=", 1) for word in words)

    @staticmethod
    def _is_command(line, binding):
        return re.match(rf"([A-Z_]+=\S* )*{COMMANDS[binding]}", line)

    def _run_all(self, binding, ids, locale):
        """After a crash, those that are left get a new process."""
        endings = {}
        while len(endings) < len(ids):
            endings |= self._run_process(binding, ids[len(endings) :], locale)
        return {(id, binding): ending for id, ending in endings.items()}

    def _run_process(self, binding, ids, locale):
        terms = self.checks[ids[0]].terms
        launch = self.launches[binding]
        own = self._variables(ids[0], binding)
        if terms.locale:
            locale = own["LC_ALL"]
        # Of the worker's variables, only those without which no program would start. Its tuning is left out.
        needed = {name: launch.env[name] for name in launch.env.keys() & NEEDED_VARIABLES}
        env = os.environ | needed | own | locale_variables(locale, terms.named_locales, Cache())
        env |= {"ORT_DISABLE_TELEMETRY": "1", "PYTHONPATH": launch.settings.get("site", "")}
        # A worker keeps the C library's own messages in English on purpose, where a plain JVM's are translated.
        env["LANGUAGE"] = "en"
        command = [*self.commands[binding], *(str(self.numbers[id]) for id in ids)]
        done = subprocess.run(command, cwd=self.reports, env=env, capture_output=True, timeout=TIMEOUT)
        _, *printed = re.split(r"^=== \d+\n", done.stdout.decode(errors="replace"), flags=re.MULTILINE)
        assert printed and done.returncode <= 0, done
        endings = {id: Ending(text, False) for id, text in zip(ids, printed, strict=False)}
        endings[ids[len(printed) - 1]] = Ending(printed[-1], done.returncode < 0)
        return endings

    def _gather(self, binding, name, heading):
        """Copies the binding's programs into a folder of its own, and returns their numbers."""
        numbers = []
        for id, number in self.numbers.items():
            if self.source(id, binding).exists():
                numbers.append(number)
                target = self.folder / binding / name.format(number)
                target.parent.mkdir(parents=True, exist_ok=True)
                code = REPORT_PATH.sub(rf'"\g<1>{number}/', self.source(id, binding).read_text())
                target.write_text(heading.format(number) + code)
        return numbers

    def _build_python(self):
        self._gather("python", "p{}.py", "")
        return [sys.executable, "-P", HERE / "driver.py"]

    def _build_java(self):
        folder, settings = self.folder / "java", self.launches["java"].settings
        numbers = self._gather("java", "p{}/Repro.java", "package p{}; ")
        cases = "".join(f"case {number}: p{number}.Repro.main(new String[0]); break;\n" for number in numbers)
        (folder / "Programs.java").write_text(
            f"class Programs {{ static void run(int number) throws Exception {{ switch (number) {{\n{cases}}} }} }}"
        )
        class_path = f"{settings['package']}/classes.jar:{folder}"
        javac = find_java_home(Cache(), needs_compiler=True) / "bin/javac"
        quick = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none"]
        sources = [HERE / "Driver.java", *(path.relative_to(folder) for path in folder.rglob("*.java"))]
        _compile([javac, *quick, "--release", "11", "-cp", class_path, "-d", folder, *sources], folder)
        java = Path(settings["jvm"]).parents[2] / "bin/java"
        return [java, f"-Donnxruntime.native.path={settings['native']}", "-cp", class_path, "Driver"]

    def _build_dotnet(self):
        folder, launch = self.folder / "dotnet", self.launches["dotnet"]
        numbers = self._gather("dotnet", "P{}.cs", "namespace P{}; ")
        cases = "".join(f"case {number}: P{number}.Program.Main(); break;\n" for number in numbers)
        (folder / "Programs.cs").write_text(
            f"static class Programs {{ public static void Run(int number) {{ switch (number) {{\n{cases}}} }} }}"
        )
        shutil.copy(HERE / "Driver.cs", folder)
        # The managed code is the same in every package, and the native libraries are then replaced by the worker's.
        project = next(self.reports.glob("*/dotnet/Repro.csproj")).read_text()
        (folder / "Repro.csproj").write_text(project.replace(".Gpu.Linux", ""))
        dotnet = Path(launch.settings["root"], "dotnet")
        properties = ["StartupObject=Driver", "RunAnalyzers=false", "DebugType=none", "TreatWarningsAsErrors=true"]
        options = ["--disable-build-servers", "-o", "out", *(f"-p:{each}" for each in properties)]
        _compile([dotnet, "build", *options], folder)
        for library in Path(launch.native).glob("libonnxruntime*.so"):
            (folder / "out" / library.name).unlink(missing_ok=True)
            (folder / "out" / library.name).symlink_to(library)
        return [dotnet, folder / "out/Repro.dll"]


def _compile(command, folder):
    done = subprocess.run(command, cwd=folder, env=os.environ | DOTNET_ENV, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[:6000]
