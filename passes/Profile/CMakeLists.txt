# What the plugin, the runtime and `heddle view` tell each other of a program.
add_library(HeddleProfile STATIC Profile.cpp Report.cpp)
target_link_libraries(HeddleProfile PUBLIC HeddleSchedule)
target_compile_options(HeddleProfile PRIVATE -fno-exceptions)
