// Ops that show what really arrived. Identity would hide a binding that garbles a value going in and mends it coming out.
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "plain_op.h"

namespace customop {
namespace {

// FNV-1a, 64 bits.
int64_t Hash(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return static_cast<int64_t>(hash);
}

void StringBytes(const Tensor<std::string_view>& input, Tensor<int64_t>& lengths, Tensor<int64_t>& hashes) {
  const auto& texts = input.Data();
  std::transform(texts.begin(), texts.end(), lengths.Allocate(input.Shape()), [](auto text) { return text.size(); });
  std::transform(texts.begin(), texts.end(), hashes.Allocate(input.Shape()), Hash);
}

size_t BitsPerElement(size_t type) {
  // By ONNX type code. Strings have no fixed size.
  constexpr size_t kBits[] = {0, 32, 8, 8, 16, 16, 32, 64, 0, 8, 16, 64, 32, 64, 64, 128, 16, 8, 8, 8, 8, 4, 4};
  if (type >= std::size(kBits) || kBits[type] == 0) throw Ort::Exception("no fixed element size", ORT_INVALID_ARGUMENT);
  return kBits[type];
}

// For a tensor of any numeric type: its type code, byte length and hash, then its dimensions.
void TensorBytes(Ort::KernelContext context) {
  const auto input = context.GetInput(0);
  const auto layout = input.GetTensorTypeAndShapeInfo();
  const size_t size = (layout.GetElementCount() * BitsPerElement(layout.GetElementType()) + 7) / 8;
  std::vector<int64_t> facts{layout.GetElementType(), static_cast<int64_t>(size), Hash({input.GetTensorData<char>(), size})};
  for (int64_t dimension : layout.GetShape()) facts.push_back(dimension);
  WriteVector(context, 0, facts);
}

// How many threads the session's pool has. Tasks wait until `expected` have arrived, then linger for any more.
void ThreadCount(OrtKernelContext* context, int64_t expected, Tensor<int64_t>& count) {
  using namespace std::chrono_literals;
  std::mutex mutex;
  std::condition_variable arrival;
  std::set<std::thread::id> seen;
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  std::function<void()> task = [&] {
    std::unique_lock lock(mutex);
    seen.insert(std::this_thread::get_id());
    arrival.notify_all();
    arrival.wait_until(lock, deadline, [&] { return static_cast<int64_t>(seen.size()) >= expected; });
    lock.unlock();
    std::this_thread::sleep_for(1ms);
  };
  Ort::KernelContext(context).ParallelFor(
      [](void* state, size_t) { (*static_cast<std::function<void()>*>(state))(); }, 16, /*num_batch=*/0, &task);
  *count.Allocate({}) = seen.size();
}

}  // namespace

void AddProbeOps(Registry& registry) {
  registry.Function("StringBytes", StringBytes);
  AddPlain(registry, "TensorBytes", {{kAnyType}}, {{kInt64}}, TensorBytes);
  registry.Function("ThreadCount", ThreadCount);
}

}  // namespace customop
