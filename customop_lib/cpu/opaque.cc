// A C++ object that crosses a graph. No library can declare an opaque type, so it travels as a handle.
#include <map>
#include <mutex>

#include "registry.h"

namespace customop {
namespace {

// Handles are never used twice, so a stale one cannot reach another object.
class Objects {
 public:
  int64_t Put(std::string text, const void* owner) {
    std::lock_guard lock(mutex_);
    live_[++last_handle_] = {std::move(text), owner};
    return last_handle_;
  }

  // Ends the object's life. Returns false if there is none.
  bool Take(int64_t handle, std::string& text) {
    std::lock_guard lock(mutex_);
    auto entry = live_.extract(handle);
    if (entry) text = std::move(entry.mapped().text);
    return !entry.empty();
  }

  void DropAllOf(const void* owner) {
    std::lock_guard lock(mutex_);
    for (auto it = live_.begin(); it != live_.end();) it = it->second.owner == owner ? live_.erase(it) : std::next(it);
  }

  int64_t Count() {
    std::lock_guard lock(mutex_);
    return live_.size();
  }

 private:
  struct Object {
    std::string text;
    const void* owner;
  };
  std::mutex mutex_;
  std::map<int64_t, Object> live_;
  int64_t last_handle_ = int64_t{1} << 40;
} objects;

Ort::Status NoSuchObject() { return Ort::Status("the handle is wrong or stale", ORT_INVALID_ARGUMENT); }

// A kernel dies with its session, and takes with it whatever it made that nothing unwrapped.
struct Owner {
  Owner(const OrtApi*, const OrtKernelInfo*) {}
  ~Owner() { objects.DropAllOf(this); }
};

struct Wrap : Owner {
  using Owner::Owner;
  void Compute(std::string_view text, Tensor<int64_t>& handle) {
    *handle.Allocate({1}) = objects.Put(std::string(text), this);
  }
};

// Turns each h into an underscore.
struct MaskH : Owner {
  using Owner::Owner;
  Ort::Status Compute(int64_t handle, Tensor<int64_t>& masked) {
    std::string text;
    if (!objects.Take(handle, text)) return NoSuchObject();
    std::replace(text.begin(), text.end(), 'h', '_');
    *masked.Allocate({1}) = objects.Put(std::move(text), this);
    return Ort::Status(nullptr);
  }
};

Ort::Status Unwrap(int64_t handle, Tensor<std::string>& output) {
  std::string text;
  if (!objects.Take(handle, text)) return NoSuchObject();
  output.SetStringOutput({text}, {1});
  return Ort::Status(nullptr);
}

// The input only orders this op after another.
void LiveObjects(const Tensor<int64_t>&, Tensor<int64_t>& count) { *count.Allocate({}) = objects.Count(); }

}  // namespace

void AddOpaqueOps(Registry& registry) {
  registry.Struct<Wrap>("Wrap");
  registry.Struct<MaskH>("MaskH");
  registry.Function("Unwrap", Unwrap);
  registry.Function("LiveObjects", LiveObjects);
}

}  // namespace customop
