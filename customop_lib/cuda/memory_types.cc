// CUDA ops that want some or all of their inputs on the host. Each also reports where its inputs really lay.
#include "cuda/context.h"

namespace customop::cuda {
namespace {

bool OnDevice(Ort::ConstValue value) {
  // Pinned host memory counts as the device's too, but has a memory type of its own.
  const auto where = value.GetTensorMemoryInfo();
  return where.GetDeviceType() == OrtMemoryInfoDeviceType_GPU && where.GetMemoryType() == OrtMemTypeDefault;
}

// Writes 1 for each input on the device and 0 for each on the host, as the op's last output.
void ReportPlaces(Ort::KernelContext context) {
  std::vector<int64_t> places;
  for (size_t i = 0; i < context.GetInputCount(); ++i) places.push_back(OnDevice(context.GetInput(i)));
  WriteToDevice(context, context.GetOutputCount() - 1, places);
}

const float* HostFloats(Ort::ConstValue value) {
  if (OnDevice(value)) throw Ort::Exception("a host input arrived on the device", ORT_FAIL);
  return value.GetTensorData<float>();
}

void HostScale(Ort::KernelContext context) {
  const auto input = context.GetInput(0);
  const auto layout = input.GetTensorTypeAndShapeInfo();
  float* y = context.GetOutput(0, layout.GetShape()).GetTensorMutableData<float>();
  Scale(context.GetGPUComputeStream(), input.GetTensorData<float>(), *HostFloats(context.GetInput(1)), y,
        layout.GetElementCount());
  ReportPlaces(context);
}

// Adds the first elements of its two inputs.
void HostSum(Ort::KernelContext context) {
  const float sum = *HostFloats(context.GetInput(0)) + *HostFloats(context.GetInput(1));
  CopyToDevice(context.GetGPUComputeStream(), &sum, context.GetOutput(0, {1}).GetTensorMutableRawData(), sizeof sum);
  ReportPlaces(context);
}

}  // namespace

void AddMemoryTypeOps(Registry& registry) {
  const Argument host_floats{kFloat, INPUT_OUTPUT_REQUIRED, OrtMemTypeCPUInput};
  const Argument host_integers{kInt64, INPUT_OUTPUT_REQUIRED, OrtMemTypeCPUInput};
  AddPlain(registry, "HostScale", {{kFloat}, host_floats}, {{kFloat}, {kInt64}}, HostScale, kCuda);
  AddPlain(registry, "HostSum", {host_floats, host_floats}, {{kFloat}, {kInt64}}, HostSum, kCuda);
  AddPlain(registry, "ShapeOnHost", {{kFloat}, host_integers}, {{kInt64}}, ReportPlaces, kCuda);
  AddPlain(registry, "ShapeOnDevice", {{kFloat}, {kInt64}}, {{kInt64}}, ReportPlaces, kCuda);
}

}  // namespace customop::cuda
