// Reverse, overloaded for every element type that the lite header knows.
#include "cpu/parallel.h"

namespace customop {
namespace {

template <typename T>
void Reverse(OrtKernelContext* context, const Tensor<T>& input, Tensor<T>& output) {
  const size_t count = input.NumberOfElement();
  const T* x = input.Data();
  T* y = output.Allocate(input.Shape());
  ParallelRanges(context, count, [=](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) y[i] = x[count - 1 - i];
  });
}

void ReverseStrings(const Tensor<std::string>& input, Tensor<std::string>& output) {
  output.SetStringOutput({input.Data().rbegin(), input.Data().rend()}, input.Shape());
}

template <typename... Types>
void AddReverse(Registry& registry) {
  (registry.Function("Reverse", Reverse<Types>), ...);
}

}  // namespace

void AddElementTypeOps(Registry& registry) {
  AddReverse<float, double, Ort::Float16_t, Ort::BFloat16_t, bool>(registry);
  AddReverse<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>(registry);
  AddReverse<Ort::Float8E4M3FN_t, Ort::Float8E4M3FNUZ_t, Ort::Float8E5M2_t, Ort::Float8E5M2FNUZ_t>(registry);
  registry.Function("Reverse", ReverseStrings);
}

}  // namespace customop
