// What every op family needs: ONNX Runtime's headers, and somewhere to put its ops.
#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxruntime_lite_custom_op.h"

namespace customop {

using Ort::Custom::Span;
using Ort::Custom::Tensor;
using Ort::Custom::TensorArray;

inline constexpr const char* kCpu = "CPUExecutionProvider";
inline constexpr int kLastOpset = MAX_CUSTOM_OP_END_VER;

// Owns the ops, which must outlive every session that uses them.
class Registry {
 public:
  template <typename Result, typename... Args>
  void Function(const char* name, Result (*compute)(Args...), Ort::ShapeInferFn infer = {}, int first_opset = 1,
                int last_opset = kLastOpset) {
    Add<Ort::Custom::OrtLiteCustomFunc<Args...>>(name, kCpu, compute, infer, first_opset, last_opset);
  }

  template <typename Kernel>
  void Struct(const char* name) {
    Add<Ort::Custom::OrtLiteCustomStruct<Kernel>>(name, kCpu);
  }

  template <typename Op, typename... Args>
  void Add(Args... args) {
    auto op = std::make_shared<Op>(args...);
    domain_.Add(op.get());
    ops_.push_back(std::move(op));
  }

  OrtCustomOpDomain* domain() { return domain_; }

 private:
  std::vector<std::shared_ptr<OrtCustomOp>> ops_;
  Ort::CustomOpDomain domain_{"test.customop"};
};

void AddArgumentOps(Registry& registry);
void AddArithmeticOps(Registry& registry);
void AddAttributeOps(Registry& registry);
void AddElementTypeOps(Registry& registry);
void AddErrorOps(Registry& registry);
void AddHostStateOps(Registry& registry);
void AddOpaqueOps(Registry& registry);
void AddProbeOps(Registry& registry);
void AddSchemaOps(Registry& registry);
void AddScratchMemoryOps(Registry& registry);
void AddStringOps(Registry& registry);
void AddVariadicOps(Registry& registry);

namespace cuda {
void AddMemoryTypeOps(Registry& registry);
void AddResourceOps(Registry& registry);
void AddStreamOps(Registry& registry);
}  // namespace cuda

}  // namespace customop
