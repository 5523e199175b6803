// Ops that fail on request.
#include <stdexcept>

#include "registry.h"

namespace customop {
namespace {

// Code 0 succeeds, and is passed on.
Ort::Status ReturnStatus(int64_t code, std::string_view message, Tensor<int64_t>& output) {
  if (code == 0) {
    *output.Allocate({}) = code;
    return Ort::Status(nullptr);
  }
  // As an int: later releases have codes beyond the range of these headers' enum.
  const auto create = reinterpret_cast<OrtStatus* (*)(int, const char*)>(reinterpret_cast<void*>(Ort::GetApi().CreateStatus));
  return Ort::Status(create(static_cast<int>(code), std::string(message).c_str()));
}

void Throw(std::string_view message, Tensor<int64_t>&) { throw std::runtime_error(std::string(message)); }

struct ThrowWhenMade {
  ThrowWhenMade(const OrtApi*, const OrtKernelInfo*) { throw std::runtime_error("this kernel cannot be made"); }
  void Compute(Tensor<int64_t>&) {}
};

}  // namespace

void AddErrorOps(Registry& registry) {
  registry.Function("ReturnStatus", ReturnStatus);
  registry.Function("Throw", Throw);
  registry.Struct<ThrowWhenMade>("ThrowWhenMade");
}

}  // namespace customop
