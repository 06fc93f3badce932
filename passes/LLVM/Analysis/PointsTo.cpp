#include "heddle/LLVM/Analysis/PointsTo.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "heddle/LLVM/Analysis/Summaries.h"
#include "llvm/ADT/SparseBitVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include <deque>

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxWork = 4'000'000, MaxFields = 48, MaxInstructions = 60000;
constexpr int64_t Anywhere = INT64_MIN;
/// The place, and the object, that stand for all memory that has escaped.
constexpr unsigned Unknown = 0;

bool holdsPointer(Type *T) {
  return T->isPointerTy() || any_of(T->subtypes(), holdsPointer);
}

/// Whether a load or store of something else could be moving a pointer's bytes,
/// as the optimizer's expansions of memcpy do.
bool mayDisguisePointer(const Instruction &I, Type *T) {
  const MDNode *Tag = I.getMetadata(LLVMContext::MD_tbaa);
  const auto *Accessed = Tag && Tag->getNumOperands() > 1
                             ? dyn_cast<MDNode>(Tag->getOperand(1))
                             : nullptr;
  const auto *Name =
      Accessed ? dyn_cast<MDString>(Accessed->getOperand(0)) : nullptr;
  // A union of a double and a pointer may be copied as the double.
  const Value *Moved = isa<StoreInst>(I) ? I.getOperand(0) : &I;
  bool Computed = isa<StoreInst>(I)
                      ? isa<UnaryOperator, BinaryOperator, IntrinsicInst,
                            SIToFPInst, UIToFPInst>(Moved)
                      : all_of(I.users(), IsaPred<UnaryOperator, BinaryOperator,
                                                  IntrinsicInst, FCmpInst>);
  if (T->isFPOrFPVectorTy() &&
      (Computed || T->getPrimitiveSizeInBits().getKnownMinValue() < 64))
    return false;
  return !Name || Name->getString().contains("char") ||
         Name->getString().contains("pointer") ||
         Name->getString().contains(' ');
}
} // namespace

class PointsTo::Solver {
public:
  using Places = SparseBitVector<>;

  Solver(Module &M, const PointsTo &Owner) : M(M), Owner(Owner) {
    Objects.emplace_back();
    place(Unknown, Anywhere);
  }
  bool solve();
  Places of(const Value *V, unsigned For);
  bool areDistinct(const Places &A, const Places &B) const;
  bool isStart(unsigned Place) const { return Where[Place].second == 0; }

  bool Solved = false;

private:
  struct Object {
    SmallMapVector<int64_t, unsigned, 4> Fields;
    bool Escaped = false;
  };
  unsigned place(unsigned Object, int64_t Offset);
  Places startOf(const Value *Site, unsigned For);
  Places shifted(const Places &From, int64_t By);
  Places read(const Places &From);
  void write(const Places &To, const Places &Stored);
  void copy(const Places &To, const Places &From, const Value *Length);
  void flow(Places &To, const Places &From) { Changed |= To |= From; }
  void escape(const Places &Lost) { flow(Escaped, Lost); }
  void closeEscapes();
  Places visit(const Instruction &I, unsigned For);
  Places visitCall(const CallBase &Call, unsigned For);
  static Places unknown() {
    Places Only;
    Only.set(Unknown);
    return Only;
  }

  Module &M;
  const PointsTo &Owner;
  std::deque<Object> Objects;
  std::vector<std::pair<unsigned, int64_t>> Where; ///< By place.
  std::deque<Places> Contents;                     ///< By place.
  DenseMap<std::pair<const Value *, unsigned>, unsigned> Sites;
  /// A function's entry block stands for its result.
  DenseMap<std::pair<const Value *, unsigned>, Places> Values;
  Places Escaped;
  bool Changed = false;
  size_t Work = 0;
};

unsigned PointsTo::Solver::place(unsigned Object, int64_t Offset) {
  auto &Fields = Objects[Object].Fields;
  if (Object == Unknown || (Fields.size() > MaxFields && !Fields.count(Offset)))
    Offset = Anywhere;
  auto [Known, New] = Fields.try_emplace(Offset, Where.size());
  if (New) {
    Where.emplace_back(Object, Offset);
    Contents.emplace_back();
    Changed = true;
  }
  return Known->second;
}

