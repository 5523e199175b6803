"""Every CUDA and TensorRT provider option, with a value for it that is good and not its default."""

from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["bool", "int", "size", "address", "enum", "text"]


class LiveValue(NamedTuple):
    """How a CUDA kernel sees an option: the resource id that it asks for, and the number that it gets."""

    resource: int
    value: int


class Key(NamedTuple):
    """One provider option."""

    name: str
    kind: Kind
    # A value that the provider accepts.
    good: str
    # What a kernel sees once the good value is in effect, if it can see this option at all.
    live: LiveValue | None = None
    # The first ONNX Runtime release that has it.
    since: tuple[int, ...] = ()


def _keys(kind: Kind, good: str, names: str) -> list[Key]:
    """Keys that differ only in their names, which are separated by white space."""
    return [Key(name, kind, good) for name in names.split()]


# The stubs report one device, so 0 is the only good id.
_SHARED = [
    Key("device_id", "int", "0", LiveValue(10004, 0)),
    Key("has_user_compute_stream", "bool", "False"),
    Key("user_compute_stream", "address", "4096"),
]

CUDA_KEYS = [
    *_SHARED,
    Key("gpu_mem_limit", "size", "5000000000"),
    Key("arena_extend_strategy", "enum", "kSameAsRequested", LiveValue(10005, 1)),
    Key("cudnn_conv_algo_search", "enum", "HEURISTIC", LiveValue(10006, 1)),
    Key("cudnn_conv_use_max_workspace", "bool", "False", LiveValue(10007, 0)),
    Key("cudnn_conv1d_pad_to_nc1d", "bool", "True", LiveValue(10008, 1)),
    Key("enable_skip_layer_norm_strict_mode", "bool", "True"),
    Key("prefer_nhwc", "bool", "True", LiveValue(10010, 1)),
    Key("use_tf32", "bool", "False", LiveValue(10011, 0)),
    Key("fuse_conv_bias", "bool", "True", LiveValue(10012, 1)),
    Key("enable_cudnn", "bool", "False", LiveValue(10001, 0), since=(1, 29)),
    Key("do_copy_in_default_stream", "bool", "False"),
    *_keys("bool", "True", "use_ep_level_unified_stream enable_cuda_graph tunable_op_enable tunable_op_tuning_enable"),
    *_keys("int", "2", "sdpa_kernel tunable_op_max_tuning_duration_ms"),
    *_keys("address", "4096", "gpu_external_alloc gpu_external_free gpu_external_empty_cache"),
    Key("external_data_loader_reading_threads", "int", "2", since=(1, 31)),
]

TENSORRT_KEYS = [
    *_SHARED,
    *_keys("int", "2", "trt_max_partition_iterations trt_min_subgraph_size trt_builder_optimization_level"),
    *_keys("int", "1", "trt_dla_core trt_auxiliary_streams trt_ep_context_embed_mode"),
    *_keys("size", "5000000000", "trt_max_workspace_size trt_onnx_bytestream_size"),
    Key("trt_onnx_bytestream", "address", "4096"),
    Key("trt_external_data_bytestream", "address", "4096"),
    Key("trt_external_data_bytestream_size", "size", "5000000000"),
    *_keys(
        "bool",
        "True",
        """trt_fp16_enable trt_int8_enable trt_int8_use_native_calibration_table trt_dla_enable trt_dump_subgraphs
        trt_engine_cache_enable trt_weight_stripped_engine_enable trt_engine_decryption_enable
        trt_force_sequential_engine_build trt_context_memory_sharing_enable trt_layer_norm_fp32_fallback
        trt_timing_cache_enable trt_force_timing_cache trt_detailed_build_log trt_build_heuristics_enable
        trt_sparsity_enable trt_cuda_graph_enable trt_dump_ep_context_model trt_engine_hw_compatible""",
    ),
    *_keys("bool", "True", "trt_bf16_enable trt_load_user_initializer"),
    *_keys(
        "text",
        "some/name",
        """trt_int8_calibration_table_name trt_engine_cache_path trt_engine_cache_prefix trt_onnx_model_folder_path
        trt_engine_decryption_lib_path trt_timing_cache_path trt_ep_context_file_path trt_extra_plugin_lib_paths""",
    ),
    *_keys("text", "a:1x2,b:3x4", "trt_profile_min_shapes trt_profile_max_shapes trt_profile_opt_shapes"),
    Key("trt_tactic_sources", "text", "-CUDNN,+CUBLAS"),
    Key("trt_op_types_to_exclude", "text", "Relu,Neg"),
    Key("trt_preview_features", "text", "ALIASED_PLUGIN_IO_10_03"),
]

KEYS = {"cuda": CUDA_KEYS, "tensorrt": TENSORRT_KEYS}
