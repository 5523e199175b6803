"""Times `ort-parity check` beside Polygraphy with three ONNX Runtime runners, and beside three bare bindings."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import onnx
from huggingface_hub import hf_hub_download
from timing import SCRIPTS, Contender, medians, print_results

from ort_parity.commands.packages import wanted_packages
from ort_parity.core.graph import Graph, node
from ort_parity.core.values.value_types import TensorType
from ort_parity.execute.recipes import recipe
from ort_parity.provision.cache import Cache

TOKENS = dict.fromkeys(("input_ids", "attention_mask", "token_type_ids"), ("int64", [8, 128]))
LARGE = {"x": ("float32", [64, 1024, 1024])}


def save(nodes, path):
    type = TensorType("float32", ("a", "b", "c"))
    path.write_bytes(Graph(nodes, {"x": type}, {"y": type}).files()["model.onnx"])
    return path


def save_differing(path):
    """A Relu plus one random row. Dropout draws anew in every session, so Polygraphy's runners differ too.

    Its seed is left to the function's caller, so ort-parity adds none. ONNX Runtime keeps it only for its mask.
    """
    text = """<ir_version: 10, opset_import: ["": 22, "local": 1]>
        g (float[a,b,c] x) => (float[a,b,c] y) {
            size = Constant<value = int64[1] {1024}>()
            row = ConstantOfShape<value = float[1] {1}>(size)
            noise = local.Noise(row)
            positive = Relu(x)
            y = Add(positive, noise)
        }
        <domain: "local", opset_import: ["": 22]>
        Noise <seed> (row) => (noise) {
            ratio = Constant<value = float {0.5}>()
            training = Constant<value = bool {1}>()
            kept, mask = Dropout<seed: int = @seed>(row, ratio, training)
            noise = Cast<to = 1>(mask)
        }"""
    onnx.save(onnx.parser.parse_model(text), path)
    return path


def contenders(model, inputs, every_tensor=False, status=0, bare=True):
    flags = ["--onnx-outputs", "*"] if every_tensor else []
    shapes = ["--input-shapes", *(f"{name}:{shape}".replace(" ", "") for name, (_, shape) in inputs.items())]
    # Both run one set of inputs, from the same range.
    flags += [*shapes, "--val-range", "[0,1]", "--iterations", "1"]
    polygraphy = [SCRIPTS / "polygraphy", "run", model, *["--onnxrt"] * 3, *flags]
    found = {
        "ort-parity": Contender([[SCRIPTS / "ort-parity", "check", model, *flags]], status),
        "Polygraphy": Contender([polygraphy], status),
    }
    if bare:
        script = [sys.executable, Path(__file__).with_name("bare_binding.py").resolve()]
        launches = [recipe(name).provision(each, Cache()) for name, each in wanted_packages({}, {}).items()]
        found["bare bindings"] = Contender(
            [[*script, each.binding, json.dumps(each.settings), model, json.dumps(inputs)] for each in launches]
        )
    return found


def main():
    def minilm():
        return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")

    works = {
        "minilm": lambda: contenders(minilm(), TOKENS),
        "minilm-all": lambda: contenders(minilm(), TOKENS, every_tensor=True, bare=False),
        "relu": lambda: contenders(save([node("Relu", "x", "y")], folder / "relu.onnx"), LARGE),
        "differing": lambda: contenders(save_differing(folder / "noisy.onnx"), LARGE, status=1, bare=False),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", default=list(works), help=", ".join(works))
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    os.environ.update(ORT_DISABLE_TELEMETRY="1", DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for work in arguments.works:
            print_results(work, medians(works[work](), folder, arguments.repeats))


if __name__ == "__main__":
    main()
