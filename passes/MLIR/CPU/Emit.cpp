#include "heddle/MLIR/Emit.h"
#include "Kernel.h"
#include "Steps.h"
#include "heddle/MLIR/Tasks.h"
#include "heddle/model.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using llvm::enumerate, llvm::zip;

namespace heddle::tensors {

static_assert(MaxBatch == HEDDLE_MAX_BATCH && MaxChunks == HEDDLE_MODEL_CHUNKS);

namespace {
class Emitter : LibraryWriter {
public:
  using LibraryWriter::LibraryWriter;
  void run(const StepTables &Steps) {
    writeEntries(writeModel(Steps), "heddle_model_");
  }

private:
  Value field(Value Call, size_t Offset) {
    return B.offset(Call, B.getI8Type(), B.number(int64_t(Offset)));
  }
  Value startOf(const Node *Root, Value Call, Value Batch);
  LLVM::LLVMFuncOp writeKernelOf(const Node &N, size_t Position);
  LLVM::LLVMFuncOp writeDispatch();
  LLVM::GlobalOp writeModel(const StepTables &Steps);

  DenseMap<const Node *, LLVM::GlobalOp> Constants;
};

Value Emitter::startOf(const Node *Root, Value Call, Value Batch) {
  auto Load = [&](Value At) { return LLVM::LoadOp::create(B, Pointer, At); };
  if (Root->Is == Node::Constant) {
    LLVM::GlobalOp &Known = Constants[Root];
    ArrayRef<char> Bytes = Root->bytes();
    auto Resource = dyn_cast<DenseResourceElementsAttr>(Root->Value);
    auto Flat = RankedTensorType::get(int64_t(Bytes.size()), B.getI8Type());
    if (!Known)
      Known = global("weights" + Twine(Constants.size()), Bytes.size(),
                     Resource ? Attribute(DenseResourceElementsAttr::get(
                                    Flat, Resource.getRawHandle()))
                              : B.getStringAttr(llvm::toStringRef(Bytes)));
    return LLVM::AddressOfOp::create(B, Known);
  }
  if (Memory.isExternal(Root)) {
    auto All = llvm::concat<Node *const>(G.Arguments, G.Results);
    return Load(
        B.offset(Load(field(Call, offsetof(heddle_call, tensors))), Pointer,
                 B.number(std::distance(All.begin(), llvm::find(All, Root)))));
  }
  return B.offset(Load(field(Call, offsetof(heddle_call, workspace))),
                  B.getI8Type(),
                  B.evaluate(offsetOf(G, *Root, Workspace), {}, Batch));
}

LLVM::LLVMFuncOp Emitter::writeKernelOf(const Node &N, size_t Position) {
  OpBuilder::InsertionGuard Keep(B);
  LLVM::LLVMFuncOp F = B.function(Module, Name + ".kernel" + Twine(Position),
                                  {}, parametersOf(N));
  markApart(F);
  writeKernel(B, N, Memory, inputsOf(N, F.getArguments()));
  LLVM::ReturnOp::create(B, ValueRange());
  return F;
}

LLVM::LLVMFuncOp Emitter::writeDispatch() {
  LLVM::LLVMFuncOp F = B.function(Module, Name + ".task", {}, {Pointer, I32});
  Value Call = F.getArgument(0),
        Task = LLVM::ZExtOp::create(B, I64, F.getArgument(1));
  Value Batch =
      LLVM::LoadOp::create(B, I64, field(Call, offsetof(heddle_call, batch)));
  Index Id = B.getAffineDimExpr(0);
  Value Which = B.evaluate(Id.floorDiv(MaxChunks), Task, {});
  Value Chunk = B.evaluate(Id % MaxChunks, Task, {});
  SmallVector<APInt, 0> Cases;
  SmallVector<Block *, 0> Blocks;
  for (auto [Position, N] : enumerate(G.Nodes)) {
    if (!N->isKernel())
      continue;
    B.setLoc(N->Place);
    LLVM::LLVMFuncOp Kernel = writeKernelOf(*N, Position);
    Cases.emplace_back(64, Position);
    Blocks.push_back(B.createBlock(&F.getBody(), F.getBody().end()));
    Values Arguments;
    for (Index Own : {Id, Id + 1})
      Arguments.push_back(B.evaluate(
          (Own * blocksOf(*N)).floorDiv(chunksOf(*N)), Chunk, Batch));
    Arguments.append({Batch, field(Call, offsetof(heddle_call, status))});
    for (const Node *Root : rootsOf(*N))
      Arguments.push_back(startOf(Root, Call, Batch));
    LLVM::CallOp::create(B, Kernel, Arguments);
    LLVM::ReturnOp::create(B, ValueRange());
  }
  B.setLoc(Module.getLoc());
  Block *Never = B.createBlock(&F.getBody(), F.getBody().end());
  LLVM::UnreachableOp::create(B);
  B.setInsertionPointToEnd(&F.front());
  LLVM::SwitchOp::create(B, Which, Never, ValueRange(), Cases, Blocks,
                         SmallVector<ValueRange, 0>(Blocks.size()));
  return F;
}

LLVM::GlobalOp Emitter::writeModel(const StepTables &Steps) {
  LLVM::LLVMFuncOp Dispatch = writeDispatch(), Admit = writeAdmission();
  std::array<int64_t, 2> Work{};
  for (const Node *N : G.Nodes)
    if (N->isKernel()) {
      bool Grows = !asConstant(productOf(N->Loops, G.Context));
      Work[Grows] += N->Block->Cycles / (Grows ? G.UsualBatch : 1);
    }
  std::vector<heddle_model_tensor> Tensors;
  for (const Node *N : llvm::concat<Node *const>(G.Arguments, G.Results))
    Tensors.push_back(
        {N->Element.isF32() ? asConstant(N->elements()).value_or(0) : 0, -1,
         0});
  for (auto [Own, Argument] :
       zip(llvm::reverse(Tensors), llvm::reverse(G.Gradients)))
    Own.gradient_of = Argument;
  std::vector<int32_t> Writes;
  for (const Node *N : G.Nodes) {
    auto Result = llvm::find(G.Results, Memory.rootOf(N));
    Writes.push_back(
        Result == G.Results.end()
            ? -1
            : int32_t(G.Arguments.size() + (Result - G.Results.begin())));
  }
  return writeRecord([&] {
    Values Fields{B.number(HEDDLE_ABI_VERSION, 32),
                  B.number(int64_t(G.Arguments.size() + G.Results.size()), 32),
                  addressOf("steps", asBytes(Steps.Steps)),
                  addressOf("tasks", asBytes(Steps.Tasks)),
                  addressOf("waits", asBytes(Steps.Waits)),
                  B.number(int64_t(Steps.Steps.size()), 32),
                  B.number(Steps.LaneCount, 32),
                  LLVM::AddressOfOp::create(B, Dispatch),
                  LLVM::AddressOfOp::create(B, Admit),
                  addressOf("name", Name.str() + '\0'),
                  messages(),
                  LLVM::AddressOfOp::create(
                      B, global("state", sizeof(heddle_model_state)))};
    for (int64_t Factor : llvm::concat<int64_t>(Workspace, Work))
      Fields.push_back(B.number(Factor));
    Fields.append({addressOf("tensors", asBytes(Tensors)),
                   addressOf("writes", asBytes(Writes)),
                   B.number(int64_t(G.Identity))});
    return Fields;
  });
}
} // namespace

LogicalResult emitForCpu(const Graph &G, StringRef Name, ModuleOp Module) {
  llvm::Expected<StepTables> Steps = stepsFor(G);
  if (!Steps)
    return emitError(G.Results[0]->Place, llvm::toString(Steps.takeError()));
  Emitter(G, Name, Module).run(*Steps);
  return success();
}

} // namespace heddle::tensors
