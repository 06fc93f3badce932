// What the emitters share: the exported functions of a compiled graph, its
// messages, and the way that a kernel gets its tensors.
#ifndef HEDDLE_PASSES_MLIR_EMIT_LIBRARY_H
#define HEDDLE_PASSES_MLIR_EMIT_LIBRARY_H

#include "Code.h"
#include "heddle/MLIR/Storage.h"
#include "llvm/ADT/SetVector.h"

namespace heddle::tensors {

/// What a kernel's code has to work with.
struct KernelInputs {
  /// The range of its divided blocks, or of its tiles.
  mlir::Value First, End;
  mlir::Value Batch, Status;
  /// The start of its own root, and of each root that it reads.
  mlir::Value Result;
  llvm::DenseMap<const Node *, mlir::Value> Roots;
  /// What a failed check stores in Status.
  std::function<int32_t(const Term &)> StatusOf;

  void check(Code &B, const Term &Check, mlir::Value Holds) const;
};

template <typename T> llvm::StringRef asBytes(const std::vector<T> &Table) {
  return {reinterpret_cast<const char *>(Table.data()),
          Table.size() * sizeof(T)};
}

class LibraryWriter {
public:
  LibraryWriter(const Graph &G, llvm::StringRef Name, mlir::ModuleOp Module)
      : G(G), Name(Name), Module(Module), B(Module.getLoc(), G.Context),
        Memory(G), Workspace(workspaceOf(G)), I32(B.getI32Type()),
        I64(B.getI64Type()), Pointer(B.pointer()) {}

protected:
  /// Without contents, it is zeros that may be written.
  mlir::LLVM::GlobalOp global(const llvm::Twine &Suffix, size_t Bytes,
                              mlir::Attribute Contents = {});
  mlir::Value addressOf(const llvm::Twine &Suffix, llvm::StringRef Contents) {
    return mlir::LLVM::AddressOfOp::create(
        B, global(Suffix, Contents.size(), B.getStringAttr(Contents)));
  }
  /// The texts of the statuses that have been given out.
  mlir::Value messages();

  /// Its result's, and then those that it reads.
  [[nodiscard]] llvm::SmallVector<const Node *>
  rootsOf(const Node &Kernel) const;
  /// A range, the batch size, the status and the roots.
  [[nodiscard]] llvm::SmallVector<mlir::Type>
  parametersOf(const Node &Kernel) const;
  void markApart(mlir::FunctionOpInterface Kernel);
  KernelInputs inputsOf(const Node &Kernel, mlir::ValueRange Parameters);

  /// Gives the status for a batch size.
  mlir::LLVM::LLVMFuncOp writeAdmission();
  /// NAME_model.
  mlir::LLVM::GlobalOp writeRecord(function_ref<Values()> Fields);
  /// NAME_run passes the model and the arguments on to the runtime's function
  /// with that prefix, and so on.
  void writeEntries(mlir::LLVM::GlobalOp Model, llvm::StringRef Prefix);

  const Graph &G;
  llvm::StringRef Name;
  mlir::ModuleOp Module;
  Code B;
  Storage Memory;
  std::array<int64_t, 3> Workspace;
  mlir::Type I32, I64, Pointer;

private:
  int32_t statusFor(llvm::StringRef Message, mlir::Location Place);

  llvm::SetVector<mlir::StringAttr> Messages;
};

} // namespace heddle::tensors

#endif
