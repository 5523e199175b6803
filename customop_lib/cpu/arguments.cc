// Ops whose signatures have scalars, spans, and optional inputs and outputs.
#include <numeric>
#include <optional>

#include "cpu/parallel.h"

namespace customop {
namespace {

// y = x * factor + bias, where the bias may be left out.
void Affine(OrtKernelContext* context, const Tensor<float>& input, float factor, std::optional<float> bias,
            Tensor<float>& output) {
  const float* x = input.Data();
  float* y = output.Allocate(input.Shape());
  const float offset = bias.value_or(0.0f);
  ParallelRanges(context, input.NumberOfElement(), [=](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) y[i] = x[i] * factor + offset;
  });
}

Ort::Status Dot(const Span<int64_t>& left, const Span<int64_t>& right, Tensor<int64_t>& product) {
  if (left.size() != right.size()) return Ort::Status("Dot needs equal lengths", ORT_INVALID_ARGUMENT);
  // Unsigned, so that overflow wraps.
  const auto* x = reinterpret_cast<const uint64_t*>(left.data());
  *product.Allocate({}) = static_cast<int64_t>(std::inner_product(x, x + left.size(), right.data(), uint64_t{0}));
  return Ort::Status(nullptr);
}

// The elements that the mask keeps, and if asked for, the others. With no mask, all are kept.
Ort::Status Partition(const Span<float>& x, std::optional<const Tensor<bool>*> mask, Tensor<float>& kept,
                      std::optional<Tensor<float>*> dropped) {
  if (mask && static_cast<size_t>((*mask)->NumberOfElement()) != x.size()) {
    return Ort::Status("Partition needs a mask as long as its input", ORT_INVALID_ARGUMENT);
  }
  const bool* keep = mask ? (*mask)->Data() : nullptr;
  const int64_t size = x.size(), kept_count = mask ? std::count(keep, keep + size, true) : size;
  float* yes = kept.Allocate({kept_count});
  float* no = dropped ? (*dropped)->Allocate({size - kept_count}) : nullptr;
  for (int64_t i = 0; i < size; ++i) {
    if (!mask || keep[i]) {
      *yes++ = x[i];
    } else if (no) {
      *no++ = x[i];
    }
  }
  return Ort::Status(nullptr);
}

}  // namespace

void AddArgumentOps(Registry& registry) {
  registry.Function("Affine", Affine);
  registry.Function("Dot", Dot);
  registry.Function("Partition", Partition);
}

}  // namespace customop
