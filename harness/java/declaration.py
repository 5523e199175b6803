"""What the Java binding says about itself."""

from ort_parity.bindings import Binding

BINDING = Binding(
    title="Java",
    # Its options object only echoes what it was given.
    reads_options_back_on=(),
    # Other Java libraries pin old jars, and so their users deploy them.
    oldest_release=(1, 16),
    templates={"repro-pom.xml.jinja": "pom.xml", "Repro.java.jinja": "src/main/java/Repro.java"},
    setters={
        "intra_op_num_threads": "setIntraOpNumThreads",
        "inter_op_num_threads": "setInterOpNumThreads",
        "enable_mem_pattern": "setMemoryPatternOptimization",
        "enable_cpu_mem_arena": "setCPUArenaAllocator",
        "use_deterministic_compute": "setDeterministicCompute",
        "log_id": "setLoggerId",
    },
    routes=(
        "library-by-function",
        "model-from-buffer",
        "deterministic-compute",
        "external-initializers",
        "second-route-for-all-types",
        "explicit-close",
        "provider-options-object",
    ),
)
