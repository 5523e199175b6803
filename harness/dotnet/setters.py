"""The SessionOptions property for each setting that takes a plain value."""

PROPERTIES = {
    "intra_op_num_threads": "IntraOpNumThreads",
    "inter_op_num_threads": "InterOpNumThreads",
    "enable_mem_pattern": "EnableMemoryPattern",
    "enable_cpu_mem_arena": "EnableCpuMemArena",
    "log_id": "LogId",
}
