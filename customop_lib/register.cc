#include "registry.h"

namespace customop {
namespace {

Registry AllOps() {
  Registry registry;
  AddArgumentOps(registry);
  AddArithmeticOps(registry);
  AddAttributeOps(registry);
  AddElementTypeOps(registry);
  AddErrorOps(registry);
  AddHostStateOps(registry);
  AddOpaqueOps(registry);
  AddProbeOps(registry);
  AddSchemaOps(registry);
  AddScratchMemoryOps(registry);
  AddStringOps(registry);
  AddVariadicOps(registry);
#ifdef WITH_CUDA
  cuda::AddMemoryTypeOps(registry);
  cuda::AddResourceOps(registry);
  cuda::AddStreamOps(registry);
#endif
  return registry;
}

}  // namespace
}  // namespace customop

extern "C" OrtStatus* ORT_API_CALL RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  const OrtApi* api = base->GetApi(ORT_API_VERSION);
  if (api == nullptr) {
    return base->GetApi(1)->CreateStatus(ORT_FAIL, "this library needs ONNX Runtime 1.20 or later");
  }
  Ort::InitApi(api);
  try {
    static customop::Registry registry = customop::AllOps();
    return api->AddCustomOpDomain(options, registry.domain());
  } catch (const std::exception& error) {
    return api->CreateStatus(ORT_FAIL, error.what());
  }
}

#ifdef STATIC_CXX_RUNTIME
namespace __gnu_cxx {
void __freeres() noexcept;
}
// A private C++ runtime would leak its emergency exception pool each time the library is unloaded.
__attribute__((destructor(101))) static void FreeCxxRuntime() { __gnu_cxx::__freeres(); }
#endif
