// Ops that tell ONNX Runtime more than their types: an output's shape, and the opsets that they belong to.
#include "registry.h"

namespace customop {
namespace {

// Repeats each element along a new last axis, as long as the attribute `times` says.
struct Repeat {
  Repeat(const OrtApi*, const OrtKernelInfo* info) : times(Ort::ConstKernelInfo(info).GetAttribute<int64_t>("times")) {}

  static Ort::Status InferOutputShape(Ort::ShapeInferContext& context) {
    auto shape = context.GetInputShape(0);
    // These headers pass a named dimension on as -2, which later releases refuse.
    for (auto& dimension : shape) dimension = dimension.IsInt() ? dimension.AsInt() : int64_t{-1};
    shape.emplace_back(context.GetAttrInt("times"));
    return context.SetOutputShape(0, shape);
  }

  void Compute(const Tensor<float>& input, Tensor<float>& output) {
    auto shape = input.Shape();
    shape.push_back(times);
    const float* x = input.Data();
    float* next = output.Allocate(shape);
    for (int64_t i = 0, count = input.NumberOfElement(); i < count; ++i) next = std::fill_n(next, times, x[i]);
  }

  int64_t times;
};

// Exists only in opsets 2 to 4 of the domain.
void SinceOpsetTwo(Tensor<int64_t>& output) { *output.Allocate({}) = 2; }

}  // namespace

void AddSchemaOps(Registry& registry) {
  registry.Struct<Repeat>("Repeat");
  registry.Function("SinceOpsetTwo", SinceOpsetTwo, {}, 2, 4);
}

}  // namespace customop
