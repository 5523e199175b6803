"""Reads the op libraries that a user gave, and deals them out to the bindings."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from ort_parity.bindings import BINDINGS
from ort_parity.core.steps import is_taken_by
from ort_parity.core.values.digests import digest_of_text
from ort_parity.core.values.onnx_protos import pb
from ort_parity.core.wording import names
from ort_parity.errors import InputError, listing
from ort_parity.provision.cache import Cache
from ort_parity.suites.library_choices import LibraryChoice, bindings_by_library
from ort_parity.suites.library_file import LibraryFile, dependencies_of, read_library
from ort_parity.suites.library_packages import library_in
from ort_parity.suites.model_nodes import custom_ops


def read_libraries(choices: Sequence[LibraryChoice], cache: Cache) -> list[LibraryFile]:
    """Every binding's, whether or not it runs now, so that runs of one binding each are of the same check."""
    libraries: list[LibraryFile] = []
    for path, bindings in bindings_by_library(choices).items():
        library = read_library(library_in(path, cache))
        only = () if bindings == BINDINGS else bindings
        file = replace(library.step.library, digest=_key_among(libraries, library))
        libraries.append(replace(library, step=replace_fields(library.step, library=file, only=only)))
    return libraries


def require_library_in_each(bindings: Sequence[str], libraries: Sequence[LibraryFile], model: "pb.ModelProto") -> None:
    """Raises InputError if the model has custom ops, and a binding was left out when libraries were given."""
    if not libraries:
        return
    left_out = [binding for binding in bindings if not any(is_taken_by(each.step, binding) for each in libraries)]
    ops = custom_ops(model) if left_out else []
    if ops:
        raise InputError(
            f"No op library is for {names(left_out)}, and the model needs one for {listing(ops, limit=3)}",
            f"Add --library {left_out[0]}=LIB, or choose the other bindings with -b.",
        )


def _key_among(earlier: Sequence[LibraryFile], library: LibraryFile) -> str:
    """A check finds a file by its digest. A second copy of a library needs another, as it loads what lies beside it."""
    digest = library.step.library.digest
    first = next((each for each in earlier if each.step.library.digest == digest), None)
    if first is None:
        return digest
    # Reports show the start of it, which is to differ only if something does.
    if dependencies_of([first]) != dependencies_of([library]):
        digest = digest_of_text(digest, dependencies_of([library]))
    return f"{digest}-{len(earlier)}"
