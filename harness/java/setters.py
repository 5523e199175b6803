"""The SessionOptions method for each setting that takes a plain value."""

SETTERS = {
    "intra_op_num_threads": "setIntraOpNumThreads",
    "inter_op_num_threads": "setInterOpNumThreads",
    "enable_mem_pattern": "setMemoryPatternOptimization",
    "enable_cpu_mem_arena": "setCPUArenaAllocator",
    "use_deterministic_compute": "setDeterministicCompute",
    "log_id": "setLoggerId",
}
