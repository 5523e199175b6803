// example:SoftClip squeezes each element into (-limit, limit): y = x / (1 + |x| / limit).
#include <cmath>

#include "onnxruntime_lite_custom_op.h"

namespace {

struct SoftClip {
  SoftClip(const OrtApi*, const OrtKernelInfo* info) : limit(Ort::ConstKernelInfo(info).GetAttribute<float>("limit")) {}

  void Compute(const Ort::Custom::Tensor<float>& input, Ort::Custom::Tensor<float>& output) {
    const float* x = input.Data();
    float* y = output.Allocate(input.Shape());
    for (int64_t i = 0, count = input.NumberOfElement(); i < count; ++i) y[i] = x[i] / (1 + std::fabs(x[i]) / limit);
  }

  float limit;
};

}  // namespace

extern "C" OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  Ort::InitApi(base->GetApi(ORT_API_VERSION));
  // Static, because ops and their domain must outlive every session.
  static Ort::Custom::OrtLiteCustomStruct<SoftClip> op("SoftClip", "CPUExecutionProvider");
  static Ort::CustomOpDomain domain = [] {
    Ort::CustomOpDomain made("example");
    made.Add(&op);
    return made;
  }();
  return Ort::GetApi().AddCustomOpDomain(options, domain);
}
