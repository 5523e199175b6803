// HostState describes the process and the thread that an op runs in. Each aspect is one line of text.
#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cfenv>
#include <cfloat>
#include <locale>
#include <map>
#include <set>

#include "plain_op.h"

namespace customop {
namespace {

std::string Joined(const std::set<std::string>& words) {
  std::string text;
  for (const auto& word : words) text += (text.empty() ? "" : " ") + word;
  return text;
}

std::string FloatMode() {
  volatile float smallest_normal = FLT_MIN, subnormal = FLT_TRUE_MIN;
  const volatile float halved = smallest_normal / 2, magnified = subnormal * 0x1p100f;
  uint32_t halved_bits;
  const float copy = halved;
  std::memcpy(&halved_bits, &copy, sizeof copy);
  // By arithmetic, since fegetround does not see all that a processor can be told.
  const bool is_nearest = 1 + smallest_normal == 1 && 1 - smallest_normal == 1;
  std::string text = is_nearest ? "rounds to nearest" : "rounds otherwise";
  if (halved_bits == 0) text += ", flushes results";
  if (magnified == 0) text += ", flushes operands";
  if (fegetexcept() != 0) text += ", traps";
  return text;
}

std::string Stack() {
  pthread_attr_t attributes;
  size_t size = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstacksize(&attributes, &size);
  pthread_attr_destroy(&attributes);
  // The first thread's is less by the room that the program's arguments take.
  constexpr size_t kStep = 64 << 10;
  const bool is_first = syscall(SYS_gettid) == getpid();
  return std::to_string((size + kStep / 2) / kStep * 64) + " KiB, " + (is_first ? "first thread" : "later thread");
}

std::string Signals() {
  std::set<std::string> words;
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (int number = 1; number < NSIG; ++number) {
    // .NET takes this one when a program first writes to its console, so it says nothing about the host.
    if (number == SIGCONT) continue;
    struct sigaction action;
    if (sigaction(number, nullptr, &action) != 0) continue;
    const std::string name = std::to_string(number);
    if (action.sa_handler == SIG_IGN) words.insert(name + ":ignored");
    if (action.sa_handler != SIG_IGN && action.sa_handler != SIG_DFL) words.insert(name + ":handled");
    if (sigismember(&blocked, number)) words.insert(name + ":blocked");
  }
  stack_t spare;
  if (sigaltstack(nullptr, &spare) == 0 && !(spare.ss_flags & SS_DISABLE)) words.insert("spare-stack");
  return Joined(words);
}

// Which of these an op library can use without linking to the library that defines it.
std::string Visible(std::initializer_list<const char*> symbols) {
  void* program = dlopen(nullptr, RTLD_LAZY);
  std::set<std::string> found;
  for (const char* symbol : symbols) {
    if (dlsym(program, symbol) != nullptr) found.insert(symbol);
  }
  dlclose(program);
  return Joined(found);
}

std::string Limits() {
  const std::map<std::string, int> resources = {{"files", RLIMIT_NOFILE}, {"memory", RLIMIT_AS}, {"stack", RLIMIT_STACK}};
  std::set<std::string> words;
  for (const auto& [name, resource] : resources) {
    rlimit limit;
    getrlimit(resource, &limit);
    words.insert(name + "=" + std::to_string(limit.rlim_cur));
  }
  cpu_set_t processors;
  sched_getaffinity(0, sizeof processors, &processors);
  words.insert("processors=" + std::to_string(CPU_COUNT(&processors)));
  return Joined(words);
}

// With a hash in place of each value, which may be a secret.
std::string Variables() {
  std::set<std::string> words;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    words.insert(std::string(text.substr(0, text.find('='))) + "#" + std::to_string(std::hash<std::string_view>()(text)));
  }
  return Joined(words);
}

std::string Describe(std::string_view aspect) {
  if (aspect == "locale") return setlocale(LC_ALL, nullptr);
  if (aspect == "decimal point") return localeconv()->decimal_point;
  if (aspect == "C++ locale") return std::locale().name();
  if (aspect == "float mode") return FloatMode();
  if (aspect == "stack") return Stack();
  if (aspect == "signals") return Signals();
  if (aspect == "system symbols") return Visible({"cos", "__cxa_throw", "_Unwind_Resume", "inflate", "XML_Parse"});
  if (aspect == "runtime symbols") return Visible({"JNI_CreateJavaVM", "coreclr_initialize", "OrtGetApiBase"});
  if (aspect == "Python symbols") return Visible({"Py_IsInitialized"});
  if (aspect == "limits") return Limits();
  if (aspect == "variables") return Variables();
  throw Ort::Exception("there is no aspect " + std::string(aspect), ORT_INVALID_ARGUMENT);
}

void HostState(std::string_view aspect, Tensor<std::string>& state) { state.SetStringOutput({Describe(aspect)}, {}); }

// The least severity that the session logs, from 0 for verbose to 4 for fatal.
void LogLevel(OrtKernelContext* context, Tensor<int64_t>& level) {
  *level.Allocate({}) = Ort::KernelContext(context).GetLogger().GetLoggingSeverityLevel();
}

}  // namespace

void AddHostStateOps(Registry& registry) {
  registry.Function("HostState", HostState);
  registry.Function("LogLevel", LogLevel);
}

}  // namespace customop
