"""Knowledge that belongs in one place stays there: of a binding, of a provider, and of the OS."""

import ast
import re
from fnmatch import fnmatchcase

import pytest

from ort_parity.bindings import BINDINGS
from ort_parity.providers.registry import PROVIDERS
from support import ROOT

OS_MODULES = {"fcntl", "grp", "msvcrt", "posix", "psutil", "pty", "pwd", "resource", "termios", "winreg"}
OS_ATTRIBUTE = re.compile(
    r"os\.(sched_\w+|sysconf|uname|killpg|setsid|fork|memfd_create|pidfd_open|posix_\w+)"
    r"|sys\.platform|platform\.(machine|system|libc_ver)|.*\.(mallopt|malloc_trim|prctl)"
)
OS_TEXT = re.compile(r"/(proc|sys)/.*|ldd|ldconfig|libc\.so.*")


def is_text_in(node, texts):
    return isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value in texts


def names_a_binding(node, file):
    return is_text_in(node, [binding for binding in BINDINGS if not file.startswith(f"{binding}/")])


def compares_with_a_provider(node, file):
    """Whether this is a comparison or a `match` with a provider's name, alone or in a collection, on one side."""
    if isinstance(node, ast.Match):
        patterns = [part for case in node.cases for part in ast.walk(case.pattern)]
        sides = [node.subject, *(pattern.value for pattern in patterns if isinstance(pattern, ast.MatchValue))]
    elif isinstance(node, ast.Compare):
        sides = [node.left, *node.comparators]
    else:
        return False
    # The CPU platform has the name of the CPU provider.
    if any(re.search(r"platform$", ast.unparse(side)) for side in sides):
        return False
    items = [item for side in sides for item in getattr(side, "elts", [side])]
    return any(is_text_in(item, PROVIDERS) for item in items)


def depends_on_the_os(node, file):
    match node:
        case ast.Import():
            return any(alias.name in OS_MODULES for alias in node.names)
        case ast.ImportFrom():
            imported = [f"{node.module}.{alias.name}" for alias in node.names]
            return node.module in OS_MODULES or any(map(OS_ATTRIBUTE.fullmatch, imported))
        case ast.Attribute():
            return bool(OS_ATTRIBUTE.fullmatch(f"{getattr(node.value, 'id', '')}.{node.attr}"))
        case ast.Constant(value=str()):
            return bool(OS_TEXT.fullmatch(node.value))
        case _:
            return False


# For each rule: the files whose job it is.
RULES = {names_a_binding: "bindings.py", compares_with_a_provider: "providers/*", depends_on_the_os: "host/*"}


@pytest.fixture(scope="module")
def sources():
    """Every syntax node of every source file, by the file's path in the package."""
    files = {str(path.relative_to(ROOT / "harness")): path for path in (ROOT / "harness").rglob("*.py")}
    files |= {f"models/{path.name}": path for path in (ROOT / "models").glob("*.py")}
    return {name: list(ast.walk(ast.parse(path.read_bytes()))) for name, path in files.items()}


@pytest.mark.parametrize("rule", RULES)
def test_no_other_file_breaks_the_rule(sources, rule):
    breaches = []
    for file, nodes in sources.items():
        if not fnmatchcase(file, RULES[rule]):
            breaches += [f"{file}:{node.lineno}: {ast.unparse(node)}" for node in nodes if rule(node, file)]
    assert not breaches, "\n".join(breaches)


@pytest.mark.parametrize(
    ("rule", "source", "breaks"),
    [
        (names_a_binding, "only = ('python', 'dotnet')", True),
        (names_a_binding, "Launch('java')", False),
        (compares_with_a_provider, "provider != 'cpu'", True),
        (compares_with_a_provider, "providers == {'cpu'}", True),
        (compares_with_a_provider, "'tensorrt' in chain(provider)", True),
        (compares_with_a_provider, "match name:\n case 'cuda': pass", True),
        (compares_with_a_provider, "terms.platform == 'cpu'", False),
        (compares_with_a_provider, "match platform:\n case 'cpu': pass", False),
        (depends_on_the_os, "import fcntl", True),
        (depends_on_the_os, "from os import sysconf", True),
        (depends_on_the_os, "os.sched_getaffinity(0)", True),
        (depends_on_the_os, "ctypes.CDLL(None).mallopt(1, 2)", True),
        (depends_on_the_os, "Path(f'/proc/{pid}/maps')", True),
        (depends_on_the_os, "os.environ", False),
    ],
)
def test_the_rule_sees_what_it_should(rule, source, breaks):
    assert any(rule(node, "java/recipe.py") for node in ast.walk(ast.parse(source))) == breaks
