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
  VerifyCommand.cpp)
target_link_libraries(heddle PRIVATE HeddleScheduleIO HeddleSpeedup
                                     HeddleTraining HeddleLLVMSupport)
target_link_options(heddle PRIVATE LINKER:--as-needed)
target_compile_definitions(heddle PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")
set_target_properties(heddle PROPERTIES INSTALL_RPATH "$ORIGIN/../lib"
                                        INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS heddle)
