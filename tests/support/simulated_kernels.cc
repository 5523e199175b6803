// cuda/kernels.h on the host, for the simulated device. A slow copy lands only when its own stream is next used.
#include <cmath>

#include "cuda/kernels.h"
#include "registry.h"

namespace customop::cuda {
namespace {

std::function<void()> pending;

void Reach(Stream stream) {
  if (stream && pending) std::exchange(pending, nullptr)();
}

template <typename T>
void AddOnHost(const void* x, const void* y, void* sum, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    static_cast<T*>(sum)[i] = T(float(static_cast<const T*>(x)[i]) + float(static_cast<const T*>(y)[i]));
  }
}

}  // namespace

void Add(Stream stream, Float type, const void* x, const void* y, void* sum, size_t count) {
  Reach(stream);
  (type == Float::kSingle ? AddOnHost<float>
   : type == Float::kHalf ? AddOnHost<Ort::Float16_t>
                          : AddOnHost<Ort::BFloat16_t>)(x, y, sum, count);
  pending = nullptr;
}

void Scale(Stream, const float* x, float factor, float* y, size_t count) {
  std::transform(x, x + count, y, [=](float each) { return each * factor; });
}

void Reverse(Stream, const float* x, float* y, size_t count) { std::reverse_copy(x, x + count, y); }

void SlowCopy(Stream, const float* x, float* y, size_t count) {
  std::fill_n(y, count, NAN);
  pending = [copy = std::vector<float>(x, x + count), y] { std::copy(copy.begin(), copy.end(), y); };
}

void CopyToDevice(Stream, const void* source, void* target, size_t bytes) { std::memcpy(target, source, bytes); }
void Synchronize(Stream stream) { Reach(stream); }
int CurrentDevice() { return 0; }

}  // namespace customop::cuda
