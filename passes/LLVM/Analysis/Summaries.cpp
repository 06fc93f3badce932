#include "heddle/LLVM/Analysis/Summaries.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "heddle/LLVM/Analysis/Ranges.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SaveAndRestore.h"
#include <cmath>

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxInstructions = 30000, MaxAccesses = 160, MaxVersions = 8;
constexpr unsigned MaxRounds = 8, MaxCallDepth = 64, MaxCycleMembers = 64;
constexpr int64_t GuessedRecursionCycles = 20000;

bool hasFixedHolder(const Access &A) {
  return A.Holder && isa<Argument, Constant>(A.Holder->Object) &&
         (A.Holder->Address - A.Holder->Base).asConstant();
}

/// Forgets ranges, which leaves one read and one write for each object and
/// type.
void coarsen(Summary &S) {
  MapVector<std::tuple<Value *, unsigned, MDNode *>, Access> Objects;
  for (const Access &A : S.Accesses) {
    Access &Whole = Objects[{A.Object, A.Writes,
                             A.Inst->getMetadata(LLVMContext::MD_tbaa)}];
    if (!Whole.Inst) {
      Whole.Inst = A.Inst;
      Whole.Site = A.Site;
      Whole.Object = A.Object;
      Whole.Writes = A.Writes;
      if (isa<Argument, Constant>(A.Object))
        Whole.Base = A.Base;
      Whole.Holder = A.Holder;
    }
    if (!hasFixedHolder(A) ||
        (Whole.Holder && Whole.Holder->Address != A.Holder->Address))
      Whole.Holder.reset();
    Whole.Reads |= A.Reads;
  }
  S.Accesses.clear();
  append_range(S.Accesses, make_second_range(Objects));
  S.Variables.clear();
  S.Steering.clear();
}

Summary givenUp(const Function &F, ExprContext &Context, StringRef Why) {
  Summary S;
  S.Does.Barrier = {"Budget", "'" + sourceName(F) + "' " + Why.str()};
  S.Does.DisturbsTeam = true;
  S.Takes = {Context.constant(GuessedRecursionCycles), true, INFINITY};
  return S;
}
} // namespace

bool hasFinalBody(const Function &F) {
  // Another library can interpose a function that is not local to this one.
  // Inline functions are safe, since all their definitions must agree.
  return !F.isDeclaration() && !F.isInterposable() &&
         (F.isDSOLocal() || F.hasLinkOnceODRLinkage() ||
          F.hasWeakODRLinkage()) &&
         !F.hasFnAttribute(Attribute::Naked);
}

Function *knownCallee(const CallBase &Call) {
  Function *Callee = Call.getCalledFunction();
  return Callee && hasFinalBody(*Callee) ? Callee : nullptr;
}

Function *comparatorOf(const CallBase &Call) {
  std::optional<LibraryModel> Model = libraryModel(Call);
  auto *Compare =
      Model && Model->Comparator
          ? dyn_cast<Function>(Call.getArgOperand(*Model->Comparator))
          : nullptr;
  return Compare && hasFinalBody(*Compare) && Compare->arg_size() == 2
             ? Compare
             : nullptr;
}

Summaries::Summaries(Module &M, FunctionAnalysisManager &FAM)
    : FAM(FAM), Proofs(std::make_unique<Ranges>(M, *this)) {
  CallGraph Calls(M);
  // The graph's root reaches only what is visible from outside.
  for (Function &F : M)
    Calls.getExternalCallingNode()->addCalledFunction(nullptr, Calls[&F]);
  Order.reserve(M.size());
  for (auto Component = scc_begin(&Calls); !Component.isAtEnd(); ++Component) {
    size_t First = Order.size();
    for (CallGraphNode *Node : *Component)
      if (Function *F = Node->getFunction(); F && !F->isDeclaration())
        Order.push_back(F);
    ArrayRef<Function *> Members = ArrayRef(Order).drop_front(First);
    if (Component.hasCycle())
      for (Function *F : Members)
        Cycles[F] = Members;
  }
}

Summaries::~Summaries() = default;

bool Summaries::isRecursiveCall(const Instruction &I) const {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call &&
         is_contained(Cycles.lookup(I.getFunction()), knownCallee(*Call));
}

Summaries::Entry &Summaries::entry(const Function &F) {
  std::unique_ptr<Entry> &Known = Entries[&F];
  if (!Known)
    Known = std::make_unique<Entry>();
  return *Known;
}

const FunctionView &Summaries::view(Function &F) {
  Entry &E = entry(F);
  if (!E.View)
    E.View = std::make_unique<FunctionView>(F, FAM);
  return *E.View;
}

