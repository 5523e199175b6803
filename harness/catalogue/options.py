"""options/: every CUDA and TensorRT option, asked for in each binding.

Parsing is checked over link stubs, on a GPU machine too: a good value such as an address cannot safely be used.
"""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, get_args

from ort_parity.catalogue.building import inference, on_gpu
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
_BAD = {"bool": "yes", "int": "many", "size": "many", "address": "nowhere", "enum": "fastest", "text": ""}
_BOOLEANS = dict.fromkeys(("true", "false", "True", "False", "1", "0"), "accepted") | {"TRUE": "refused"}
# Two keys of each provider, with values that are not their defaults.
_PAIRS = {
    "cuda": {"use_tf32": "0", "prefer_nhwc": "1"},
    "tensorrt": {"trt_min_subgraph_size": "7", "trt_dla_core": "1"},
}
# Python has no options object, so it neither updates one nor parses text into one.
_WITH_OBJECTS = ("java", "dotnet")


def trying(name: str, adding: AddProvider) -> TryProvider[File]:
    return TryProvider(name, adding, _MODEL)


def checks(provider: str) -> Iterator[Check]:
    for key in KEYS[provider]:
        yield from _parsing(provider, key)
    yield from _mistakes(provider)
    yield from _updates_and_text(provider)
    yield from _loading(provider)
    if provider == "cuda":
        yield from _on_a_live_provider()


def _on_stubs(id: str, provider: str, steps: list[Step], said: Mapping[str, str], **terms: Any) -> Check:
    expect = outputs({name: Fact(text) for name, text in said.items()})
    return Check(f"options/{provider}/{id}", steps, expect, Terms(provider, "stubs", **terms))


def _values(provider: str, key: Key, variant: str, answers: Mapping[str, str]) -> Check:
    steps: list[Step] = [trying(value, AddProvider(provider, ({key.name: value},))) for value in answers]
    cells = tuple(OptionCase(provider, key.name, value, "accepted") for value in answers)
    return _on_stubs(f"{key.name}/{variant}", provider, steps, answers, since=key.since, options=cells)


def _cell(provider: str, key: Key, aspect: Literal["read-back", "in-effect"]) -> tuple[OptionCase]:
    return (OptionCase(provider, key.name, key.good, aspect),)


def _as_read_back(value: str) -> str:
    return {"True": "1", "False": "0"}.get(value, value)


def _parsing(provider: str, key: Key) -> Iterator[Check]:
    yield _values(provider, key, "good", {key.good: "accepted"})
    yield _values(provider, key, "bad", {_BAD[key.kind]: "refused"})
    if key.kind == "bool":
        yield _values(provider, key, "boolean-spellings", _BOOLEANS)
    elif key.kind in ("int", "size"):
        yield _values(provider, key, "trailing-letters", {f"{key.good}abc": "refused"})
    elif key.kind == "enum":
        yield _values(provider, key, "wrong-case", {key.good.lower(): "refused"})
    if key.name == "device_id":
        yield _values(provider, key, "out-of-range", {"99": "refused", "-1": "refused"})
    # Java only echoes, and Python reads back only from a live provider.
    steps = [AddProvider(provider, ({key.name: key.good},)), ReadOptions(provider, (key.name,))]
    said = {key.name: _as_read_back(key.good)}
    yield _on_stubs(
        f"{key.name}/read-back",
        provider,
        steps,
        said,
        only=("dotnet",),
        since=key.since,
        options=_cell(provider, key, "read-back"),
    )


def _mistakes(provider: str) -> Iterator[Check]:
    own = next(iter(_PAIRS[provider]))
    foreign = next(iter(_PAIRS["cuda" if provider == "tensorrt" else "tensorrt"]))
    for name, variant in {"no_such_key": "unknown", own.upper(): "wrong-case", foreign: "other-providers-key"}.items():
        yield _values(provider, Key(name, "int", "1"), variant, {"1": "refused"})
    steps = (AddProvider(provider, ({"no_such_key": "1"},)), OpenSession(_MODEL))
    yield Check(
        f"options/{provider}/no_such_key/status",
        steps,
        failure("open", ANY_CODE, "no_such_key"),
        Terms(provider, "stubs"),
    )


