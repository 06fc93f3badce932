#include "heddle/MLIR/Dialect.h"
#include "mlir/IR/OpImplementation.h"

#include "HeddleDialect.cpp.inc"
#define GET_OP_CLASSES
#include "HeddleOps.cpp.inc"

void heddle::dialect::HeddleDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "HeddleOps.cpp.inc"
      >();
}
