find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_library(HEDDLE_DSDP dsdp REQUIRED DOC "The semidefinite solver DSDP")
find_path(HEDDLE_DSDP_INCLUDE_DIR dsdp/dsdp5.h REQUIRED)

add_library(HeddleTopology STATIC
  Cent.cpp
  Design.cpp
  DesignVerifier.cpp
  Network.cpp
  NetworkReader.cpp
  Picture.cpp
  Semidefinite.cpp
  Spectrum.cpp
  Writers.cpp)
target_link_libraries(HeddleTopology PUBLIC HeddleScheduleIO
                      PRIVATE Eigen3::Eigen PkgConfig::CGraph "${HEDDLE_DSDP}")
target_include_directories(HeddleTopology SYSTEM PRIVATE
                           "${RapidJSON_INCLUDE_DIR}" "${HEDDLE_DSDP_INCLUDE_DIR}")
target_compile_definitions(HeddleTopology PRIVATE EIGEN_NO_CPUID)
target_compile_options(HeddleTopology PRIVATE -fno-exceptions -ffp-contract=off)
