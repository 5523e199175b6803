// test.placement:Nothing gives an empty tensor. It has a CUDA kernel everywhere but in Java.
#include <dlfcn.h>

#include "onnxruntime_lite_custom_op.h"

static void Nothing(const Ort::Custom::Tensor<float>&, Ort::Custom::Tensor<float>& output) { output.Allocate({0}); }

extern "C" OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  Ort::InitApi(base->GetApi(ORT_API_VERSION));
  const bool in_java = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD) != nullptr;
  Ort::CustomOpDomain domain("test.placement");
  domain.Add(Ort::Custom::CreateLiteCustomOp("Nothing", in_java ? "CPUExecutionProvider" : "CUDAExecutionProvider", Nothing));
  return Ort::GetApi().AddCustomOpDomain(options, domain.release());
}
