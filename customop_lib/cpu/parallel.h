// Splits a loop over ONNX Runtime's own intra-op threads.
#pragma once

#include "registry.h"

namespace customop {

// Calls body(begin, end) over [0, count). Small loops stay on this thread, where they finish sooner.
template <typename Body>
void ParallelRanges(OrtKernelContext* context, size_t count, Body body) {
  constexpr size_t kBlock = 1 << 16;
  if (count <= 2 * kBlock) return body(0, count);
  auto block = [&](size_t index) { body(index * kBlock, std::min(count, (index + 1) * kBlock)); };
  Ort::KernelContext(context).ParallelFor(
      [](void* state, size_t index) { (*static_cast<decltype(block)*>(state))(index); },
      (count + kBlock - 1) / kBlock, /*num_batch=*/0, &block);
}

}  // namespace customop
