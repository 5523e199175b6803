// Working memory from the session's own allocator, given back when the kernel returns.
#pragma once

#include "registry.h"

namespace customop {

template <typename T>
class Scratch {
 public:
  Scratch(Ort::KernelContext context, const OrtMemoryInfo* where, size_t count)
      : allocator_(context.GetAllocator(*where), Ort::GetApi().ReleaseAllocator),
        data_(static_cast<T*>(allocator_->Alloc(allocator_.get(), std::max<size_t>(count, 1) * sizeof(T)))) {
    if (data_ == nullptr) throw Ort::Exception("no scratch memory", ORT_FAIL);
  }
  ~Scratch() { allocator_->Free(allocator_.get(), data_); }

  T* data() const { return data_; }

 private:
  std::unique_ptr<OrtAllocator, void (*)(OrtAllocator*)> allocator_;
  T* data_;
};

}  // namespace customop
