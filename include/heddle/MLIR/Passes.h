// The stages as MLIR passes, and the pipelines made of them.
#ifndef HEDDLE_MLIR_PASSES_H
#define HEDDLE_MLIR_PASSES_H

#include "heddle/MLIR/Stages.h"

namespace mlir {
class DialectRegistry;
class OpPassManager;
} // namespace mlir

namespace heddle::tensors {

constexpr unsigned MaxPlanProcessors = 64;

enum class Device : uint8_t { Cpu, Cuda, Emulated };

struct CardOptions {
  /// The driver compiles this architecture's PTX for any later card too.
  std::string Chip = "sm_80";
  /// What goes to cuBLAS and cuDNN: none, large or all.
  std::string Libraries = "large";
  /// A file of `heddle calibrate`, in place of the estimates.
  std::string Costs = {};
  /// 0 means the default.
  unsigned Streams = 0;
};

struct PipelineOptions {
  /// The function to compile. It may be left out if only one is public.
  std::string Entry;
  bool Gradients = false;
  std::vector<unsigned> GradientArguments;
  /// As for -march.
  std::string Cpu = "native";
  int64_t UsualBatch = 32;
  /// With 0 processors, those of this machine. On a GPU they are
  /// multiprocessors.
  PlanOptions Plan{.Processors = 0};
  /// The start of the exported symbols. By default, the function's name.
  std::string Name;
  CardOptions Card = {};
  Device For = Device::Cpu;
};

/// From linalg or TOSA to a graph, with its backward pass.
void addImportPasses(mlir::OpPassManager &Passes,
                     const PipelineOptions &Options);
/// From a graph to a plan.
void addPlanningPasses(mlir::OpPassManager &Passes,
                       const PipelineOptions &Options);
/// From a plan to the LLVM dialect.
void addEmissionPasses(mlir::OpPassManager &Passes,
                       const PipelineOptions &Options);

void registerPasses();
/// The dialects that inputs may use, and Heddle's own.
void registerDialects(mlir::DialectRegistry &Registry);

/// LLVM's features for that name, such as "+avx2". Fails on an unknown one.
llvm::Expected<std::vector<std::string>> featuresOf(llvm::StringRef Cpu);

} // namespace heddle::tensors

#endif
