#include "heddle/LLVM/Analysis/PointsTo.h"
#include "PointerFlow.h"
#include "heddle/LLVM/Analysis/SerialCalls.h"
#include "heddle/LLVM/Analysis/Summaries.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxWork = 4'000'000, MaxInstructions = 500000;

/// In a dispatcher, the function that is really called.
const Value *targetOf(const CallBase &Call) {
  const Function *F = Call.getFunction();
  return F->hasFnAttribute(Dispatcher) ? F->getArg(F->arg_size() - 1) : nullptr;
}
} // namespace

const Value *expectedBy(const CallBase &Call) {
  const BasicBlock *Test = Call.getParent()->getSinglePredecessor();
  return Test && isa<ICmpInst>(Test->front()) && !Call.hasFnAttr(UnforeseenCall)
             ? Test->front().getOperand(1)
             : nullptr;
}

class PointsTo::Solver : public PointerFlow {
public:
  Solver(Module &M, const PointsTo &Owner)
      : PointerFlow(M.getDataLayout()), M(M), Owner(Owner) {
    addTo(Objects[Unknown], {}, only(Unknown));
  }
  bool solve();
  /// What an access with that object may touch.
  Places touched(const Value *V, unsigned For);
  bool areDistinct(const Places &A, const Places &B);
  bool isStart(unsigned Place) const { return Where[Place].second == 0; }
  bool mayRun(const CallBase &Call, unsigned For);

  bool Solved = false;

private:
  std::optional<Places> given(const Value &V, unsigned For) override;
  Places lost(const Instruction &, unsigned) override { return only(Unknown); }
  std::optional<unsigned> enter(const CallBase &Call, const Function &,
                                unsigned For) override {
    return mayRun(Call, For) ? std::optional(For) : std::nullopt;
  }
  Places callUnknown(const CallBase &Call, unsigned For) override;
  void initialize(const Places &At, const Constant &Contents);

  Module &M;
  const PointsTo &Owner;
};

std::optional<PointerFlow::Places> PointsTo::Solver::given(const Value &V,
                                                           unsigned For) {
  if (isa<Function>(V))
    return startOf(&V, 0);
  if (const auto *Global = dyn_cast<GlobalVariable>(&V))
    return Global->isDeclaration() || Global->isInterposable() ? only(Unknown)
                                                               : startOf(&V, 0);
  const auto *Odd = dyn_cast<Constant>(&V);
  if (!Odd)
    return std::nullopt;
  for (const Use &Part : Odd->operands())
    if (!isa<GlobalIFunc>(Odd))
      escape(of(Part, For));
  return only(Unknown);
}

bool PointsTo::Solver::mayRun(const CallBase &Call, unsigned For) {
  const Value *Target = targetOf(Call);
  if (!Target)
    return true;
  const Value *Callee = expectedBy(Call);
  for (unsigned Place : of(Target, For)) {
    const Value *Name = objectOf(Place).Name;
    auto IsListed = [&](const Instruction &I) {
      return isa<ICmpInst>(I) && I.getOperand(1) == Name;
    };
    if (!Name ||
        (Callee
             ? Name == Callee
             : isa<Function>(Name) && Name->getName() != "__cxa_pure_virtual" &&
                   none_of(instructions(*Call.getFunction()), IsListed)))
      return true;
  }
  return false;
}

PointerFlow::Places PointsTo::Solver::callUnknown(const CallBase &Call,
                                                  unsigned For) {
  auto Argument = [&](unsigned I) { return of(Call.getArgOperand(I), For); };
  if (Call.getCalledOperand()->getName() == "posix_memalign" &&
      Call.arg_size() == 3) {
    write(Argument(0), 8, startOf(&Call, For));
    return {};
  }
  if (std::optional<SerialCall> Serial = serialCall(Call);
      Serial && !(Serial->Channels & TokenChannel)) {
    if (Serial->Text)
      write(Argument(*Serial->Text), 8, startOf(&Call, For));
    if (Serial->End)
      write(Argument(*Serial->End), 8, shifted(Argument(0), Anywhere));
    return Serial->Returns ? shifted(Argument(*Serial->Returns), Anywhere)
                           : only(Unknown);
  }
  if (!mayRun(Call, For) ||
      (Call.getArgOperandWithAttribute(Attribute::AllocatedPointer) &&
       Call.getType()->isVoidTy()))
    return {};
  for (const Use &Operand : Call.data_ops())
    escape(of(Operand, For));
  return isNoAliasCall(&Call) && Call.getFnAttr(Attribute::AllocSize).isValid()
             ? startOf(&Call, For)
             : only(Unknown);
}

