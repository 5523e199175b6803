"""The GPU side of a user's check: provider options, and proof of placement."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ort_parity.core.check import Check, OptionCase, Placement, Terms, outputs
from ort_parity.core.steps import AddProvider, ReadOptions, Step
from ort_parity.core.values.data import Fact
from ort_parity.core.values.onnx_protos import pb
from ort_parity.errors import InputError, choices_remedy
from ort_parity.providers.registry import ADDED_PROVIDERS, chain

_BUILT_IN_DOMAINS = (
    "",
    "ai.onnx",
    "ai.onnx.ml",
    "ai.onnx.preview",
    "ai.onnx.preview.training",
    "com.microsoft",
    "com.microsoft.nchwc",
)
_SHARED_KEYS = ("device_id", "has_user_compute_stream", "user_compute_stream")


def options_by_provider(options: Mapping[str, str | int | bool], providers: Sequence[str]) -> dict[str, dict[str, str]]:
    """An option with no provider's name goes to each provider that has its key."""
    sorted_options: dict[str, dict[str, str]] = {name: {} for each in providers for name in chain(each)}
    for spelling, value in options.items():
        named, _, key = spelling.rpartition(":")
        if named and named not in ADDED_PROVIDERS:
            raise InputError(f"The option {spelling} names no GPU provider", choices_remedy(named, ADDED_PROVIDERS))
        owners = [named] if named else _providers_with(key)
        if not (takers := [name for name in sorted_options if name in owners]):
            raise InputError(
                f"The option {spelling} is for {owners[0]}, which is not being checked", f"Add -p {owners[0]}."
            )
        for name in takers:
            sorted_options[name][key] = str(value)
    return sorted_options


def _providers_with(key: str) -> list[str]:
    if key in _SHARED_KEYS:
        return list(ADDED_PROVIDERS)
    return ["tensorrt" if key.startswith("trt_") else "cuda"]


def option_cases(provider: str, options: Mapping[str, Mapping[str, str]]) -> tuple[OptionCase, ...]:
    return tuple(
        OptionCase(name, key, value, "given") for name in chain(provider) for key, value in options[name].items()
    )


def placement_rule(provider: str, model: "pb.ModelProto", allow_cpu: Sequence[str]) -> Placement:
    """A chain's later providers are fallbacks, so only its first must take a node."""
    functions = {(function.domain, function.name) for function in model.functions}
    nodes = list(all_nodes([*model.graph.node, *(node for function in model.functions for node in function.node)]))
    custom = {
        node.op_type
        for node in nodes
        if node.domain not in _BUILT_IN_DOMAINS and (node.domain, node.op_type) not in functions
    }
    for op in set(allow_cpu) - {node.op_type for node in nodes}:
        raise InputError(f"--allow-cpu names {op!r}, and the model has no such op", choices_remedy(op, sorted(custom)))
    return Placement(chain(provider)[0], tuple(sorted(custom - set(allow_cpu))))


def all_nodes(nodes: Iterable["pb.NodeProto"]) -> Iterator["pb.NodeProto"]:
    for node in nodes:
        yield node
        for attribute in node.attribute:
            if attribute.type == attribute.GRAPH:
                yield from all_nodes(attribute.g.node)


def reading_back(provider: str, options: Mapping[str, Mapping[str, str]]) -> Iterator[Step]:
    return (ReadOptions(name, tuple(options[name]), aside=True) for name in chain(provider) if options[name])


def options_alone(id: str, provider: str, options: Mapping[str, Mapping[str, str]]) -> Check:
    """The user's options against the real parsers, with no GPU."""
    from ort_parity.catalogue.options import trying

    steps = [
        *(trying(name, AddProvider(name, (options[name],))) for name in chain(provider)),
        *reading_back(provider, options),
    ]
    terms = Terms(provider, "stubs", options=option_cases(provider, options))
    return Check(id, steps, outputs(dict.fromkeys(chain(provider), Fact("accepted"))), terms)
