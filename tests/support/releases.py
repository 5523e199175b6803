"""A made-up run folder that holds one check in two releases of ONNX Runtime."""

from ort_parity.bindings import BINDINGS
from ort_parity.commands.merge import report_runs
from ort_parity.core.expectations import Tolerances
from ort_parity.judge.criteria import Demands
from support.run_folders import forge, write_run


def write_two_releases(folder):
    """1.28.0 and 1.29.0, in which every binding matches."""
    parts = []
    for version in ("1.28.0", "1.29.0"):
        part = folder.with_name(version)
        write_run(part, id=version, packages=dict.fromkeys(BINDINGS, version))
        for index in range(len(BINDINGS)):
            forge(part, f"header.runtimes.{index}.identity.ort_version", version)
        parts.append(part)
    report_runs(parts, folder, [], Tolerances(), Demands())
