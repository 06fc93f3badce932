#include "Shape.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle::nests {

namespace {
constexpr unsigned MaxConditionDepth = 4;
} // namespace

bool isWithin(Expr E, const Loops &Around) {
  return E && !E.anyAtom([&](const Atom &A) {
    return A.Is == Atom::Variable &&
           none_of(Around, [&](const NestLoop *L) { return L->Index == &A; });
  });
}

const Block *Shape::blockOf(const BasicBlock *BB) const {
  auto Found = Blocks.find(BB);
  return Found == Blocks.end() ? nullptr : &Found->second;
}

const Set *Shape::edge(const BasicBlock *From, const BasicBlock *To) const {
  auto Found = Edges.find({From, To});
  return Found == Edges.end() ? nullptr : &Found->second.Points;
}

BasicBlock *Shape::above(const BasicBlock *BB) const {
  if (BB == Code.Exit)
    return Code.Entry;
  BasicBlock *Before = View.DT.getNode(BB)->getIDom()->getBlock();
  const Loop *Left = View.LI.getLoopFor(Before);
  return Left && !Left->contains(BB) ? Left->getLoopPreheader() : Before;
}

bool Shape::follows(const BasicBlock *BB) const {
  return BB == Code.Exit || View.PDT.dominates(BB, above(BB));
}

Expr Shape::describe(Value *V, const Block &At,
                     function_ref<bool(Expr)> Accept) {
  Expr Before = N.Guard;
  Values.takeSteering();
  Expr Result = plain(Values.signedValue(V), At);
  if (Result && N.Guard && Accept(Result)) {
    Steering.insert_range(Values.takeSteering());
    return Result;
  }
  N.Guard = Before;
  return {};
}

Expr Shape::asNumber(PHINode &Phi) {
  Values.takeSteering();
  Expr Result = Rewriter([&](const Atom &A, Rewriter &) -> std::optional<Expr> {
    if (const Rotation *Circle = rotationOf(&A))
      return Circle->pointer();
    if (A.Is == Atom::Variable)
      return Counters.lookup(&A);
    return std::nullopt;
  })(Values.signedValue(&Phi));
  // Tiles divide only by constants.
  bool Suits = Values.takeSteering().empty() && Result &&
               !Result.anyAtom([](const Atom &A) {
                 return (A.Is == Atom::Div || A.Is == Atom::Mod) &&
                        A.Innermost &&
                        A.Operands[1].asConstant().value_or(0) <= 0;
               });
  return Suits && isWithin(Result, blockOf(Phi.getParent())->Around) ? Result
                                                                     : Expr();
}

std::pair<Expr, Expr> Shape::boundsOf(Expr E, const Block &At) {
  Bounds Range(Context, At.Facts, Scanning::Never);
  Expr Least = Range.lower(E), Most = Range.upper(E);
  if (!Least || !Most || !N.require(Range.assumptions()))
    return {};
  return {Least, Most};
}

/// In a triangle, the program's own variable makes the plainest index.
Expr Shape::startOfIndex(const Loop &L, const Block &Before) {
  const Atom *Counter = Values.counter(L);
  Expr Best = Context.constant(0);
  unsigned MostUses = 0;
  for (PHINode &Phi : L.getHeader()->phis()) {
    Expr Guard = N.Guard;
    Values.takeSteering();
    auto [Step, Start] =
        stripWraps(Values.signedValue(&Phi), 32).split(Counter);
    int64_t Sign = Step.asConstant().value_or(0);
    if (!Phi.getType()->isIntegerTy() || std::abs(Sign) != 1 ||
        !Values.takeSteering().empty())
      continue;
    Start = plain(Start * Sign, Before);
    // An offset into an array is no index.
    bool Suits =
        N.Guard && isAffine(Start) && isWithin(Start, Before.Around) &&
        all_of(Start.terms(), [](const Term &T) {
          return T.Factors.empty() ||
                 (T.Factors.size() == 1 && std::abs(T.Coefficient) == 1 &&
                  (T.Factors[0]->IsCounter || !T.Factors[0]->Innermost));
        });
    if (Suits && Phi.getNumUses() > MostUses)
      std::tie(Best, MostUses) = std::pair(Start, Phi.getNumUses());
    else
      N.Guard = Guard;
  }
  return Best;
}

