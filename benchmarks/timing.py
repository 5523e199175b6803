"""Times whole commands, interleaved so that a busy moment on the machine falls on all of them alike."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

SCRIPTS = Path(sys.executable).parent


class Measure(NamedTuple):
    seconds: float
    # Of the largest single process.
    peak_megabytes: float


class Contender(NamedTuple):
    # Started together.
    commands: list[list[str | Path]]
    status: int = 0


def measure_once(contender: Contender, cwd: Path) -> Measure:
    log = cwd / "output.log"
    with log.open("wb") as output:
        started = time.perf_counter()
        running = [subprocess.Popen(command, cwd=cwd, stdout=output, stderr=output) for command in contender.commands]
        ended = [os.wait4(process.pid, 0) for process in running]
        seconds = time.perf_counter() - started
    if any(os.waitstatus_to_exitcode(status) != contender.status for _, status, _ in ended):
        sys.exit(f"{contender.commands} did not exit with {contender.status}:\n{log.read_text()[-2000:]}")
    return Measure(seconds, max(usage.ru_maxrss for _, _, usage in ended) / 1024)


def medians(contenders: dict[str, Contender], cwd: Path, repeats: int) -> dict[str, Measure]:
    """The first round only warms the caches."""
    rounds = [{name: measure_once(each, cwd) for name, each in contenders.items()} for _ in range(repeats + 1)][1:]
    return {
        name: Measure(*map(statistics.median, zip(*(each[name] for each in rounds), strict=True)))
        for name in contenders
    }


def print_results(work: str, results: dict[str, Measure]) -> None:
    for name, (seconds, megabytes) in results.items():
        ratio = seconds / results["ort-parity"].seconds
        print(f"{work:14} {name:14} {seconds:6.2f} s {megabytes:6.0f} MB {ratio:6.2f}x ort-parity's time", flush=True)
