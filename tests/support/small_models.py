"""Small models with unusual values. Each function saves one, and returns the keywords that `check` needs for it."""

import onnx
import onnx.parser

_HEADER = '<ir_version: 9, opset_import: ["" : 18, "ai.onnx.ml" : 3]>\n'


def save_text(text, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(onnx.parser.parse_model(_HEADER + text), path)


def picky_model(path):
    """Rejects an index of 2 or more, which its graph does not show."""
    save_text(
        """g (float[1] index, float[4] x) => (float[1] y) {
            square = Mul (index, index)
            far = Cast <to = 7> (square)
            y = Gather (x, far)
        }""",
        path,
    )


def _zip_map(path):
    probabilities = onnx.helper.make_map_type_proto(onnx.TensorProto.STRING, onnx.helper.make_tensor_type_proto(1, []))
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("ZipMap", ["x"], ["y"], domain="ai.onnx.ml", classlabels_strings=["no", "yes"])],
        "g",
        [onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [3, 2])],
        [onnx.helper.make_value_info("y", onnx.helper.make_sequence_type_proto(probabilities))],
    )
    opsets = [onnx.helper.make_opsetid("", 18), onnx.helper.make_opsetid("ai.onnx.ml", 3)]
    onnx.save(onnx.helper.make_model(graph, ir_version=9, opset_imports=opsets), path)
    return {}


def _identity(type, **options):
    def write(path):
        save_text(f"g ({type} x) => ({type} y) {{ y = Identity (x) }}", path)
        return options

    return write


def every_kind():
    return {
        "zip-map": _zip_map,
        "strings": _identity("string[3]", bindings=["python", "dotnet"]),
        "sequence": _identity("seq(float[2])", bindings=["python", "dotnet"]),
        "bfloat16": _identity("bfloat16[2,3]", bindings=["java", "dotnet"]),
    }