bool Shape::addLoop(Block &At, const Loop *Source, uint64_t Rank, Expr First,
                    Expr Last) {
  for (Expr End : {First, Last})
    if (!isAffine(End) || !isWithin(End, At.Around))
      return false;
  Atom *Index = N.Space.counter(Rank, {First.range().Lo, Last.range().Hi});
  Index->Lower = First;
  Index->Upper = Last;
  Expr Own = Context.of(Index);
  auto [Least, Most] = boundsOf(Own, At);
  if (!Least || At.Around.size() == MaxDepth)
    return false;
  double Extent = std::max(1.0, guess(Most - Least + 1));
  double Trips = std::clamp(guess(Last - First + 1), 1.0, Extent);
  Guesses[Index] = Context.constant(
      int64_t(std::clamp(guess(First) + Trips / 2, -1e9, 1e9)));
  At.Around.push_back(
      &N.AllLoops.emplace_back(Source, Index, Least, Most, Extent, Trips));
  At.Points = At.Points.along(Index).where(Own - First).where(Last - Own);
  return true;
}

bool Shape::extend(Block &At, Expr Count) {
  uint64_t Rank = At.Around.empty() ? 0 : At.Around.back()->Index->Rank;
  return addLoop(At, nullptr, Rank + FunctionView::RankSpacing / 2,
                 Context.constant(0), Count - 1);
}

std::optional<Refusal> Shape::enterLoop(const Loop &L, Block &Header) {
  std::string Place = placeOf(*L.getHeader()->getTerminator());
  if (!L.isLoopSimplifyForm() || L.getExitingBlock() != L.getLoopLatch())
    return Refusal{"EarlyExit", "the loop" + Place + " may leave early"};
  Block Before = Header;
  Expr First = startOfIndex(L, Before);
  Values.takeSteering();
  Expr Last = plain(Values.exactLastIteration(L), Before);
  Steering.insert_range(Values.takeSteering());
  // A window that slides keeps its own count.
  if (Last.isInvariant() && !First.isInvariant())
    First = Context.constant(0);
  if (!addLoop(Header, &L, View.rank(L.getHeader()), First, First + Last))
    return Refusal{"TripCount", "the bounds of the loop" + Place +
                                    " are not linear in those around it"};
  const NestLoop *Own = ByLoop[&L] = Header.Around.back();
  Expr Count = Counters[Values.counter(L)] = Own->index() - First;
  findRotations(L, Before, Count);
  findCycles(L, Count);
  return std::nullopt;
}

std::optional<Set> Shape::whenTrue(Value *Condition, const Block &At,
                                   unsigned Depth) {
  Value *A = nullptr, *B = nullptr;
  if (Depth < MaxConditionDepth &&
      match(Condition, m_LogicalOp(m_Value(A), m_Value(B)))) {
    std::optional<Set> X = whenTrue(A, At, Depth + 1);
    std::optional<Set> Y = X ? whenTrue(B, At, Depth + 1) : X;
    if (!Y)
      return std::nullopt;
    return match(Condition, m_LogicalAnd()) ? *X & *Y : *X | *Y;
  }
  // The two ends of a container, which is not empty.
  if (auto *Compare = dyn_cast<ICmpInst>(Condition);
      Compare && Compare->isEquality() &&
      Compare->getOperand(0)->getType()->isPointerTy() &&
      none_of(Compare->operands(), IsaPred<Constant>)) {
    auto IsInvariant = [](Expr E) { return E.isInvariant(); };
    Expr Gap = describe(Compare->getOperand(0), At, IsInvariant);
    Gap = Gap - describe(Compare->getOperand(1), At, IsInvariant);
    if (Gap && isPlausible(isNonZero(Gap)) && N.require(isNonZero(Gap)))
      return At.Points.where(
          Context.constant(Compare->isTrueWhenEqual() ? -1 : 0));
  }
  for (bool Truth : {true, false}) {
    Expr Before = N.Guard;
    Values.takeSteering();
    SmallVector<Expr, 2> Facts = Values.factsFrom(Condition, Truth);
    if (any_of(Facts, [](Expr Fact) {
          return Fact.anyAtom([](const Atom &Part) {
            return Part.Is == Atom::Load && Part.Innermost;
          });
        }))
      return std::nullopt;
    Set Points = At.Points;
    for (Expr &Fact : Facts)
      Points = Points.where(Fact = plain(Fact, At));
    if (!Facts.empty() && N.Guard && Points.isKnown()) {
      Steering.insert_range(Values.takeSteering());
      return Truth ? Points : At.Points - Points;
    }
    N.Guard = Before;
  }
  return std::nullopt;
}

