"""What a run folder holds. Users keep these: add fields with defaults, and change none (docs/run-folder.md)."""

from typing import Literal

from msgspec import Raw, Struct

from ort_parity.core.check import Terms
from ort_parity.core.expectations import Expected
from ort_parity.core.known import KnownDifference
from ort_parity.core.observation import Identity, Observation
from ort_parity.core.platforms import Platform
from ort_parity.core.values.tensor_store import Value

FORMAT = 2
HEADER_FILE = "run.json"
CHECKS_FILE = "checks.jsonl"
OBSERVATIONS_FILE = "observations.jsonl"
PARTS_FOLDER = "merged"


class Machine(Struct, frozen=True):
    """The computer that a run was made on."""

    host: str
    system: str
    cpu: str
    cores: int
    gpu: str = ""
    # The instruction sets by which ONNX Runtime picks its kernels, sorted. Format 1 has none.
    cpu_features: tuple[str, ...] = ()
    # How many threads ONNX Runtime gives a session that does not choose. 0 where it was not recorded.
    default_threads: int = 0


class Runtime(Struct, frozen=True):
    """One binding as it was set up, or the reason that it could not be."""

    binding: str
    identity: Identity | None = None
    problem: str = ""
    platform: Platform = "cpu"


class ExitFault(Struct, frozen=True):
    """A worker that had finished its checks crashed or hung while exiting."""

    binding: str
    observation: Observation
    log: str = ""


class Library(Struct, frozen=True):
    """The bundled op library. Its binary differs from compiler to compiler; its sources do not."""

    digest: str
    source_digest: str


class Seal(Struct, frozen=True):
    """Written last: the run finished, with its two journals as they were then."""

    checks_digest: str
    observations_digest: str


class Header(Struct, kw_only=True, tag_field="kind", tag="run"):
    """What a run was asked to do, and what it ran on. It is rewritten as each binding starts, and at the end."""

    format: Literal[1, 2] = 2
    id: str
    started: str
    # The command line, less what selects checks and places the run folder.
    command: list[str]
    machine: Machine
    harness_digest: str = ""
    bindings: list[str]
    providers: list[str]
    # For every binding, run here or not: the release asked for, or the digests of the user's packages.
    packages: dict[str, str]
    # The environment's own onnxruntime, which is not always the one that ran.
    installed_ort: str | None = None
    library: Library | None = None
    # Which one, from 1, of how many.
    shard: tuple[int, int] | None = None
    # The digest of the ids of all the checks that were dealt out to the shards.
    selection_digest: str = ""
    no_device: bool = False
    # Of the workers, unless a check has its own: a name, or each category's. Empty where it was not recorded.
    locale: str = ""
    # Those that the environment named and the machine lacks, which left the workers in C.
    absent_locales: list[str] = []
    # Those that the models name, which the machine lacks and the workers were given.
    provided_locales: list[str] = []
    # Why some locale could not be provided. The checks that need it did not run.
    locale_problems: list[str] = []
    # By provider: what the machine lacks for it.
    lacks: dict[str, str] = {}
    known: list[KnownDifference] = []
    # The ids of the bundled entries that the user dropped.
    retired: list[str] = []
    runtimes: list[Runtime] = []
    exit_faults: list[ExitFault] = []
    # By path: the digest of each library that a user's op library opened for itself.
    opened_digests: dict[str, str] = {}
    # Their times of change, which earlier releases kept in place of those.
    opened_libraries: dict[str, int] = {}
    seal: Seal | None = None


class MergeHeader(Struct, kw_only=True, tag_field="kind", tag="merge"):
    """The header of a folder that holds whole run folders under PARTS_FOLDER."""

    format: Literal[1, 2] = 2
    parts: list[str]


class StoredCheck(Struct, frozen=True, omit_defaults=True):
    """One line of CHECKS_FILE: a check whose files and tensors have been replaced by references."""

    id: str
    # Equal for two checks exactly when their steps, files, inputs and expected outputs are.
    fingerprint: str
    # Never needed to judge, so the vocabulary can change without making old folders unreadable.
    steps: Raw
    # Each file's key in the steps, and its path: relative to the run folder, unless it is the user's own.
    files: dict[str, str] = {}
    inputs: list[Value] = []
    expect: Expected[Value] | None = None
    terms: Terms = Terms()
    # By the file's key, for each library that the steps register. Format 1 has none.
    library_sha256: dict[str, str] = {}
    # Shows the user who ran the check that this record is their own: see `signing`. Format 1 has none.
    signature: str = ""


class ObservationLine(Struct, frozen=True, omit_defaults=True):
    """One line of OBSERVATIONS_FILE. A second for the same check and binding is its rerun in a fresh process."""

    check: str
    binding: str
    observation: Observation
    seconds: float = 0
    # Relative to the run folder. Empty if the binding printed nothing.
    log: str = ""
