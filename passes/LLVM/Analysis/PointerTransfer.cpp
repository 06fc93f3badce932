// What each instruction does to the flow of pointers.
#include "PointerFlow.h"
#include "heddle/LLVM/Analysis/Summaries.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle {

namespace {
constexpr unsigned PointerBytes = 8;

StringRef typeAccessed(const Instruction &I) {
  return accessedType(I.getMetadata(LLVMContext::MD_tbaa));
}

/// Whether a load or store of something else could be moving a pointer's bytes,
/// as the optimizer's expansions of memcpy do.
bool mayDisguisePointer(const Instruction &I) {
  Type *T = getLoadStoreType(&I);
  // A union of a double and a pointer may be copied as the double.
  bool Computed = isa<StoreInst>(I)
                      ? isa<UnaryOperator, BinaryOperator, IntrinsicInst,
                            SIToFPInst, UIToFPInst>(I.getOperand(0))
                      : all_of(I.users(), IsaPred<UnaryOperator, BinaryOperator,
                                                  IntrinsicInst, FCmpInst>);
  if (T->isFPOrFPVectorTy() &&
      (Computed || T->getPrimitiveSizeInBits().getKnownMinValue() < 64))
    return false;
  StringRef Name = typeAccessed(I);
  return Name.empty() || isPointerType(Name);
}

/// A pointer that passes through an integer unchanged, as when a unique_ptr
/// moves.
bool isPointerAsInteger(const Value &V) {
  return V.getType()->isIntegerTy(64) &&
         (isa<PtrToIntInst>(V) ||
          (isa<LoadInst>(V) && mayDisguisePointer(cast<LoadInst>(V)))) &&
         all_of(V.users(), [](const User *U) {
           return isa<IntToPtrInst, ICmpInst>(U) ||
                  (isa<StoreInst>(U) &&
                   isPointerType(typeAccessed(cast<StoreInst>(*U))));
         });
}

/// The distance between two pointers gives neither away.
bool isOnlyCompared(const Value &V) {
  constexpr size_t MaxCopies = 8;
  auto IsAddress = [](const Value *Operand) {
    const auto *Phi = dyn_cast<PHINode>(Operand);
    return isa<PtrToIntOperator>(Operand) ||
           (Phi && any_of(Phi->operands(), IsaPred<PtrToIntOperator>));
  };
  SmallSetVector<const Value *, MaxCopies> Copies;
  Copies.insert(&V);
  for (size_t Next = 0; Next < Copies.size(); ++Next)
    for (const User *U : Copies[Next]->users()) {
      if (isa<PHINode>(U) && Copies.size() < MaxCopies)
        Copies.insert(U);
      else if (!isa<ICmpInst>(U) &&
               (cast<Instruction>(U)->getOpcode() != Instruction::Sub ||
                !all_of(U->operands(), IsAddress)))
        return false;
    }
  return true;
}

const Metadata *pointerTypeOf(const Instruction &I) {
  StringRef Name = typeAccessed(I);
  return isPointerType(Name) && !Name.ends_with("pointer") &&
                 !Name.ends_with("void")
             ? I.getMetadata(LLVMContext::MD_tbaa)->getOperand(1).get()
             : nullptr;
}

bool isStringField(const Value *V) {
  std::optional<OwningField> Field = owningField(cast<Instruction>(*V));
  return Field && Field->IsString;
}

unsigned bytesAccessed(const Instruction &I) {
  TypeSize Size = I.getDataLayout().getTypeStoreSize(getLoadStoreType(&I));
  return Size.isScalable() ? 0 : unsigned(Size.getFixedValue());
}
} // namespace

bool holdsPointer(Type *T) {
  return T->isPointerTy() || any_of(T->subtypes(), holdsPointer);
}

bool movesPointers(const Instruction &I) {
  if (isa<LoadInst, StoreInst>(I))
    return holdsPointer(getLoadStoreType(&I)) || mayDisguisePointer(I) ||
           isa<PtrToIntOperator, ConstantExpr>(I.getOperand(0));
  if (isa<ICmpInst>(I) || I.isLifetimeStartOrEnd() || I.isDroppable())
    return false;
  return holdsPointer(I.getType()) ||
         (isa<CallBase>(I) && !isa<IntrinsicInst>(I)) ||
         any_of(I.operands(),
                [](const Use &Operand) {
                  return isa<ConstantExpr>(Operand) ||
                         (holdsPointer(Operand->getType()) &&
                          !isa<Function>(Operand));
                }) ||
         (isa<ReturnInst>(I) && I.getNumOperands());
}

PointerFlow::Places PointerFlow::known(Places Found, const Instruction &I,
                                       unsigned Context) {
  if (Found.test(Unknown) || Found.test(Disguised)) {
    Found.reset(Unknown);
    Found.reset(Disguised);
    Found |= lost(I, Context);
  }
  return Found;
}

