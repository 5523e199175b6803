#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <stdexcept>

#include "cuda/kernels.h"

namespace customop::cuda {
namespace {

constexpr unsigned kThreads = 256;

void Check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <typename... Parameters, typename... Arguments>
void Launch(void (*kernel)(Parameters...), Stream stream, size_t threads, Arguments... arguments) {
  if (threads == 0) return;
  const auto blocks = static_cast<unsigned>((threads + kThreads - 1) / kThreads);
  kernel<<<blocks, kThreads, 0, static_cast<cudaStream_t>(stream)>>>(arguments...);
  Check(cudaGetLastError());
}

__device__ size_t ThreadIndex() { return static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x; }

template <typename T, int kWidth>
struct alignas(sizeof(T) * kWidth) Pack {
  T items[kWidth];
};

// Each thread adds one pack. The last, if it is short, goes element by element.
template <typename T, int kWidth>
__global__ void AddKernel(const T* x, const T* y, T* sum, size_t count) {
  using Packed = Pack<T, kWidth>;
  const size_t first = ThreadIndex() * kWidth;
  if (first + kWidth <= count) {
    Packed left = *reinterpret_cast<const Packed*>(x + first);
    const Packed right = *reinterpret_cast<const Packed*>(y + first);
#pragma unroll
    for (int i = 0; i < kWidth; ++i) left.items[i] = T(float(left.items[i]) + float(right.items[i]));
    *reinterpret_cast<Packed*>(sum + first) = left;
  } else {
    for (size_t i = first; i < count; ++i) sum[i] = T(float(x[i]) + float(y[i]));
  }
}

template <typename T>
void AddAs(Stream stream, const void* x, const void* y, void* sum, size_t count) {
  // Sixteen bytes is the widest load, and it must be aligned.
  constexpr int kWidth = 16 / sizeof(T);
  const bool aligned = (uintptr_t(x) | uintptr_t(y) | uintptr_t(sum)) % 16 == 0;
  Launch(aligned ? AddKernel<T, kWidth> : AddKernel<T, 1>, stream, aligned ? (count + kWidth - 1) / kWidth : count,
         static_cast<const T*>(x), static_cast<const T*>(y), static_cast<T*>(sum), count);
}

__global__ void ScaleKernel(const float* x, float factor, float* y, size_t count) {
  if (const size_t i = ThreadIndex(); i < count) y[i] = x[i] * factor;
}

__global__ void ReverseKernel(const float* x, float* y, size_t count) {
  if (const size_t i = ThreadIndex(); i < count) y[i] = x[count - 1 - i];
}

__global__ void SpinKernel(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

}  // namespace

void Add(Stream stream, Float type, const void* x, const void* y, void* sum, size_t count) {
  const auto add = type == Float::kSingle ? AddAs<float> : type == Float::kHalf ? AddAs<__half> : AddAs<__nv_bfloat16>;
  add(stream, x, y, sum, count);
}

void Scale(Stream stream, const float* x, float factor, float* y, size_t count) {
  Launch(ScaleKernel, stream, count, x, factor, y, count);
}

void Reverse(Stream stream, const float* x, float* y, size_t count) { Launch(ReverseKernel, stream, count, x, y, count); }

void SlowCopy(Stream stream, const float* x, float* y, size_t count) {
  const auto on = static_cast<cudaStream_t>(stream);
  Check(cudaMemsetAsync(y, 0xff, count * sizeof(float), on));
  Synchronize(stream);
  // At least 10 ms at any clock up to 3 GHz.
  Launch(SpinKernel, stream, 1, 30'000'000LL);
  Check(cudaMemcpyAsync(y, x, count * sizeof(float), cudaMemcpyDeviceToDevice, on));
}

void CopyToDevice(Stream stream, const void* source, void* target, size_t bytes) {
  Check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, static_cast<cudaStream_t>(stream)));
  Synchronize(stream);
}

void Synchronize(Stream stream) { Check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream))); }

int CurrentDevice() {
  int device = -1;
  Check(cudaGetDevice(&device));
  return device;
}

}  // namespace customop::cuda