void Shape::branch(BasicBlock &BB, const Block &At) {
  auto *Branch = cast<BranchInst>(BB.getTerminator());
  auto Add = [&](const BasicBlock *To, const Set &Points, bool Exact) {
    if (!Points.isEmpty())
      Edges[{&BB, To}] = {Points.coalesced(), Exact && At.Exact};
  };
  const Loop *L = View.LI.getLoopFor(&BB);
  if (const NestLoop *Own = loopOf(L); Own && L->getLoopLatch() == &BB) {
    Expr Left = Own->Index->Upper - Own->index();
    Add(L->getHeader(), At.Points.where(Left - 1), true);
    Edges[{&BB, L->getExitBlock()}] = {At.Points.whereZero(Left), At.Exact};
  } else if (all_equal(successors(&BB))) {
    Edges[{&BB, Branch->getSuccessor(0)}] = {At.Points, At.Exact};
  } else {
    std::optional<Set> Taken = whenTrue(Branch->getCondition(), At, 0);
    Add(Branch->getSuccessor(0), Taken.value_or(At.Points), Taken.has_value());
    Add(Branch->getSuccessor(1), Taken ? At.Points - *Taken : At.Points,
        Taken.has_value());
  }
}

std::optional<Block> Shape::merge(BasicBlock &BB) {
  if (none_of(predecessors(&BB), [&](auto *From) { return edge(From, &BB); }))
    return std::nullopt;
  Block Result = *blockOf(above(&BB));
  if (follows(&BB))
    return Result;
  std::optional<Set> Points;
  Result.Exact = true;
  for (BasicBlock *From : predecessors(&BB))
    if (auto In = Edges.find({From, &BB}); In != Edges.end()) {
      Points = Points ? *Points | In->second.Points : In->second.Points;
      Result.Exact &= In->second.Exact;
    }
  Result.Points = Points->coalesced();
  Result.Facts.clear();
  for (Constraints &Piece :
       Result.Points.hull().pieces().value_or(std::vector<Constraints>()))
    for (Expr Fact : Piece)
      if (const Atom *Index = Fact.innermost();
          Index && Fact != Context.of(Index) - Index->Lower &&
          Fact != Index->Upper - Context.of(Index))
        Result.Facts.push_back(Fact);
  return Result;
}

std::optional<Refusal> Shape::find() {
  assumeStrides();
  if (hasOtherStrides())
    return Refusal{"Subscript", "this copy of it is for arrays whose columns "
                                "are not contiguous"};
  assumeSizes();
  branch(*Code.Entry, Blocks[Code.Entry] = {{}, N.Given});
  for (BasicBlock *BB : Code.Blocks) {
    std::optional<Block> Own = merge(*BB);
    if (!Own)
      continue;
    if (View.LI.isLoopHeader(BB))
      if (std::optional<Refusal> Why = enterLoop(*View.LI.getLoopFor(BB), *Own))
        return Why;
    branch(*BB, Blocks[BB] = std::move(*Own));
  }
  Blocks[Code.Exit] = {{}, N.Given};
  if (!N.Guard || N.Given.isEmpty() || N.Space.isOverBudget())
    return Refusal{"Budget", "its bounds and branches are too intricate"};
  return std::nullopt;
}

} // namespace heddle::nests