/// Field by field, so that the slots of a virtual table stay apart.
void PointsTo::Solver::initialize(const Places &At, const Constant &Contents) {
  constexpr unsigned MaxParts = 48;
  if (!isa<ConstantStruct, ConstantArray>(Contents) ||
      Contents.getNumOperands() > MaxParts)
    return write(At, Contents.getType()->isPointerTy() ? 8 : 0,
                 of(&Contents, 0));
  auto *Record = dyn_cast<StructType>(Contents.getType());
  for (auto [Index, Part] : enumerate(Contents.operands())) {
    uint64_t Offset =
        Record ? Layout.getStructLayout(Record)->getElementOffset(Index)
               : Layout.getTypeAllocSize(Part->getType()) * Index;
    if (!isa<ConstantData>(Part))
      initialize(shifted(At, int64_t(Offset)), cast<Constant>(*Part));
  }
}

bool PointsTo::Solver::solve() {
  if (M.getInstructionCount() > MaxInstructions)
    return false;
  for (const GlobalVariable &Global : M.globals()) {
    Places Start = startOf(&Global, 0);
    objectOf(Start.find_first()).Fixed =
        Global.isConstant() && Global.hasDefinitiveInitializer();
    if (!Global.hasLocalLinkage() || Global.hasSection())
      escape(Start);
    if (Global.hasInitializer())
      initialize(Start, *Global.getInitializer());
  }
  for (const GlobalAlias &Alias : M.aliases())
    escape(of(Alias.getAliasee(), 0));

  std::vector<std::pair<const Function *, std::vector<const Instruction *>>>
      Code;
  for (const Function &F : M)
    if (Owner.callersOf(F))
      Code.emplace_back(&F, std::vector<const Instruction *>());
  for (auto &[F, Moves] : Code)
    for (const Instruction &I : instructions(*F))
      if (movesPointers(I))
        Moves.push_back(&I);
  do {
    Changed = false;
    size_t Before = Work;
    for (const auto &[F, Moves] : Code)
      for (unsigned For : {Inside, Outside}) {
        if (!(Owner.callersOf(*F) & For))
          continue;
        // Outside callers of a function that the module also calls are taken
        // care of by its other instance.
        bool Entered = (!F->hasLocalLinkage() || F->hasAddressTaken()) &&
                       (For == Outside || Owner.callersOf(*F) == Inside);
        for (const Argument &Formal : F->args())
          if (Entered && holdsPointer(Formal.getType()))
            flow(Values[{&Formal, For}], only(Unknown));
        for (const Instruction *I : Moves)
          apply(*I, For);
        if (Work > MaxWork)
          return false;
        if (Entered)
          escape(Values.lookup({&F->getEntryBlock(), For}));
      }
    closeEscapes();
    // The sets only grow, so the next round takes at least as long.
    if (Changed && Work + (Work - Before) > MaxWork)
      return false;
  } while (Changed);
  return true;
}

PointerFlow::Places PointsTo::Solver::touched(const Value *V, unsigned For) {
  Places All = of(V, For);
  for (bool Changes : {false, true})
    All |= behind(V, For, Changes);
  return All;
}

bool PointsTo::Solver::areDistinct(const Places &A, const Places &B) {
  auto Holders = [&](const Places &Set) {
    Places Result;
    for (unsigned Place : Set)
      Result.set(Where[Place].first);
    return Result;
  };
  auto ReachesEscaped = [&](const Places &From, const Places &To) {
    for (unsigned Place : To)
      if (From.test(Unknown) &&
          (objectOf(Place).Escaped || objectOf(Place).TextEscaped))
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
    TimeTraceScope Timed("HeddlePointsTo");
    Solution = std::make_unique<Solver>(M, *this);
    Solution->Solved = Solution->solve();
  }
  return Solution->Solved ? Solution.get() : nullptr;
}

bool PointsTo::areDistinct(const Value *A, const Value *B, unsigned For) {
  Solver *S = For ? solved() : nullptr;
  return S && all_of(std::array{Inside, Outside}, [&](unsigned Each) {
           return !(For & Each) ||
                  S->areDistinct(S->touched(A, Each), S->touched(B, Each));
         });
}

bool PointsTo::isStartOfAllocation(const Value *V, unsigned For) {
  Solver *S = For ? solved() : nullptr;
  if (!S)
    return false;
  Solver::Places All;
  for (unsigned Each : {Inside, Outside})
    if (For & Each)
      All |= S->touched(V, Each);
  for (unsigned Place : All)
    if (!S->isStart(Place))
      return false;
  return !All.empty();
}

bool PointsTo::mayRun(const CallBase &Call, unsigned For) {
  Solver *S = For ? solved() : nullptr;
  return !S || any_of(std::array{Inside, Outside}, [&](unsigned Each) {
    return (For & Each) && S->mayRun(Call, Each);
  });
}

} // namespace heddle
