#include "Arrays.h"
#include "Statements.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "heddle/LLVM/Analysis/Summaries.h"
#include "heddle/LLVM/Nests/Links.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle::nests {

Reference Reference::with(const Atom *Index, Expr Value) const {
  Reference Moved = *this;
  for (Expr *E : {&Moved.Base, &Moved.Offset})
    *E = substitute(*E, Index, Value);
  for (Expr &E : Moved.Subscripts)
    E = substitute(E, Index, Value);
  return Moved;
}

void collect(const Operation *Root, SmallVectorImpl<const Operation *> &Code) {
  if (!Root || is_contained(Code, Root))
    return;
  for (const Operation *Operand : Root->Operands)
    collect(Operand, Code);
  Code.push_back(Root);
}

SmallVector<const Operation *, 16> Statement::code() const {
  SmallVector<const Operation *, 16> Code;
  collect(When, Code);
  for (const Assignment &Write : Writes)
    collect(Write.Value, Code);
  return Code;
}

SmallVector<const Reference *, 8> Statement::references() const {
  SmallVector<const Reference *, 8> All;
  for (const Assignment &Write : Writes)
    All.push_back(&Write.To);
  for (const Operation *Op : code())
    if (Op->Is == Operation::Read)
      All.push_back(&Op->From);
  return All;
}

double Statement::volume() const {
  double Product = 1;
  for (unsigned Loop = 0; Loop < Around.size(); ++Loop)
    Product *= trips(Loop);
  return Product;
}

bool Statement::isRagged(unsigned Loop) const {
  auto Bounds = [](const NestLoop *Outer, const NestLoop *Inner) {
    return Inner->Index->Lower.mentions(Outer->Index) ||
           Inner->Index->Upper.mentions(Outer->Index);
  };
  return any_of(Around, [&](const NestLoop *Other) {
    return Bounds(Other, Around[Loop]) || Bounds(Around[Loop], Other);
  });
}

Reference Nest::temporary(Type *T, ArrayRef<Expr> Subscripts,
                          ArrayRef<std::pair<Expr, Expr>> Ranges) {
  constexpr int64_t NominalExtent = 251;
  Array &New = Arrays.emplace_back(Array::Temporary, /*Written=*/true);
  New.Ranges.assign(Ranges);
  Expr Zero = Space.Context.constant(0), Offset = Zero;
  for (Expr Each : Subscripts)
    Offset = Offset * NominalExtent + Each;
  return {&New,
          T,
          std::min(Layout->getABITypeAlign(T), Align(8)),
          Zero,
          Offset * int64_t(Layout->getTypeAllocSize(T)),
          SmallVector<Expr, 3>(Subscripts)};
}

unsigned commonDepth(const Loops &A, const Loops &B) {
  return mismatch(A, B).first - A.begin();
}

static bool onlyComputes(const CallInst &Call) {
  if (!Call.getCalledFunction() || Call.hasOperandBundles() ||
      Call.isConvergent() || Call.getType()->isPointerTy() ||
      any_of(Call.args(), [](Value *V) { return V->getType()->isPointerTy(); }))
    return false;
  return errorOf(Call) ||
         ((isa<IntrinsicInst>(Call) || libraryModel(Call)) &&
          Call.doesNotAccessMemory() && !Call.mayHaveSideEffects());
}

bool mayBeInNest(const Instruction &I) {
  if (isIgnored(I) || isa<BranchInst>(I))
    return true;
  if (I.isVolatile() || I.isAtomic())
    return false;
  if (isa<MemSetInst, MemCpyInst>(I))
    return true;
  Type *T = isa<StoreInst>(I) ? getLoadStoreType(&I) : I.getType();
  if (!T->isIntegerTy() && !T->isFloatingPointTy() && !T->isPointerTy())
    return false;
  if (const auto *Call = dyn_cast<CallInst>(&I))
    return onlyComputes(*Call);
  return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst,
             FreezeInst, GetElementPtrInst, PHINode, LoadInst, StoreInst>(I);
}

std::optional<Refusal> describeNest(const Span &Code, const Scope &Where,
                                    Summaries &Callees, PointsTo &Pointers,
                                    unsigned For, Nest &Result) {
  Result.Layout = &Where.View.F.getDataLayout();
  LoadSet Opaque;
  Translator Values(Callees.context(), Where, Opaque);
  Dependences Tests(Callees.context(), Where, Values, Pointers, For);
  Shape Flow(Code, Where, Values, Result);
  if (std::optional<Refusal> Why = Flow.find())
    return Why;
  Arrays Memory(Flow);
  if (std::optional<Refusal> Why = Memory.find(Tests, Callees))
    return Why;
  if (std::optional<Refusal> Why = findStatements(Flow, Memory))
    return Why;
  expandScratch(Result);
  for (Statement &S : Result.Statements)
    for (auto [Depth, L] : enumerate(S.Around))
      if (S.Points.where(L->index() - L->Index->Lower - 1).isEmpty() ||
          S.Points.where(L->Index->Upper - L->index() - 1).isEmpty())
        S.Pinned |= 1 << Depth;
  return std::nullopt;
}

} // namespace heddle::nests
