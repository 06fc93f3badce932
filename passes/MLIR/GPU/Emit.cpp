#include "heddle/MLIR/Emit.h"
#include "Kernel.h"
#include "heddle/MLIR/Launches.h"
#include "heddle/cuda_model.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using llvm::enumerate, llvm::zip;

namespace heddle::tensors {

static_assert(Tiling::Threads == HEDDLE_CUDA_THREADS &&
              Launch::Join == HEDDLE_CUDA_JOIN);

namespace {
/// Without a bound to keep, a multiprocessor gets so many blocks, which hide
/// each other's waits for memory.
constexpr unsigned ResidentBlocks = 4;
constexpr int64_t Alignment = 256;
/// A kernel's parameters must fit 4 KiB.
constexpr size_t MostInputs = 500;

class GpuEmitter : LibraryWriter {
public:
  using LibraryWriter::LibraryWriter;
  void run();

private:
  void layOut();
  void writeKernels();
  heddle_cuda_kernel describe(const Node &N);
  LLVM::LLVMFuncOp writeMeasure();
  LLVM::GlobalOp writeModel();

  std::vector<char> Weights;
  DenseMap<const Node *, Index> Places;
  Indices Numbers;
};

void GpuEmitter::layOut() {
  for (const Node *N : G.Nodes)
    if (N->Is == Node::Constant) {
      Places[N] = G.size(int64_t(Weights.size()));
      llvm::append_range(Weights, N->bytes());
      Weights.resize(llvm::alignTo(Weights.size(), Alignment));
    }
  Index Next = G.size(int64_t(Weights.size()) + Alignment);
  auto Take = [&](Growth Size) {
    Indices Factors(Size.Power, G.batch());
    return std::exchange(
        Next, simplify(Next + productOf(Factors, G.Context) *
                                  llvm::alignTo(Size.Factor, Alignment)));
  };
  for (const Node *N : llvm::concat<Node *const>(G.Arguments, G.Results))
    Numbers.append(
        {Places[N] = Take(bytesFor(*N)), N->elements() * bytesOf(N->Element)});
  for (const Node *N : G.Nodes)
    if (N->Offset)
      Places[N] = Next + offsetOf(G, *N, Workspace);
  for (auto [Power, Bytes] : enumerate(Workspace))
    Take({unsigned(Power), Bytes});
  Numbers.push_back(Next);
}

void GpuEmitter::writeKernels() {
  B.setInsertionPointToEnd(Module.getBody());
  auto Kernels = gpu::GPUModuleOp::create(B, (Name + ".kernels").str());
  for (auto [Number, N] : enumerate(G.kernels())) {
    B.setLoc(N->Place);
    B.setInsertionPointToEnd(Kernels.getBody());
    auto F = gpu::GPUFuncOp::create(B, "k" + std::to_string(Number),
                                    B.getFunctionType(parametersOf(*N), {}));
    F->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), B.getUnitAttr());
    F.setKnownBlockSize(ArrayRef{Tiling::Threads, 1, 1});
    markApart(F);
    B.setInsertionPointToStart(&F.front());
    writeGpuKernel(B, F, *N, Memory, inputsOf(*N, F.getArguments()));
  }
  B.setLoc(Module.getLoc());
}

heddle_cuda_kernel GpuEmitter::describe(const Node &N) {
  SmallVector<const Node *> Roots = rootsOf(N);
  heddle_cuda_kernel Own{keyOf(G, N), uint32_t(Numbers.size()),
                         uint32_t(Roots.size()), HEDDLE_CUDA_NO_LIBRARY,
                         uint32_t(bytesOf(N.Element))};
  Numbers.push_back(tilesOf(N));
  for (const Node *Root : Roots)
    Numbers.push_back(Places.at(Root));
  if (!N.Library)
    return Own;
  Own.library = N.Library->Kind;
  Indices Record = N.Library->Numbers;
  for (auto [Place, Which] : zip(Record, N.Library->Tensors))
    Place = Places.at(Memory.rootOf(Which ? N.reads()[Which - 1]->From : &N)) +
            Place * Own.element_bytes;
  Numbers.append(Record);
  return Own;
}

