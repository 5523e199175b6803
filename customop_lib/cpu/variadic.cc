// Ops with any number of inputs or outputs.
#include "plain_op.h"

namespace customop {
namespace {

// The lite header leaves the type of variadic arguments open, so these ops take it on trust unless they look.
void RequireFloats(OrtKernelContext* raw) {
  Ort::KernelContext context(raw);
  for (size_t i = 0; i < context.GetInputCount(); ++i) {
    if (context.GetInput(i).GetTensorTypeAndShapeInfo().GetElementType() != kFloat) {
      throw Ort::Exception("every input must be float", ORT_INVALID_ARGUMENT);
    }
  }
}

// Every element of every input, end to end.
void Chain(OrtKernelContext* context, const TensorArray& inputs, Tensor<float>& output) {
  RequireFloats(context);
  int64_t count = 0;
  for (size_t i = 0; i < inputs.Size(); ++i) count += inputs[i]->NumberOfElement();
  float* next = output.Allocate({count});
  for (size_t i = 0; i < inputs.Size(); ++i) {
    next = std::copy_n(static_cast<const float*>(inputs[i]->DataRaw()), inputs[i]->NumberOfElement(), next);
  }
}

// Its inputs, in the opposite order.
Ort::Status Mirror(OrtKernelContext* context, const TensorArray& inputs, TensorArray& outputs) {
  RequireFloats(context);
  if (Ort::KernelContext(context).GetOutputCount() != inputs.Size()) {
    return Ort::Status("Mirror needs as many outputs as inputs", ORT_INVALID_ARGUMENT);
  }
  for (size_t i = 0; i < inputs.Size(); ++i) {
    const auto& source = inputs[inputs.Size() - 1 - i];
    std::copy_n(static_cast<const float*>(source->DataRaw()), source->NumberOfElement(),
                outputs.AllocateOutput<float>(i, source->Shape()));
  }
  return Ort::Status(nullptr);
}

// The ONNX code of each input's element type. The lite header would give them all the first one's.
void TypeCodes(Ort::KernelContext context) {
  std::vector<int64_t> codes;
  for (size_t i = 0; i < context.GetInputCount(); ++i) {
    codes.push_back(context.GetInput(i).GetTensorTypeAndShapeInfo().GetElementType());
  }
  WriteVector(context, 0, codes);
}

}  // namespace

void AddVariadicOps(Registry& registry) {
  registry.Function("Chain", Chain);
  registry.Function("Mirror", Mirror);
  AddPlain(registry, "TypeCodes", {{kAnyType, INPUT_OUTPUT_VARIADIC}}, {{kInt64}}, TypeCodes);
}

}  // namespace customop
