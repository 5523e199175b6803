"""All that a user can say about a model and about a run: on the command line, in a suite or through the API.

Each field that is made with `option` is a flag of `check`, a keyword of the API and, in the tables that it lists, a
key of a suite. Adding such a field is all that a new option takes.
"""

# ruff: noqa: RUF009 (each call in a default gives a dataclasses.field)

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ort_parity.bindings import BINDINGS, known_bindings
from ort_parity.core.versions import DEFAULT_VERSION
from ort_parity.providers.registry import ADDED_PROVIDERS, DEFAULT_PROVIDER, PROVIDERS, known_providers
from ort_parity.suites import option_kinds as kinds
from ort_parity.suites.library_choices import LibraryChoice, bindings_by_library
from ort_parity.suites.limits import MOST_ITERATIONS
from ort_parity.suites.options import option, options_of
from ort_parity.suites.routes import ROUTE_NAMES, ChosenRoutes
from ort_parity.suites.tensor_files.sources import Source, Supply

if TYPE_CHECKING:
    from ort_parity.core.known import KnownDifference

_MODEL_FAMILY = "model"
_SUITE = ("suite",)
_MODEL = ("model",)
_EITHER = ("suite", "model")
_session_option = partial(option, group="the session", suite_tables=_EITHER)
_input_option = partial(option, group="inputs", suite_tables=_MODEL)
_output_option = partial(option, group="outputs", suite_tables=_MODEL)
_binding_option = partial(option, group="bindings", suite_tables=_SUITE)
_run_option = partial(option, group="the run", suite_tables=_SUITE)


@dataclass(frozen=True)
class ModelSpec:
    """One model, its session, its inputs and its outputs. In a table by name, "" stands for all the other names."""

    path: Path
    libraries: Sequence[LibraryChoice] = _session_option(
        "--library",
        kind=kinds.Libraries(),
        default=(),
        metavar="[BINDING=]LIB",
        help="a custom-op library, or a wheel, jar or nupkg that holds one, for all bindings or for one; repeatable",
    )
    name: str = _session_option(
        "--name",
        kind=kinds.Text(),
        default="",
        metavar="NAME",
        help="the model's name in its checks' ids (default: its file's)",
        suite_tables=_MODEL,
    )
    session_options: Mapping[str, str | int | bool] = _session_option(
        "--session-option",
        kind=kinds.SessionOptions(separator=".", true="1", false="0"),
        default={},
        metavar="[BINDING:]KEY=VALUE",
        help="optimization_level, intra_op_num_threads and their like, or a config entry; repeatable",
    )
    route: ChosenRoutes = _session_option(
        "--route",
        kind=kinds.Routes(),
        default=ChosenRoutes(),
        metavar="NAME",
        help=f"how the model is opened, how it is fed, or one of each: {', '.join(ROUTE_NAMES)}",
    )
    provider_options: Mapping[str, str | int | bool] = _session_option(
        "--provider-option",
        kind=kinds.KeyValues(separator=":", true="True", false="False"),
        default={},
        metavar="[PROVIDER:]KEY=VALUE",
        help=f"for {' or '.join(ADDED_PROVIDERS)}; repeatable",
    )
    allow_cpu: Sequence[str] = _session_option(
        "--allow-cpu",
        kind=kinds.Names(),
        default=(),
        metavar="OP",
        help="a custom op that may stay on the CPU; repeatable",
        may_be_empty=True,
        suite_tables=_MODEL,
    )
    input_shapes: Mapping[str, Sequence[int]] = _input_option(
        "--input-shapes",
        kind=kinds.Shapes(),
        default={},
        metavar="NAME:[D,...]",
        example="input:[8,128]",
        help="shapes of generated inputs",
    )
    dims: Mapping[str, int] = _input_option(
        "--dim",
        kind=kinds.Dimensions(),
        default={},
        metavar="NAME=SIZE",
        example="batch=8",
        help="the size of a named dimension, in every generated input; repeatable",
        aliases=("dim",),
    )
    val_range: Mapping[str, tuple[float, float]] = _input_option(
        "--val-range",
        kind=kinds.Ranges(),
        default={},
        metavar="[NAME:][MIN,MAX]",
        example="input:[0,255]",
        help="their values (default: what the model calls for)",
    )
    seed: int = _input_option(
        "--seed", kind=kinds.WholeNumber(0), default=1, metavar="SEED", example="42", help="default: %(default)s"
    )
    iterations: int | None = _input_option(
        "--iterations",
        "--iters",
        kind=kinds.WholeNumber(1, MOST_ITERATIONS),
        metavar="N",
        example="3",
        help="how many sets of inputs (default: as many as the model calls for, and one if it is large)",
    )
    load_inputs: Sequence[Supply] = _input_option(
        "--load-inputs",
        "--load-input-data",
        kind=kinds.Tensors(),
        default=(),
        metavar="[NAME:]PATH",
        help=".npy, .npz, .csv, .pb, JSON, test_data_set_N or run folders, or raw PATH:TYPE[D,...][:big][:F]",
        aliases=("inputs",),
    )
    load_outputs: Sequence[Supply] = _output_option(
        "--load-outputs",
        "--load-results",
        kind=kinds.Tensors(),
        default=(),
        metavar="[NAME:]PATH",
        help="the expected outputs, in the same formats",
        aliases=("expected",),
    )
    onnx_outputs: Sequence[str] = _output_option(
        "--onnx-outputs",
        kind=kinds.TensorNames(),
        default=(),
        metavar="NAME",
        help="inner tensors to compare as well; '*' for all",
    )
    atol: Mapping[str, float] = _output_option(
        "--atol",
        "--abs-tol",
        kind=kinds.Tolerances(),
        default={},
        metavar="[NAME:]X",
        example="1e-5",
        help="a float passes if it is within this",
        suite_tables=_EITHER,
    )
    rtol: Mapping[str, float] = _output_option(
        "--rtol",
        "--rel-tol",
        kind=kinds.Tolerances(),
        default={},
        metavar="[NAME:]X",
        example="1e-5",
        help="or within this fraction of the reference",
        suite_tables=_EITHER,
    )
    save_inputs: Path | None = _input_option(
        "--save-inputs",
        "--save-input-data",
        kind=kinds.OnePath(),
        metavar="PATH",
        help="as Polygraphy's JSON",
        in_rerun=False,
    )
    save_outputs: Path | None = _output_option(
        "--save-outputs",
        "--save-results",
        kind=kinds.OnePath(),
        metavar="PATH",
        help="each binding's, as Polygraphy's JSON",
        in_rerun=False,
    )

    def paths(self) -> list[Path]:
        """The user's files and folders that this reads."""
        supplies = (*self.load_inputs, *self.load_outputs)
        tensor_files = [supply.path for supply in supplies if isinstance(supply, Source)]
        return [self.path, *bindings_by_library(self.libraries), *tensor_files]

    def check_id(self, provider: str) -> str:
        """The id of this model's check on one provider."""
        return f"{_MODEL_FAMILY}/{self.name or self.path.stem}/{provider}"

    def options_check_id(self, provider: str) -> str:
        """The id of the check of that provider's options alone."""
        return f"{self.check_id(provider)}/options"


