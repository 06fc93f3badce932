cmake_minimum_required(VERSION 3.16)
project(Consumer LANGUAGES C ASM)

find_package(Heddle 0.1 REQUIRED)

add_library(kernel STATIC ../kernel.c ../answer.S)
target_compile_options(kernel PRIVATE -O2 -Werror)
target_link_libraries(kernel PRIVATE Heddle::Parallelize m)

add_executable(app ../main.c)
target_link_libraries(app PRIVATE kernel)
