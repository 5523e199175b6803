"""ONNX Runtime's status codes, as its C API names them."""

# By number, from 1.
STATUS_CODES = (
    "FAIL",
    "INVALID_ARGUMENT",
    "NO_SUCHFILE",
    "NO_MODEL",
    "ENGINE_ERROR",
    "RUNTIME_EXCEPTION",
    "INVALID_PROTOBUF",
    "MODEL_LOADED",
    "NOT_IMPLEMENTED",
    "INVALID_GRAPH",
    "EP_FAIL",
    "MODEL_LOAD_CANCELED",
    "MODEL_REQUIRES_COMPILATION",
    "NOT_FOUND",
    "DEVICE_RESET",
)
_CODES_BY_LETTERS = {code.replace("_", ""): code for code in STATUS_CODES}


def status_named(name: str) -> str:
    """The C API's name for a binding's own spelling of a status. One that the C API lacks stays as it is."""
    return _CODES_BY_LETTERS.get(name.replace("_", "").upper(), name)
