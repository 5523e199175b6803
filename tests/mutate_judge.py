"""Runs mutmut on the judge, less `explain/`, in a scratch folder. Prints the survivors, and fails if too many live."""

import ast
import json
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
LEAST_KILLED = 0.95
CONFIG = """
[tool.mutmut]
source_paths = ["ort_parity"]
only_mutate = ["ort_parity/judge/*"]
do_not_mutate = ["ort_parity/judge/explain/*"]
# The laws search at random for what these tests state outright, and would slow every survivor.
pytest_add_cli_args_test_selection = ["tests/unit/judge", "--ignore=tests/unit/judge/test_laws.py"]
pytest_add_cli_args = ["-p", "no:ort_parity", "--hypothesis-profile=mutation"]

[tool.pytest.ini_options]
pythonpath = ["tests"]
addopts = "--import-mode=importlib"
"""


def undecorate_methods(path):
    """mutmut passes over decorated methods, so `@property def f` is rewritten as `def f` and `f = property(f)`."""
    tree = ast.parse(path.read_text())
    for definition in ast.walk(tree):
        if isinstance(definition, ast.ClassDef):
            for method in [each for each in definition.body if isinstance(each, ast.FunctionDef)]:
                for decorator in reversed(method.decorator_list):
                    definition.body += ast.parse(f"{method.name} = {ast.unparse(decorator)}({method.name})").body
                method.decorator_list = []
    path.write_text(ast.unparse(tree))


def lay_out(folder):
    """mutmut takes a module's name from its path, so the three source folders must be one package."""
    shutil.copytree(ROOT / "harness", folder / "ort_parity")
    for name in ("models", "customop_lib"):
        shutil.copytree(ROOT / name, folder / "ort_parity" / name)
    shutil.copytree(ROOT / "tests", folder / "tests")
    (folder / "pyproject.toml").write_text(CONFIG)
    for path in (folder / "ort_parity/judge").rglob("*.py"):
        undecorate_methods(path)


def main(folder):
    lay_out(folder)
    mutmut = [sys.executable, "-m", "mutmut"]
    for command in ("run", "export-cicd-stats", "results"):
        subprocess.run([*mutmut, command], cwd=folder, check=True)
    counts = json.loads((folder / "mutants/mutmut-cicd-stats.json").read_text())
    # A mutant that makes a test hang or crash has been noticed too.
    killed = counts["killed"] + counts["timeout"] + counts["segfault"]
    print(f"{killed} of {counts['total']} mutants died ({killed / counts['total']:.1%}).")
    print(f"To see a survivor, run `mutmut show NAME` in {folder}.")
    return 0 if killed >= LEAST_KILLED * counts["total"] else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