PointsTo::Solver::Places PointsTo::Solver::startOf(const Value *Site,
                                                   unsigned For) {
  auto [Known, New] = Sites.try_emplace({Site, For}, Objects.size());
  if (New)
    Objects.emplace_back();
  Places Only;
  Only.set(place(Known->second, 0));
  return Only;
}

PointsTo::Solver::Places PointsTo::Solver::shifted(const Places &From,
                                                   int64_t By) {
  Places To;
  for (unsigned Place : From) {
    auto [Object, Offset] = Where[Place];
    bool Lost = By == Anywhere || Offset == Anywhere;
    To.set(place(Object, Lost ? Anywhere : Offset + By));
    ++Work;
  }
  return To;
}

PointsTo::Solver::Places PointsTo::Solver::of(const Value *V, unsigned For) {
  if (const auto *Offset = dyn_cast<GEPOperator>(V); Offset && isa<Constant>(V))
    return shifted(of(Offset->getPointerOperand(), For), [&] {
      APInt By(64, 0);
      return Offset->accumulateConstantOffset(M.getDataLayout(), By) &&
                     By.isSignedIntN(32)
                 ? By.getSExtValue()
                 : Anywhere;
    }());
  if (const auto *Global = dyn_cast<GlobalVariable>(V))
    return Global->isDeclaration() || Global->isInterposable() ? unknown()
                                                               : startOf(V, 0);
  if (isa<ConstantData, Function>(V))
    return {};
  if (isa<ConstantAggregate>(V)) {
    Places All;
    for (const Use &Part : cast<User>(V)->operands())
      All |= of(Part, For);
    return All;
  }
  if (const auto *Odd = dyn_cast<Constant>(V)) {
    for (const Use &Part : Odd->operands())
      if (!isa<GlobalIFunc>(Odd))
        escape(of(Part, For));
    return unknown();
  }
  return Values.lookup({V, For});
}

PointsTo::Solver::Places PointsTo::Solver::read(const Places &From) {
  Places Found;
  for (unsigned Place : From) {
    auto [Object, Offset] = Where[Place];
    if (Objects[Object].Escaped)
      Found.set(Unknown);
    for (auto [Field, Other] : Objects[Object].Fields)
      if (Offset == Anywhere || Field == Anywhere || Field == Offset)
        Found |= Contents[Other];
    Work += Objects[Object].Fields.size();
  }
  return Found;
}

void PointsTo::Solver::write(const Places &To, const Places &Stored) {
  if (Stored.empty())
    return;
  for (unsigned Place : To) {
    flow(Contents[Place], Stored);
    ++Work;
  }
}

void PointsTo::Solver::copy(const Places &To, const Places &From,
                            const Value *Length) {
  const auto *Bytes = dyn_cast_if_present<ConstantInt>(Length);
  if (!Bytes || Bytes->getZExtValue() > 128 || Bytes->getZExtValue() % 8) {
    write(shifted(To, Anywhere), read(shifted(From, Anywhere)));
    return;
  }
  for (int64_t At = 0; At < Bytes->getSExtValue(); At += 4)
    if (Places Moved = read(shifted(From, At)); !Moved.empty())
      write(shifted(To, At), Moved);
}

PointsTo::Solver::Places PointsTo::Solver::visitCall(const CallBase &Call,
                                                     unsigned For) {
  auto Argument = [&](unsigned I) { return of(Call.getArgOperand(I), For); };
  if (const Function *Callee = knownCallee(Call)) {
    for (unsigned I = 0; I < Call.arg_size(); ++I) {
      if (I >= Callee->arg_size())
        escape(Argument(I));
      else if (Places Passed = Argument(I); !Passed.empty())
        flow(Values[{Callee->getArg(I), For}], Passed);
    }
    Places Result = Values.lookup({&Callee->getEntryBlock(), For});
    return Result;
  }

  StringRef Name =
      Call.getCalledFunction() ? Call.getCalledFunction()->getName() : "";
  std::optional<LibraryModel> Model = libraryModel(Call);
  if (Model && !Model->Comparator) {
    Places Result = isNoAliasCall(&Call) ? startOf(&Call, For) : Places();
    for (const LibraryModel::Touch &To : Model->Touches) {
      if (Name == "realloc")
        copy(Result, Argument(0), nullptr);
      else if (!isNoAliasCall(&Call))
        Result |= shifted(Argument(To.Argument), Anywhere);
      if (To.Writes && To.Argument == 0 && Model->Touches.size() == 2 &&
          Model->Touches[0].Reads)
        copy(Argument(0), Argument(1),
             To.Counts.empty() ? nullptr : Call.getArgOperand(2));
    }
    return Result.empty() && Model->Touches.empty() ? unknown() : Result;
  }
  if (const Function *Compare = comparatorOf(Call))
    for (const llvm::Argument &Formal : Compare->args())
      flow(Values[{&Formal, For}], unknown());
  if (Name == "posix_memalign" && Call.arg_size() == 3) {
    write(Argument(0), startOf(&Call, For));
    return {};
  }
  if (Call.isLifetimeStartOrEnd() || Call.isDroppable() ||
      (Call.getArgOperandWithAttribute(Attribute::AllocatedPointer) &&
       Call.getType()->isVoidTy()))
    return {};
  for (const Use &Operand : Call.data_ops())
    escape(of(Operand, For));
  return isNoAliasCall(&Call) && Call.getFnAttr(Attribute::AllocSize).isValid()
             ? startOf(&Call, For)
             : unknown();
}

