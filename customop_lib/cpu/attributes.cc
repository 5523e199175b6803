// Struct ops: a constructor reads the node's attributes, and the kernel keeps state between runs.
#include <atomic>

#include "registry.h"

namespace customop {
namespace {

// ONNX Runtime reports an absent attribute only as an error.
template <typename Read, typename T = std::invoke_result_t<Read>>
T OrDefault(Read read, T fallback) {
  try {
    return read();
  } catch (const Ort::Exception&) {
    return fallback;
  }
}

template <typename T>
void Write(const std::vector<T>& values, Tensor<T>& output) {
  std::copy(values.begin(), values.end(), output.Allocate({static_cast<int64_t>(values.size())}));
}

// Outputs an attribute of each kind that a kernel can read, or its default.
struct EchoAttributes {
  EchoAttributes(const OrtApi*, const OrtKernelInfo* raw) {
    Ort::ConstKernelInfo info(raw);
    integer = OrDefault([&] { return info.GetAttribute<int64_t>("integer"); }, int64_t{7});
    real = OrDefault([&] { return info.GetAttribute<float>("real"); }, 0.5f);
    text = OrDefault([&] { return info.GetAttribute<std::string>("text"); }, std::string("default"));
    integers = OrDefault([&] { return info.GetAttributes<int64_t>("integers"); }, {1, 2});
    reals = OrDefault([&] { return info.GetAttributes<float>("reals"); }, {0.25f});
    table = OrDefault([&] { return ReadTable(info); }, {});
  }

  static std::vector<double> ReadTable(Ort::ConstKernelInfo info) {
    const Ort::Value tensor = info.GetTensorAttribute("table", Ort::AllocatorWithDefaultOptions());
    const auto layout = tensor.GetTensorTypeAndShapeInfo();
    if (layout.GetElementType() != ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE) throw std::runtime_error("table is not double");
    const double* data = tensor.GetTensorData<double>();
    return {data, data + layout.GetElementCount()};
  }

  void Compute(Tensor<int64_t>& integer_out, Tensor<float>& real_out, Tensor<std::string>& text_out,
               Tensor<int64_t>& integers_out, Tensor<float>& reals_out, Tensor<double>& table_out) {
    *integer_out.Allocate({}) = integer;
    *real_out.Allocate({}) = real;
    text_out.SetStringOutput({text}, {});
    Write(integers, integers_out);
    Write(reals, reals_out);
    Write(table, table_out);
  }

  int64_t integer;
  float real;
  std::string text;
  std::vector<int64_t> integers;
  std::vector<float> reals;
  std::vector<double> table;
};

// Adds its input to a total that each session keeps for itself.
struct Accumulate {
  Accumulate(const OrtApi*, const OrtKernelInfo*) {}
  void Compute(int64_t step, Tensor<int64_t>& output) { *output.Allocate({}) = total += step; }
  std::atomic<int64_t> total{0};
};

}  // namespace

void AddAttributeOps(Registry& registry) {
  registry.Struct<EchoAttributes>("EchoAttributes");
  registry.Struct<Accumulate>("Accumulate");
}

}  // namespace customop
