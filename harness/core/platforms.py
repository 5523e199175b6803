"""What a check's worker runs on."""

from typing import Literal, TypeAlias

Platform: TypeAlias = Literal[
    # The CPU packages.
    "cpu",
    # The GPU packages over link stubs, which is enough for their providers to parse options.
    "stubs",
    # The GPU packages on an NVIDIA GPU.
    "gpu",
]
# Older providers call into CUDA while they load, and crash on the stubs.
STUBS_SINCE = (1, 24)
# The stubs' text for every error.
STUB_MESSAGE = "ort-parity link stub"
