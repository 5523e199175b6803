"""`ort-parity init`: drafts a suite for some models."""

import argparse
import shlex
from dataclasses import replace
from pathlib import Path

from ort_parity.cli import flags
from ort_parity.commands.drafting import draft_suite
from ort_parity.core.wording import counted
from ort_parity.errors import listing
from ort_parity.report.text import one_line
from ort_parity.suites.option_kinds import OnePath, as_path
from ort_parity.suites.options import Option, located
from ort_parity.suites.spec import MODEL_OPTIONS

_OUT = Option(
    ("--out",),
    OnePath(),
    help="the suite to write, which must not exist yet (default: %(default)s)",
    group="the suite",
    metavar="FILE",
    default=Path("suite.toml"),
    key="out",
)
_LIBRARY = replace(
    MODEL_OPTIONS["libraries"], group="the suite", help="an op library for the models that have custom ops; repeatable"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's flags."""
    parser.add_argument("paths", nargs="+", metavar="PATH", help="an ONNX model, or a folder to search for .onnx files")
    flags.add_grouped_flags(parser, [_OUT, _LIBRARY])


def execute(arguments: argparse.Namespace) -> int:
    """Prints what was written, and the command that comes next."""
    with located("Argument PATH"):
        paths = [as_path(path, Path()) for path in arguments.paths]
    draft = draft_suite(paths, arguments.out, arguments.libraries)
    print(one_line(f"Wrote {arguments.out}, with {counted(len(draft.names), 'model')}: {listing(draft.names, 12)}."))
    for note in draft.notes:
        print(one_line(f"  {note}"))
    print(one_line(f"Next: {shlex.join(['ort-parity', 'run', str(arguments.out), '--update-outputs'])}"))
    return 0
