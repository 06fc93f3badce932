# The runtime that compiled programs link: shared on libomp, static without it,
# and shared with ThreadSanitizer's instrumentation.
find_library(HEDDLE_LIBOMP omp REQUIRED HINTS "${LLVM_LIBRARY_DIR}"
             DOC "LLVM's OpenMP runtime")
cmake_path(GET HEDDLE_LIBOMP PARENT_PATH libomp_dir)

function(heddle_add_runtime_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_compile_options(${name} PRIVATE -fno-exceptions -fno-rtti
                                         -fno-threadsafe-statics)
  target_compile_options(${name} PRIVATE "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
  # These checks call into the C++ library.
  target_compile_options(${name} PRIVATE -U_GLIBCXX_ASSERTIONS)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden
                                           VISIBILITY_INLINES_HIDDEN ON)
endfunction()

function(heddle_add_shared_runtime name)
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE ${ARGN} HeddleRTGuards HeddleRTOpenMP
                                        "${HEDDLE_LIBOMP}")
  # Workers may be running its code when the last library that uses it closes.
  target_link_options(${name} PRIVATE LINKER:-z,nodelete LINKER:--as-needed
                                      -static-libgcc)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME HeddleRT
                                           INSTALL_RPATH "${libomp_dir}")
endfunction()

set(threading_sources
    Batches.cpp BlockJob.cpp Board.cpp Conveyor.cpp Graph.cpp Host.cpp Job.cpp
    Loop.cpp Pipeline.cpp PrivateBuffers.cpp Scratch.cpp StageCalls.cpp
    Stats.cpp StepJob.cpp Team.cpp Turns.cpp Visit.cpp)
list(APPEND threading_sources Flow.cpp FlowFailures.cpp FlowFrame.cpp FlowRun.cpp)
list(APPEND threading_sources Tally.cpp Trace.cpp TraceFile.cpp)
list(APPEND threading_sources Model.cpp Nest.cpp TileJob.cpp TileWalk.cpp)
heddle_add_runtime_objects(HeddleRTThreading ${threading_sources})

# Never instrumented. Guards read speculatively, compiled code reads a site while
# it is written, and tasks live in memory that libomp recycles unseen.
heddle_add_runtime_objects(HeddleRTGuards
    Apart.cpp Checkpoint.cpp Claims.cpp Guard.cpp Inspector.cpp Intervals.cpp
    Quota.cpp Readable.cpp Site.cpp Streams.cpp Undo.cpp Verdicts.cpp)
target_sources(HeddleRTGuards PRIVATE FlowSpans.cpp FlowState.cpp)
heddle_add_runtime_objects(HeddleRTOpenMP OpenMP.cpp)
heddle_add_runtime_objects(HeddleRTNoOpenMP NoOpenMP.cpp)
target_compile_options(HeddleRTGuards PRIVATE -fno-sanitize=all)
target_compile_options(HeddleRTOpenMP PRIVATE -fno-sanitize=all -fopenmp)

heddle_add_shared_runtime(HeddleRT HeddleRTThreading)

add_library(HeddleRTStatic STATIC $<TARGET_OBJECTS:HeddleRTThreading>
            $<TARGET_OBJECTS:HeddleRTGuards> $<TARGET_OBJECTS:HeddleRTNoOpenMP>)
set_target_properties(HeddleRTStatic PROPERTIES OUTPUT_NAME HeddleRT)
# Whoever has the one can rely on the other.
add_dependencies(HeddleRT HeddleRTStatic)

foreach(target HeddleRT HeddleRTStatic)
  target_include_directories(
    ${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
install(TARGETS HeddleRT HeddleRTStatic EXPORT HeddleTargets)

heddle_add_runtime_objects(HeddleRTThreadingTsan ${threading_sources})
target_compile_options(HeddleRTThreadingTsan PRIVATE -fsanitize=thread -O1 -g1)
target_compile_definitions(HeddleRTThreadingTsan PRIVATE HEDDLE_INSTRUMENTED)
# The program brings the sanitizer's own runtime.
heddle_add_shared_runtime(HeddleRTTsan HeddleRTThreadingTsan)
set_target_properties(
  HeddleRTTsan PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                          "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tsan")
install(TARGETS HeddleRTTsan LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/tsan")
