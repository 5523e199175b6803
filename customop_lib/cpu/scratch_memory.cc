// An op that needs working memory.
#include "scratch.h"

namespace customop {
namespace {

// The lower median. Selecting it reorders the elements, which an op must not do to its input.
Ort::Status Median(OrtKernelContext* context, const Tensor<int64_t>& input, Tensor<int64_t>& median) {
  const size_t count = input.NumberOfElement();
  if (count == 0) return Ort::Status("nothing has no median", ORT_INVALID_ARGUMENT);
  if (!input.IsCpuTensor()) return Ort::Status("the input is not on the CPU", ORT_FAIL);
  Scratch<int64_t> copy(Ort::KernelContext(context), Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault), count);
  int64_t *end = std::copy_n(input.Data(), count, copy.data()), *middle = copy.data() + (count - 1) / 2;
  std::nth_element(copy.data(), middle, end);
  *median.Allocate({}) = *middle;
  return Ort::Status(nullptr);
}

}  // namespace

void AddScratchMemoryOps(Registry& registry) { registry.Function("Median", Median); }

}  // namespace customop
