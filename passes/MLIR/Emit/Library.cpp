#include "Library.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using llvm::enumerate, llvm::zip;

namespace heddle::tensors {

constexpr unsigned FirstRoot = 4;

void KernelInputs::check(Code &B, const Term &Check, Value Holds) const {
  B.branch(LLVM::XOrOp::create(B, Holds, B.number(1, 1)), [&] {
    LLVM::AtomicRMWOp::create(B, LLVM::AtomicBinOp::max, Status,
                              B.number(StatusOf(Check), 32),
                              LLVM::AtomicOrdering::monotonic);
  });
}

LLVM::GlobalOp LibraryWriter::global(const Twine &Suffix, size_t Bytes,
                                     Attribute Contents) {
  OpBuilder::InsertionGuard Keep(B);
  B.setInsertionPointToStart(Module.getBody());
  return LLVM::GlobalOp::create(
      B, LLVM::LLVMArrayType::get(B.getI8Type(), Bytes), bool(Contents),
      LLVM::Linkage::Internal, (Name + "." + Suffix).str(),
      Contents ? Contents : B.getStringAttr(std::string(Bytes, 0)),
      /*alignment=*/64);
}

int32_t LibraryWriter::statusFor(StringRef Message, Location Place) {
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

Value LibraryWriter::messages() {
  std::string Texts;
  for (StringAttr Each : Messages)
    Texts += Each.str() + '\0';
  return addressOf("messages", Texts + '\0');
}

SmallVector<const Node *> LibraryWriter::rootsOf(const Node &Kernel) const {
  SmallVector<const Node *> Roots{Memory.rootOf(&Kernel)};
  for (const Term *Read : Kernel.reads())
    if (const Node *Own = Memory.rootOf(Read->From);
        !is_contained(llvm::drop_begin(Roots), Own))
      Roots.push_back(Own);
  return Roots;
}

SmallVector<Type> LibraryWriter::parametersOf(const Node &Kernel) const {
  SmallVector<Type> Types{I64, I64, I64, Pointer};
  Types.append(rootsOf(Kernel).size(), Pointer);
  return Types;
}

void LibraryWriter::markApart(FunctionOpInterface Kernel) {
  for (unsigned Number = FirstRoot; Number < Kernel.getNumArguments(); ++Number)
    Kernel.setArgAttr(Number, LLVM::LLVMDialect::getNoAliasAttrName(),
                      B.getUnitAttr());
}

KernelInputs LibraryWriter::inputsOf(const Node &Kernel,
                                     ValueRange Parameters) {
  KernelInputs Inputs{Parameters[0],
                      Parameters[1],
                      Parameters[2],
                      Parameters[3],
                      Parameters[FirstRoot],
                      DenseMap<const Node *, Value>(),
                      [this, &Kernel](const Term &Check) {
                        return statusFor(Check.Name, Kernel.Place);
                      }};
  // The later of two is the one that is only read.
  for (auto [Root, Start] :
       zip(rootsOf(Kernel), Parameters.drop_front(FirstRoot)))
    Inputs.Roots[Root] = Start;
  return Inputs;
}

LLVM::LLVMFuncOp LibraryWriter::writeAdmission() {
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

LLVM::GlobalOp LibraryWriter::writeRecord(function_ref<Values()> Fields) {
  B.setInsertionPointToEnd(Module.getBody());
  auto Model = LLVM::GlobalOp::create(B, I64, /*isConstant=*/true,
                                      LLVM::Linkage::External,
                                      (Name + "_model").str(), Attribute());
  B.createBlock(&Model.getInitializerRegion());
  B.initialize(Model, Fields());
  return Model;
}

void LibraryWriter::writeEntries(LLVM::GlobalOp Model, StringRef Prefix) {
  auto Forward = [&](StringRef Verb, Type Result, ArrayRef<Type> Parameters,
                     function_ref<Values(ValueRange)> Arguments) {
    LLVM::LLVMFuncOp F = B.function(Module, Name + "_" + Verb, Result,
                                    Parameters, /*Exported=*/true);
    Values All{LLVM::AddressOfOp::create(B, Model)};
    append_range(All, Arguments(F.getArguments()));
    std::string Symbol = (Prefix + Verb).str();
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

} // namespace heddle::tensors
