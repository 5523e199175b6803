cmake_minimum_required(VERSION 3.20)
project(soft_clip LANGUAGES CXX)

add_library(soft_clip SHARED soft_clip.cc)
target_compile_features(soft_clip PRIVATE cxx_std_17)
target_include_directories(soft_clip SYSTEM PRIVATE ${ORT_INCLUDE_DIR})
# No link to ONNX Runtime: each binding hands the library its own.
target_compile_definitions(soft_clip PRIVATE ORT_API_MANUAL_INIT)
