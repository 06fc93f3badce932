#include "TileWriter.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/SaveAndRestore.h"
#include <map>

using namespace llvm;

namespace heddle::nests {

namespace {
enum : unsigned {
  ContextArgument,
  ParametersArgument,
  ArraysArgument,
  BoxArgument
};
enum : unsigned { ReadOnlyScope, PackingScope };
} // namespace

TileWriter::TileWriter(Function &F, TileInputs &Inputs)
    : B(F.getContext()), Inputs(Inputs), F(F), Entry(&F.getEntryBlock()) {
  B.SetInsertPoint(block("start"));
  Entry.SetInsertPoint(Entry.CreateBr(B.GetInsertBlock()));
  MDBuilder Metadata(F.getContext());
  MDNode *Domain = Metadata.createAnonymousAliasScopeDomain("heddle");
  for (const Array &Each : Inputs.Model.Arrays)
    if (Each.Written)
      ScopeOf.try_emplace(&Each, PackingScope + 1 + ScopeOf.size());
  while (Scopes.size() <= PackingScope + ScopeOf.size())
    Scopes.push_back(Metadata.createAnonymousAliasScope(Domain));
  ScopeOf[nullptr] = PackingScope;
}

BasicBlock *TileWriter::block(const Twine &Name) {
  return BasicBlock::Create(F.getContext(), Name, &F);
}

Value *TileWriter::word(unsigned Argument, uint64_t Index, Type *T) {
  return Field{8 * Index, T}.load(Entry, F.getArg(Argument));
}

Value *TileWriter::atom(const Atom &A) {
  if (Value *Counter = Counters.lookup(&A))
    return Counter;
  if (A.Innermost && A.Is == Atom::Load) {
    static const Array Table;
    LoadInst *Row = B.CreateAlignedLoad(
        B.getInt64Ty(), B.CreateIntToPtr(number(A.Operands[0]), B.getPtrTy()),
        Align(1));
    tag(*Row, &Table);
    return Row;
  }
  if (A.Innermost && A.Is != Atom::Variable)
    return nullptr;
  Value *&Known = Loaded[&A];
  if (Known)
    return Known;
  for (Sets::End Which : {Sets::First, Sets::Last, Sets::Origin})
    for (unsigned Axis = 0; Axis < HEDDLE_MAX_AXES; ++Axis)
      if (Inputs.Model.Space.box(Which, Axis).asAtom() == &A)
        return Known = word(BoxArgument, Which * HEDDLE_MAX_AXES + Axis,
                            B.getInt64Ty());
  Inputs.Parameters.insert(&A);
  return Known = word(ParametersArgument,
                      find(Inputs.Parameters, &A) - Inputs.Parameters.begin(),
                      B.getInt64Ty());
}

Value *TileWriter::number(Expr E) {
  return expandAtoms(B, E, [&](const Atom &A) { return atom(A); });
}

Value *TileWriter::holds(Expr Condition) {
  const Atom *A = Condition.asAtom();
  if (!A || (A->Is != Atom::Min && A->Is != Atom::Max))
    return B.CreateIsNotNeg(number(Condition));
  Value *X = holds(A->Operands[0]), *Y = holds(A->Operands[1]);
  return A->Is == Atom::Min ? B.CreateAnd(X, Y) : B.CreateOr(X, Y);
}

Value *TileWriter::buffer(const Array *Of) {
  const auto &All = Inputs.Plan.Buffers;
  auto Own = find_if(All, [&](auto &Each) { return Each.Of == Of; });
  Value *&Known = Loaded[&*Own];
  return Known = Known ? Known
                       : word(ArraysArgument, Own - All.begin(), B.getPtrTy());
}

Value *TileWriter::address(const Reference &R,
                           ArrayRef<const Atom *> Innermost) {
  if (R.To->Is == Array::Result) {
    Field &Slot = Inputs.Results[R.To];
    Slot = Slot.Type ? Slot : Inputs.Context.add(R.Element);
    return B.CreatePtrAdd(F.getArg(ContextArgument), B.getInt64(Slot.Offset));
  }
  Value *At = R.To->Is == Array::Temporary
                  ? buffer(R.To)
                  : B.CreateIntToPtr(number(R.Base), B.getPtrTy());
  std::map<uint64_t, SmallVector<Term, 4>> ByRank;
  for (const Term &T : R.Offset.terms()) {
    uint64_t Rank = T.Factors.empty() ? UINT64_MAX : 0;
    for (const Atom *A : T.Factors)
      if (A->Innermost)
        Rank = std::max(Rank, is_contained(Innermost, A->Innermost)
                                  ? UINT64_MAX - 1
                                  : A->Innermost->Rank);
    ByRank[Rank].push_back(T);
  }
  for (auto &[_, Terms] : ByRank)
    At = B.CreatePtrAdd(At, number(R.Offset.context().polynomial(Terms)));
  return At;
}

void TileWriter::tag(Instruction &Access, const Array *Of) {
  unsigned Own = ScopeOf.lookup_or(Of, ReadOnlyScope);
  SmallVector<Metadata *, 8> Others = Scopes;
  Others.erase(Others.begin() + Own);
  Access.setMetadata(LLVMContext::MD_alias_scope,
                     MDNode::get(F.getContext(), Scopes[Own]));
  Access.setMetadata(LLVMContext::MD_noalias,
                     MDNode::get(F.getContext(), Others));
  Access.setMetadata(LLVMContext::MD_access_group, Accesses);
}

Value *TileWriter::load(const Reference &R, Value *At, Type *T) {
  // A constant that was aligned at one point need not be at the next.
  LoadInst *Load = B.CreateAlignedLoad(
      T, At,
      std::min(R.Alignment, F.getDataLayout().getABITypeAlign(R.Element)));
  tag(*Load, R.To);
  return Load;
}

void TileWriter::store(const Reference &R, Value *At, Value *V) {
  tag(*B.CreateAlignedStore(
          V, At,
          std::min(R.Alignment, F.getDataLayout().getABITypeAlign(R.Element))),
      R.To);
}

Value *TileWriter::apply(const Operation &Op, ArrayRef<Value *> Operands) {
  if (Op.Is == Operation::Given) {
    if (isa<Constant>(Op.Source))
      return Op.Source;
    Value *&Known = Loaded[Op.Source];
    return Known = Known ? Known
                         : Inputs.Context.fieldFor(Op.Source).load(
                               Entry, F.getArg(ContextArgument));
  }
  if (Op.Is == Operation::Negate)
    return B.CreateFNeg(Operands[0]);
  Type *T = Op.Type;
  if (auto *Wide = Operands.empty()
                       ? nullptr
                       : dyn_cast<VectorType>(Operands[0]->getType()))
    T = VectorType::get(T, Wide);
  const auto &Like = cast<Instruction>(*Op.Source);
  if (Op.Is == Operation::Fused)
    return B.CreateIntrinsic(Intrinsic::fmuladd, T, Operands);
  if (const auto *Call = dyn_cast<IntrinsicInst>(&Like);
      Call && T->isVectorTy()) {
    // Its second operand is a flag.
    if (Call->getIntrinsicID() == Intrinsic::abs)
      return B.CreateBinaryIntrinsic(Intrinsic::abs, Operands[0], B.getFalse());
    return B.CreateIntrinsic(Call->getIntrinsicID(), T, Operands);
  }
  Instruction *Copy = Like.clone();
  for (auto [Number, Operand] : enumerate(Operands))
    Copy->setOperand(Number, Operand);
  Copy->mutateType(T);
  Copy->dropUnknownNonDebugMetadata();
  if (isa<FPMathOperator>(Copy))
    Copy->copyFastMathFlags(FastMathFlags());
  if (isa<LoadInst>(Copy)) {
    static const Array Table;
    tag(*Copy, &Table);
  }
  B.Insert(Copy);
  if (Like.getDebugLoc())
    Copy->setDebugLoc(Like.getDebugLoc());
  return Copy;
}

Reference placed(const Reference &R, Rewriter &Place) {
  return {R.To, R.Element, R.Alignment, Place(R.Base), Place(R.Offset)};
}

Value *TileWriter::evaluate(const Operation &Op, Rewriter &Place,
                            Evaluated &Known) {
  if (Value *Before = Known.lookup(&Op))
    return Before;
  Value *Result = nullptr;
  if (Op.Is == Operation::Read) {
    Result = load(Op.From, address(placed(Op.From, Place)), Op.Type);
  } else if (Op.Is == Operation::Number) {
    Result = number(Place(Op.Value));
    Result = Op.Type->isPointerTy() ? B.CreateIntToPtr(Result, Op.Type)
                                    : B.CreateTrunc(Result, Op.Type);
  } else if (Op.Is == Operation::Choice) {
    AllocaInst *Chosen = variable(Op.Type);
    auto Arm = [&](unsigned Number) {
      Evaluated Within = Known;
      B.CreateStore(evaluate(*Op.Operands[Number], Place, Within), Chosen);
    };
    branch(
        evaluate(*Op.Operands[0], Place, Known), [&] { Arm(1); },
        [&] { Arm(2); });
    Result = B.CreateLoad(Op.Type, Chosen);
  } else {
    SmallVector<Value *, 3> Operands;
    for (const Operation *Operand : Op.Operands)
      Operands.push_back(evaluate(*Operand, Place, Known));
    Result = apply(Op, Operands);
  }
  return Known[&Op] = Result;
}

void TileWriter::branch(Value *Test, function_ref<void()> Then,
                        function_ref<void()> Else) {
  BasicBlock *Yes = block("then"), *No = block("else"), *Join = block("join");
  B.CreateCondBr(Test, Yes, No);
  for (auto [Start, Write] : {std::pair(Yes, Then), std::pair(No, Else)}) {
    B.SetInsertPoint(Start);
    if (Write)
      Write();
    B.CreateBr(Join);
  }
  B.SetInsertPoint(Join);
}

void TileWriter::loop(Value *First, Value *Last, Value *Step,
                      function_ref<void(Value *)> Body,
                      const LoopParts &Parts) {
  LLVMContext &C = F.getContext();
  SmallVector<Metadata *, 4> Hints{nullptr};
  auto Hint = [&](StringRef Name, Metadata *Value = nullptr) {
    SmallVector<Metadata *, 2> Both{MDString::get(C, Name)};
    Both.append(Value != nullptr, Value);
    Hints.push_back(MDNode::get(C, Both));
  };
  Hint("llvm.loop.mustprogress");
  Hint("llvm.loop.unroll.disable");
  // A tile's rows are short, so more interleaving would leave long remainders.
  Hint(Parts.Use == LoopUse::AsItIs ? "llvm.loop.isvectorized"
                                    : "llvm.loop.interleave.count",
       ConstantAsMetadata::get(
           B.getInt32(Parts.Use == LoopUse::Vector ? 2 : 1)));

  branch(B.CreateICmpSLE(First, Last), [&] {
    if (Parts.Before)
      Parts.Before();
    BasicBlock *Before = B.GetInsertBlock(), *Header = block("loop");
    B.CreateBr(Header);
    B.SetInsertPoint(Header);
    PHINode *Counter = B.CreatePHI(B.getInt64Ty(), 2);
    {
      SaveAndRestore<MDNode *> Group(
          Accesses, Parts.Independent ? MDNode::getDistinct(C, {}) : nullptr);
      if (Accesses)
        Hint("llvm.loop.parallel_accesses", Accesses);
      Body(Counter);
    }
    Value *Next = B.CreateNSWAdd(Counter, Step);
    Counter->addIncoming(First, Before);
    Counter->addIncoming(Next, B.GetInsertBlock());
    BasicBlock *After = block("after");
    MDNode *Identity = MDNode::getDistinct(C, Hints);
    Identity->replaceOperandWith(0, Identity);
    B.CreateCondBr(B.CreateICmpSLE(Next, Last), Header, After)
        ->setMetadata(LLVMContext::MD_loop, Identity);
    B.SetInsertPoint(After);
    if (Parts.After)
      Parts.After();
  });
}

} // namespace heddle::nests
