// Redirects the accesses to a search's state. Only the addresses that memory
// instructions use are shifted, so every pointer keeps its value.
#include "FlowDriver.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace heddle {

namespace {
class Shifter {
public:
  explicit Shifter(Function &Target) : Target(Target) {}

  /// heddle_shifts[Index], which no call leaves changed.
  Value *shift(IRBuilderBase &B, unsigned Index) {
    Module &M = *Target.getParent();
    constexpr const char *Name = "heddle_shifts";
    Type *Table = ArrayType::get(B.getInt64Ty(), HEDDLE_MAX_STATE + 1);
    GlobalVariable *Shifts = M.getOrInsertGlobal(Name, Table, [&] {
      return new GlobalVariable(M, Table, false, GlobalValue::ExternalLinkage,
                                nullptr, Name, nullptr,
                                GlobalValue::InitialExecTLSModel);
    });
    LoadInst *Load = B.CreateAlignedLoad(
        B.getInt64Ty(),
        B.CreateConstInBoundsGEP1_64(B.getInt64Ty(),
                                     B.CreateThreadLocalAddress(Shifts), Index),
        Align(8));
    Load->setMetadata(LLVMContext::MD_invariant_load,
                      MDNode::get(B.getContext(), {}));
    return Load;
  }

  /// Moving the object rather than each address keeps the work out of loops.
  Value *moved(Value *Pointer, unsigned State) {
    if (Value *Known = Moved.lookup({Pointer, State}))
      return Known;
    auto *Step = dyn_cast<GetElementPtrInst>(Pointer);
    Value *From = Step ? moved(Step->getPointerOperand(), State) : nullptr;
    auto *Made = dyn_cast<Instruction>(Pointer);
    IRBuilder<> B(Target.getContext());
    B.SetInsertPoint(Made ? *Made->getInsertionPointAfterDef()
                          : Target.getEntryBlock().getFirstInsertionPt());
    return Moved[{Pointer, State}] =
               Step ? B.CreateGEP(Step->getSourceElementType(), From,
                                  SmallVector<Value *, 4>(Step->indices()))
                    : B.CreateIntToPtr(
                          B.CreateAdd(asWord(B, Pointer), shift(B, State)),
                          Pointer->getType());
  }

  void markWritten(Instruction &Write, Value *Address) {
    IRBuilder<> B(&Write);
    Value *Marks = B.CreateIntToPtr(
        B.CreateAdd(asWord(B, Address), shift(B, HEDDLE_MAX_STATE)),
        Address->getType());
    if (auto *Block = dyn_cast<MemIntrinsic>(&Write)) {
      B.CreateMemSet(Marks, B.getInt8(1), Block->getLength(), Align(1));
      return;
    }
    TypeSize Bits =
        Target.getDataLayout().getTypeStoreSizeInBits(getLoadStoreType(&Write));
    B.CreateAlignedStore(Constant::getAllOnesValue(B.getIntNTy(Bits)), Marks,
                         Align(1))
        ->copyMetadata(Write, LLVMContext::MD_tbaa);
  }

private:
  Function &Target;
  DenseMap<std::pair<Value *, unsigned>, Value *> Moved;
};

AttributeList withoutMemoryClaims(AttributeList Claims, unsigned Parameters,
                                  LLVMContext &C) {
  AttributeMask Mask;
  for (auto Kind :
       {Attribute::Captures, Attribute::NoAlias, Attribute::ReadOnly,
        Attribute::WriteOnly, Attribute::ReadNone, Attribute::Initializes,
        Attribute::Writable})
    Mask.addAttribute(Kind);
  for (unsigned I = 0; I < Parameters; ++I)
    Claims = Claims.removeParamAttributes(C, I, Mask);
  return Claims.removeFnAttribute(C, Attribute::Memory);
}
} // namespace

AttributeList withoutMemoryClaims(const Function &F) {
  return withoutMemoryClaims(F.getAttributes(), F.arg_size(), F.getContext());
}

void redirect(CallBase &Call, Function &To) {
  Call.setCalledFunction(&To);
  Call.setAttributes(withoutMemoryClaims(Call.getAttributes(), Call.arg_size(),
                                         Call.getContext()));
}

void shiftState(const SearchState &State, Function &Target,
                function_ref<Instruction *(Instruction *)> CopyOf) {
  Shifter Code(Target);
  for (auto [Operand, Index] : State.Operands) {
    auto *Original = cast<Instruction>(Operand->getUser());
    Instruction *Copy = CopyOf(Original);
    if (!Copy)
      continue;
    Use &Address = Copy->getOperandUse(Operand->getOperandNo());
    Address = Code.moved(Address, Index);
    if (State.Lasting.contains(Original) &&
        (isa<StoreInst>(Copy) || Address.getOperandNo() == 0))
      Code.markWritten(*Copy, Address);
    // A part of a total may overflow where the total never does.
    if (auto *Store = dyn_cast<StoreInst>(Copy))
      if (auto *Sum = dyn_cast<BinaryOperator>(Store->getValueOperand()))
        Sum->dropPoisonGeneratingAnnotations();
    if (isa<LoadInst>(Copy))
      Copy->dropUBImplyingAttrsAndMetadata({LLVMContext::MD_tbaa});
    Copy->setMetadata(LLVMContext::MD_range, nullptr);
  }
}

} // namespace heddle
