// The op test.faults:Fault copies a float tensor, except that it misbehaves in the bindings that its `in` names.
#include <dlfcn.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xmmintrin.h>

#include <algorithm>
#include <cfenv>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <new>
#include <random>
#include <string>

#include "onnxruntime_lite_custom_op.h"

#ifdef NEEDS_PYTHON
extern "C" int Py_IsInitialized();
#endif

#ifdef NEEDS_DEPENDENCY
extern "C" float PlantedOffset();
#endif

#ifdef NEEDS_ZLIB
extern "C" const char* zlibVersion();
#endif

namespace {

#ifdef FLUSHES_ON_LOAD
// As a library that is linked with -ffast-math does.
__attribute__((constructor)) void FlushSubnormals() { _mm_setcsr(_mm_getcsr() | 0x8040); }
#endif

// Leaves something in the process that outlasts the library.
void ChangeProcess(const std::string& how) {
  if (how == "set-locale") std::setlocale(LC_ALL, std::strcmp(std::setlocale(LC_ALL, nullptr), "C") ? "C" : "C.UTF-8");
  if (how == "use-locale") uselocale(newlocale(LC_ALL_MASK, "C", nullptr));
  if (how == "round-upward") std::fesetround(FE_UPWARD);
  if (how == "round-sse-upward") _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
  if (how == "block-signal") {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &one, nullptr);
  }
  if (how == "set-variable") setenv("PLANTED", "1", 1);
  if (how == "ignore-signal") signal(SIGUSR1, SIG_IGN);
}

std::string ThisBinding() {
  std::ifstream file("/proc/self/maps");
  std::string maps(std::istreambuf_iterator<char>(file), {});
  if (maps.find("libjvm.so") != std::string::npos) return "java";
  return maps.find("libcoreclr.so") != std::string::npos ? "dotnet" : "python";
}

void Flood() {
  std::string line = "\x1b[2J{\"type\":\"Observed\"}" + std::string(1000, 'x') + "\n";
  for (int i = 0; i < 20000; ++i) {
    std::fputs(line.c_str(), stdout);
    std::fputs(line.c_str(), stderr);
  }
}

void Hang() {
  while (true) sleep(1);
}

// Fails as a runtime does when it has no descriptor left: with a message that does not say so.
Ort::Status UseUpFiles() {
  rlimit few{256, 256};
  setrlimit(RLIMIT_NOFILE, &few);
  while (dup(0) >= 0) {
  }
  return Ort::Status("something went wrong", ORT_FAIL);
}

struct Fault {
  Fault(const OrtApi*, const OrtKernelInfo* raw) {
    Ort::ConstKernelInfo info(raw);
    if (info.GetAttribute<std::string>("in").find(ThisBinding()) != std::string::npos) {
      fault = info.GetAttribute<std::string>("fault");
      // A check opens four sessions when it exposes tensors: as given, exposed, with lent copies, and poisoned.
      static int made = 0;
      in_first_session = fault == "first-session" && made++ % 4 == 0;
      if (fault == "kill-at-open") raise(SIGKILL);
    }
  }

  ~Fault() {
    if (fault == "kill-at-close") raise(SIGKILL);
  }

  Ort::Status Compute(const Ort::Custom::Tensor<float>& input, Ort::Custom::Tensor<float>& output) {
    const size_t count = input.NumberOfElement();
    float* y = output.Allocate(input.Shape());
    std::memcpy(y, input.Data(), (count - (fault == "unwritten")) * sizeof(float));
#ifdef NEEDS_DEPENDENCY
    y[0] += PlantedOffset();
#endif
    if (fault == "one-bit") reinterpret_cast<unsigned char*>(y + count - 1)[0] ^= 1;
    if (fault == "plus-one") y[0] += 1;
    const bool has_negative = std::any_of(y, y + count, [](float value) { return value < 0; });
    if (fault == "plus-one-if-negative" && has_negative) y[0] += 1;
    if (fault == "refuse-negative" && has_negative) return Ort::Status("planted refusal below zero", ORT_FAIL);
    if (in_first_session) y[0] += 1;
    if (fault == "random") y[0] = static_cast<float>(std::random_device()() >> 8);
    if (fault == "scribble") const_cast<float*>(input.Data())[0] += 1;
    if (fault == "count-runs") {
      static int runs = 0;
      y[0] += runs++;
    }
    if (fault == "rand") y[0] = std::rand() % 1000;
    if (fault == "read-file") std::ifstream("number.txt") >> y[0];
    ChangeProcess(fault);
    if (fault == "overflow") y[count] = 0;
    if (fault == "warn-and-crash") std::fputs("mlock: Cannot allocate memory\n", stderr);
    if (fault == "crash" || fault == "warn-and-crash") *static_cast<volatile int*>(nullptr) = 0;
    if (fault == "kill-at-run") raise(SIGKILL);
    if (fault == "exit-zero") std::exit(0);
    if (fault == "crash-at-exit") std::atexit([] { std::abort(); });
    if (fault == "crash-at-exit-if-negative" && y[0] < 0) std::atexit([] { std::abort(); });
    if (fault == "hang-at-exit") std::atexit(Hang);
    if (fault == "no-memory") throw std::bad_alloc();
    if (fault == "no-files") return UseUpFiles();
    if (fault == "flood") Flood();
    if (fault == "leak") std::memset(leaked = std::malloc(64 << 10), 1, 64 << 10);
    if (fault == "fork-and-crash" && fork() != 0) std::abort();
    if (fault == "fork-and-hang") fork();
    if (fault == "hang" || fault.find("fork-and") == 0) Hang();
    if (fault == "refuse") return Ort::Status("planted refusal", ORT_FAIL);
    return Ort::Status(nullptr);
  }

  std::string fault;
  bool in_first_session = false;
  void* volatile leaked = nullptr;
};

}  // namespace

extern "C" OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  Ort::InitApi(base->GetApi(ORT_API_VERSION));
  // Registering has no node to read a fault from, so the file's name says.
  Dl_info self;
  if (dladdr(reinterpret_cast<void*>(&Flood), &self) && std::strstr(self.dli_fname, "kill-at-register")) raise(SIGKILL);
#ifdef NEEDS_PYTHON
  Py_IsInitialized();
#endif
#ifdef NEEDS_ZLIB
  zlibVersion();
#endif
  static OrtCustomOpDomain* domain = [] {
    Ort::CustomOpDomain made("test.faults");
    made.Add(Ort::Custom::CreateLiteCustomOp<Fault>("Fault", "CPUExecutionProvider"));
    return made.release();
  }();
  return Ort::GetApi().AddCustomOpDomain(options, domain);
}
