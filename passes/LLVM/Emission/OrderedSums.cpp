#include "OrderedSums.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace heddle {

namespace {
/// At the end of an iteration, has bit N set if the Nth operation's result made
/// it into the sum. Being run is not enough: a select may pass it over.
Value *trackTerms(BlockLoop &Body, const Reduction &Sum) {
  IRBuilder<> B(Sum.Phi->getContext());
  DenseMap<Value *, Value *> Masks{{Body.copyOf(Sum.Phi), B.getInt8(0)}};
  for (Instruction *Member : drop_begin(Sum.Members)) {
    Instruction *Copy = Body.copyOf(Member), *Mask = nullptr;
    if (const auto *Term = find(Sum.Ordered, Member);
        Term != Sum.Ordered.end()) {
      // Its sum's operand is replaced by that operand's mask below.
      Value *Before = *find_if(Member->operands(), [&](Value *V) {
        return Sum.Members.contains(dyn_cast<Instruction>(V));
      });
      Mask = BinaryOperator::CreateOr(
          B.getInt8(0), B.getInt8(1 << (Term - Sum.Ordered.begin())));
      Mask->setOperand(0, Body.get(Before));
    } else {
      Mask = Copy->clone();
      Mask->clearSubclassOptionalData();
      Mask->mutateType(B.getInt8Ty());
    }
    Mask->insertAfter(Copy);
    Masks[Copy] = Mask;
  }
  for (Instruction *Member : drop_begin(Sum.Members))
    for (Use &Operand :
         cast<Instruction>(Masks[Body.copyOf(Member)])->operands())
      if (Value *Mask = Masks.lookup(Operand))
        Operand = Mask;
  return Masks[Body.endOf(Sum.Phi)];
}
} // namespace

uint64_t emitOrderedSums(BlockLoop &Body, ArrayRef<OrderedSum> Sums,
                         Instruction &Length, uint64_t FixedBytes) {
  Function &Block = *Body.Start->getParent(), &Combiner = *Length.getFunction();
  RecordLayout Notes(Block.getDataLayout());
  auto RowOf = [&](IRBuilderBase &B, Value *Slot, Value *Position) {
    // The size of a row is filled in at the end.
    Instruction *Offset =
        B.Insert(BinaryOperator::CreateNUWMul(Position, Position));
    return std::pair(
        B.CreatePtrAdd(B.CreatePtrAdd(Slot, B.getInt64(FixedBytes)), Offset),
        Offset);
  };
  BasicBlock *Header = Body.Iteration->getParent();
  IRBuilder<> Note(Header, Header->getFirstInsertionPt());
  auto [Written, WrittenAt] = RowOf(
      Note, Block.getArg(3), Note.CreateSub(Body.Iteration, Block.getArg(1)));

  Instruction *After = Length.getNextNode();
  auto [Step, Position] =
      SplitBlockAndInsertSimpleForLoop(&Length, After->getIterator());
  IRBuilder<> Add(Step), Before(Length.getParent()->getTerminator()),
      Later(After);
  auto [Read, ReadAt] = RowOf(Add, Combiner.getArg(1), Position);
  SmallVector<AllocaInst *, 2> Totals;
  for (const auto &[Sum, Total] : Sums) {
    AllocaInst *Running = Totals.emplace_back(Before.CreateAlloca(Total.Type));
    Before.CreateStore(Total.load(Before, Combiner.getArg(0)), Running);
    Total.store(Later, Combiner.getArg(0),
                Later.CreateLoad(Total.Type, Running));
    Value *Mask = nullptr;
    if (Sum.Members.size() > Sum.Ordered.size() + 1) {
      Field Counted = Notes.add(Note.getInt8Ty());
      Note.SetInsertPoint(Body.Iteration->getIncomingBlock(1)->getTerminator());
      Counted.store(Note, Written, trackTerms(Body, Sum));
      Add.SetInsertPoint(Step);
      Mask = Counted.load(Add, Read);
    }
    for (auto [Index, Term] : enumerate(Sum.Ordered)) {
      Add.SetInsertPoint(Step);
      if (Mask)
        Add.SetInsertPoint(SplitBlockAndInsertIfThen(
            Add.CreateIsNotNull(Add.CreateAnd(Mask, 1 << Index)), Step, false));
      Instruction *Copy = Body.copyOf(Term), *Again = Term->clone();
      Note.SetInsertPoint(Copy);
      for (Use &Operand : Again->operands()) {
        if (Sum.Members.contains(dyn_cast<Instruction>(Operand))) {
          Operand = Add.CreateLoad(Total.Type, Running);
        } else if (!isa<Constant>(Operand)) {
          Field Noted = Notes.add(Operand->getType());
          Noted.store(Note, Written, Copy->getOperand(Operand.getOperandNo()));
          Operand = Noted.load(Add, Read);
        }
      }
      Again->setDebugLoc({});
      Add.CreateStore(Add.Insert(Again), Running);
    }
  }
  for (Instruction *Offset : {WrittenAt, ReadAt})
    Offset->setOperand(1, Add.getInt64(Notes.bytes()));
  DominatorTree Dominators(Combiner);
  PromoteMemToReg(Totals, Dominators);
  return Notes.bytes();
}

} // namespace heddle
