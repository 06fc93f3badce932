// heddle calibrate
#include "Compiler.h"
#include "OtherCommands.h"
#include "heddle/MLIR/Passes.h"
#include "heddle/Schedule/Text.h"
#include "heddle/cuda_model.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace heddle::tensors {

namespace {
Error calibrate();

Command Calibrate("calibrate", CalibrateSummary, calibrate);
cl::opt<std::string> Model(cl::Positional, cl::Required, cl::sub(Calibrate),
                           cl::desc("MODEL.mlir"));
cl::opt<std::string>
    Output("o", cl::init("-"), cl::sub(Calibrate), cl::value_desc("costs.json"),
           cl::desc("Write here instead of to standard output"));
cl::opt<int64_t> Batch("batch", cl::sub(Calibrate),
                       cl::init(PipelineOptions().UsualBatch),
                       cl::value_desc("size"),
                       cl::desc("As for heddle compile"));
CompileFlags Flags(Calibrate, "cuda");

Error calibrate() {
  if (Flags.Target == "cpu")
    return createStringError("only a GPU's costs are calibrated");
  if (sys::fs::equivalent(Output, Model))
    return inFile(Output, createStringError("this would overwrite the model"));
  Compiler Own(Flags);
  if (Error Failure = Own.import(Model))
    return Failure;
  if (Error Failure = Own.plan(Batch))
    return Failure;
  Expected<LoadedGraph> Library = Own.load();
  if (!Library)
    return Library.takeError();
  const char *Costs = nullptr;
  if (int Status = Library->find<decltype(heddle_cuda_calibrate)>(
          "heddle_cuda_calibrate")(
          Library->find<heddle_cuda_model>("graph_model"),
          std::max<int64_t>(int64_t(Own.Figures.lookup("batch")), 1), &Costs))
    return Library->failure(Status);
  return writeOutput(Output, [&](raw_ostream &OS) { OS << Costs; });
}
} // namespace

} // namespace heddle::tensors
