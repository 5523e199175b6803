cmake_minimum_required(VERSION 3.24)
project(customop LANGUAGES CXX)

set(ORT_INCLUDE_DIR "" CACHE PATH "The folder that holds onnxruntime_c_api.h")
option(STATIC_CXX_RUNTIME "Carry the C++ runtime, for a compiler newer than the machine's" OFF)
option(WITH_CUDA "Add the CUDA kernels" OFF)
set(CUDA_KERNELS cuda/kernels.cu CACHE STRING "What implements cuda/kernels.h")
option(SANITIZE "Build with AddressSanitizer and UBSan" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_SKIP_RPATH ON)
include_directories(SYSTEM ${ORT_INCLUDE_DIR})
include_directories(.)
# The API table comes from whichever ONNX Runtime loads the library, so nothing links to one.
add_compile_definitions(ORT_API_MANUAL_INIT)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-fno-trapping-math>")

file(GLOB cpu_sources cpu/*.cc)
add_library(customop SHARED register.cc ${cpu_sources})
# Also keeps out the unique symbols that would stop dlclose from unloading the library.
target_link_options(customop PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" "LINKER:-z,defs")
# ONNX Runtime's headers take longer to compile than the ops do.
set_target_properties(customop PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)

target_link_libraries(customop PRIVATE ${CMAKE_DL_LIBS} pthread)

if(WITH_CUDA)
  if(CUDA_KERNELS MATCHES "\\.cu$")
    # Machine code for every generation that this nvcc knows, and PTX for those to come.
    set(CMAKE_CUDA_ARCHITECTURES all-major)
    set(CMAKE_CUDA_FLAGS "-allow-unsupported-compiler -Wno-deprecated-gpu-targets --threads 0")
    enable_language(CUDA)
    find_package(CUDAToolkit REQUIRED)
    # With the runtime inside it, the library loads on a machine that has no CUDA.
    target_link_libraries(customop PRIVATE CUDA::cudart_static)
    set_target_properties(customop PROPERTIES CUDA_RUNTIME_LIBRARY None CUDA_STANDARD 17
                                              CUDA_ARCHITECTURES all-major LINKER_LANGUAGE CXX)
  endif()
  file(GLOB cuda_sources cuda/*.cc)
  target_sources(customop PRIVATE ${cuda_sources} ${CUDA_KERNELS})
  target_compile_definitions(customop PRIVATE WITH_CUDA)
endif()
if(STATIC_CXX_RUNTIME)
  target_compile_definitions(customop PRIVATE STATIC_CXX_RUNTIME)
  target_link_options(customop PRIVATE -static-libstdc++)
endif()
if(SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(customop PRIVATE ${sanitizers} -g -O1)
  target_link_options(customop PRIVATE ${sanitizers})
endif()

add_subdirectory(fixtures)
