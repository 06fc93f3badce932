#include "Roots.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxFunctions = 24;
constexpr unsigned MaxLoads = 3;

/// Where a pointer leads. Without a root: somewhere else.
struct Place {
  Root *In = nullptr;
  std::optional<int64_t> Offset = {};
  bool operator==(const Place &) const = default;
};

Place either(Place A, Place B) {
  if (A.In == B.In)
    return {A.In, A == B ? A.Offset : std::nullopt};
  for (Root *Each : {A.In, B.In})
    if (Each)
      Each->Mixed = true;
  return {};
}

class Finder {
public:
  Finder(Function &F, Summaries &Callees) : F(F), Callees(Callees) {}
  std::deque<Root> run();

private:
  Root *rootFor(const void *From, int64_t Offset = 0) {
    Root *&Known = ByOrigin[{From, Offset}];
    return Known ? Known : Known = &Roots.emplace_back();
  }
  Place placeOfObject(Value *Object, const Scope &Where, unsigned Loads);
  Place placeOf(Value *Pointer, const Scope &Where, unsigned Loads = 0);
  void add(Use &Pointer, bool Writes, const Scope &Where);
  bool visitCall(CallBase &Call, const Scope &Where);
  bool visit(Function &Code);

  Function &F;
  Summaries &Callees;
  std::deque<Root> Roots;
  std::map<std::pair<const void *, int64_t>, Root *> ByOrigin;
  DenseMap<const Argument *, Place> Bound;
  SmallPtrSet<Function *, 8> Called;
};

Place Finder::placeOfObject(Value *Object, const Scope &Where, unsigned Loads) {
  Place Found;
  if (auto *Global = dyn_cast<GlobalVariable>(Object)) {
    Found = {rootFor(Global), 0};
  } else if (auto *Formal = dyn_cast<Argument>(Object)) {
    Found = Bound.lookup(Formal);
  } else if (auto *Load = dyn_cast<LoadInst>(Object);
             Load && Loads < MaxLoads) {
    Place Holder = placeOf(Load->getPointerOperand(), Where, Loads + 1);
    if (Holder.In && Holder.Offset)
      Found = {rootFor(Holder.In, *Holder.Offset), 0};
  }
  if (Found.In)
    Found.In->Objects.insert(Object);
  return Found;
}

Place Finder::placeOf(Value *Pointer, const Scope &Where, unsigned Loads) {
  SmallVector<Value *, 2> Objects = Where.origins(Pointer);
  Place Found = placeOfObject(Objects[0], Where, Loads);
  for (Value *Other : drop_begin(Objects))
    Found = either(Found, placeOfObject(Other, Where, Loads));
  APInt Distance(64, 0);
  Value *From = Pointer->stripAndAccumulateConstantOffsets(
      F.getDataLayout(), Distance, /*AllowNonInbounds=*/true);
  if (Found.Offset && Objects.size() == 1 && From == Objects[0])
    return {Found.In, *Found.Offset + Distance.getSExtValue()};
  return {Found.In};
}

void Finder::add(Use &Pointer, bool Writes, const Scope &Where) {
  if (Place To = placeOf(Pointer, Where); To.In)
    To.In->Operands.push_back({&Pointer, Writes, To.Offset});
}

bool Finder::visitCall(CallBase &Call, const Scope &Where) {
  if (std::optional<LibraryModel> Model = libraryModel(Call)) {
    for (const LibraryModel::Touch &T : Model->Touches) {
      Use &Pointer = Call.getArgOperandUse(T.Argument);
      add(Pointer, T.Writes, Where);
      // Its result could be a pointer into the copy.
      if (Call.getType()->isPointerTy() && !Call.use_empty())
        either(placeOf(Pointer, Where), {});
    }
    return !Model->Comparator;
  }
  Function *Callee = knownCallee(Call);
  if (!Callee)
    return isa<IntrinsicInst>(Call) || Call.doesNotReturn();
  bool IsFirst = Callee != &F && Called.insert(Callee).second;
  for (Argument &Formal : Callee->args()) {
    Use &Actual = Call.getArgOperandUse(Formal.getArgNo());
    if (Formal.hasByValAttr()) {
      add(Actual, false, Where);
      // The task would make that copy, and later than it should.
      if (Callee == &F)
        either(placeOf(Actual, Where), {});
    } else if (Formal.getType()->isPointerTy()) {
      Place Given = placeOf(Actual, Where);
      Given = IsFirst ? Given : either(Given, Bound.lookup(&Formal));
      if (Callee != &F)
        Bound[&Formal] = Given;
    }
  }
  return Callee == &F || !Callees.isRecursive(*Callee);
}

bool Finder::visit(Function &Code) {
  Scope Where(Callees.view(Code));
  for (Instruction *I : Where.code()) {
    if (isa<LoadInst, StoreInst>(I))
      add(I->getOperandUse(isa<StoreInst>(I)), isa<StoreInst>(I), Where);
    else if (auto *Call = dyn_cast<CallBase>(I);
             Call && !visitCall(*Call, Where))
      return false;
  }
  return true;
}

std::deque<Root> Finder::run() {
  for (Argument &Formal : F.args())
    if (Formal.getType()->isPointerTy() && !Formal.hasByValAttr() &&
        all_of(instructions(F), [&](Instruction &I) {
          return !Callees.isRecursiveCall(I) ||
                 I.getOperand(Formal.getArgNo()) == &Formal;
        }))
      Bound[&Formal] = {rootFor(&Formal), 0};
  Called.insert(&F);
  // Callers come first, so that a function's arguments are bound by its turn.
  for (Function *Code : reverse(Callees.bottomUp()))
    if (Called.contains(Code) &&
        (Called.size() > MaxFunctions || !visit(*Code)))
      return {};
  return std::move(Roots);
}
} // namespace

std::deque<Root> findRoots(Function &F, Summaries &Callees) {
  return Finder(F, Callees).run();
}

} // namespace heddle
