"""options/: every CUDA and TensorRT option, asked for in each binding.

Parsing is checked over link stubs, on a GPU machine too: a good value such as an address cannot safely be used.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, assert_never, get_args

from msgspec.structs import replace

from ort_parity.catalogue.building import FRESH_PROCESS, USUAL_TERMS, inference, needing, on_gpu
from ort_parity.catalogue.option_keys import KEYS, Key
from ort_parity.core.check import Check, OptionCase, Terms, failure, outputs
from ort_parity.core.expectations import ANY_CODE
from ort_parity.core.files import File
from ort_parity.core.steps import (
    AddProvider,
    Describe,
    OpenSession,
    ProviderRoute,
    ReadOptions,
    Step,
    TryProvider,
    WithoutEnvironment,
)
from ort_parity.core.values.data import Fact
from ort_parity.models import arithmetic, gpu_ops, layers

_MODEL = layers.two_in_three_out().model
# A value that no key of each kind takes.
_BAD_VALUES = {"bool": "yes", "int": "many", "size": "many", "address": "nowhere", "enum": "fastest", "text": ""}
_BOOLEAN_SPELLINGS = {**dict.fromkeys(("true", "false", "True", "False", "1", "0"), "accepted"), "TRUE": "refused"}
# Two keys of each provider, with values that are not their defaults.
_TWO_OPTIONS = {
    "cuda": {"use_tf32": "0", "prefer_nhwc": "1"},
    "tensorrt": {"trt_min_subgraph_size": "7", "trt_dla_core": "1"},
}
# The resource id under which a CUDA kernel sees `use_tf32`.
_USE_TF32 = 10011


def cuda_checks() -> Iterator[Check]:
    """The checks of CUDA's options, over link stubs and then on a GPU."""
    yield from _each_key("cuda")
    yield from _wrong_keys("cuda", other_provider="tensorrt")
    yield from _updates_and_text("cuda")
    yield from _loading("cuda", default_route_terms=USUAL_TERMS)
    yield from _on_a_live_cuda_provider()


def tensorrt_checks() -> Iterator[Check]:
    """The checks of TensorRT's options over link stubs."""
    yield from _each_key("tensorrt")
    yield from _wrong_keys("tensorrt", other_provider="cuda")
    yield from _updates_and_text("tensorrt")
    yield from _separators_in_tensorrt_values()
    yield from _loading("tensorrt", default_route_terms=needing("tensorrt-with-defaults"))


def trying(name: str, adding: AddProvider) -> TryProvider[File]:
    """A step that records under `name` whether a small model opens with the provider added in this way."""
    return TryProvider(name, adding, _MODEL)


def _on_stubs(provider: str, name: str, steps: Sequence[Step], expected: Mapping[str, str], terms: Terms) -> Check:
    expect = outputs({label: Fact(text) for label, text in expected.items()})
    return Check(f"options/{provider}/{name}", steps, expect, replace(terms, provider=provider, platform="stubs"))


def _trying_values(provider: str, key: Key, variant: str, answers: Mapping[str, str]) -> Check:
    """Tries each value for the key. `answers` says of each whether it is `accepted` or `refused`."""
    steps = [trying(value, AddProvider(provider, ({key.name: value},))) for value in answers]
    cells = tuple(OptionCase(provider, key.name, value, "accepted") for value in answers)
    return _on_stubs(provider, f"{key.name}/{variant}", steps, answers, Terms(since=key.since, options=cells))


def _good_value_terms(provider: str, key: Key, aspect: Literal["read-back", "in-effect"]) -> Terms:
    return Terms(since=key.since, options=(OptionCase(provider, key.name, key.good, aspect),))


def _as_read_back(value: str) -> str:
    return {"True": "1", "False": "0"}.get(value, value)


def _each_key(provider: str) -> Iterator[Check]:
    for key in KEYS[provider]:
        for variant, answers in _values_to_try(key):
            yield _trying_values(provider, key, variant, answers)
        steps = [AddProvider(provider, ({key.name: key.good},)), ReadOptions(provider, (key.name,))]
        terms = needing("read-back-from-options", _good_value_terms(provider, key, "read-back"))
        yield _on_stubs(provider, f"{key.name}/read-back", steps, {key.name: _as_read_back(key.good)}, terms)


def _values_to_try(key: Key) -> Iterator[tuple[str, Mapping[str, str]]]:
    yield "good", {key.good: "accepted"}
    yield "bad", {_BAD_VALUES[key.kind]: "refused"}
    match key.kind:
        case "bool":
            yield "boolean-spellings", _BOOLEAN_SPELLINGS
        case "int" | "size":
            yield "trailing-letters", {f"{key.good}abc": "refused"}
        case "enum":
            yield "wrong-case", {key.good.lower(): "refused"}
        case "address" | "text":
            pass
        case _:
            assert_never(key.kind)
    if key.name == "device_id":
        yield "out-of-range", {"99": "refused", "-1": "refused"}


