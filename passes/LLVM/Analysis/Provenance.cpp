// Context 0 is the scope. Each of its calls has one more, which everything
// beneath that call shares.
#include "heddle/LLVM/Analysis/Provenance.h"
#include "PointerFlow.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxWork = 1'000'000;
} // namespace

class Provenance::Solver : public PointerFlow {
public:
  explicit Solver(const Scope &Code);
  std::optional<Sources> sourcesOf(const Access &A);

private:
  std::optional<Places> given(const Value &V, unsigned Context) override;
  Places lost(const Instruction &I, unsigned Context) override {
    return startOf(&I, Context, /*Foreign=*/true);
  }
  std::optional<unsigned> enter(const CallBase &Call, const Function &Callee,
                                unsigned Context) override;
  /// Such a call is either a barrier or held back.
  Places callUnknown(const CallBase &Call, unsigned) override {
    return Call.hasFnAttr(UnforeseenCall) ? Places() : only(Unknown);
  }
  bool mayBeOwn(const Object &Written) const override {
    return !isGiven(*Written.Name, Written.Context);
  }
  bool isGiven(const Value &V, unsigned Context) const {
    return isa<Constant>(V) || (Context == 0 && !Code.contains(&V));
  }

  const Scope &Code;
  std::vector<std::pair<const Instruction *, unsigned>> Moves;
  DenseMap<const Instruction *, unsigned> Contexts;
  DenseSet<std::pair<const Function *, unsigned>> Entered;
};

std::optional<PointerFlow::Places> Provenance::Solver::given(const Value &V,
                                                             unsigned Context) {
  if (!isGiven(V, Context))
    return std::nullopt;
  if (!holdsPointer(V.getType()) && !isa<PtrToIntOperator, LoadInst>(V))
    return Places();
  Value *Whole = stripOffsets(const_cast<Value *>(&V));
  if (!Code.creates(Whole))
    return startOf(Whole, 0, /*Foreign=*/true);
  APInt Offset(64, 0);
  bool Fixed =
      V.stripAndAccumulateConstantOffsets(Layout, Offset, true) == Whole;
  return shifted(startOf(Whole, 0), Fixed ? Offset.getSExtValue() : Anywhere);
}

std::optional<unsigned> Provenance::Solver::enter(const CallBase &Call,
                                                  const Function &Callee,
                                                  unsigned Context) {
  if (Context == 0)
    Context = Contexts.try_emplace(&Call, Contexts.size() + 1).first->second;
  if (Entered.insert({&Callee, Context}).second)
    for (const Instruction &I : instructions(Callee))
      if (++Work; movesPointers(I))
        Moves.emplace_back(&I, Context);
  return Context;
}

Provenance::Solver::Solver(const Scope &Code)
    : PointerFlow(Code.View.F.getDataLayout()), Code(Code) {
  for (const Instruction *I : Code.code())
    if (movesPointers(*I))
      Moves.emplace_back(I, 0);
  // What an earlier iteration made is not this one's own.
  if (const Loop *L = Code.loop())
    for (const PHINode &Phi : L->getHeader()->phis())
      if (holdsPointer(Phi.getType())) {
        Places Carried = lost(Phi, 0);
        Values[{&Phi, 0}] = Carried;
      }
  do {
    Changed = false;
    for (size_t Next = 0; Next < Moves.size() && Work <= MaxWork; ++Next) {
      auto [I, Context] = Moves[Next];
      apply(*I, Context);
    }
    closeEscapes();
  } while (Changed && Work <= MaxWork);
  if (Work > MaxWork)
    Moves.clear();
}

std::optional<Provenance::Sources>
Provenance::Solver::sourcesOf(const Access &A) {
  const auto *Pointer = dyn_cast<Instruction>(A.Object);
  if (Moves.empty() || !Pointer)
    return std::nullopt;
  // In a recursion the object may be the scope's, or its callee's.
  SmallVector<unsigned, 2> Instances;
  if (Pointer->getFunction() == &Code.View.F)
    Instances.push_back(0);
  if (unsigned Inner = Contexts.lookup(A.Site);
      Entered.contains({Pointer->getFunction(), Inner}))
    Instances.push_back(Inner);
  if (Instances.empty())
    return std::nullopt;

  Places All;
  for (unsigned Context : Instances) {
    All |= PointerFlow::of(Pointer, Context);
    All |= behind(Pointer, Context, A.Writes);
  }
  Sources Found;
  for (unsigned Place : All) {
    const Object &Source = objectOf(Place);
    if (!Source.Name)
      return std::nullopt;
    if (Source.Foreign)
      Found.Others.push_back(
          {const_cast<Value *>(Source.Name), Source.Context == 0});
    else
      Found.Own = true;
  }
  return Found;
}

Provenance::Provenance(const Scope &Where)
    : Solution(std::make_unique<Solver>(Where)) {}

Provenance::~Provenance() = default;

std::optional<Provenance::Sources> Provenance::of(const Access &A) {
  return Solution->sourcesOf(A);
}

} // namespace heddle
