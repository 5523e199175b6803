"""Times each command, and those whose work can grow at one size and at ten times that."""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

from timing import SCRIPTS, Contender, measure_once, medians

from ort_parity.core.graph import Graph, node
from ort_parity.core.values.value_types import TensorType

# In order: some read what earlier ones wrote.
FIXED = (
    "--help",
    "list",
    "list onnx",
    "build",
    "doctor",
    "check relu.onnx --out small",
    "run --out whole",
    "report whole --out again",
    "diff whole again",
    "known whole",
    "bench relu.onnx",
    "run -p cuda,tensorrt --no-device",
)


DUMPS = """
import sys, numpy
numbers = numpy.random.default_rng(0).random(int(sys.argv[1]), numpy.float32)
numpy.save("a.npy", numbers)
numpy.save("b.npy", numbers * 255)
"""


def save(path, nodes, type, outputs=("y",)):
    declared = TensorType(type, ("n",))
    # StringConcat needs opset 20.
    graph = Graph(nodes, {"x": declared}, dict.fromkeys(outputs, declared), opsets={"": 20})
    path.write_bytes(graph.files()["model.onnx"])


def growing(folder, times):
    outputs = [f"y{number}" for number in range(300 * times)]
    chain = [node("Sin", before, after) for before, after in zip(["x", *outputs], outputs, strict=False)]
    save(folder / "wide.onnx", chain, "float32", outputs)
    count = 4_000_000 * times
    # In another process, since a child's peak memory starts from its parent's.
    measure_once(Contender([[sys.executable, "-c", DUMPS, str(count)]]), folder)
    runs = [f"run{number}" for number in range(3 * times)]
    for run in runs:
        measure_once(command(f"run -k types/ -b python --out {run}"), folder)
    return {
        f"check, {16 * times} MB of floats": command(f"check relu.onnx --input-shapes [{count}] --iterations 1"),
        f"check, {100_000 * times:,} strings": command(
            f"check text.onnx --input-shapes [{100_000 * times}] --iterations 1"
        ),
        f"check, {len(outputs):,} outputs": command("check wide.onnx"),
        f"check, {100 * times:,} iterations": command(f"check relu.onnx --iterations {100 * times}"),
        f"diff, two dumps of {16 * times} MB": command("diff a.npy b.npy", 1),
        f"report, {len(runs)} runs": command(f"report {' '.join(runs)} --out merged"),
    }


def command(line, status=0):
    return Contender([[SCRIPTS / "ort-parity", *shlex.split(line)]], status)


def show(contenders, folder, repeats):
    for name, (seconds, megabytes) in medians(contenders, folder, repeats).items():
        print(f"{name:36} {seconds:6.2f} s {megabytes:6.0f} MB", flush=True)


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    save(folder / "relu.onnx", [node("Relu", "x", "y")], "float32")
    save(folder / "text.onnx", [node("StringConcat", "x x", "y")], "string")
    show({line: command(line) for line in FIXED}, folder, repeats)
    for times in (1, 10):
        show(growing(folder, times), folder, repeats)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
