"""memory/: inputs that a CUDA kernel wants on the host or the device, and the copies that this takes.

Feeds and weights are put where they are wanted with no node; only a value between two nodes needs a Memcpy.
"""

from collections.abc import Iterator

from ort_parity.catalogue.building import needing, on_gpu
from ort_parity.core.check import Check
from ort_parity.core.graph import Case
from ort_parity.models import gpu_ops


def checks() -> Iterator[Check]:
    """The checks of this family."""
    yield from _inputs()
    yield from _outputs()
    yield from _io_binding()


def _executing(name: str, case: Case, *ops: str) -> Check:
    # Affine is these models' CPU node.
    return on_gpu(f"memory/{name}/cuda", case, ops=ops, on_cpu=["Affine"])


def _inputs() -> Iterator[Check]:
    yield _executing("host-input/from-graph-input", gpu_ops.host_scale("graph-input"), "HostScale")
    yield _executing("host-input/from-initializer", gpu_ops.host_scale("initializer"), "HostScale")
    yield _executing("host-input/from-cpu-node", gpu_ops.host_scale("cpu-node"), "Affine", "HostScale")
    case = gpu_ops.host_scale("cuda-node")
    yield _executing("host-input/from-cuda-node", case, "CustomOpOne", "MemcpyToHost", "HostScale")
    case = gpu_ops.device_input_from_cpu_node()
    yield _executing("device-input/from-cpu-node", case, "Affine", "MemcpyFromHost", "HostScale")
    yield _executing("every-input-on-host", gpu_ops.host_sum(), "CustomOpOne", "MemcpyToHost", "HostSum")
    case = gpu_ops.one_value_in_both_memories(constant=False)
    yield _executing("both-memories/graph-input", case, "MemcpyFromHost", "CustomOpOne", "HostScale")
    case = gpu_ops.one_value_in_both_memories(constant=True)
    yield _executing("both-memories/initializer", case, "CustomOpOne", "HostScale")


def _outputs() -> Iterator[Check]:
    case = gpu_ops.shape_consumer(on_device=False)
    yield _executing("host-output/to-host-input", case, "CustomOpOne", "Shape", "ShapeOnHost")
    case = gpu_ops.shape_consumer(on_device=True)
    yield _executing("host-output/to-device-input", case, "CustomOpOne", "Shape", "MemcpyFromHost", "ShapeOnDevice")


def _io_binding() -> Iterator[Check]:
    terms = needing("io-binding")
    case = gpu_ops.host_scale("graph-input")
    yield on_gpu("memory/io-binding/copies-feeds/cuda", case, ops=["HostScale"], terms=terms, route="io-binding")
    case = gpu_ops.doubled_twice()
    yield on_gpu("memory/io-binding/device-tensors/cuda", case, ops=["CustomOpOne"], terms=terms, route="device-chain")
