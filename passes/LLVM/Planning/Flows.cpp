// What both kinds of flow share: the code that they accept, and their remarks.
#include "heddle/LLVM/Planning/Flows.h"
#include "heddle/LLVM/Analysis/Barriers.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace heddle {

/// The runtime's frames lie between a driver and its caller. An exception can
/// be carried across them, but no cleanup of the driver's runs.
static std::optional<Refusal> checkFailures(const FailurePlan &Plan,
                                            const Scope &Where) {
  const Function &F = Where.View.F;
  bool MayJump =
      (Plan.Does.Fails & Jump) &&
      any_of(
          std::array{"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"},
          [&](const char *Name) { return F.getParent()->getFunction(Name); });
  bool Cleans = any_of(Where.code(), IsaPred<InvokeInst>);
  if (Where.loop() ? MayJump || (Plan.Does.Fails & Unforeseen) ||
                         (Cleans && Plan.MayBeCaught)
                   : Plan.mustBeExact())
    return Plan.Does.failure();
  if (Cleans && !Where.loop() && Where.View.Failures.catches())
    return Refusal{"Exception", "it catches exceptions"};
  return std::nullopt;
}

std::optional<Refusal> admitCode(FlowRegion &R, const Scope &Where,
                                 const Effects &Does, Planner &Module,
                                 unsigned For) {
  if (Does.DisturbsTeam)
    return Does.Barrier ? Does.Barrier
                        : Does.failure().value_or(
                              Refusal{"Unsupported", "it may not return"});
  FailurePlan Own = findFailures(Where, Does, Module, For);
  if (std::optional<Refusal> Why = checkFailures(Own, Where))
    return Why;
  R.Failing.add(Own);
  for (const Instruction *I : Where.code()) {
    // Whether the copy or the original runs depends on timing.
    if (hasLooseRounding(*I))
      return Refusal{"Rounding",
                     "its copies could round differently" + placeOf(*I),
                     "compile it without -ffast-math or -ffp-contract=fast"};
    const auto *Call = dyn_cast<CallInst>(I);
    if (I->getParent()->hasAddressTaken() || I->getType()->isScalableTy() ||
        (I->isTerminator() &&
         !isa<BranchInst, SwitchInst, ReturnInst, UnreachableInst, InvokeInst,
              ResumeInst>(I)) ||
        (Call && Call->isMustTailCall()) ||
        (Where.loop() && isa<AllocaInst>(I)))
      return Refusal{"Unsupported", "it cannot be copied" + placeOf(*I)};
  }
  return std::nullopt;
}

std::string describe(const FlowRegion &R) {
  unsigned Tasks = 0;
  bool Compares = false;
  for (const FlowBody &Body : R.Bodies)
    for (const FlowItem &I : Body.Items) {
      Tasks += I.Runs == FlowItem::Task;
      Compares |= I.Runs == FlowItem::Task &&
                  any_of(I.Spans, [](auto &S) { return S.Conflicts; });
    }
  std::string Text =
      R.isRecursive()
          ? formatv("parallelized recursion (region {0})", R.Number).str()
          : formatv(
                "parallelized loop nest as a run-time graph of {0} kernel{1} "
                "(region {2})",
                Tasks, Tasks > 1 ? "s" : "", R.Number)
                .str();
  if (size_t Count = R.State.Ranges.size())
    Text += formatv(", with {0} variable{1} copied for each task", Count,
                    Count > 1 ? "s" : "");
  return Compares ? Text + ", ordered by the memory that each task touches"
                  : Text;
}

static void printSpan(raw_ostream &OS, const FlowSpan &S) {
  OS << (S.Writes   ? "      writes "
         : S.Steers ? "      steers by "
                    : "      reads ");
  S.Samples[0].Object->printAsOperand(OS, /*PrintType=*/false);
  if (S.Begin)
    OS << " from " << S.Begin << " to " << S.End;
  for (const FlowSpan::Column &C : S.Columns)
    OS << ", " << C.Last - C.First << " bytes in every " << C.Pitch;
  OS << (S.Late ? ", late\n" : "\n");
}

void printItems(raw_ostream &OS, const FlowRegion &R) {
  for (const FlowBody &Body : R.Bodies)
    for (const FlowItem &I : Body.Items) {
      if (!I.isDeferred() && !I.Drains && I.Spans.empty())
        continue;
      OS << (I.Drains ? "    drain, " : "    ")
         << (I.Runs == FlowItem::Task   ? "task "
             : I.Runs == FlowItem::Late ? "late "
                                        : "now ")
         << I.First->getOpcodeName() << placeOf(*I.First);
      for (const RenamedLocal &Copy : I.Renamed)
        OS << (Copy.Out ? ", copies a local out" : ", has its own local");
      OS << '\n';
      for (const FlowSpan &S : I.Spans)
        printSpan(OS, S);
    }
}

} // namespace heddle
