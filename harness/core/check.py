"""A check: steps that are the same for every binding, and what should come of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from ort_parity.core.expectations import Expected, Failure, Tolerances
from ort_parity.core.model_facts import ModelFacts
from ort_parity.core.platforms import Platform
from ort_parity.core.steps import Stage, Step
from ort_parity.core.values.arrays import as_data
from ort_parity.core.values.data import Data


class Placement(Struct, frozen=True, omit_defaults=True):
    """What the profile must prove."""

    # At least one node ran here.
    provider: str
    never_on_cpu: tuple[str, ...] = ()


class OptionCase(Struct, frozen=True, omit_defaults=True):
    """The cell of the report's option table that a check fills."""

    provider: str
    key: str
    asked: str
    # `given` is for an option of the user's own.
    aspect: Literal["accepted", "read-back", "in-effect", "given"]

    @property
    def name(self) -> str:
        """The option, as an observation's `read_back` names it."""
        return f"{self.provider}:{self.key}"


class Terms(Struct, frozen=True, omit_defaults=True):
    """How a check is run and judged, beside its steps."""

    provider: str = "cpu"
    platform: Platform = "cpu"
    placement: Placement | None = None
    options: tuple[OptionCase, ...] = ()
    # For a route that only these bindings have. The others sit the check out.
    only: tuple[str, ...] = ()
    # For checks of lifetime or load order, which an earlier check in the same process could change.
    fresh_process: bool = False
    # The locale of its process, such as de_DE.UTF-8. Empty for the run's own.
    locale: str = ""
    # Locales that the model asks for by name, as StringNormalizer does. They need only exist.
    named_locales: tuple[str, ...] = ()
    # The first ONNX Runtime release that has what is checked.
    since: tuple[int, ...] = ()
    # The user's own tolerances. They hold between bindings too.
    tolerances: Tolerances = Tolerances()
    # Some inputs were made up, so it may be their fault if the model refuses them.
    generated_inputs: bool = False
    # For a user's model. Releases before 0.4 recorded none.
    model: ModelFacts | None = None
    # The digests of the user's libraries, and of all that they load. One that never unloads must not meet another in
    # the same process.
    libraries: tuple[str, ...] = ()
    # By file name: the digest of each library that those load from outside the system's own folders.
    dependencies: dict[str, str] = {}
    # Where inner tensors are exposed: each one, in graph order, and the node that makes it.
    producers: dict[str, str] = {}
    # A case of the ONNX standard. One that ONNX Runtime refuses alike everywhere is not run.
    standard_case: bool = False
    # It is timed, so the bindings take turns.
    timed: bool = False

    @property
    def given_options(self) -> list[OptionCase]:
        """The provider options that the user gave."""
        return [option for option in self.options if option.aspect == "given"]


@dataclass(frozen=True)
class Check:
    """A check as it is planned, with its files and values still in memory."""

    id: str
    steps: Sequence[Step]
    expect: Expected[Data] | None = None
    terms: Terms = field(default_factory=Terms)


def outputs(values: Any, *, exact: bool = True) -> Expected[Data]:
    """Expects success, with just these values."""
    return Expected({name: as_data(value) for name, value in values.items()}, exact=exact)


def failure(stage: Stage, code: str | None, fragment: str = "") -> Expected[Data]:
    """Expects an error at this stage, with this status and with `fragment` in its message."""
    return Expected(failure=Failure(stage, code, fragment))
