// The plain custom-op API, for what the lite header cannot say: any-type arguments and an input's memory.
#pragma once

#include "registry.h"

namespace customop {

inline constexpr auto kAnyType = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
inline constexpr auto kFloat = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
inline constexpr auto kInt64 = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64;
inline constexpr auto kString = ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING;

struct Argument {
  ONNXTensorElementDataType type;
  OrtCustomOpInputOutputCharacteristic use = INPUT_OUTPUT_REQUIRED;
  OrtMemType memory = OrtMemTypeDefault;
};

struct PlainKernel {
  void (*function)(Ort::KernelContext);
  void Compute(OrtKernelContext* context) { function(Ort::KernelContext(context)); }
};

class PlainOp : public Ort::CustomOpBase<PlainOp, PlainKernel> {
 public:
  PlainOp(const char* name, const char* provider, std::vector<Argument> inputs, std::vector<Argument> outputs,
          void (*function)(Ort::KernelContext))
      : name_(name), provider_(provider), inputs_(std::move(inputs)), outputs_(std::move(outputs)), kernel_{function} {}

  void* CreateKernel(const OrtApi&, const OrtKernelInfo*) const { return new PlainKernel(kernel_); }
  const char* GetName() const { return name_; }
  const char* GetExecutionProviderType() const { return provider_; }
  size_t GetInputTypeCount() const { return inputs_.size(); }
  size_t GetOutputTypeCount() const { return outputs_.size(); }
  auto GetInputType(size_t index) const { return inputs_[index].type; }
  auto GetOutputType(size_t index) const { return outputs_[index].type; }
  auto GetInputCharacteristic(size_t index) const { return inputs_[index].use; }
  auto GetOutputCharacteristic(size_t index) const { return outputs_[index].use; }
  OrtMemType GetInputMemoryType(size_t index) const { return inputs_[index].memory; }
  bool GetVariadicInputHomogeneity() const { return false; }

 private:
  const char *name_, *provider_;
  std::vector<Argument> inputs_, outputs_;
  PlainKernel kernel_;
};

inline void AddPlain(Registry& registry, const char* name, std::vector<Argument> inputs, std::vector<Argument> outputs,
                     void (*function)(Ort::KernelContext), const char* provider = kCpu) {
  registry.Add<PlainOp>(name, provider, std::move(inputs), std::move(outputs), function);
}

inline void WriteVector(Ort::KernelContext context, size_t output, const std::vector<int64_t>& values) {
  auto tensor = context.GetOutput(output, {static_cast<int64_t>(values.size())});
  std::copy(values.begin(), values.end(), tensor.GetTensorMutableData<int64_t>());
}

}  // namespace customop
