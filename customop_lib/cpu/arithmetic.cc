// CustomOpOne adds two tensors. CustomOpTwo rounds floats to int32, halves away from zero.
#include <cmath>

#include "cpu/parallel.h"

namespace customop {
namespace {

template <typename T>
Ort::Status Sum(OrtKernelContext* context, const Tensor<T>& left, const Tensor<T>& right, Tensor<T>& sum) {
  if (left.Shape() != right.Shape()) return Ort::Status("CustomOpOne needs equal shapes", ORT_INVALID_ARGUMENT);
  const T *x = left.Data(), *y = right.Data();
  T* z = sum.Allocate(left.Shape());
  ParallelRanges(context, left.NumberOfElement(), [=](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) z[i] = T(static_cast<float>(x[i]) + static_cast<float>(y[i]));
  });
  return Ort::Status(nullptr);
}

// Saturates, and gives 0 for NaN. Free of calls and branches, so that it vectorises.
int32_t RoundHalfAway(float x) {
  // Just under a half: with 0.5 itself, the sum for the largest float below 0.5 would round up to 1.
  float shifted = x + std::copysign(0.49999997f, x);
  float safe = std::fabs(shifted) < 0x1p31f ? shifted : 0.0f;
  return static_cast<int32_t>(safe) | (shifted >= 0x1p31f ? INT32_MAX : 0) | (shifted <= -0x1p31f ? INT32_MIN : 0);
}

void Round(OrtKernelContext* context, const Tensor<float>& input, Tensor<int32_t>& rounded) {
  const float* x = input.Data();
  int32_t* y = rounded.Allocate(input.Shape());
  ParallelRanges(context, input.NumberOfElement(), [=](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) y[i] = RoundHalfAway(x[i]);
  });
}

}  // namespace

void AddArithmeticOps(Registry& registry) {
  registry.Function("CustomOpOne", Sum<float>);
  registry.Function("CustomOpOne", Sum<Ort::Float16_t>);
  registry.Function("CustomOpOne", Sum<Ort::BFloat16_t>);
  registry.Function("CustomOpTwo", Round);
}

}  // namespace customop
