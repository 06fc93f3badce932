add_subdirectory(CPU)