PointerFlow::Places PointerFlow::readLinks(const Places &From,
                                           StringRef Pointee) {
  Places Found = read(From, PointerBytes, [&](const Metadata *Stored) {
    const auto *Name = dyn_cast<MDString>(cast<MDNode>(Stored)->getOperand(0));
    return Name && Name->getString().contains(Pointee);
  });
  Found.reset(Disguised);
  return Found;
}

PointerFlow::Places PointerFlow::visitLoad(const Instruction &I,
                                           unsigned Context) {
  bool IsLink = accessesLink(I);
  const Metadata *Type = IsLink ? pointerTypeOf(I) : nullptr;
  Places Found =
      read(of(I.getOperand(0), Context), bytesAccessed(I),
           [&](const Metadata *Stored) { return !Type || Stored == Type; });
  if (IsLink)
    Found.reset(Disguised);
  if (holdsPointer(I.getType()) || isPointerAsInteger(I))
    return IsLink && isStringField(&I) ? shifted(known(Found, I, Context), Text)
                                       : Found;
  if (mayDisguisePointer(I))
    escape(Found);
  return {};
}

void PointerFlow::visitStore(const Instruction &I, unsigned Context) {
  const Value *Stored = I.getOperand(0);
  Places To = of(I.getOperand(1), Context);
  if (holdsPointer(Stored->getType()) || isa<ConstantExpr>(Stored) ||
      isPointerAsInteger(*Stored))
    write(To, bytesAccessed(I), of(Stored, Context), pointerTypeOf(I));
  else if (!isa<Constant>(Stored) && mayDisguisePointer(I))
    write(To, bytesAccessed(I),
          only(isPointerType(typeAccessed(I)) ? Unknown : Disguised));
}

PointerFlow::Places PointerFlow::visitOffset(const Instruction &I,
                                             unsigned Context) {
  const Value *Base = I.getOperand(0);
  if (isa<ConstantPointerNull>(Base))
    return only(Unknown);
  Places From = of(Base, Context);
  if (From.empty())
    return From;
  const auto *Old = dyn_cast<LoadInst>(Base);
  for (const User *U : I.users()) {
    bool IsStored = isa<StoreInst>(U) && U->getOperand(0) == &I;
    if (IsStored && isStringField(U))
      return shifted(From, Text);
    if (U == Base ||
        (Old && IsStored && U->getOperand(1) == Old->getPointerOperand()))
      return shifted(From, Anywhere);
  }
  SmallMapVector<Value *, APInt, 4> Scaled;
  APInt By(64, 0);
  if (!cast<GEPOperator>(I).collectOffset(Layout, 64, Scaled, By) ||
      !By.isSignedIntN(32) || Scaled.size() > 1)
    return shifted(From, Anywhere);
  if (Scaled.empty())
    return shifted(From, By.getSExtValue());
  // A search tree's left or right.
  const APInt *Choices[2] = {};
  auto [Index, Scale] = Scaled.front();
  if (!match(Index,
             m_Select(m_Value(), m_APInt(Choices[0]), m_APInt(Choices[1]))) ||
      !Scale.isSignedIntN(16))
    return shifted(From, Anywhere);
  Places Either;
  for (const APInt *Choice : Choices)
    Either |= shifted(From, Choice->isSignedIntN(16)
                                ? By.getSExtValue() + (Choice->getSExtValue() *
                                                       Scale.getSExtValue())
                                : Anywhere);
  return Either;
}

void PointerFlow::visitStrings(const CallBase &Call, const LibraryModel &Model,
                               unsigned Context) {
  Places Headers, Buffers;
  bool Swaps = count_if(Model.Strings, [](auto &S) { return S.Changes; }) > 1;
  for (auto [Argument, Changes] : Model.Strings) {
    Places Header = of(Call.getArgOperand(Argument), Context);
    Places Own = shifted(Header, Text);
    Own |= known(readLinks(Header, "p1 omnipotent char"), Call, Context);
    flow(Behind[Changes][{&Call, Context}], Own);
    if (!Changes)
      continue;
    for (unsigned Place : Header)
      write(only(Place), PointerBytes, shifted(only(Place), Text));
    Headers |= Header;
    if (Swaps)
      Buffers |= known(readLinks(Header, "p1 omnipotent char"), Call, Context);
  }
  Buffers |= startOf(&Call, Context);
  write(Headers, PointerBytes, shifted(Buffers, Text));
}

PointerFlow::Places PointerFlow::visitNodes(const CallBase &Call,
                                            const LibraryModel &Model,
                                            unsigned Context) {
  auto [First, End, Changes] = *Model.Links;
  Places Nodes = behind(&Call, Context, Changes);
  for (const LibraryModel::Touch &Node : Model.Touches)
    Nodes |= of(Call.getArgOperand(Node.Argument), Context);
  for (unsigned Offset = First; Offset < End; Offset += PointerBytes) {
    Places Links = shifted(Nodes, Offset);
    Nodes |= known(readLinks(Links, "_node_base"), Call, Context);
    if (Changes)
      write(Links, PointerBytes, Nodes);
  }
  flow(Behind[Changes][{&Call, Context}], Nodes);
  return Nodes;
}

