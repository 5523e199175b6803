"""What the .NET binding says about itself."""

from ort_parity.bindings import Binding

BINDING = Binding(
    title=".NET",
    reads_options_back_on=("stubs", "gpu"),
    options_not_read_back=("enable_cuda_graph", "enable_skip_layer_norm_strict_mode", "trt_preview_features"),
    templates={"Repro.csproj.jinja": "Repro.csproj", "Program.cs.jinja": "Program.cs"},
    setters={
        "intra_op_num_threads": "IntraOpNumThreads",
        "inter_op_num_threads": "InterOpNumThreads",
        "enable_mem_pattern": "EnableMemoryPattern",
        "enable_cpu_mem_arena": "EnableCpuMemArena",
        "log_id": "LogId",
    },
    routes_with_buffers=("preallocated", "async"),
    routes=(
        "library-by-handle",
        "dimension-by-denotation",
        "io-binding",
        "async-run",
        "second-route-for-all-types",
        "explicit-close",
        "provider-options-object",
        "read-back-from-options",
        "tensorrt-with-defaults",
    ),
)
