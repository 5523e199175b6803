// All the device code, behind plain functions, so that the ops need no CUDA header. Each throws on a CUDA error.
#pragma once

#include <cstddef>

namespace customop::cuda {

using Stream = void*;

enum class Float { kSingle, kHalf, kBrain };

void Add(Stream stream, Float type, const void* x, const void* y, void* sum, size_t count);
void Scale(Stream stream, const float* x, float factor, float* y, size_t count);
void Reverse(Stream stream, const float* x, float* y, size_t count);
// Fills y with NaN, keeps the device busy for 10 ms, and only then copies x to y.
void SlowCopy(Stream stream, const float* x, float* y, size_t count);
// The source may be on the host or the device. Returns when the copy is done.
void CopyToDevice(Stream stream, const void* source, void* target, size_t bytes);
void Synchronize(Stream stream);
int CurrentDevice();

}  // namespace customop::cuda
