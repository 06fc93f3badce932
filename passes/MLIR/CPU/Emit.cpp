#include "heddle/MLIR/Emit.h"
#include "Kernel.h"
#include "Steps.h"
#include "heddle/MLIR/Tasks.h"
#include "heddle/model.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using llvm::enumerate, llvm::zip;

namespace heddle::tensors {

static_assert(MaxBatch == HEDDLE_MAX_BATCH);

namespace {
template <typename T> StringRef asBytes(const std::vector<T> &Table) {
  return {reinterpret_cast<const char *>(Table.data()),
          Table.size() * sizeof(T)};
}

class Emitter {
public:
  Emitter(const Graph &G, StringRef Name, ModuleOp Module)
      : G(G), Name(Name), Module(Module), B(Module.getLoc(), G.Context),
        Memory(G), Workspace(workspaceOf(G)), I32(B.getI32Type()),
        I64(B.getI64Type()), Pointer(B.pointer()) {}
  void run(const StepTables &Steps);

private:
  /// Without contents, it is zeros that may be written.
  LLVM::GlobalOp global(const Twine &Suffix, size_t Bytes,
                        Attribute Contents = {});
  Value addressOf(const Twine &Suffix, StringRef Contents) {
    return LLVM::AddressOfOp::create(
        B, global(Suffix, Contents.size(), B.getStringAttr(Contents)));
  }
  int32_t statusFor(StringRef Message, Location Place);
  Value field(Value Call, size_t Offset) {
    return B.offset(Call, B.getI8Type(), B.number(int64_t(Offset)));
  }
  Value startOf(const Node *Root, Value Call, Value Batch);
  LLVM::LLVMFuncOp writeKernelOf(const Node &N, size_t Position,
                                 ArrayRef<const Node *> Roots);
  LLVM::LLVMFuncOp writeDispatch();
  LLVM::LLVMFuncOp writeAdmission();
  LLVM::GlobalOp writeModel(const StepTables &Steps);
  void writeEntries(LLVM::GlobalOp Model);

