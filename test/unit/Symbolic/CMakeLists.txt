heddle_add_unit_test(SymbolicTest SOURCES SymbolicTest.cpp SolverTest.cpp LIBRARIES HeddleSymbolic LLVM)