def _wrong_keys(provider: str, other_provider: str) -> Iterator[Check]:
    own_key, _ = _TWO_OPTIONS[provider]
    other_key, _ = _TWO_OPTIONS[other_provider]
    wrong_keys = {"unknown": "no_such_key", "wrong-case": own_key.upper(), "other-providers-key": other_key}
    for variant, name in wrong_keys.items():
        yield _trying_values(provider, Key(name, "int", "1"), variant, {"1": "refused"})
    yield Check(
        f"options/{provider}/no_such_key/status",
        (AddProvider(provider, ({"no_such_key": "1"},)), OpenSession(_MODEL)),
        failure("open", ANY_CODE, "no_such_key"),
        Terms(provider, "stubs"),
    )


def _updating(
    provider: str, name: str, updates: tuple[Mapping[str, str] | str, ...], expected: Mapping[str, str]
) -> Check:
    """Updates one options object, and reads it. Where that is only an echo, it is the very map that is applied."""
    steps = [AddProvider(provider, updates), ReadOptions(provider, tuple(expected))]
    return _on_stubs(provider, name, steps, expected, needing("provider-options-object"))


def _updates_and_text(provider: str) -> Iterator[Check]:
    both = _TWO_OPTIONS[provider]
    key, second_key = both
    first = {key: both[key]}
    second = {second_key: both[second_key]}
    text = f"{key}={both[key]};{second_key}={both[second_key]}"
    yield _updating(provider, f"{key}/two-updates", (first, second), both)
    yield _updating(provider, f"{key}/updated-twice", ({key: "1"}, first), first)
    yield _updating(provider, f"{key}/string", (text,), both)
    yield _updating(provider, f"{key}/string/trailing-separator", (f"{text};",), both)


def _separators_in_tensorrt_values() -> Iterator[Check]:
    for key, separator, value in (
        ("trt_extra_plugin_lib_paths", "semicolon", "a.so;b.so"),
        ("trt_engine_cache_prefix", "equals-sign", "k=v"),
    ):
        option = {key: value}
        yield _updating("tensorrt", f"{key}/{separator}", (option,), option)
        yield _updating("tensorrt", f"{key}/string/{separator}", (f"{key}={value}",), option)


def _loading(provider: str, default_route_terms: Terms) -> Iterator[Check]:
    accepted = {provider: "accepted"}
    for route in get_args(ProviderRoute):
        adding = trying(provider, AddProvider(provider, route=route))
        terms = default_route_terms if route == "default" else USUAL_TERMS
        yield _on_stubs(provider, f"device_id/route/{route}", [adding], accepted, terms)
    adding = trying(provider, AddProvider(provider, ({"device_id": "0"},)))
    # For TensorRT, this is also TensorRT without CUDA.
    yield _on_stubs(provider, "device_id/first-provider-in-process", [adding], accepted, FRESH_PROCESS)
    steps = [WithoutEnvironment(), adding]
    yield _on_stubs(provider, "device_id/before-any-environment", steps, accepted, FRESH_PROCESS)
    yield Check(
        f"session/available-providers/{provider}",
        [Describe("available-providers")],
        outputs({"providers": Fact(["cpu", "cuda", "tensorrt"])}),
        Terms(provider, "stubs"),
    )


def _on_a_live_cuda_provider() -> Iterator[Check]:
    for key in KEYS["cuda"]:
        adding = AddProvider("cuda", ({key.name: key.good},))
        if key.live:
            case = gpu_ops.live_option(key.live.resource, key.live.value)
            terms = _good_value_terms("cuda", key, "in-effect")
            yield on_gpu(f"options/cuda/{key.name}/in-effect", case, adding, terms=terms)
        # No address here is safe to use, and later releases accept the strict mode only to ignore it.
        if key.kind != "address" and key.name != "enable_skip_layer_norm_strict_mode":
            terms = needing("read-back-from-session", _good_value_terms("cuda", key, "read-back"))
            yield Check(
                f"options/cuda/{key.name}/live-read-back",
                (adding, OpenSession(_MODEL), ReadOptions("cuda", (key.name,))),
                outputs({key.name: Fact(_as_read_back(key.good))}),
                replace(terms, provider="cuda", platform="gpu"),
            )
    yield on_gpu(
        "options/cuda/use_tf32/two-updates/in-effect",
        gpu_ops.live_option(_USE_TF32, 0),
        AddProvider("cuda", ({"use_tf32": "0"}, {"prefer_nhwc": "1"})),
        terms=needing("provider-options-object"),
    )
    # Each of the op's inputs takes 1 MiB, which is twice the limit.
    yield inference(
        "options/cuda/gpu_mem_limit/in-effect",
        arithmetic.custom_op_one(shape=(1 << 18,)),
        AddProvider("cuda", ({"gpu_mem_limit": str(1 << 19)},)),
        expect=failure("run", ANY_CODE, "Available memory"),
        terms=Terms("cuda", "gpu"),
    )
