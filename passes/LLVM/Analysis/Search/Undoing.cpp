// Proves that a function undoes its stores. The stores that always run together
// form a chain, and chains nest. Each chain is run symbolically, once for every
// way in which its addresses could coincide, and must change nothing.
#include "Disciplines.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle {

namespace {
constexpr size_t MaxCells = 6, MaxOperations = 8;

using Chain = SmallVector<StoreInst *, 4>;

/// What a cell held at the start of a chain, or some other value, followed by
/// additions and exclusive ors.
struct Content {
  unsigned Cell = 0;
  const Value *Other = nullptr;
  struct Step {
    bool Adds;
    Expr By;
  };
  SmallVector<Step, 2> Steps = {};

  void apply(Step Next, unsigned Bits) {
    if (Steps.empty() || Steps.back().Adds != Next.Adds ||
        (!Next.Adds && Steps.back().By != Next.By))
      return Steps.push_back(Next);
    Expr &Sum = Steps.back().By;
    Sum = Next.Adds ? stripWraps(Sum + Next.By, Bits) : Sum * 0;
    if (wrap(Sum, Bits, true).asConstant() == 0)
      Steps.pop_back();
  }
};

class Prover {
public:
  explicit Prover(const SearchMemory &Memory)
      : Memory(Memory), View(Memory.Where.View), Values(Memory.Values),
        Stored(getLoadStoreType(Memory.Stores[0])) {}
  bool run();

private:
  Expr addressOf(Instruction &I) const {
    return Values.signedValue(getLoadStorePointerOperand(&I));
  }
  LoadInst *asOwnLoad(Value *V) const;
  bool alwaysFollows(const Instruction &Later, const Instruction &I) const;
  void formChains();
  const StoreInst *epochOf(const Instruction &I) const;
  const Value *knownValue(Value *Condition, bool Truth, Expr Address,
                          const Instruction &At) const;
  const Value *knownValue(Expr Address, const Instruction &At) const;
  bool isGivenByCallers(Expr Address, const Value *Wanted);
  Content evaluate(Value *V, const Chain &Stores, unsigned Depth = 0);
  bool changesNothing(const Chain &Stores);
  bool holdsForAllOverlaps(const Chain &Stores, size_t Next);

