"""What a check's worker runs on."""

from typing import Literal, TypeAlias

# The CPU packages; the GPU packages over link stubs, which is enough for their option parsers; or the GPU packages on
# a GPU.
Platform: TypeAlias = Literal["cpu", "stubs", "gpu"]
# Older providers call into CUDA while they load, and crash on the stubs.
STUBS_SINCE = (1, 24)
# The stubs' text for every error.
STUB_MESSAGE = "ort-parity link stub"