PointerFlow::Places PointerFlow::visitLibraryCall(const CallBase &Call,
                                                  const LibraryModel &Model,
                                                  unsigned Context) {
  auto Argument = [&](unsigned I) {
    return of(Call.getArgOperand(I), Context);
  };
  StringRef Name = Call.getCalledOperand()->getName();
  if (Model.Links)
    return visitNodes(Call, Model, Context);
  if (!Model.Strings.empty()) {
    visitStrings(Call, Model, Context);
    return Argument(0);
  }
  if (Model.Allocates || isNoAliasCall(&Call)) {
    Places New = startOf(&Call, Context);
    if (Name == "realloc")
      copy(New, Argument(0), nullptr);
    return Name.contains("basic_string") ? shifted(New, Text) : New;
  }
  if (const Function *Compare = comparatorOf(Call)) {
    Places Elements = shifted(Argument(0), Anywhere);
    copy(Elements, Elements, nullptr);
    if (std::optional<unsigned> Inner = enter(Call, *Compare, Context))
      for (const llvm::Argument &Formal : Compare->args())
        flow(Values[{&Formal, *Inner}], Elements);
    return {};
  }
  Places Result;
  for (const LibraryModel::Touch &To : Model.Touches) {
    if (holdsPointer(Call.getType()))
      Result |= shifted(Argument(To.Argument), Anywhere);
    if (To.Writes && To.Argument == 0 && Model.Touches.size() == 2 &&
        Model.Touches[0].Reads && Model.Touches[0].Argument == 1)
      copy(Argument(0), Argument(1),
           To.Counts.empty() ? nullptr : Call.getArgOperand(To.Counts[0]));
  }
  return Model.Touches.empty() ? only(Unknown) : Result;
}

PointerFlow::Places PointerFlow::visitCall(const CallBase &Call,
                                           unsigned Context) {
  if (const Function *Callee = knownCallee(Call)) {
    std::optional<unsigned> Inner = enter(Call, *Callee, Context);
    if (!Inner)
      return {};
    for (unsigned I = 0; I < Call.arg_size(); ++I) {
      Places Passed = of(Call.getArgOperand(I), Context);
      if (I >= Callee->arg_size())
        escape(Passed);
      else if (!Passed.empty())
        flow(Values[{Callee->getArg(I), *Inner}], Passed);
    }
    return Values.lookup({&Callee->getEntryBlock(), *Inner});
  }
  if (std::optional<LibraryModel> Model = libraryModel(Call);
      Model && (!Model->Comparator || comparatorOf(Call)))
    return visitLibraryCall(Call, *Model, Context);
  return callUnknown(Call, Context);
}

/// Returns what the result points to.
PointerFlow::Places PointerFlow::visit(const Instruction &I, unsigned Context) {
  auto Operand = [&](unsigned Index) {
    return of(I.getOperand(Index), Context);
  };
  switch (I.getOpcode()) {
  case Instruction::Alloca:
    return startOf(&I, Context);
  case Instruction::GetElementPtr:
    return visitOffset(I, Context);
  case Instruction::Load:
    return visitLoad(I, Context);
  case Instruction::Store:
    visitStore(I, Context);
    return {};
  case Instruction::Call:
  case Instruction::Invoke:
    return visitCall(cast<CallBase>(I), Context);
  case Instruction::Ret:
    if (Places Result = I.getNumOperands() ? Operand(0) : Places();
        !Result.empty())
      flow(Values[{&I.getFunction()->getEntryBlock(), Context}], Result);
    return {};
  case Instruction::AtomicRMW:
    // A reference count.
    if (I.getType()->isIntegerTy(32))
      return {};
    break;
  case Instruction::PtrToInt:
    if (isPointerAsInteger(I))
      return Operand(0);
    if (isOnlyCompared(I))
      return {};
    break;
  case Instruction::IntToPtr:
    if (isPointerAsInteger(*I.getOperand(0)))
      return Operand(0);
    break;
  case Instruction::PHI:
  case Instruction::Select:
  case Instruction::Freeze:
  case Instruction::ExtractValue:
  case Instruction::InsertValue:
  case Instruction::ExtractElement:
  case Instruction::InsertElement:
  case Instruction::ShuffleVector:
    if (holdsPointer(I.getType())) {
      Places Any;
      for (const Use &Choice : I.operands())
        Any |= of(Choice, Context);
      return Any;
    }
    break;
  default:
    break;
  }
  for (const Use &Other : I.operands())
    if (isa<ConstantExpr>(Other) ||
        (holdsPointer(Other->getType()) && !isa<ExtractValueInst>(I)))
      escape(of(Other, Context));
  return only(Unknown);
}

void PointerFlow::apply(const Instruction &I, unsigned Context) {
  ++Work;
  Places Result = visit(I, Context);
  if (!Result.empty() && (holdsPointer(I.getType()) || isPointerAsInteger(I))) {
    Result = known(std::move(Result), I, Context);
    flow(Values[{&I, Context}], Result);
  }
}

} // namespace heddle