  const SearchMemory &Memory;
  const FunctionView &View;
  Translator &Values;
  Type *Stored;
  std::vector<Chain> Chains;
  DenseMap<const Value *, unsigned> ChainOf;
  /// For the chain in hand: its addresses, and the first that each equals.
  SmallVector<Expr, MaxCells> Addresses;
  SmallVector<unsigned, MaxCells> CellOf;
  /// The cells before the chain, and after each of its stores so far.
  std::vector<SmallVector<Content, MaxCells>> History;
};

LoadInst *Prover::asOwnLoad(Value *V) const {
  auto *Load = dyn_cast<LoadInst>(V);
  return Load && Memory.Readers.contains(Load) && Load->getType() == Stored
             ? Load
             : nullptr;
}

/// Unless something fails, after which the state is of no use.
bool Prover::alwaysFollows(const Instruction &Later,
                           const Instruction &I) const {
  const BasicBlock *At = I.getParent();
  while (At && At != Later.getParent())
    At = View.Failures.joinOf(At);
  if (!At)
    return false;
  // Nor may the loop come round to I first.
  SmallSetVector<const BasicBlock *, 16> Between;
  Between.insert(I.getParent());
  for (size_t Next = 0; Next < Between.size(); ++Next) {
    if (Between[Next] == At)
      continue;
    if (is_contained(successors(Between[Next]), I.getParent()))
      return false;
    Between.insert_range(successors(Between[Next]));
  }
  return true;
}

void Prover::formChains() {
  for (StoreInst *Store : Memory.Stores) {
    auto Same = find_if(Chains, [&](const Chain &Open) {
      return View.LI.getLoopFor(Open[0]->getParent()) ==
                 View.LI.getLoopFor(Store->getParent()) &&
             View.DT.dominates(Open.back(), Store) &&
             alwaysFollows(*Store, *Open.back());
    });
    ChainOf[Store] = Same - Chains.begin();
    (Same == Chains.end() ? Chains.emplace_back() : *Same).push_back(Store);
  }
}

/// The last store before I whose chain is still open, or null. Two places of
/// one epoch see the same memory.
const StoreInst *Prover::epochOf(const Instruction &I) const {
  for (StoreInst *Store : reverse(Memory.Stores))
    if (View.DT.dominates(Store, &I)) {
      const Chain &Stores = Chains[ChainOf.lookup(Store)];
      return Store == Stores.back() ? epochOf(*Stores[0]) : Store;
    }
  return nullptr;
}

const Value *Prover::knownValue(Value *Condition, bool Truth, Expr Address,
                                const Instruction &At) const {
  auto IsCell = [&](Value *V) {
    LoadInst *Load = asOwnLoad(V);
    return Load && addressOf(*Load) == Address && epochOf(*Load) == epochOf(At);
  };
  std::function<bool(Value *)> HasCell = [&](Value *V) {
    Value *X = nullptr, *Y = nullptr;
    return IsCell(V) || (match(V, m_ZExtOrSExt(m_Value(X))) && HasCell(X)) ||
           (match(V, m_Or(m_Value(X), m_Value(Y))) &&
            (HasCell(X) || HasCell(Y)));
  };
  Value *X = nullptr, *Y = nullptr;
  CmpPredicate Is;
  if (Truth ? match(Condition, m_LogicalAnd(m_Value(X), m_Value(Y)))
            : match(Condition, m_LogicalOr(m_Value(X), m_Value(Y)))) {
    const Value *Known = knownValue(X, Truth, Address, At);
    return Known ? Known : knownValue(Y, Truth, Address, At);
  }
  if (match(Condition, m_NUWTrunc(m_Value(X))) && IsCell(X))
    return ConstantInt::get(Stored, Truth);
  if (!match(Condition, m_ICmp(Is, m_Value(X), m_Value(Y))) ||
      Is != (Truth ? ICmpInst::ICMP_EQ : ICmpInst::ICMP_NE))
    return nullptr;
  if (IsCell(X) || IsCell(Y))
    return IsCell(X) ? Y : X;
  return match(Y, m_Zero()) && HasCell(X) ? Constant::getNullValue(Stored)
                                          : nullptr;
}

/// What the branches before At say of the cell there.
const Value *Prover::knownValue(Expr Address, const Instruction &At) const {
  for (auto [Condition, Truth] : Values.conditionsOf(At.getParent()))
    if (const Value *Known = knownValue(Condition, Truth, Address, At))
      return Known;
  return nullptr;
}

/// As in `if (!seen[v]) visit(v)`. The outermost call need undo nothing.
bool Prover::isGivenByCallers(Expr Address, const Value *Wanted) {
  return Address.isInvariant() && isa<Constant>(Wanted) &&
         all_of(Memory.recursiveCalls(), [&](CallBase *Call) {
           Expr Theirs = Memory.inCall(Address, *Call);
           return Theirs && knownValue(Theirs, *Call) == Wanted;
         });
}

Content Prover::evaluate(Value *V, const Chain &Stores, unsigned Depth) {
  if (LoadInst *Load = asOwnLoad(V)) {
    const StoreInst *Epoch = epochOf(*Load);
    size_t When = Epoch == epochOf(*Stores[0])
                      ? 0
                      : find(Stores, Epoch) - Stores.begin() + 1;
    size_t Index = find(Addresses, addressOf(*Load)) - Addresses.begin();
    if (When < History.size() && Index < Addresses.size())
      return History[When][CellOf[Index]];
  }
  auto *Step = dyn_cast<BinaryOperator>(V);
  if (Step && Depth < MaxOperations &&
      is_contained({Instruction::Add, Instruction::Sub, Instruction::Xor},
                   Step->getOpcode()))
    for (unsigned Side = 0; Side < (Step->isCommutative() ? 2 : 1); ++Side) {
      Content From = evaluate(Step->getOperand(Side), Stores, Depth + 1);
      Expr By = Values.signedValue(Step->getOperand(1 - Side));
      if (From.Other || !By)
        continue;
      From.apply({Step->getOpcode() != Instruction::Xor,
                  Step->getOpcode() == Instruction::Sub ? -By : By},
                 Stored->getIntegerBitWidth());
      return From;
    }
  return {.Other = V};
}

bool Prover::changesNothing(const Chain &Stores) {
  History.assign(1, {});
  for (unsigned Cell = 0; Cell < Addresses.size(); ++Cell)
    History[0].push_back({.Cell = Cell});
  for (StoreInst *Store : Stores) {
    Content New = evaluate(Store->getValueOperand(), Stores);
    History.push_back(SmallVector<Content, MaxCells>(History.back()));
    History.back()[CellOf[find(Addresses, addressOf(*Store)) -
                          Addresses.begin()]] = std::move(New);
  }
  for (auto [Cell, Last] : enumerate(History.back())) {
    bool IsKept = Last.Steps.empty() && !Last.Other && Last.Cell == Cell;
    for (auto [Index, Address] : enumerate(Addresses))
      IsKept |=
          CellOf[Index] == Cell && Last.Steps.empty() && Last.Other &&
          (knownValue(Address, *Stores[0]) == Last.Other ||
           (!epochOf(*Stores[0]) && isGivenByCallers(Address, Last.Other)));
    if (!IsKept)
      return false;
  }
  return true;
}

bool Prover::holdsForAllOverlaps(const Chain &Stores, size_t Next) {
  if (Next == Addresses.size())
    return changesNothing(Stores);
  for (unsigned Cell = 0; Cell <= Next; ++Cell) {
    CellOf[Next] = Cell;
    bool CanBe =
        Cell == Next || (CellOf[Cell] == Cell &&
                         !(Addresses[Next] - Addresses[Cell]).asConstant());
    if (CanBe && !holdsForAllOverlaps(Stores, Next + 1))
      return false;
  }
  return true;
}

bool Prover::run() {
  // Cells are then either the same or apart.
  if (any_of(Memory.Stores, [&](StoreInst *Store) {
        return getLoadStoreType(Store) != Stored ||
               Store->getAlign().value() <
                   View.F.getDataLayout().getTypeStoreSize(Stored);
      }))
    return false;
  formChains();
  return all_of(Chains, [&](const Chain &Stores) {
    Addresses.clear();
    for (StoreInst *Store : Stores)
      if (Expr Address = addressOf(*Store); !is_contained(Addresses, Address))
        Addresses.push_back(Address);
    CellOf.assign(Addresses.size(), 0);
    return Addresses.size() <= MaxCells && !is_contained(Addresses, Expr()) &&
           holdsForAllOverlaps(Stores, 0);
  });
}
} // namespace

bool isUndone(const SearchMemory &Memory) { return Prover(Memory).run(); }

} // namespace heddle
