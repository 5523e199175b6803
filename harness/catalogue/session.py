"""session/: opening a model, describing it, configuring it, and each way of running it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ort_parity.catalogue.building import USUAL_TERMS, expected_outputs, inference, needing, opening
from ort_parity.core.check import Check, failure, outputs
from ort_parity.core.files import File, Renamed
from ort_parity.core.graph import Case
from ort_parity.core.steps import (
    AddInitializer,
    Attempt,
    Describe,
    EnableProfiling,
    OpenSession,
    OverrideDimension,
    Run,
    RunInThreads,
    RunOptions,
    SetOption,
)
from ort_parity.core.values.arrays import from_numpy
from ort_parity.core.values.data import Array, Data, Fact
from ort_parity.models import arithmetic, carrying, containers, layers, lite_ops, opaque
from ort_parity.models.samples import COMMON_TYPES, ordinary

_MODEL_NAMES = {"spaces": "a folder/my model.onnx", "accents-and-cjk": "modèle 模型.onnx", "emoji": "\U0001f600.onnx"}
# What is left of Identity, Gemm and Relu at each level.
_OPS_BY_LEVEL = {
    "disable": ["Gemm", "Identity", "Relu"],
    "basic": ["Gemm", "Relu"],
    "extended": ["FusedGemm"],
    "all": ["FusedGemm"],
}


def checks() -> Iterator[Check]:
    """The checks of this family."""
    yield from _sources()
    yield from _metadata()
    yield from _signatures()
    yield from _dimensions()
    yield from _optimization()
    yield from _options()
    yield from _initializers()
    yield from _run_options()
    yield from _outputs()
    yield from _run_routes()
    yield from _threads()


def _sources() -> Iterator[Check]:
    case = layers.dense()
    openings: dict[str, OpenSession[File]] = {
        "path": OpenSession(case.model),
        "bytes": OpenSession(case.model, "bytes"),
        "buffer": OpenSession(case.model, "buffer"),
        "external-data": OpenSession(layers.dense(external_data=True).model),
    }
    for name, path in _MODEL_NAMES.items():
        openings[f"path/{name}"] = OpenSession(Renamed(case.model, path))
    for name, step in openings.items():
        terms = needing("model-from-buffer") if step.source == "buffer" else USUAL_TERMS
        yield Check(f"session/model/{name}", (step, Run(case.inputs)), expected_outputs(case), terms)


def _metadata() -> Iterator[Check]:
    for name, text in {"plain": "text", "accents-and-cjk": "é文", "emoji": "\U0001f600"}.items():
        model_fields = {
            "producer_name": "producer",
            "domain": "org.example",
            "model_version": 2**40,
            "doc_string": "about",
            "graph": {"doc_string": "graph"},
            "metadata_props": [{"key": "key", "value": text}],
        }
        expected = {
            "producer": Fact("producer"),
            "graph_name": Fact("check"),
            "domain": Fact("org.example"),
            "description": Fact("about"),
            "graph_description": Fact("graph"),
            "version": Fact(2**40),
            "custom": Fact({"key": text}),
        }
        steps = (*opening(layers.dense(extra=model_fields)), Describe("metadata"))
        yield Check(f"session/metadata/{name}", steps, outputs(expected))


def _signatures() -> Iterator[Check]:
    cases = {
        "symbolic": layers.dense(),
        "several": layers.two_in_three_out(),
        "scalar": carrying.identity(ordinary("float32", ())),
        "sequence": containers.sequence_out("int64"),
        "sequence-of-maps": containers.maps_out("string"),
        "map": containers.map_in("string", "float32"),
        "optional": containers.optional_in(filled=True),
    }
    for type in COMMON_TYPES:
        cases[type] = carrying.identity(ordinary(type, (2, 0)))
    for name, case in cases.items():
        yield Check(f"session/signature/{name}", (*opening(case), Describe("signature")), outputs(_signature(case)))


def _signature(case: Case) -> dict[str, Fact]:
    return {
        "inputs": Fact([f"{name}: {type}" for name, type in case.model.inputs.items()]),
        "outputs": Fact([f"{name}: {type}" for name, type in case.model.outputs.items()]),
    }


def _dimensions() -> Iterator[Check]:
    cases = {f"{rows}:": layers.dense(rows) for rows in (1, 5, 0, 2)}
    yield Check(
        "session/symbolic-dimension/several-sizes",
        (*opening(layers.dense()), *(Run(case.inputs, label=label) for label, case in cases.items())),
        outputs({f"{label}y": case.outputs["y"] for label, case in cases.items()}),
    )
    fixed = outputs({"inputs": Fact(["x: float32[2,3]"]), "outputs": Fact(["y: float32[2,64]"])})
    for name, step, terms in (
        ("by-name", OverrideDimension("batch", 2), USUAL_TERMS),
        ("by-denotation", OverrideDimension("DATA_BATCH", 2, by_denotation=True), needing("dimension-by-denotation")),
    ):
        steps = (*opening(layers.dense(), step), Describe("signature"))
        yield Check(f"session/symbolic-dimension/override-{name}", steps, fixed, terms)
    refused = failure("run", "INVALID_ARGUMENT", "invalid dimensions")
    yield inference(
        "session/symbolic-dimension/override-holds", layers.dense(5), OverrideDimension("batch", 2), expect=refused
    )


def _optimization() -> Iterator[Check]:
    for level, ops in _OPS_BY_LEVEL.items():
        yield _executing(f"optimization/{level}", SetOption("optimization_level", level), ops)
    unfused = SetOption("optimization.disable_specified_optimizers", "GemmActivationFusion")
    yield _executing("config/takes-effect", unfused, ["Gemm", "Relu"])


def _executing(name: str, option: SetOption, ops: list[str]) -> Check:
    """Shows that the option took effect, by the ops that ran."""
    case = layers.dense()
    steps = (*opening(case, option, EnableProfiling()), Run(case.inputs), Describe("executed-ops"))
    return Check(f"session/{name}", steps, outputs({**case.outputs, "executed ops": Fact(ops)}))


def _options() -> Iterator[Check]:
    case = layers.dense()
    yield inference("session/config/unknown-key", case, SetOption("test.unknown", "é"))
    too_long = failure("open", "INVALID_ARGUMENT", "Config key")
    yield inference("session/config/key-too-long", case, SetOption("test." + "k" * 1024, "1"), expect=too_long)
    no_fallback = SetOption("session.disable_cpu_ep_fallback", "1")
    refused = failure("open", "FAIL", "fallback to CPU EP has been explicitly disabled")
    yield inference("session/config/no-cpu-fallback", case, no_fallback, expect=refused)
    harmless = {
        "parallel-execution": [SetOption("execution_mode", "parallel"), SetOption("inter_op_num_threads", 2)],
        "no-arena": [SetOption("enable_cpu_mem_arena", False)],
        "no-memory-pattern": [SetOption("enable_mem_pattern", False)],
        "log-id": [SetOption("log_id", "parity é")],
    }
    for name, settings in harmless.items():
        yield inference(f"session/{name}", layers.two_in_three_out(), *settings)
    deterministic = SetOption("use_deterministic_compute", True)
    yield inference("session/deterministic-compute", case, deterministic, terms=needing("deterministic-compute"))


def _initializers() -> Iterator[Check]:
    other = np.flip(layers.WEIGHTS)
    yield inference("session/initializer/shared", layers.dense(weights=other), AddInitializer("w", from_numpy(other)))
    yield inference(
        "session/initializer/external",
        layers.dense(weights=other, external_data=True),
        AddInitializer("w", from_numpy(other), external=True),
        terms=needing("external-initializers"),
    )
    yield inference("session/initializer/overridden-in-feed", layers.dense(weights=other, overridable=True))
    default = layers.dense(overridable=True)
    yield inference("session/initializer/not-overridden", replace(default, inputs={"x": default.inputs["x"]}))


def _run_options() -> Iterator[Check]:
    case = layers.dense()
    yield inference("session/run-options/tag", case, options=RunOptions(tag="parity é"))
    shrink = "memory.enable_memory_arena_shrinkage"
    yield inference("session/run-options/config", case, options=RunOptions(config={shrink: "cpu:0"}))
    refused = failure("run", "INVALID_ARGUMENT", "nowhere")
    yield inference(
        "session/run-options/config-arrives", case, options=RunOptions(config={shrink: "nowhere:0"}), expect=refused
    )
    yield Check(
        "session/run-options/terminate",
        (*opening(case), Attempt("terminated", Run(case.inputs, options=RunOptions(terminate=True))), Run(case.inputs)),
        outputs({"terminated": Fact("FAIL"), **case.outputs}),
    )


def _blank(values: Mapping[str, Data]) -> dict[str, Data]:
    """Buffers for these outputs, holding something else."""
    return {
        name: replace(value, data=memoryview(b"\x55" * len(value.data)))
        for name, value in values.items()
        if isinstance(value, Array)
    }


def _outputs() -> Iterator[Check]:
    case = layers.two_in_three_out()
    for name, asked in {"one-of-three": ("difference",), "reordered": ("product", "sum", "difference")}.items():
        expect = outputs({output: case.outputs[output] for output in asked})
        yield inference(f"session/outputs/{name}", case, outputs=asked, expect=expect)
    reordered = {name: case.inputs[name] for name in ("b", "a")}
    yield inference("session/inputs/reordered", replace(case, inputs=reordered))


def _run_routes() -> Iterator[Check]:
    for name, case in {"standard-ops": layers.two_in_three_out(), "custom-ops": arithmetic.one_then_two()}.items():
        into = _blank(case.outputs)
        yield inference(f"session/preallocated/{name}", case, route="preallocated", into=into)
        yield inference(f"session/io-binding/{name}", case, route="io-binding", terms=needing("io-binding"))
        # With one thread there is nowhere to run it.
        threads = SetOption("intra_op_num_threads", 2)
        yield inference(f"session/async/{name}", case, threads, route="async", into=into, terms=needing("async-run"))
    strings = carrying.identity(ordinary("string", (2,)))
    yield inference("session/io-binding/strings", strings, route="io-binding", terms=needing("io-binding"))


def _threads() -> Iterator[Check]:
    for count in (1, 3):
        threads = SetOption("intra_op_num_threads", count)
        yield inference(f"session/threads/{count}", lite_ops.thread_count(count), threads)
    yield _concurrent_runs("standard-ops", [layers.dense(rows) for rows in (1, 2, 3, 4)])
    yield _concurrent_runs("opaque-objects", [opaque.round_trip(f"thread {index} high") for index in range(4)])


def _concurrent_runs(name: str, cases: list[Case]) -> Check:
    """Runs one session from a thread for each case. The cases must share their model."""
    repeats = 5
    expected = {}
    for thread, case in enumerate(cases):
        for repeat in range(repeats):
            for output, value in case.outputs.items():
                expected[f"{thread}.{repeat}:{output}"] = value
    steps = (*opening(cases[0]), RunInThreads(tuple(case.inputs for case in cases), repeats))
    return Check(f"session/concurrent-runs/{name}", steps, outputs(expected))