def _updates_and_text(provider: str) -> Iterator[Check]:
    """In Java these read the echo, which is the very map that it will apply."""
    pair = _PAIRS[provider]
    first, second = ({key: value} for key, value in pair.items())
    (key,), text = first, ";".join(f"{key}={value}" for key, value in pair.items())
    cases: dict[str, tuple[tuple[Mapping[str, str] | str, ...], Mapping[str, str]]] = {
        f"{key}/two-updates": ((first, second), pair),
        f"{key}/updated-twice": (({key: "1"}, first), first),
        f"{key}/string": ((text,), pair),
        f"{key}/string/trailing-separator": ((f"{text};",), pair),
    }
    if provider == "tensorrt":
        for key, name, value in (
            ("trt_extra_plugin_lib_paths", "semicolon", "a.so;b.so"),
            ("trt_engine_cache_prefix", "equals-sign", "k=v"),
        ):
            cases[f"{key}/{name}"] = (({key: value},), {key: value})
            cases[f"{key}/string/{name}"] = ((f"{key}={value}",), {key: value})
    for id, (updates, said) in cases.items():
        steps = [AddProvider(provider, updates), ReadOptions(provider, tuple(said))]
        yield _on_stubs(id, provider, steps, said, only=_WITH_OBJECTS)


def _loading(provider: str) -> Iterator[Check]:
    accepted: dict[str, str] = {provider: "accepted"}
    for route in get_args(ProviderRoute):
        only = ("python", "dotnet") if (provider, route) == ("tensorrt", "default") else ()
        adding = trying(provider, AddProvider(provider, route=route))
        yield _on_stubs(f"device_id/route/{route}", provider, [adding], accepted, only=only)
    adding = trying(provider, AddProvider(provider, ({"device_id": "0"},)))
    # For TensorRT, this is also TensorRT without CUDA.
    yield _on_stubs("device_id/first-provider-in-process", provider, [adding], accepted, fresh_process=True)
    yield _on_stubs(
        "device_id/before-any-environment", provider, [WithoutEnvironment(), adding], accepted, fresh_process=True
    )
    listed = outputs({"providers": Fact(["cpu", "cuda", "tensorrt"])})
    yield Check(
        f"session/available-providers/{provider}", [Describe("available-providers")], listed, Terms(provider, "stubs")
    )


def _on_a_live_provider() -> Iterator[Check]:
    for key in KEYS["cuda"]:
        adding = AddProvider("cuda", ({key.name: key.good},))
        if key.live:
            terms = Terms(since=key.since, options=_cell("cuda", key, "in-effect"))
            yield on_gpu(f"options/cuda/{key.name}/in-effect", gpu_ops.live_option(*key.live), adding, terms=terms)
        # No address here is safe to use, and later releases accept the strict mode only to ignore it.
        if key.kind != "address" and key.name != "enable_skip_layer_norm_strict_mode":
            yield Check(
                f"options/cuda/{key.name}/live-read-back",
                (adding, OpenSession(_MODEL), ReadOptions("cuda", (key.name,))),
                outputs({key.name: Fact(_as_read_back(key.good))}),
                Terms("cuda", "gpu", only=("python",), since=key.since, options=_cell("cuda", key, "read-back")),
            )
    first, second = ({key: value} for key, value in _PAIRS["cuda"].items())
    updating = AddProvider("cuda", (first, second))
    yield on_gpu(
        "options/cuda/use_tf32/two-updates/in-effect",
        gpu_ops.live_option(10011, 0),
        updating,
        terms=Terms(only=_WITH_OBJECTS),
    )
    yield inference(
        "options/cuda/gpu_mem_limit/in-effect",
        arithmetic.custom_op_one(shape=(1 << 18,)),
        AddProvider("cuda", ({"gpu_mem_limit": str(1 << 19)},)),
        expect=failure("run", ANY_CODE, "Available memory"),
        terms=Terms("cuda", "gpu"),
    )
