"""memory/: inputs that a CUDA kernel wants on the host or the device, and the copies that this takes.

Feeds and weights are put where they are wanted with no node; only a value between two nodes needs a Memcpy.
"""

from collections.abc import Iterator

from ort_parity.catalogue.building import on_gpu
from ort_parity.core.check import Check, Terms
from ort_parity.models import gpu_ops

_HAS_IO_BINDING = Terms(only=("python", "dotnet"))


def checks() -> Iterator[Check]:
    for name, case, ops in (
        ("host-input/from-graph-input", gpu_ops.host_scale("graph-input"), ["HostScale"]),
        ("host-input/from-initializer", gpu_ops.host_scale("initializer"), ["HostScale"]),
        ("host-input/from-cpu-node", gpu_ops.host_scale("cpu-node"), ["Affine", "HostScale"]),
        ("host-input/from-cuda-node", gpu_ops.host_scale("cuda-node"), ["CustomOpOne", "MemcpyToHost", "HostScale"]),
        ("device-input/from-cpu-node", gpu_ops.device_input_from_cpu_node(), ["Affine", "MemcpyFromHost", "HostScale"]),
        ("every-input-on-host", gpu_ops.host_sum(), ["CustomOpOne", "MemcpyToHost", "HostSum"]),
        (
            "both-memories/graph-input",
            gpu_ops.one_value_in_both_memories(constant=False),
            ["MemcpyFromHost", "CustomOpOne", "HostScale"],
        ),
        ("both-memories/initializer", gpu_ops.one_value_in_both_memories(constant=True), ["CustomOpOne", "HostScale"]),
        ("host-output/to-host-input", gpu_ops.shape_consumer(on_device=False), ["CustomOpOne", "Shape", "ShapeOnHost"]),
        (
            "host-output/to-device-input",
            gpu_ops.shape_consumer(on_device=True),
            ["CustomOpOne", "Shape", "MemcpyFromHost", "ShapeOnDevice"],
        ),
    ):
        yield on_gpu(f"memory/{name}/cuda", case, ops=ops, on_cpu=["Affine"])
    feeds = gpu_ops.host_scale("graph-input")
    yield on_gpu(
        "memory/io-binding/copies-feeds/cuda", feeds, ops=["HostScale"], terms=_HAS_IO_BINDING, route="io-binding"
    )
    chained = gpu_ops.doubled_twice()
    yield on_gpu(
        "memory/io-binding/device-tensors/cuda",
        chained,
        ops=["CustomOpOne"],
        terms=_HAS_IO_BINDING,
        route="device-chain",
    )
