cmake_minimum_required(VERSION 3.20)
project(soft_clip LANGUAGES CXX)

add_library(soft_clip SHARED soft_clip.cc)
target_compile_features(soft_clip PRIVATE cxx_std_17)
target_include_directories(soft_clip SYSTEM PRIVATE ${ORT_INCLUDE_DIR})
# Lets the library unload, so that one worker can serve many checks of it.
target_compile_options(soft_clip PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
# No link to ONNX Runtime: each binding hands the library its own.
target_compile_definitions(soft_clip PRIVATE ORT_API_MANUAL_INIT)
