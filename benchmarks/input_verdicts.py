"""Gives each real model's verdict from `check` with no flags, beside the true one: that from its real data."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from real_models.catalogue import RealModel, add_model_arguments, chosen_models
from timing import SCRIPTS


def verdict(model: RealModel, *flags) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "run"
        command = [SCRIPTS / "ort-parity", "check", model.path, "--out", out, *flags]
        status = subprocess.run(command, capture_output=True, check=False).returncode
        if status not in (0, 1):
            return f"exit {status}"
        checks = json.loads((out / "report.json").read_bytes())["checks"]
    return ", ".join(sorted({check["verdict"] for check in checks}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_model_arguments(parser)
    parser.add_argument("--ort-version", help="as for `check`, such as java=1.22.0")
    arguments = parser.parse_args()
    flags = ["--ort-version", arguments.ort_version] if arguments.ort_version else []
    print("| Model | Real data | Default inputs | |\n|---|---|---|---|")
    judgements = []
    for model in chosen_models(arguments):
        truth = verdict(model, *flags, "--load-inputs", *model.real_files)
        default = verdict(model, *flags)
        judgements.append(judgement(truth, default))
        print(f"| {model.name} | {truth} | {default} | {judgements[-1]} |", flush=True)
    print(f"\n{judgements.count('true')} of {len(judgements)} verdicts are true")


def judgement(truth: str, default: str) -> str:
    if default.startswith("exit") or truth.startswith("exit"):
        return "no verdict"
    if default == truth:
        return "true"
    return "false pass" if default == "match" else "false alarm"


if __name__ == "__main__":
    main()
