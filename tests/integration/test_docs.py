"""The docs' own commands and files, run as a reader would, and the pages that are generated."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ort_parity.core.graph import Graph, node
from ort_parity.core.values.value_types import TensorType
from ort_parity.errors import MachineError
from ort_parity.host.nvidia import find_gpu
from ort_parity.provision.cache import Cache
from ort_parity.provision.compiler import find_compiler
from support import ROOT, save, unary_case

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/*/README.md")]
# `shell` blocks install or test the project itself, or make a bundle: .ci/run and test_bundle.py do those.
BLOCK = re.compile(r"^(<!-- needs a GPU -->\n)?```(sh|toml|python|text)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name_of(page):
    return str(page.relative_to(ROOT))


def give_the_reader_files(folder, op_library):
    type = TensorType("float32", ("batch", 3, "height", "width"))
    nodes = [node("Relu", "image", "positive"), node("Sqrt", "positive", "scores")]
    save(Graph(nodes, {"image": type}, {"scores": type}), folder / "model.onnx")
    save(unary_case("Identity", "uint32"), folder / "counts.onnx")
    shutil.copy(op_library.path(), folder / "my_ops.so")
    image = np.linspace(0, 1, 192, dtype=np.float32).reshape(1, 3, 8, 8)
    np.save(folder / "image.npy", image)
    np.save(folder / "scores.npy", np.sqrt(image))
    np.save(folder / "from_dotnet.npy", image[:, ::-1])
    image.astype(">f4").tofile(folder / "from_java.bin")


def has_gpu():
    try:
        return bool(find_gpu())
    except MachineError:
        return False


@pytest.mark.parametrize("page", [page for page in PAGES if "```sh\n" in page.read_text()], ids=name_of)
def test_a_pages_commands_do_what_it_says(page, bindings, op_library, request, require_versions, tmp_path):
    text = page.read_text()
    if "--no-device" in text:
        request.getfixturevalue("gpu_packages")
    for version in re.findall(r"^ort-parity .*--ort-version (\d\S+)", text, re.MULTILINE):
        require_versions({"python": version, "dotnet": version})
    if "examples" in page.parts:
        shutil.copytree(page.parent, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build"))
    else:
        give_the_reader_files(tmp_path, op_library)
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "CXX": str(find_compiler(Cache()).path),
    }
    printed = None
    for needs_gpu, language, body in BLOCK.findall(text):
        if language == "text":
            assert [line for line in body.splitlines() if line.removesuffix("...") not in printed] == []
        elif language != "sh" and (named := re.match(r"# (\S+)\n", body)):
            (tmp_path / named[1]).write_text(body)
        elif language == "python":
            subprocess.run([sys.executable, "-c", body], cwd=tmp_path, check=True)
        elif not (needs_gpu and has_gpu()):
            for line in body.splitlines():
                done = subprocess.run(["bash", "-c", line], cwd=tmp_path, env=env, capture_output=True, text=True)
                status = re.search(r"# exits with (\d)", line)
                printed = done.stdout
                assert done.returncode == (3 if needs_gpu else int(status[1]) if status else 0), (line, done)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor and target.is_file() else []
        anchors = {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
        if not target.exists() or (anchor and anchor not in anchors):
            broken.append((path, anchor))
    assert broken == []


def test_the_generated_pages_are_in_step(tmp_path):
    shutil.copy(ROOT / "docs/generate.py", tmp_path)
    subprocess.run([sys.executable, tmp_path / "generate.py"], check=True)
    for name in ("binding-differences.md", "report.schema.json"):
        assert (tmp_path / name).read_text() == (ROOT / "docs" / name).read_text(), "run `python docs/generate.py`"
