// Makes a flow of a recursion whose calls can overlap.
#include "heddle/LLVM/Analysis/CostModel.h"
#include "heddle/LLVM/Planning/Flows.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle {

namespace {
constexpr size_t MaxMembers = 8, MaxInstructions = 6000;
/// Work between the recursive calls that is worth a task of its own.
constexpr double TaskCycles = 1000;

SetVector<Function *> membersOf(Function &F, const Summaries &Callees) {
  SetVector<Function *> Members;
  Members.insert(&F);
  for (size_t Next = 0; Next < Members.size() && Next <= MaxMembers; ++Next)
    for (Instruction &I : instructions(*Members[Next]))
      if (Callees.isRecursiveCall(I))
        Members.insert(knownCallee(cast<CallBase>(I)));
  return Members;
}

/// The one function of the recursion that starts the flow.
Function *entryOf(const SetVector<Function *> &Members) {
  auto Claim = [&](Function *F) {
    bool IsCalled = any_of(F->users(), [&](User *U) {
      auto *I = dyn_cast<Instruction>(U);
      return !I || !Members.contains(I->getFunction());
    });
    return std::tuple(IsCalled, !F->hasLocalLinkage(), F->getName());
  };
  return *max_element(
      Members, [&](Function *A, Function *B) { return Claim(A) < Claim(B); });
}

/// How many more levels a recursion has that steps this argument by a constant.
Expr levelsLeft(Argument &Formal, const Summaries &Callees,
                ExprContext &Context) {
  auto ValueOf = [&](Value *V) {
    if (auto *Fixed = dyn_cast<ConstantInt>(V))
      return Context.constant(Fixed->getSExtValue());
    return Context.value(V,
                         Interval::ofType(symbolicWidth(V->getType()), true));
  };
  // The last call has often become a loop.
  auto Same = [&](Value *V) {
    auto *Phi = dyn_cast<PHINode>(V);
    return V == &Formal ||
           (Phi && is_contained(Phi->incoming_values(), &Formal));
  };
  for (Instruction &I : instructions(*Formal.getParent())) {
    auto *Call = dyn_cast<CallBase>(&I);
    Value *From = nullptr;
    const APInt *Step = nullptr;
    if (!Callees.isRecursiveCall(I) ||
        knownCallee(*Call) != Formal.getParent() ||
        !match(Call->getArgOperand(Formal.getArgNo()),
               m_Add(m_Value(From), m_APInt(Step))) ||
        !Same(From))
      continue;
    if (Step->isNegative())
      return ValueOf(&Formal);
    for (User *U : Formal.users())
      if (isa<ICmpInst>(U))
        if (Value *Limit = U->getOperand(U->getOperand(0) == &Formal);
            isa<Argument, ConstantInt>(Limit))
          return ValueOf(Limit) - ValueOf(&Formal);
  }
  return {};
}

/// Only its growth matters: it lets the runtime dismiss the small calls of a
/// function, and still see the large ones.
Expr guessWork(Function &F, Summaries &Callees) {
  ExprContext &Context = Callees.context();
  for (const Access &A : Callees.of(F).Accesses) {
    Bounds Range(Context, A.Facts, Scanning::Never);
    Expr Bytes = Range.upper(A.Address) - Range.lower(A.Address);
    if (A.Writes && Bytes.isInvariant() && !Bytes.has(ExprNode::Loads) &&
        typicalValue(Bytes, 1e6) >= 1e5)
      return Bytes * 8;
  }
  for (Argument &Formal : F.args())
    if (Formal.getType()->isIntegerTy() && symbolicWidth(Formal.getType()))
      if (Expr Levels = levelsLeft(Formal, Callees, Context)) {
        Levels = Context.atom(Atom::Min, {Levels, Context.constant(64)});
        Expr Square = Levels * Levels;
        if (Expr Steep = Square * Square * Square)
          return Steep;
      }
  return Context.constant(WorthwhileCycles);
}

std::optional<Refusal> admitFunction(FlowRegion &R, Function &F,
                                     Planner &Module, unsigned For) {
  if (!isEligible(F, Module.Chosen) || F.isVarArg() || F.hasPrefixData() ||
      F.hasPrologueData() || Module.Callees.view(F).Irreducible ||
      any_of(F.args(), [](Argument &A) {
        return A.hasSwiftErrorAttr() || A.hasInAllocaAttr() ||
               A.hasPreallocatedAttr() || A.getType()->isScalableTy();
      }))
    return Refusal{"Unsupported", "'" + sourceName(F) + "' cannot be copied"};
  const Effects &Does = Module.Callees.of(F).Does;
  if (Does.Barrier)
    return Does.Barrier;
  if (Does.Prints)
    return Refusal{"Output", "it prints" + placeOf(*Does.Prints),
                   "collect the results, and print them afterwards"};
  return admitCode(R, Scope(Module.Callees.view(F)), Does, Module, For);
}

/// Returns why its calls cannot overlap, if they cannot.
std::optional<Refusal> addBody(FlowRegion &R, Function &F, Planner &Module,
                               unsigned For) {
  const FunctionView &View = Module.Callees.view(F);
  Scope Where(View);
  if (any_of(Where.code(), [&](const Instruction *I) {
        return Module.Callees.isRecursiveCall(*I) &&
               View.Failures.isCold(I->getParent());
      }))
    return Refusal{"Unsupported", "it calls itself on the way to failing"};
  FlowBody &Body =
      R.Bodies.emplace_back(cutIntoItems(Where, [&](const BasicBlock &BB) {
        return isa<ReturnInst>(BB.getTerminator()) ||
               any_of(BB, [&](const Instruction &I) {
                 return Module.Callees.isRecursiveCall(I);
               });
      }));
  for (FlowItem &I : Body.Items) {
    describeItem(I, View, Module, For, R);
    if (I.Recursive || (I.Movable && I.Takes.Ceiling >= WorthwhileCycles &&
                        I.Takes.typical() >= TaskCycles))
      I.Runs = FlowItem::Task;
  }
  return orderItems(Body, Where, Module, For);
}

/// Whether one run of the function can make two recursive calls.
bool branches(Function &F, Summaries &Callees) {
  unsigned Calls = 0;
  for (Instruction &I : instructions(F))
    if (Callees.isRecursiveCall(I))
      Calls += Callees.view(F).LI.getLoopFor(I.getParent()) ? 2 : 1;
  return Calls > 1;
}

std::optional<Refusal> attempt(FlowRegion &R, ArrayRef<Function *> Members,
                               Planner &Module, unsigned For) {
  size_t Size = 0;
  for (Function *F : Members)
    Size += F->getInstructionCount();
  if (Members.size() > MaxMembers || Size > MaxInstructions)
    return Refusal{"Budget", "it is too large to copy"};
  for (Function *F : Members)
    if (std::optional<Refusal> Why = admitFunction(R, *F, Module, For))
      return Why;
  if (Members.size() == 1)
    R.State =
        findSearchState(*Members[0], Module.Callees, Module.Pointers, For);
  Refusal Why{"Dependence", "each call waits for the one before it"};
  bool Overlaps = false;
  for (Function *F : Members) {
    std::optional<Refusal> Own = addBody(R, *F, Module, For);
    Overlaps |= !Own;
    Why = Own && !Own->Kind.empty() ? *Own : Why;
  }
  return Overlaps ? std::nullopt : std::optional(Why);
}
} // namespace

void planRecursion(Planner &Module, unsigned For, FunctionPlan &Plan) {
  Function &F = *Plan.F;
  if (!Module.Callees.isRecursive(F))
    return;
  SetVector<Function *> Members = membersOf(F, Module.Callees);
  erase_if(Plan.Refusals, [](auto &D) { return D.Why.Kind == "Recursion"; });
  if (entryOf(Members) != &F ||
      none_of(Members, [&](auto *M) { return branches(*M, Module.Callees); }))
    return;

  FlowRegion R;
  if (DISubprogram *Source = F.getSubprogram())
    R.Place = DILocation::get(F.getContext(), Source->getLine(), 0, Source);
  if (std::optional<Refusal> Why =
          attempt(R, Members.getArrayRef(), Module, For)) {
    Plan.AliasDoubts += Why->Kind == "Alias";
    Plan.Refusals.push_back({R.Place, &F.getEntryBlock(), "recursion", *Why});
    return;
  }
  R.Guard =
      R.State.empty() ? Module.Callees.context().constant(0) : R.State.Guard;
  R.Work = {guessWork(F, Module.Callees), /*Guessed=*/true};
  R.StackBytes = UINT64_MAX;
  Plan.Flows.push_back(std::move(R));
}

} // namespace heddle