/// Applies the instruction's effects, and returns what its result points to.
PointsTo::Solver::Places PointsTo::Solver::visit(const Instruction &I,
                                                 unsigned For) {
  auto Operand = [&](unsigned Index) { return of(I.getOperand(Index), For); };
  // Only a plain pointer is known to sit exactly at the address.
  auto Spanned = [&](unsigned Index, Type *T) {
    return T->isPointerTy() ? Operand(Index)
                            : shifted(Operand(Index), Anywhere);
  };
  switch (I.getOpcode()) {
  case Instruction::Alloca:
    return startOf(&I, For);
  case Instruction::GetElementPtr: {
    APInt By(64, 0);
    bool Fixed =
        cast<GEPOperator>(I).accumulateConstantOffset(M.getDataLayout(), By) &&
        By.isSignedIntN(32) &&
        // A pointer that is stepped along would name every field.
        none_of(I.users(), [&](const User *U) { return U == I.getOperand(0); });
    if (isa<ConstantPointerNull>(I.getOperand(0)))
      return unknown();
    return shifted(Operand(0), Fixed ? By.getSExtValue() : Anywhere);
  }
  case Instruction::Load:
    if (holdsPointer(I.getType()))
      return read(Spanned(0, I.getType()));
    if (mayDisguisePointer(I, I.getType()))
      escape(read(Spanned(0, I.getType())));
    return {};
  case Instruction::Store: {
    const Value *Stored = I.getOperand(0);
    if (holdsPointer(Stored->getType()) || isa<ConstantExpr>(Stored))
      write(Spanned(1, Stored->getType()), Operand(0));
    else if (!isa<Constant>(Stored) && mayDisguisePointer(I, Stored->getType()))
      write(Spanned(1, Stored->getType()), unknown());
    return {};
  }
  case Instruction::Call:
  case Instruction::Invoke:
    return visitCall(cast<CallBase>(I), For);
  case Instruction::Ret:
    if (I.getNumOperands()) {
      Places Result = Operand(0);
      flow(Values[{&I.getFunction()->getEntryBlock(), For}], Result);
    }
    return {};
  case Instruction::ICmp:
    return {};
  case Instruction::PtrToInt:
    // The distance between two pointers gives neither away.
    if (all_of(I.users(), [](const User *U) {
          return isa<ICmpInst>(U) ||
                 (cast<Instruction>(U)->getOpcode() == Instruction::Sub &&
                  all_of(U->operands(), IsaPred<PtrToIntOperator>));
        }))
      return {};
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
        Any |= of(Choice, For);
      return Any;
    }
    break;
  default:
    break;
  }
  for (const Use &Other : I.operands())
    if (isa<ConstantExpr>(Other) ||
        (holdsPointer(Other->getType()) && !isa<ExtractValueInst>(I)))
      escape(of(Other, For));
  return unknown();
}

void PointsTo::Solver::closeEscapes() {
  Escaped.set(Unknown);
  for (unsigned Count = 0; Count != Escaped.count();) {
    Count = Escaped.count();
    for (unsigned Place : Places(Escaped))
      Changed |= !std::exchange(Objects[Where[Place].first].Escaped, true);
    for (size_t Place = 0; Place < Where.size(); ++Place, ++Work)
      if (Objects[Where[Place].first].Escaped)
        escape(Contents[Place]);
  }
}