  const Graph &G;
  StringRef Name;
  ModuleOp Module;
  Code B;
  Storage Memory;
  std::array<int64_t, 3> Workspace;
  Type I32, I64, Pointer;
  DenseMap<const Node *, LLVM::GlobalOp> Constants;
  llvm::SetVector<StringAttr> Messages;
};

LLVM::GlobalOp Emitter::global(const Twine &Suffix, size_t Bytes,
                               Attribute Contents) {
  OpBuilder::InsertionGuard Keep(B);
  B.setInsertionPointToStart(Module.getBody());
  return LLVM::GlobalOp::create(
      B, LLVM::LLVMArrayType::get(B.getI8Type(), Bytes), bool(Contents),
      LLVM::Linkage::Internal, (Name + "." + Suffix).str(),
      Contents ? Contents : B.getStringAttr(std::string(Bytes, 0)),
      /*alignment=*/64);
}

int32_t Emitter::statusFor(StringRef Message, Location Place) {
  std::string Text;
  if (auto Where = Place->findInstanceOf<FileLineColLoc>())
    Text = (llvm::sys::path::filename(Where.getFilename()) + ":" +
            Twine(Where.getLine()) + ": ")
               .str();
  Text += Message.empty() ? "an assertion failed" : Message;
  llvm::replace(Text, '\0', ' ');
  Messages.insert(B.getStringAttr(Text));
  return int32_t(find(Messages, B.getStringAttr(Text)) - Messages.begin() + 1);
}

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
  Index Offset = G.size(0), Scale = G.size(1);
  for (unsigned Power = 0; Power < bytesFor(*Root).Power; ++Power) {
    Offset = Offset + Scale * Workspace[Power];
    Scale = Scale * G.batch();
  }
  return B.offset(Load(field(Call, offsetof(heddle_call, workspace))),
                  B.getI8Type(),
                  B.evaluate(Offset + Scale * *Root->Offset, {}, Batch));
}

/// It takes a range, the batch size, the status, its result and the roots.
LLVM::LLVMFuncOp Emitter::writeKernelOf(const Node &N, size_t Position,
                                        ArrayRef<const Node *> Roots) {
  OpBuilder::InsertionGuard Keep(B);
  SmallVector<Type, 12> Parameters(3, I64);
  Parameters.append(2 + Roots.size(), Pointer);
  LLVM::LLVMFuncOp F =
      B.function(Module, Name + ".kernel" + Twine(Position), {}, Parameters);
  for (unsigned Number = 3; Number < Parameters.size(); ++Number)
    F.setArgAttr(Number, LLVM::LLVMDialect::getNoAliasAttrName(),
                 B.getUnitAttr());
  F.removeArgAttr(3, LLVM::LLVMDialect::getNoAliasAttrName());
  auto StatusOf = [&](const Term &Check) {
    return statusFor(Check.Name, N.Place);
  };
  KernelInputs Inputs{F.getArgument(0), F.getArgument(1),
                      F.getArgument(2), F.getArgument(3),
                      F.getArgument(4), DenseMap<const Node *, Value>(),
                      StatusOf};
  for (auto [Root, Start] : zip(Roots, F.getArguments().drop_front(5)))
    Inputs.Roots[Root] = Start;
  writeKernel(B, N, Memory, Inputs);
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
    llvm::SmallSetVector<const Node *, 4> Roots;
    for (const Term *Read : N->reads())
      Roots.insert(Memory.rootOf(Read->From));
    LLVM::LLVMFuncOp Kernel = writeKernelOf(*N, Position, Roots.getArrayRef());
    Cases.emplace_back(64, Position);
    Blocks.push_back(B.createBlock(&F.getBody(), F.getBody().end()));
    Values Arguments;
    for (Index Own : {Id, Id + 1})
      Arguments.push_back(B.evaluate(
          (Own * blocksOf(*N)).floorDiv(chunksOf(*N)), Chunk, Batch));
    Arguments.append({Batch, field(Call, offsetof(heddle_call, status)),
                      startOf(Memory.rootOf(N), Call, Batch)});
    for (const Node *Root : Roots)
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

LLVM::LLVMFuncOp Emitter::writeAdmission() {
  LLVM::LLVMFuncOp F = B.function(Module, Name + ".admit", I32, I64);
  Value Status = B.number(0, 32);
  for (const Requirement &Each : llvm::reverse(G.Requirements))
    Status = LLVM::SelectOp::create(
        B,
        B.compare(LLVM::ICmpPredicate::slt,
                  B.evaluate(simplify(Each.NonNegative), {}, F.getArgument(0)),
                  B.number(0)),
        B.number(statusFor("at this batch size, " + Each.Message, Each.Place),
                 32),
        Status);
  LLVM::ReturnOp::create(B, Status);
  return F;
}

LLVM::GlobalOp Emitter::writeModel(const StepTables &Steps) {
  LLVM::LLVMFuncOp Dispatch = writeDispatch(), Admit = writeAdmission();
  std::string Texts;
  for (StringAttr Each : Messages)
    Texts += Each.str() + '\0';
  std::array<int64_t, 2> Work{};
  for (const Node *N : G.Nodes)
    if (N->isKernel()) {
      bool Grows = !asConstant(productOf(N->Loops, G.Context));
      Work[Grows] += N->Block->Cycles / (Grows ? G.UsualBatch : 1);
    }
  SmallVector<Type, 20> Types{I32, I32, Pointer, Pointer, Pointer, I32, I32};
  Types.append(5, Pointer);
  Types.append(5, I64);
  Type Whole = LLVM::LLVMStructType::getLiteral(G.Context, Types);
  B.setInsertionPointToEnd(Module.getBody());
  auto Model = LLVM::GlobalOp::create(B, Whole, /*isConstant=*/true,
                                      LLVM::Linkage::External,
                                      (Name + "_model").str(), Attribute());
  B.createBlock(&Model.getInitializerRegion());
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
                addressOf("messages", Texts + '\0'),
                LLVM::AddressOfOp::create(
                    B, global("state", sizeof(heddle_model_state)))};
  for (int64_t Factor : llvm::concat<int64_t>(Workspace, Work))
    Fields.push_back(B.number(Factor));
  Value Filled = LLVM::PoisonOp::create(B, Whole);
  for (auto [Number, Field] : enumerate(Fields))
    Filled = LLVM::InsertValueOp::create(B, Filled, Field,
                                         ArrayRef(int64_t(Number)));
  LLVM::ReturnOp::create(B, Filled);
  return Model;
}

void Emitter::writeEntries(LLVM::GlobalOp Model) {
  // NAME_run passes the model and the arguments on to heddle_model_run, and so
  // on.
  auto Forward = [&](StringRef Verb, Type Result, ArrayRef<Type> Parameters,
                     function_ref<Values(ValueRange)> Arguments) {
    LLVM::LLVMFuncOp F = B.function(Module, Name + "_" + Verb, Result,
                                    Parameters, /*Exported=*/true);
    Values All{LLVM::AddressOfOp::create(B, Model)};
    append_range(All, Arguments(F.getArguments()));
    std::string Symbol = ("heddle_model_" + Verb).str();
    auto Callee = Module.lookupSymbol<LLVM::LLVMFuncOp>(Symbol);
    if (!Callee) {
      OpBuilder::InsertionGuard Keep(B);
      Callee = B.function(Module, Symbol, Result,
                          llvm::to_vector(TypeRange(All)), /*Exported=*/true);
      Callee.getBody().getBlocks().clear();
    }
    LLVM::ReturnOp::create(B,
                           LLVM::CallOp::create(B, Callee, All).getResults());
  };
  auto Count = int64_t(G.Arguments.size() + G.Results.size());
  SmallVector<Type, 8> Parameters(Count, Pointer);
  Parameters.append(G.hasBatch(), I64);
  Forward("run", I32, Parameters, [&](ValueRange Given) {
    Value Table = LLVM::AllocaOp::create(B, Pointer, Pointer, B.number(Count));
    for (auto [Number, Tensor] : enumerate(Given.take_front(Count)))
      LLVM::StoreOp::create(
          B, Tensor, B.offset(Table, Pointer, B.number(int64_t(Number))));
    return Values{Table, G.hasBatch() ? Given.back() : B.number(1)};
  });
  auto AsTheyAre = [](ValueRange Given) { return Values(Given); };
  Forward("error", Pointer, I32, AsTheyAre);
  Forward("release", {}, {}, AsTheyAre);
}

void Emitter::run(const StepTables &Steps) { writeEntries(writeModel(Steps)); }
} // namespace

LogicalResult emitForCpu(const Graph &G, StringRef Name, ModuleOp Module) {
  llvm::Expected<StepTables> Steps = stepsFor(G);
  if (!Steps)
    return emitError(G.Results[0]->Place, llvm::toString(Steps.takeError()));
  Emitter(G, Name, Module).run(*Steps);
  return success();
}

} // namespace heddle::tensors
