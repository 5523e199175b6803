// Ops that use what the provider lends: device memory, its cuBLAS handle, its device and its live options.
#include <dlfcn.h>
#include <link.h>

#include "cuda/context.h"
#include "scratch.h"

namespace customop::cuda {
namespace {

// y = x + reverse(x), with the reversed copy in scratch memory.
void AddReversed(OrtKernelContext* raw, const Tensor<float>& input, Tensor<float>& output) {
  Ort::KernelContext context(raw);
  const size_t count = input.NumberOfElement();
  const auto where = context.GetInput(0).GetTensorMemoryInfo();
  if (where.GetDeviceType() != OrtMemoryInfoDeviceType_GPU) throw Ort::Exception("the input is on the host", ORT_FAIL);
  Scratch<float> reversed(context, where, count);
  Reverse(StreamOf(raw), input.Data(), reversed.data(), count);
  Add(StreamOf(raw), Float::kSingle, input.Data(), reversed.data(), output.Allocate(input.Shape()), count);
  // The scratch memory is about to go back to the allocator, which knows nothing of the stream.
  Synchronize(StreamOf(raw));
}

// The handle belongs to whichever cuBLAS the provider loaded, so this library links to none.
void* FromLoadedCublas(const char* symbol) {
  std::string path;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* found) {
        if (std::strstr(object->dlpi_name, "libcublas.so")) *static_cast<std::string*>(found) = object->dlpi_name;
        return 0;
      },
      &path);
  void* library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD);
  void* function = library ? dlsym(library, symbol) : nullptr;
  if (library) dlclose(library);
  if (!function) throw Ort::Exception("the provider has not loaded cuBLAS", ORT_FAIL);
  return function;
}

// y = 3x, by cuBLAS.
void CublasTriple(OrtKernelContext* context, const Tensor<float>& input, Tensor<float>& output) {
  const int count = static_cast<int>(input.NumberOfElement());
  float* y = output.Allocate(input.Shape());
  CopyToDevice(StreamOf(context), input.Data(), y, count * sizeof(float));
  const auto scale = reinterpret_cast<int (*)(void*, int, const float*, float*, int)>(FromLoadedCublas("cublasSscal_v2"));
  const float three = 3;
  if (scale(Fetch(Ort::KernelContext(context), kCublasHandle), count, &three, y, 1) != 0) {
    throw Ort::Exception("cublasSscal failed", ORT_FAIL);
  }
}

// The device that the provider names, the one that is current, and the one that holds the input.
void DeviceIds(Ort::KernelContext context) {
  const auto named = static_cast<int16_t>(reinterpret_cast<intptr_t>(Fetch(context, kDeviceId)));
  WriteToDevice(context, 0, {named, CurrentDevice(), context.GetInput(0).GetTensorMemoryInfo().GetDeviceId()});
}

// The live value of the provider option with this resource id. For cuDNN's handle, whether there is one.
void LiveOption(Ort::KernelContext context) {
  const int resource = static_cast<int>(*context.GetInput(0).GetTensorData<int64_t>());
  const auto value = reinterpret_cast<intptr_t>(Fetch(context, resource));
  WriteToDevice(context, 0, {resource == kCudnnHandle ? value != 0 : value});
}

}  // namespace

void AddResourceOps(Registry& registry) {
  AddFunction(registry, "AddReversed", AddReversed);
  AddFunction(registry, "CublasTriple", CublasTriple);
  AddPlain(registry, "DeviceIds", {{kFloat}}, {{kInt64}}, DeviceIds, kCuda);
  AddPlain(registry, "LiveOption", {{kInt64, INPUT_OUTPUT_REQUIRED, OrtMemTypeCPUInput}}, {{kInt64}}, LiveOption, kCuda);
}

}  // namespace customop::cuda
