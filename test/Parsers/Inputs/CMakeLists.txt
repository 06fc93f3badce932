# tools/fuzz-parsers builds this with sanitizers; the tests run it as it is.
set(tools "${PROJECT_SOURCE_DIR}/tools")
add_executable(heddle-parser-fuzzer Fuzzer.cpp "${tools}/driver/Command.cpp"
               "${tools}/heddle/View/Spans.cpp" "${tools}/tensor/Npy.cpp"
               "${PROJECT_SOURCE_DIR}/runtime/CPU/Quota.cpp")
target_include_directories(heddle-parser-fuzzer PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(heddle-parser-fuzzer SYSTEM PRIVATE "${RapidJSON_INCLUDE_DIR}")
target_link_libraries(heddle-parser-fuzzer PRIVATE HeddleProfile HeddleTopology LLVM)
target_compile_options(heddle-parser-fuzzer PRIVATE -fsanitize=fuzzer)
target_link_options(heddle-parser-fuzzer PRIVATE -fsanitize=fuzzer)
