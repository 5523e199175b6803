"""The registry of providers, and their declarations."""

import pytest

from ort_parity.errors import InputError
from ort_parity.providers.registry import PROVIDERS, chain, known_providers, platform_of


def test_names_come_back_in_one_spelling_and_order():
    typed = ["TensorrtExecutionProvider+CUDAExecutionProvider", "CUDA+cpu", "cpu", "cuda"]
    assert known_providers(typed) == ("cpu", "cuda", "tensorrt+cuda")


@pytest.mark.parametrize("name", ["rocm", "cuda+cuda", "cpu+cuda", "cuda+", ""])
def test_any_other_name_is_refused(name):
    with pytest.raises(InputError, match="There is no provider"):
        known_providers([name])


def test_a_chain_adds_its_providers_in_order():
    assert (chain("cpu"), platform_of("cpu")) == ([], "cpu")
    assert (chain("tensorrt+cuda"), platform_of("tensorrt+cuda")) == (["tensorrt", "cuda"], "gpu")


@pytest.mark.parametrize(
    ("key", "takers"),
    [("use_tf32", ["cuda"]), ("trt_fp16_enable", ["tensorrt"]), ("device_id", ["cuda", "tensorrt"])],
)
def test_an_option_goes_to_the_providers_that_take_it(key, takers):
    assert [name for name, provider in PROVIDERS.items() if provider.takes_option(key)] == takers
