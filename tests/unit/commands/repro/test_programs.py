"""What the programs and the README hold. tests/integration/test_plain_programs.py runs them."""

import ast
import builtins
from dataclasses import replace

import pytest

from ort_parity.catalogue.families import bundled_checks
from ort_parity.commands.repro.check_to_show import CheckToShow
from ort_parity.commands.repro.rendering import write_programs
from ort_parity.core import steps
from ort_parity.core.check import Terms
from ort_parity.core.expectations import Expected
from ort_parity.core.files import Content
from ort_parity.judge.findings import Finding
from ort_parity.store.reader import open_runs
from support.plain.batch import SOURCES
from support.run_folders import adding_case, adding_check, forge, write_run

FINDING = Finding(id="a check", verdict="match", summary="", bindings={}, provider="cpu")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ORT_PARITY_CACHE", str(tmp_path / "cache"))


def written(run, check, folder):
    """The README, and by binding the program."""
    folder.mkdir()
    write_programs(CheckToShow(run, check, FINDING), {}, "", folder)
    files = {"README": "README.md", **SOURCES}
    return {name: (folder / path).read_text() for name, path in files.items() if (folder / path).exists()}


@pytest.fixture
def report(tmp_path):
    def report(check, forged=(), **header):
        write_run(tmp_path / "run", check, **header)
        for path, value in dict(forged).items():
            forge(tmp_path / "run", path, value)
        (run,) = open_runs(tmp_path / "run")
        return written(run, run.checks[check.id], tmp_path / "bug")

    return report


def names_in(program):
    """Those that it defines at its top level, those that it defines anywhere, and those that it uses."""
    tree = ast.parse(program)
    top_level = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    top_level |= {node.asname or node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    defined = top_level | {node.id for node in names if isinstance(node.ctx, ast.Store)}
    defined |= {getattr(node, field, None) for node in ast.walk(tree) for field in ("name", "arg")}
    return top_level, defined, {node.id for node in names if isinstance(node.ctx, ast.Load)}


def test_a_python_program_has_just_the_imports_and_helpers_that_it_uses(tmp_path):
    # One for each combination of steps, which is enough to reach every helper of a route.
    by_steps = {}
    for check in bundled_checks(["cpu", "cuda", "tensorrt"]):
        routes = frozenset((type(step), getattr(step, "route", ""), getattr(step, "what", "")) for step in check.steps)
        by_steps[routes] = replace(check, terms=Terms(), expect=Expected(check.expect.values))
    run = write_run(tmp_path / "run", *by_steps.values()).run
    for number, check in enumerate(run.checks.values()):
        top_level, defined, used = names_in(written(run, check, tmp_path / str(number))["python"])
        assert top_level - used == set(), check.id
        assert used - defined - set(dir(builtins)) == set(), check.id


def test_a_check_of_numbers_has_no_code_for_other_values(report):
    programs = report(adding_check(steps.SetOption("test.key", "readStrings( ReadStrings( read_strings(")))
    for binding in SOURCES:
        code = programs[binding].replace("readStrings( ReadStrings( read_strings(", "").lower()
        assert [word for word in ("strings", "sequence", "sparse", "thread", "profile") if word in code] == []


def test_each_program_has_only_its_own_steps(report):
    library = steps.RegisterLibrary(Content("for-java.so", b"a library"), only=("java",))
    programs = report(adding_check(library, steps.SetOption("not.for.java", "1", only=("python", "dotnet"))))
    assert [binding for binding in SOURCES if "for-java.so" in programs[binding]] == ["java"]
    assert [binding for binding in SOURCES if "not.for.java" in programs[binding]] == ["python", "dotnet"]


def test_a_binding_that_sits_the_check_out_has_no_program(report):
    programs = report(replace(adding_check(), terms=Terms(only=("python", "dotnet"))))
    assert list(programs) == ["README", "python", "dotnet"]
    assert "no program for Java" in programs["README"] and "mvn" not in programs["README"]


def test_a_program_ends_where_its_binding_has_no_api(report):
    case = adding_case()
    check = replace(adding_check(), steps=[steps.OpenSession(case.model), steps.Run(case.inputs, route="io-binding")])
    programs = report(check)
    assert 'throw new UnsupportedOperationException("OrtSession has no IO binding");\n  }' in programs["java"]
    assert "io_binding()" in programs["python"] and "CreateIoBinding()" in programs["dotnet"]


@pytest.mark.parametrize(
    ("of_the_run", "terms", "settings", "made"),
    [
        ("", Terms(), "", []),
        ("C.UTF-8", Terms(), "LC_ALL=C.UTF-8 ", []),
        ("de_DE.utf8", Terms(), "LC_ALL=de_DE.utf8 ", ["-i de_DE -f UTF-8 locales/de_DE.utf8"]),
        ("C", Terms(locale="tr_TR.UTF-8"), "LC_ALL=tr_TR.UTF-8 ", ["-i tr_TR -f UTF-8 locales/tr_TR.UTF-8"]),
        (
            "C",
            Terms(named_locales=("en_US.UTF-8", "a_b; exit")),
            "LC_ALL=C ",
            ["-i en_US -f UTF-8 locales/en_US.UTF-8"],
        ),
        (
            "LANG=C;LC_NUMERIC=fr_FR.UTF-8",
            Terms(),
            "LC_ALL= LANG=C LC_NUMERIC=fr_FR.UTF-8 ",
            ["-i fr_FR -f UTF-8 locales/fr_FR.UTF-8"],
        ),
    ],
)
def test_the_readme_sets_the_locale_and_says_how_to_get_it(report, of_the_run, terms, settings, made):
    lines = report(replace(adding_check(), terms=terms), locale=of_the_run)["README"].splitlines()
    assert [line.partition("mvn -q")[0] for line in lines if "mvn -q" in line] == [settings]
    assert [line.removeprefix("localedef ") for line in lines if line.startswith("localedef")] == made
