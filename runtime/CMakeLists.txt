add_subdirectory(CPU)
add_subdirectory(Replay)