const Summary &Summaries::of(Function &F, const LoadSet &Opaque) {
  std::list<Summary> &Versions = entry(F).Versions;
  if (Versions.empty() && isRecursive(F)) {
    solveCycle(Cycles.lookup(&F));
  } else if (Versions.empty()) {
    // A comparator can call back into its caller, unseen by the call graph.
    Versions.push_back(givenUp(F, Context, "calls itself through a pointer"));
    Summary First = compute(F, {});
    Versions.front() = std::move(First);
  }
  auto Suits = [&](const Summary &S) {
    return none_of(S.Steering,
                   [&](auto *Load) { return Opaque.contains(Load); });
  };
  Entry &Known = entry(F);
  if (std::exchange(Known.MayGainRanges, false))
    Known.Ranged = Proofs->ofRecursion(F, Versions.front());
  if (Known.Ranged && Suits(*Known.Ranged))
    return *Known.Ranged;
  if (auto Found = find_if(Versions, Suits); Found != Versions.end())
    return *Found;
  Summary Next =
      Versions.size() < MaxVersions ? compute(F, Opaque) : Versions.front();
  if (Versions.size() >= MaxVersions)
    coarsen(Next);
  return Versions.emplace_back(std::move(Next));
}

Summary Summaries::compute(Function &F, LoadSet Opaque) {
  if (Depth >= MaxCallDepth)
    return givenUp(F, Context, "is called too deep to analyse");
  if (F.getInstructionCount() > MaxInstructions)
    return givenUp(F, Context, "is too large to analyse");
  if (view(F).Irreducible)
    return givenUp(F, Context, "has a loop with several entries");
  SaveAndRestore Deeper(Depth, Depth + 1);
  Scope Where(view(F));
  Summary S;
  for (unsigned Round = 1;; ++Round) {
    Translator Values(Context, Where, Opaque);
    S = {footprintOf(Where.code(), Where, Values, *this, Opaque), {}, {}};
    if (!isRecursive(F))
      Proofs->bound(S, Where, Values, Opaque);
    for (const Access &A : S.Accesses)
      S.Steering.insert_range(A.Steering);
    if (none_of(S.Hidden,
                [&](auto *Load) { return S.Steering.contains(Load); }))
      break;
    Opaque.insert_range(S.Hidden);
    if (Round == MaxRounds) {
      coarsen(S);
      break;
    }
  }
  if (S.Does.Barrier)
    S.Accesses.clear();
  S.forEachAtom([&](const Atom &A) {
    if (A.Is == Atom::Variable)
      S.Variables.push_back(&A);
  });
  sort(S.Variables, [](const Atom *A, const Atom *B) {
    return std::pair(A->Rank, A->Id) < std::pair(B->Rank, B->Id);
  });
  if (S.Accesses.size() > MaxAccesses || S.Accesses.empty())
    coarsen(S);
  if (S.Accesses.size() > MaxAccesses)
    return givenUp(F, Context, "touches too many objects to analyse");
  S.Does.StackBytes =
      SaturatingAdd(S.Does.StackBytes, frameBytes(Where.code()));
  return S;
}

/// Starts from "does nothing" and grows the summaries until they explain
/// themselves. Without ranges there are only finitely many.
void Summaries::solveCycle(ArrayRef<Function *> Members) {
  auto Recursive = [&](Summary S) {
    coarsen(S);
    S.Does.StackBytes = UINT64_MAX;
    S.Takes = {Context.constant(GuessedRecursionCycles), true, INFINITY};
    return S;
  };
  auto Shape = [](const Summary &S) {
    auto Both =
        count_if(S.Accesses, [](auto &A) { return A.Reads && A.Writes; });
    return std::tuple(S.Accesses.size(), Both,
                      count_if(S.Accesses, hasFixedHolder), S.Does.key());
  };
  for (Function *F : Members)
    entry(*F).Versions.push_back(Recursive({}));
  unsigned Rounds = Members.size() <= MaxCycleMembers ? MaxRounds : 0;
  for (unsigned Round = 0; Round < Rounds; ++Round) {
    bool Changed = false;
    for (Function *F : Members) {
      Summary &Current = entry(*F).Versions.front();
      if (Current.Does.Barrier && Current.Does.DisturbsTeam)
        continue;
      Summary Next = Recursive(compute(*F, {}));
      Changed |= Shape(Next) != Shape(Current);
      Current = std::move(Next);
    }
    if (Changed)
      continue;
    for (Function *F : Members)
      entry(*F).MayGainRanges = true;
    return;
  }
  for (Function *F : Members)
    entry(*F).Versions.front() =
        givenUp(*F, Context, "is part of a recursion too large to analyse");
}

} // namespace heddle
