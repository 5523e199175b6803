// What the CUDA provider hands a kernel.
#pragma once

#include "cuda/kernels.h"
#include "plain_op.h"

namespace customop::cuda {

inline constexpr const char* kCuda = "CUDAExecutionProvider";

// The ids and the version of ONNX Runtime's cuda_resource.h.
enum Resource : int { kCudnnHandle = 10001, kCublasHandle = 10002, kDeviceId = 10004 };
inline constexpr int kResourceVersion = 3;

inline void* Fetch(Ort::KernelContext context, int resource) {
  void* value = nullptr;
  Ort::ThrowOnError(
      Ort::GetApi().KernelContext_GetResource(context.GetOrtKernelContext(), kResourceVersion, resource, &value));
  return value;
}

inline Stream StreamOf(OrtKernelContext* context) { return Ort::KernelContext(context).GetGPUComputeStream(); }

// A CUDA op's outputs are always on the device.
inline void WriteToDevice(Ort::KernelContext context, size_t output, const std::vector<int64_t>& values) {
  auto tensor = context.GetOutput(output, {static_cast<int64_t>(values.size())});
  CopyToDevice(context.GetGPUComputeStream(), values.data(), tensor.GetTensorMutableRawData(),
               values.size() * sizeof(int64_t));
}

template <typename Result, typename... Args>
void AddFunction(Registry& registry, const char* name, Result (*compute)(Args...)) {
  registry.Add<Ort::Custom::OrtLiteCustomFunc<Args...>>(name, kCuda, compute);
}

}  // namespace customop::cuda