@dataclass(frozen=True)
class RunSpec:
    """Where and how checks are to run, whatever the checks are."""

    bindings: Sequence[str] = _binding_option(
        "--bindings",
        "-b",
        kind=kinds.Choices(known_bindings),
        default=BINDINGS,
        metavar=",".join(BINDINGS),
        help="default: all of them",
    )
    # By binding, with "" for the others.
    ort_version: Mapping[str, str] = _binding_option(
        "--ort-version",
        kind=kinds.Versions(),
        default={},
        metavar="[BINDING=]VERSION",
        help=f"the ONNX Runtime release, for all bindings or for one; repeatable (default: {DEFAULT_VERSION})",
    )
    packages: Mapping[str, Sequence[Path]] = _binding_option(
        "--package",
        kind=kinds.Packages(),
        default={},
        metavar="BINDING=FILE",
        help="a wheel, jar or nupkg that you built; repeat it for a binding that takes several",
    )
    native: Path | str | None = _binding_option(
        "--native",
        kind=kinds.NativeBuild(),
        metavar="DIR|wheel",
        help="another native build, under each binding that can take one (default: each package's own)",
    )
    providers: Sequence[str] = _binding_option(
        "--providers",
        "-p",
        kind=kinds.Choices(known_providers),
        default=(DEFAULT_PROVIDER,),
        metavar="PROVIDER,...",
        help=f"of {', '.join(PROVIDERS)}, each checked apart; A+B is one session's chain (default: {DEFAULT_PROVIDER})",
        suite_tables=_EITHER,
    )
    locale: str = _binding_option(
        "--locale",
        kind=kinds.LocaleName(),
        default="",
        metavar="NAME",
        example="de_DE.UTF-8",
        help="the locale to run in, which is provided if the machine lacks it (default: the environment's)",
    )
    no_device: bool = _binding_option(
        "--no-device",
        kind=kinds.Switch(),
        default=False,
        help="check GPU options alone, against the real parsers, with no GPU",
    )
    # A suite's own entries join its files here.
    known: "Sequence[Path | KnownDifference]" = _run_option(
        "--known",
        kind=kinds.Paths(),
        default=(),
        metavar="FILE",
        help="add or retire known differences; repeatable",
        may_be_empty=True,
    )
    timeout: float = _run_option(
        "--timeout",
        kind=kinds.Seconds(),
        default=120.0,
        metavar="SECONDS",
        example="300",
        help="per check (default: %(default)g)",
    )
    # The last three describe one invocation, and so are no keys of a suite.
    select: Sequence[str] = _run_option(
        "-k",
        kind=kinds.Patterns(),
        default=(),
        metavar="PATTERN",
        help="only ids that contain this; repeatable",
        suite_tables=(),
        in_rerun=False,
    )
    shard: tuple[int, int] | None = _run_option(
        "--shard",
        kind=kinds.ShardNumber(),
        metavar="I/N",
        help="only the Ith of N even parts of those, from 1",
        suite_tables=(),
        in_rerun=False,
    )
    out: Path = _run_option(
        "--out",
        kind=kinds.OnePath(),
        default=Path("parity-run"),
        metavar="DIR",
        help="the run folder; replaces an earlier run there (default: %(default)s)",
        suite_tables=(),
        in_rerun=False,
    )


@dataclass(frozen=True)
class ModelOnProviders:
    """A model, and the providers to check it on. In a suite, these differ from model to model."""

    spec: ModelSpec
    providers: Sequence[str]


def is_of_users_model(check_id: str) -> bool:
    """Whether this is the id of a check that was made from a `ModelSpec`."""
    return check_id.startswith(f"{_MODEL_FAMILY}/")


MODEL_OPTIONS = options_of(ModelSpec)
RUN_OPTIONS = options_of(RunSpec)
ALL_OPTIONS = MODEL_OPTIONS | RUN_OPTIONS
LOADING_OPTIONS = (MODEL_OPTIONS["load_inputs"], MODEL_OPTIONS["load_outputs"])
