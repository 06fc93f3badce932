// The stages that take a tensor graph to a plan, in their order.
#ifndef HEDDLE_MLIR_STAGES_H
#define HEDDLE_MLIR_STAGES_H

#include "heddle/MLIR/Graph.h"

namespace mlir::func {
class FuncOp;
} // namespace mlir::func

namespace heddle::tensors {

/// From linalg, tensor, arith and math. Each operation becomes a node of its
/// own, and every subscript is proved, or checked, to be within its tensor.
mlir::LogicalResult importFunction(mlir::func::FuncOp Function, Graph &G);

/// Adds the gradients of the loss to the results: for those arguments, or for
/// each floating-point one. The loss is the first result that is a
/// floating-point scalar, or else the first, if that has one element.
mlir::LogicalResult differentiate(Graph &G, llvm::ArrayRef<unsigned> Arguments,
                                  mlir::Location Place);

/// Moves each formula into the node that reads it, unless that would repeat
/// work: a convolution takes in its bias, its activation and any reshape.
void fuse(Graph &G);

/// Computes what depends on constants alone. Constant factors and offsets of a
/// sum of products, such as a batch normalization's, go into its weights.
void foldConstants(Graph &G);

struct Target {
  int VectorBytes = 16, Registers = 16;
  /// What each core has to itself.
  int64_t CacheBytes = 512 << 10;
};

/// Chooses each tensor's layout and each kernel's register block, and packs the
/// operands that are read better in another order.
void chooseBlocks(Graph &G, const Target &For);

struct PlanOptions {
  unsigned Processors = 1;
  std::string Scheduler = "auto";
  /// Otherwise a backward pass is scheduled afresh.
  bool Mirror = true;
};

/// Divides the kernels into parts, and gives each a processor and a start.
llvm::Error schedule(Graph &G, const PlanOptions &Options);

enum class LibraryUse : uint8_t { None, Large, All };

/// For a GPU, in place of chooseBlocks: decides which sums of products go to
/// cuBLAS or cuDNN, and how each kernel's threads share its points.
void chooseTiles(Graph &G, LibraryUse Libraries);

/// In microseconds.
struct GpuCosts {
  Gpu On{.Multiprocessors = 132,
         .Streams = 8,
         .LeastTime = 1.5,
         .LaunchTime = 1,
         .WaitTime = 1};
  /// Measured times on one multiprocessor, by each kernel's key.
  DenseMap<uint64_t, double> Loads = DenseMap<uint64_t, double>();
};
/// From a file of `heddle calibrate`.
llvm::Expected<GpuCosts> readCosts(llvm::StringRef Path);

/// For a GPU, in place of schedule.
llvm::Error scheduleLaunches(Graph &G, const GpuCosts &Costs,
                             const PlanOptions &Options);

/// Gives tensors their offsets in the workspace. Two share memory only if the
/// plan is done with one before it begins the other.
llvm::Error planBuffers(Graph &G);

} // namespace heddle::tensors

#endif
