add_executable(heddle
  Command.cpp
  GenerateCommand.cpp
  GpuOptions.cpp
  MachineOptions.cpp
  Main.cpp
  PlanCommand.cpp
  PlanTable.cpp
  OtherCommands.cpp
  TrainCommand.cpp
  VerifyCommand.cpp
  View/Forecast.cpp
  View/Inputs.cpp
  View/Page.cpp
  View/Spans.cpp
  View/ViewCommand.cpp)

function(append_to_page part)
  foreach(name IN LISTS ARGN)
    file(READ View/Page/${name} text)
    string(APPEND page_${part} "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS View/Page/${name})
  endforeach()
  set(page_${part} "${page_${part}}" PARENT_SCOPE)
endfunction()
append_to_page(markup page.html)
append_to_page(style page.css)
append_to_page(script common.js viewport.js dag.js timeline.js chart.js
               findings.js source.js graphs.js main.js)
configure_file(View/Page.inc.in Page.inc @ONLY)
target_include_directories(heddle PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(heddle SYSTEM PRIVATE "${RapidJSON_INCLUDE_DIR}")

target_link_libraries(heddle PRIVATE HeddleProfile HeddleScheduleIO HeddleSpeedup
                                     HeddleTraining HeddleLLVMSupport)
target_link_options(heddle PRIVATE LINKER:--as-needed)
target_compile_definitions(heddle PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")
set_target_properties(heddle PROPERTIES INSTALL_RPATH "$ORIGIN/../lib"
                                        INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS heddle)
