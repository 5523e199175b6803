// A pretend CUDA device made of host memory. ONNX Runtime's real provider can place nodes, copy tensors and call
// custom ops on it. None of its own kernels runs. Every function not defined here does nothing, and succeeds.
#include <cstdlib>
#include <cstring>

extern "C" {

static int NewHandle(void** handle) { return *handle = reinterpret_cast<void*>(64), 0; }
static int Allocate(void** memory, size_t size) { return posix_memalign(memory, 256, size); }

int cuInit(unsigned) { return 0; }
int cuDeviceGetCount(int* count) { return *count = 1, 0; }
int cuDriverGetVersion(int* version) { return *version = getenv("OLD_DRIVER") ? 12000 : 13000, 0; }
int cuDeviceGetName(char* name, int, int) { return strcpy(name, "simulated"), 0; }

int cudaGetDeviceCount(int* count) { return *count = 1, 0; }
int cudaGetDevice(int* device) { return *device = 0, 0; }
int cudaGetDeviceProperties(char* properties, int) { return memset(properties, 0, 700), 0; }
int cudaGetDeviceProperties_v2(char* properties, int) { return memset(properties, 0, 700), 0; }
int cudaMemGetInfo(size_t* free, size_t* total) { return *free = *total = size_t{1} << 32, 0; }
const char* cudaGetErrorString(int) { return "simulated"; }

int cudaMalloc(void** memory, size_t size) { return Allocate(memory, size); }
int cudaMallocHost(void** memory, size_t size) { return Allocate(memory, size); }
int cudaFree(void* memory) { return free(memory), 0; }
int cudaFreeHost(void* memory) { return free(memory), 0; }
int cudaMemcpy(void* target, const void* source, size_t size) { return memcpy(target, source, size), 0; }
int cudaMemcpyAsync(void* target, const void* source, size_t size) { return memcpy(target, source, size), 0; }

int cudaStreamCreateWithFlags(void** stream) { return NewHandle(stream); }
int cudaEventCreateWithFlags(void** event) { return NewHandle(event); }
int cudaStreamIsCapturing(void*, int* status) { return *status = 0, 0; }
int cublasCreate_v2(void** handle) { return NewHandle(handle); }
int cublasLtCreate(void** handle) { return NewHandle(handle); }
int cudnnCreate(void** handle) { return NewHandle(handle); }
size_t cudnnGetVersion() { return 99900; }

int cublasSscal_v2(void* handle, int count, const float* factor, float* x, int) {
  for (int i = 0; i < count; ++i) x[i] *= *factor;
  return handle == nullptr;
}
}
