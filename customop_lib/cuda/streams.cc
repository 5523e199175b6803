// CustomOpOne on ONNX Runtime's stream, and the two ops that show why it must be that stream.
#include "cuda/context.h"

namespace customop::cuda {
namespace {

template <typename T, Float kType>
Ort::Status Sum(OrtKernelContext* context, const Tensor<T>& left, const Tensor<T>& right, Tensor<T>& sum) {
  if (left.Shape() != right.Shape()) return Ort::Status("CustomOpOne needs equal shapes", ORT_INVALID_ARGUMENT);
  Add(StreamOf(context), kType, left.Data(), right.Data(), sum.Allocate(left.Shape()), left.NumberOfElement());
  return Ort::Status(nullptr);
}

void SlowProducer(OrtKernelContext* context, const Tensor<float>& input, Tensor<float>& output) {
  SlowCopy(StreamOf(context), input.Data(), output.Allocate(input.Shape()), input.NumberOfElement());
}

// Wrong on purpose: the default stream does not wait for ONNX Runtime's, so this reads its input too soon.
void DoubleOnWrongStream(const Tensor<float>& input, Tensor<float>& output) {
  Add(nullptr, Float::kSingle, input.Data(), input.Data(), output.Allocate(input.Shape()), input.NumberOfElement());
  Synchronize(nullptr);
}

}  // namespace

void AddStreamOps(Registry& registry) {
  AddFunction(registry, "CustomOpOne", Sum<float, Float::kSingle>);
  AddFunction(registry, "CustomOpOne", Sum<Ort::Float16_t, Float::kHalf>);
  AddFunction(registry, "CustomOpOne", Sum<Ort::BFloat16_t, Float::kBrain>);
  AddFunction(registry, "SlowProducer", SlowProducer);
  AddFunction(registry, "DoubleOnWrongStream", DoubleOnWrongStream);
}

}  // namespace customop::cuda
