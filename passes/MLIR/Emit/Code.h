// Writes scalar code in the LLVM dialect, with scf for its loops and branches.
#ifndef HEDDLE_PASSES_MLIR_EMIT_CODE_H
#define HEDDLE_PASSES_MLIR_EMIT_CODE_H

#include "heddle/MLIR/Index.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace heddle::tensors {

using Values = llvm::SmallVector<mlir::Value, 8>;

class Code : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  mlir::Type pointer() {
    return mlir::LLVM::LLVMPointerType::get(getContext());
  }
  mlir::Value number(int64_t Value, unsigned Bits = 64);
  mlir::Value offset(mlir::Value Pointer, mlir::Type Element, mlir::Value By);
  mlir::Value compare(mlir::LLVM::ICmpPredicate Is, mlir::Value A,
                      mlir::Value B);
  /// Symbol 0 is the batch size.
  mlir::Value evaluate(Index E, mlir::ValueRange Loops,
                       mlir::ValueRange Symbols);

  /// From First up to End. The body gives the next values of the variables.
  Values loop(mlir::Value First, mlir::Value End, mlir::ValueRange Variables,
              llvm::function_ref<Values(mlir::Value, mlir::ValueRange)> Body,
              mlir::Value Step = {});
  void branch(mlir::Value Test, llvm::function_ref<void()> Then,
              llvm::function_ref<void()> Else = {});
  /// Makes the global a record of these, from within its initializer.
  void initialize(mlir::LLVM::GlobalOp Global, mlir::ValueRange Fields);
  /// Begins its body. Only one that is exported can be seen from outside.
  mlir::LLVM::LLVMFuncOp function(mlir::ModuleOp In, const llvm::Twine &Name,
                                  mlir::Type Result,
                                  llvm::ArrayRef<mlir::Type> Parameters,
                                  bool Exported = false);
};

} // namespace heddle::tensors

#endif
