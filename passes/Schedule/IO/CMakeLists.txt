find_package(PkgConfig REQUIRED)
pkg_check_modules(CGraph REQUIRED IMPORTED_TARGET GLOBAL libcgraph)
find_path(RapidJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)

add_library(HeddleScheduleIO STATIC
  Document.cpp
  DotReader.cpp
  Graphviz.cpp
  JsonReader.cpp
  LaunchReader.cpp
  PlainDot.cpp
  Readers.cpp)
target_link_libraries(HeddleScheduleIO PUBLIC HeddleSchedule
  PRIVATE $<BUILD_INTERFACE:PkgConfig::CGraph> "$<INSTALL_INTERFACE:${CGraph_LIBRARIES}>")
target_include_directories(HeddleScheduleIO SYSTEM
                           PRIVATE "${RapidJSON_INCLUDE_DIR}")
target_compile_options(HeddleScheduleIO PRIVATE -fno-exceptions)
set_target_properties(HeddleScheduleIO PROPERTIES EXPORT_NAME ScheduleIO)
install(TARGETS HeddleScheduleIO EXPORT HeddleTargets)
