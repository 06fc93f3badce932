// From a file of MLIR to a shared library.
#ifndef HEDDLE_TOOLS_TENSOR_COMPILER_H
#define HEDDLE_TOOLS_TENSOR_COMPILER_H

#include "Command.h"
#include "Npy.h"
#include "llvm/ADT/StringMap.h"
#include <dlfcn.h>
#include <memory>

namespace heddle::tensors {

struct TensorType {
  Scalar Element;
  /// For a batch size. Those that depend on it are also given as formulas.
  std::function<std::vector<int64_t>(int64_t)> ShapeAt;
  std::vector<std::string> Sizes;

  /// Such as "float32[batch, 10]".
  [[nodiscard]] std::string text() const;
};

struct Signature {
  std::vector<TensorType> Arguments, Results;
  /// For each of the last results, the argument whose gradient it is.
  std::vector<unsigned> Gradients;
  bool HasBatch = false, IsForCpu = true;
};

/// The options that the commands share.
struct CompileFlags {
  explicit CompileFlags(Command &Owner, const char *DefaultTarget = "cpu");

  llvm::cl::opt<std::string> Target, Entry, Cpu, Scheduler, Backward;
  llvm::cl::opt<bool> Grad;
  llvm::cl::list<unsigned> GradArguments;
  llvm::cl::opt<unsigned> Processors, Multiprocessors, Streams;
  llvm::cl::opt<std::string> Chip, Libraries, Costs;
};

struct LoadedGraph {
  void *Library;
  bool IsForGpu;

  /// One of the library's symbols, or of its runtime's.
  template <typename T> T *find(const char *Name) const {
    return reinterpret_cast<T *>(dlsym(Library, Name));
  }
  /// Unless the status is 0.
  [[nodiscard]] llvm::Error failure(int Status) const;
};

class Compiler {
public:
  explicit Compiler(const CompileFlags &Flags);
  ~Compiler();

  /// Reads the file. Its signature is then known.
  llvm::Error import(llvm::StringRef Path);
  llvm::Error plan(int64_t UsualBatch);
  /// The library exports Name_run and the others of heddle/MLIR/Emit.h.
  llvm::Expected<std::string> link(llvm::StringRef Name,
                                   llvm::StringRef FileName);
  /// Links it under the name "graph", and loads it into this process.
  llvm::Expected<LoadedGraph> load();

  Signature Types;
  /// After link, for the target cuda.
  std::string Ptx;
  /// After plan: the scheduler's figures, and the sizes of things.
  llvm::StringMap<double> Figures;

private:
  struct State;
  const CompileFlags &Flags;
  std::unique_ptr<State> Own;
};

/// In Header.cpp.
void writeHeader(llvm::raw_ostream &OS, llvm::StringRef Name,
                 const Signature &Types);
/// In Report.cpp.
void printFigures(llvm::raw_ostream &OS,
                  const llvm::StringMap<double> &Figures);

} // namespace heddle::tensors

#endif
