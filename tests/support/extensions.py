"""onnxruntime-extensions' published packages, and a tokenizer that needs them."""

import sys

import numpy as np

from ort_parity.core.graph import case, node
from ort_parity.core.values.arrays import strings
from ort_parity.java.toolchain import find_java_home, find_maven
from ort_parity.provision.cache import Cache
from ort_parity.provision.wheels import install_wheels
from support import ROOT

NUPKG = ROOT.parent / "shared/nuget/microsoft.ml.onnxruntime.extensions.0.14.0.nupkg"
_REQUIREMENT = "onnxruntime-extensions==0.14.0"
# The newest on Maven Central.
_ARTIFACT = "com.microsoft.onnxruntime:onnxruntime-extensions:0.13.0"
_VOCABULARY = "[PAD] [UNK] [CLS] [SEP] [MASK] hello world ##s !"

TEXT = ["Hello worlds!"]
TOKENS = [2, 5, 6, 7, 8, 3]
TOKENIZER = case(
    node("BertTokenizer", "text", "ids types mask", "ai.onnx.contrib", vocab_file=_VOCABULARY.replace(" ", "\n")),
    {"text": strings(*TEXT)},
    dict.fromkeys(("ids", "types", "mask"), np.array(TOKENS)),
)


def fetch_wheel():
    def build(builder):
        # uv only installs, and this environment need not have pip.
        install_wheels(builder, ["pip"], builder.scratch / "site", failure="No pip", remedy="")
        download = [sys.executable, builder.scratch / "site/pip", "download", "--no-deps", "--only-binary=:all:"]
        builder.run([*download, "-d", builder.out, _REQUIREMENT], failure=f"No {_REQUIREMENT}", remedy="")

    return next(Cache().entry("test-whole-wheel", (_REQUIREMENT, sys.version), "", build).glob("*.whl"))


def fetch_jar():
    def build(builder):
        copy = [find_maven(Cache()), "-B", "-q", "-U", "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"]
        builder.run(
            [*copy, f"-Dartifact={_ARTIFACT}", f"-DoutputDirectory={builder.out}"],
            env={"JAVA_HOME": str(find_java_home(Cache(), needs_compiler=True))},
            failure=f"No {_ARTIFACT}",
            remedy="",
        )

    return next(Cache().entry("test-jar", _ARTIFACT, "", build).glob("*.jar"))
