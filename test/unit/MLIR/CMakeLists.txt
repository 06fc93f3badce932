if(HEDDLE_BUILD_MLIR)
  heddle_add_unit_test(TensorIndexTest SOURCES IndexTest.cpp LIBRARIES HeddleMLIR)
endif()