bool PointsTo::Solver::solve() {
  if (M.getInstructionCount() > MaxInstructions)
    return false;
  for (const GlobalVariable &Global : M.globals()) {
    if (!Global.hasLocalLinkage() || Global.hasSection())
      escape(startOf(&Global, 0));
    if (Global.hasInitializer())
      write(shifted(startOf(&Global, 0), Anywhere),
            of(Global.getInitializer(), 0));
  }
  for (const GlobalAlias &Alias : M.aliases())
    escape(of(Alias.getAliasee(), 0));
  do {
    Changed = false;
    for (const Function &F : M)
      for (unsigned For : {Inside, Outside}) {
        if (!(Owner.callersOf(F) & For))
          continue;
        // Outside callers of a function that the module also calls are taken
        // care of by its other instance.
        bool Entered = (!F.hasLocalLinkage() || F.hasAddressTaken()) &&
                       (For == Outside || Owner.callersOf(F) == Inside);
        for (const Argument &Formal : F.args())
          if (Entered && holdsPointer(Formal.getType()))
            flow(Values[{&Formal, For}], unknown());
        for (const Instruction &I : instructions(F)) {
          Places Result = visit(I, For);
          if (holdsPointer(I.getType()) && !Result.empty())
            flow(Values[{&I, For}], Result);
          if (++Work > MaxWork)
            return false;
        }
        if (Entered)
          escape(Values.lookup({&F.getEntryBlock(), For}));
      }
    closeEscapes();
  } while (Changed);
  return true;
}

bool PointsTo::Solver::areDistinct(const Places &A, const Places &B) const {
  auto Holders = [&](const Places &Set) {
    Places Result;
    for (unsigned Place : Set)
      Result.set(Where[Place].first);
    return Result;
  };
  auto ReachesEscaped = [&](const Places &From, const Places &To) {
    for (unsigned Place : To)
      if (From.test(Unknown) && Objects[Where[Place].first].Escaped)
        return true;
    return false;
  };
  return !A.empty() && !B.empty() && !Holders(A).intersects(Holders(B)) &&
         !ReachesEscaped(A, B) && !ReachesEscaped(B, A);
}

PointsTo::PointsTo(Module &M) : M(M) {
  SmallVector<std::pair<const Function *, unsigned>, 32> Pending;
  for (const Function &F : M) {
    if (F.isDeclaration() || (F.hasLocalLinkage() && !F.hasAddressTaken()))
      continue;
    bool Called = any_of(F.users(), [&](const User *U) {
      const auto *Call = dyn_cast<CallBase>(U);
      return Call && knownCallee(*Call) == &F;
    });
    Pending.emplace_back(
        &F, Called || F.hasFnAttribute(LeftToOutsiders) ? Outside : Inside);
  }
  while (!Pending.empty()) {
    auto [F, For] = Pending.pop_back_val();
    if (std::exchange(Reached[F], Reached.lookup(F) | For) & For)
      continue;
    for (const Instruction &I : instructions(*F))
      if (const auto *Call = dyn_cast<CallBase>(&I))
        for (const Function *Callee : {knownCallee(*Call), comparatorOf(*Call)})
          if (Callee)
            Pending.emplace_back(Callee, For);
  }
}

PointsTo::~PointsTo() = default;

PointsTo::Solver *PointsTo::solved() {
  if (!Solution) {
    Solution = std::make_unique<Solver>(M, *this);
    Solution->Solved = Solution->solve();
  }
  return Solution->Solved ? Solution.get() : nullptr;
}

bool PointsTo::areDistinct(const Value *A, const Value *B, unsigned For) {
  Solver *S = For ? solved() : nullptr;
  return S && all_of(std::array{Inside, Outside}, [&](unsigned Each) {
           return !(For & Each) ||
                  S->areDistinct(S->of(A, Each), S->of(B, Each));
         });
}

bool PointsTo::isStartOfAllocation(const Value *V, unsigned For) {
  Solver *S = For ? solved() : nullptr;
  if (!S)
    return false;
  Solver::Places All;
  for (unsigned Each : {Inside, Outside})
    if (For & Each)
      All |= S->of(V, Each);
  for (unsigned Place : All)
    if (!S->isStart(Place))
      return false;
  return !All.empty();
}

} // namespace heddle
