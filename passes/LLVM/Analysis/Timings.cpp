#include "heddle/LLVM/Analysis/Timings.h"
#include "heddle/LLVM/Analysis/PointsTo.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ProfileSummary.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr double GuessedRecursion = 1000;
constexpr double CallCycles = 30, DivisionCycles = 10, SimpleCycles = 0.4;
constexpr double Most = 1e30;
/// Of the chains of calls that are followed.
constexpr unsigned MaxDepth = 200;

Function *definedCallee(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && !Callee->isDeclaration() ? Callee : nullptr;
}

double cyclesAlone(const Instruction &I) {
  if (isa<CallBase>(I) && !definedCallee(I) &&
      (!isa<IntrinsicInst>(I) || isa<MemIntrinsic>(I)))
    return CallCycles;
  if (I.getOpcode() == Instruction::FDiv ||
      (I.isIntDivRem() && !isa<Constant>(I.getOperand(1))))
    return DivisionCycles;
  return isa<PHINode, GetElementPtrInst>(I) ? 0 : SimpleCycles;
}

/// LLVM guesses about 32 trips for every loop, even where it knows better.
double correction(const Loop &L, const BlockFrequencyInfo &Frequencies,
                  ScalarEvolution &Values) {
  const BasicBlock *Before = L.getLoopPreheader();
  if (!Before)
    return 1;
  double Trips = Values.getSmallConstantTripCount(&L);
  if (unsigned Limit = Values.getSmallConstantMaxTripCount(&L); Trips == 0)
    Trips = Limit ? std::min<double>(Limit, AssumedTrips) : AssumedTrips;
  auto Count = [&](const BasicBlock *BB) {
    return std::max(1.0, double(Frequencies.getBlockFreq(BB).getFrequency()));
  };
  return Trips * Count(Before) / Count(L.getHeader());
}
} // namespace

Timings::Estimates &Timings::of(const Function &Given) {
  std::unique_ptr<Estimates> &Own = Known[&Given];
  if (Own)
    return *Own;
  Own = std::make_unique<Estimates>();
  auto &F = const_cast<Function &>(Given);
  const auto &Frequencies = FAM.getResult<BlockFrequencyAnalysis>(F);
  const LoopInfo &LI = FAM.getResult<LoopAnalysis>(F);
  DenseMap<const Loop *, double> Scale{{nullptr, 1}};
  for (const Loop *L : LI.getLoopsInPreorder()) {
    double Factor = F.hasProfileData()
                        ? 1
                        : correction(*L, Frequencies,
                                     FAM.getResult<ScalarEvolutionAnalysis>(F));
    Scale[L] = std::min(Most, Scale.lookup(L->getParentLoop()) * Factor);
  }
  double Recursive = 0;
  for (const BasicBlock &BB : F) {
    double Runs = Own->Runs[&BB] =
        Scale.lookup(LI.getLoopFor(&BB)) *
        double(Frequencies.getBlockFreq(&BB).getFrequency()) /
        double(Frequencies.getEntryFreq().getFrequency());
    for (const Instruction &I : BB)
      Recursive += definedCallee(I) == &F ? Runs : 0;
  }
  if (auto Count = F.getEntryCount(); Count && Recursive > 0)
    Own->Recursion =
        1 / std::max(1 - Recursive, 1 / (double(Count->getCount()) + 1));
  else if (Recursive > 0)
    Own->Recursion = GuessedRecursion;
  return *Own;
}

double Timings::runs(const Instruction &I) {
  return Hidden.contains(&I) ? 0
                             : of(*I.getFunction()).Runs.lookup(I.getParent());
}

// Both of the next two start at 0, which is what a cycle of calls then sees.
double Timings::calls(Function &F) {
  // Its copy for the module has taken the counts along.
  if (F.hasFnAttribute(LeftToOutsiders))
    return 0;
  Estimates &Own = of(F);
  if (Own.Calls || Depth == MaxDepth)
    return Own.Calls.value_or(1);
  SaveAndRestore Deeper(Depth, Depth + 1);
  Own.Calls = 0;
  auto Counted = F.getEntryCount();
  double Seen = 0, Unseen = 0;
  bool IsCalled = false;
  for (User *U : F.users()) {
    auto *Call = dyn_cast<CallBase>(U);
    if (!Call || definedCallee(*Call) != &F || Call->getFunction() == &F)
      continue;
    IsCalled = true;
    Function &Caller = *Call->getFunction();
    double Each = of(Caller).Runs.lookup(Call->getParent());
    double Visible = Hidden.contains(Call) ? 0 : calls(Caller);
    Seen += Each * Visible;
    if (auto All = Caller.getEntryCount())
      Unseen += Each * (double(All->getCount()) - Visible);
  }
  double Calls = Counted ? double(Counted->getCount()) - Unseen * Own.Recursion
                         : (IsCalled ? Seen : 1) * Own.Recursion;
  return *(Own.Calls = std::clamp(Calls, 0.0, Most));
}

double Timings::cyclesOfCall(Function &F) {
  Estimates &Own = of(F);
  if (Own.Cycles || Depth == MaxDepth)
    return Own.Cycles.value_or(CallCycles);
  SaveAndRestore Deeper(Depth, Depth + 1);
  Own.Cycles = 0;
  SmallVector<Instruction *, 0> Code(make_pointer_range(instructions(F)));
  return *(Own.Cycles = std::min(Most, cycles(Code) * Own.Recursion));
}

double Timings::cycles(ArrayRef<Instruction *> Code) {
  double Sum = 0;
  for (const Instruction *I : Code) {
    Function *Callee = definedCallee(*I);
    bool Descends = Callee && Callee != I->getFunction();
    if (double Runs = runs(*I); Runs > 0)
      Sum += Runs * (cyclesAlone(*I) + (Descends ? cyclesOfCall(*Callee) : 0));
  }
  return Sum;
}

double Timings::ownCycles(Function &F) {
  double Sum = 0;
  for (const Instruction &I : instructions(F))
    Sum += runs(I) * cyclesAlone(I);
  return Sum;
}

std::optional<int64_t> countedTrips(const Loop &L) {
  if (!L.getHeader()->getParent()->hasProfileData())
    return std::nullopt;
  return getLoopEstimatedTripCount(const_cast<Loop *>(&L));
}

// Samples can miss a function that runs.
bool neverRan(const Function &F) {
  auto Count = F.getEntryCount();
  if (!Count || Count->getCount() != 0)
    return false;
  std::unique_ptr<ProfileSummary> Summary(ProfileSummary::getFromMD(
      F.getParent()->getProfileSummary(/*IsCS=*/false)));
  return Summary && Summary->getKind() != ProfileSummary::PSK_Sample;
}

} // namespace heddle
