// Keeps the arrays of a nest apart: by a proof, by comparing their extents, or
// by listing their rows at run time.
#include "Arrays.h"
#include "Statements.h"
#include "heddle/LLVM/Analysis/LoopMemory.h"
#include "heddle/LLVM/Analysis/Summaries.h"
#include "llvm/ADT/SetOperations.h"

using namespace llvm;

namespace heddle::nests {

namespace {
constexpr size_t MaxListings = 32;

SmallVector<Expr, 3> rootsOf(const Group &G) {
  const Use &Any = *G.Uses[0];
  return Any.Root ? SmallVector<Expr, 3>{Any.Root} : Any.Turning->Buffers;
}

Expr rowCount(const Group &G) {
  Expr Count = G.Begin.context().constant(1);
  for (const Group::Table &Rows : G.Tables)
    Count = Count * maxOf(Rows.Last - Rows.First + 1, Count * 0);
  return Count;
}

class Separator {
public:
  Separator(Shape &Flow, Dependences &Tests)
      : Flow(Flow), N(Flow.N), Context(Flow.Context), Tests(Tests) {}

  bool separate(const Group &X, const Group &Y);
  bool inspect();

private:
  bool areDistinct(const Group &X, const Group &Y);

  Shape &Flow;
  Nest &N;
  ExprContext &Context;
  Dependences &Tests;
  SetVector<const Group *> Listed;
};

bool Separator::areDistinct(const Group &X, const Group &Y) {
  for (const Use *A : X.Uses)
    for (const Use *B : Y.Uses) {
      if (!A->Writes && !B->Writes)
        continue;
      for (Value *First : Flow.Where.origins(A->Pointer))
        for (Value *Second : Flow.Where.origins(B->Pointer))
          if (!Tests.areDistinct(asAccess(*A, First), asAccess(*B, Second)))
            return false;
    }
  return true;
}

bool Separator::separate(const Group &X, const Group &Y) {
  if ((!X.isWritten() && !Y.isWritten()) || (&X != &Y && areDistinct(X, Y)))
    return true;
  if (!X.Tables.empty() || !Y.Tables.empty()) {
    Listed.insert_range(std::array{&X, &Y});
    return true;
  }
  Expr Always = Context.constant(0);
  SmallVector<Expr, 3> Firsts = rootsOf(X), Seconds = rootsOf(Y);
  for (auto [Slot, First] : enumerate(Firsts))
    for (Expr Second : drop_begin(Seconds, &X == &Y ? Slot + 1 : 0))
      if (!N.require(areApart({First + X.Begin, First + X.End, Always},
                              {Second + Y.Begin, Second + Y.End, Always})))
        return false;
  return true;
}

/// Each row that is written has an owner of its own.
bool Separator::inspect() {
  SmallVector<Expr, 20> Extents;
  for (const Group *G : Listed)
    for (Expr Row : rootsOf(*G)) {
      Expr Number = Context.index();
      for (auto [Level, Rows] : enumerate(G->Tables)) {
        Expr Own = Number;
        if (Level + 1 < G->Tables.size()) {
          const Group::Table &Next = G->Tables[Level + 1];
          Expr Each = maxOf(Next.Last - Next.First + 1, Context.constant(1));
          Own = floorDiv(Number, Each);
          Number = Number - Own * Each;
        }
        Row =
            loadOf(Row + (Own + Rows.First) * Rows.Step + Rows.Start, 64, true);
      }
      Expr Owner =
          Context.index() * int64_t(MaxListings) + int64_t(Extents.size() / 5);
      Extents.append({rowCount(*G), Row + G->Begin, Row + G->End,
                      G->isWritten() ? Owner : Context.constant(-1),
                      Context.constant(G->isWritten())});
    }
  return Extents.empty() || (Extents.size() / 5 <= MaxListings &&
                             N.require(Context.atom(Atom::Apart, Extents)));
}

/// The tests of parallel loops know what to do about an address from a table.
std::optional<Refusal> checkLookups(ArrayRef<Group> Groups,
                                    ArrayRef<LoadInst *> Lookups, Shape &Flow,
                                    Dependences &Tests, Summaries &Callees) {
  // The tests remember accesses by their address.
  std::deque<Footprint> Prints;
  auto AccessesOf = [&](Instruction *I) -> MutableArrayRef<Access> {
    return Prints
        .emplace_back(footprintOf(I, Flow.Where, Flow.Values, Callees, {}))
        .Accesses;
  };
  // The loads that give what the memory held before the nest.
  LoadSet Steady = Flow.Steering;
  auto AddSteady = [&](Instruction *I) {
    if (auto *Load = dyn_cast<LoadInst>(I);
        Load && Flow.Values.surprise(*Load).asConstant() == 0)
      Steady.insert(Load);
  };
  auto IsSteady = [&](const Access &A) {
    return set_is_subset(A.Steering, Steady);
  };
  SmallVector<const Access *, 8> Writes;
  for (const Group &G : Groups)
    for (const Use *U : G.Uses)
      if (!G.isWritten())
        AddSteady(U->Inst);
      else if (U->Writes)
        for (const Access &A : AccessesOf(U->Inst))
          if (A.Writes)
            Writes.push_back(&A);
  for (LoadInst *Load : Lookups) {
    for (Access &Read : AccessesOf(Load)) {
      if (!IsSteady(Read))
        Read.Address = Read.Size = {};
      bool HasBase = IsSteady(Read) || !Read.Base.has(ExprNode::Loads);
      for (const Access *Write : Writes)
        if (!Tests.areDistinct(Read, *Write) &&
            (!HasBase || !IsSteady(*Write) ||
             !Flow.N.require(Tests.neverMeet(Read, *Write, Scanning::Never))))
          return conflictBetween(Read, *Write, "");
    }
    AddSteady(Load);
  }
  return std::nullopt;
}

/// No dependence orders a call to libm against a load or a store of errno.
bool avoidErrno(ArrayRef<Group> Groups, Shape &Flow) {
  if (none_of(Flow.Where.code(), [](const Instruction *I) {
        return isa<CallInst>(I) && errorOf(cast<CallInst>(*I));
      }))
    return true;
  return all_of(Groups, [&](const Group &G) {
    return all_of(G.Uses, [&](const Use *U) {
      Access A = asAccess(*U, stripOffsets(U->Pointer));
      A.Address = U->Named.address();
      return Flow.N.require(missesErrno(A, Flow.Context));
    });
  });
}
} // namespace

std::optional<Refusal> keepApart(ArrayRef<Group> Groups,
                                 ArrayRef<LoadInst *> Lookups, Shape &Flow,
                                 Dependences &Tests, Summaries &Callees) {
  Separator Guard(Flow, Tests);
  for (auto [Index, X] : enumerate(Groups)) {
    if (Expr More = Flow.N.DataBytes + rowCount(X) * (X.End - X.Begin) *
                                           int64_t(rootsOf(X).size()))
      Flow.N.DataBytes = More;
    for (const Group &Y : Groups.drop_front(Index))
      if (!Guard.separate(X, Y))
        return Refusal{
            "Alias",
            describe(asAccess(*X.Uses[0], stripOffsets(X.Uses[0]->Pointer))) +
                " may overlap " +
                describe(
                    asAccess(*Y.Uses[0], stripOffsets(Y.Uses[0]->Pointer)))};
  }
  if (!Guard.inspect())
    return Refusal{"Budget", "it has too many tables of rows"};
  if (!avoidErrno(Groups, Flow))
    return Refusal{"ThreadLocal", "it uses errno, which its calls may set"};
  if (Lookups.empty())
    return std::nullopt;
  return checkLookups(Groups, Lookups, Flow, Tests, Callees);
}

} // namespace heddle::nests
