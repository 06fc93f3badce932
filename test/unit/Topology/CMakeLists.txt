if(HEDDLE_BUILD_TOPOLOGY)
  heddle_add_unit_test(TopologyTest SOURCES DesignTest.cpp
                       LIBRARIES HeddleTopology HeddleLLVMSupport)
  target_compile_options(TopologyTest PRIVATE -O0)
endif()