/// Most numbers are constants, which are copied from a table.
LLVM::LLVMFuncOp GpuEmitter::writeMeasure() {
  LLVM::LLVMFuncOp F =
      B.function(Module, Name + ".measure", {}, {I64, Pointer});
  std::vector<int64_t> Fixed;
  for (Index &Each : Numbers)
    Fixed.push_back(asConstant(Each = simplify(Each)).value_or(0));
  LLVM::MemcpyOp::create(
      B, F.getArgument(1), addressOf("numbers", asBytes(Fixed)),
      B.number(int64_t(asBytes(Fixed).size())), /*isVolatile=*/false);
  for (auto [At, Each] : enumerate(Numbers))
    if (!asConstant(Each))
      LLVM::StoreOp::create(
          B, B.evaluate(Each, {}, F.getArgument(0)),
          B.offset(F.getArgument(1), I64, B.number(int64_t(At))));
  LLVM::ReturnOp::create(B, ValueRange());
  return F;
}

LLVM::GlobalOp GpuEmitter::writeModel() {
  std::vector<heddle_cuda_kernel> Kernels;
  for (const Node *N : G.kernels())
    Kernels.push_back(describe(*N));
  std::vector<heddle_cuda_launch> Launches;
  std::vector<uint32_t> Waits;
  auto Count =
      G.Report ? G.Report.getAs<FloatAttr>("multiprocessors") : nullptr;
  auto All = unsigned(Count ? Count.getValueAsDouble() : 0);
  for (const Launch &Each : G.Streams.Launches) {
    unsigned Blocks = Each.Multiprocessors, Most = Blocks;
    if (!G.Streams.Grouped)
      std::tie(Blocks, Most) = std::pair(
          Blocks * ResidentBlocks, std::max(Blocks, All) * ResidentBlocks);
    Launches.push_back({Each.From, Each.To, Each.Task, Each.Stream, Blocks,
                        Most, uint32_t(Waits.size()),
                        uint32_t(Each.Waits.size())});
    llvm::append_range(Waits, Each.Waits);
  }
  LLVM::LLVMFuncOp Measure = writeMeasure(), Admit = writeAdmission();
  auto Blob = DenseResourceElementsAttr::get(
      RankedTensorType::get(int64_t(Weights.size()), B.getI8Type()), "weights",
      HeapAsmResourceBlob::allocateAndCopyWithAlign(Weights, 8));
  return writeRecord([&] {
    Values Fields;
    for (size_t Count : {size_t(HEDDLE_ABI_VERSION), G.Arguments.size(),
                         G.Arguments.size() + G.Results.size(), Kernels.size(),
                         Launches.size(), Numbers.size()})
      Fields.push_back(B.number(int64_t(Count), 32));
    Fields.append(
        {addressOf("kernel_table", asBytes(Kernels)),
         addressOf("launches", asBytes(Launches)),
         addressOf("waits", asBytes(Waits)),
         // The lowering of the kernels fills it.
         addressOf("image", ""),
         Weights.empty() ? addressOf("weights", "")
                         : LLVM::AddressOfOp::create(
                               B, global("weights", Weights.size(), Blob)),
         B.number(int64_t(Weights.size())), B.number(G.UsualBatch),
         LLVM::AddressOfOp::create(B, Measure),
         LLVM::AddressOfOp::create(B, Admit), messages(),
         LLVM::AddressOfOp::create(B, global("state", sizeof(void *)))});
    return Fields;
  });
}

void GpuEmitter::run() {
  layOut();
  writeKernels();
  writeEntries(writeModel(), "heddle_cuda_");
}
} // namespace

LogicalResult emitForGpu(const Graph &G, StringRef Name, ModuleOp Module) {
  for (const Node *N : G.kernels())
    if (N->inputs().size() > MostInputs)
      return emitError(N->Place) << "on a GPU, an operation reads at most "
                                 << MostInputs << " tensors";
  llvm::Error Failure = checkConflicts(G);
  if (Failure || (Failure = verifyLaunches(G)))
    return emitError(G.Results[0]->Place, llvm::toString(std::move(Failure)));
  GpuEmitter(G, Name, Module).run();
  return success();
}

} // namespace heddle::tensors
