// Ops on strings and string views.
#include "plain_op.h"

namespace customop {
namespace {

// Changes ASCII letters only, whatever the locale.
void Upper(const Tensor<std::string>& input, Tensor<std::string>& output) {
  std::vector<std::string> texts = input.Data();
  for (auto& text : texts) {
    for (char& byte : text) byte = byte >= 'a' && byte <= 'z' ? static_cast<char>(byte - 'a' + 'A') : byte;
  }
  output.SetStringOutput(texts, input.Shape());
}

void Join(const Tensor<std::string_view>& input, std::string_view separator, Tensor<std::string>& output) {
  std::string joined;
  for (const auto& text : input.Data()) joined.append(&text == input.Data().data() ? "" : separator).append(text);
  output.SetStringOutput({joined}, {});
}

// One string of exactly these bytes. The lite header would stop at a NUL.
void BytesToString(Ort::KernelContext context) {
  const auto input = context.GetInput(0);
  const size_t size = input.GetTensorTypeAndShapeInfo().GetElementCount();
  std::copy_n(input.GetTensorData<char>(), size, context.GetOutput(0, {1}).GetResizedStringTensorElementBuffer(0, size));
}

}  // namespace

void AddStringOps(Registry& registry) {
  registry.Function("Upper", Upper);
  registry.Function("Join", Join);
  AddPlain(registry, "BytesToString", {{ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8}}, {{kString}}, BytesToString);
}

}  // namespace customop
