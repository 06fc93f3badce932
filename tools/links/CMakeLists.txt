add_executable(heddle-links Links.cpp)
target_link_libraries(heddle-links PRIVATE HeddleMPI MPI::MPI_C)
set_target_properties(heddle-links PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS heddle-links)
