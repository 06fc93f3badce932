#include "heddle/LLVM/Fortran.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle {

namespace {

/// An array's descriptor, laid out as CFI_cdesc_t in ISO_Fortran_binding.h.
class Descriptor {
public:
  /// The offsets of its fields, and of those of each dimension.
  enum Field { Base = 0, Element = 8, Header = 16, Dimensions = 24 };
  enum Byte { Rank = 20, Kind = 21, Role = 22, Extra = 23 };
  enum Bound { Lower = 0, Extent = 8, Stride = 16 };
  static constexpr unsigned Allocatable = 2, LastPlainKind = 39;

  Descriptor(IRBuilderBase &B, Value *Address, unsigned Count)
      : B(B), Address(Address), Count(Count) {}

  static uint64_t size(unsigned Count) { return Dimensions + 24 * Count; }
  Value *at(unsigned Offset) const {
    return B.CreateConstInBoundsGEP1_64(B.getInt8Ty(), Address, Offset);
  }
  Value *at(unsigned Dimension, Bound Which) const {
    return at(size(Dimension) + Which);
  }
  Value *get(Field Which) const {
    return B.CreateLoad(Which == Base ? B.getPtrTy()
                                      : static_cast<Type *>(B.getInt64Ty()),
                        at(Which));
  }
  Value *get(Byte Which) const {
    return B.CreateLoad(B.getInt8Ty(), at(Which));
  }
  Value *get(unsigned Dimension, Bound Which) const {
    return B.CreateLoad(B.getInt64Ty(), at(Dimension, Which));
  }
  Value *has(Byte Which, unsigned Wanted) const {
    return B.CreateICmpEQ(get(Which), B.getInt8(Wanted));
  }

  /// The bytes that the first dimensions take, if there are no gaps.
  Value *bytes(unsigned First) const {
    Value *Bytes = get(Element);
    for (unsigned D = 0; D < First; ++D)
      Bytes = B.CreateNSWMul(Bytes, get(D, Extent));
    return Bytes;
  }
  Value *isContiguous() const {
    Value *All = B.getTrue();
    for (unsigned D = 0; D < Count; ++D)
      All = B.CreateAnd(
          All, B.CreateOr(B.CreateICmpEQ(get(D, Stride), bytes(D)),
                          B.CreateICmpEQ(get(D, Extent), B.getInt64(1))));
    return B.CreateOr(All, B.CreateIsNull(bytes(Count)));
  }

private:
  IRBuilderBase &B;
  Value *Address;
  unsigned Count;
};

/// The rank of a local descriptor of numbers or truth values; otherwise 0.
/// Those of derived types have more fields.
unsigned rankOf(const Value *Address) {
  const auto *Local = dyn_cast<AllocaInst>(Address);
  const auto *Layout =
      Local ? dyn_cast<StructType>(Local->getAllocatedType()) : nullptr;
  return Layout && Layout->getNumElements() == 8 &&
                 Layout->getElementType(7)->isArrayTy()
             ? Layout->getElementType(7)->getArrayNumElements()
             : 0;
}

/// Continues in the block that runs if Test holds, and returns the other.
Instruction *branch(IRBuilderBase &B, Value *Test) {
  Instruction *Then = nullptr, *Else = nullptr;
  SplitBlockAndInsertIfThenElse(Test, B.GetInsertPoint(), &Then, &Else);
  DebugLoc Place = B.getCurrentDebugLocation();
  B.SetInsertPoint(Then);
  B.SetCurrentDebugLocation(Place);
  return Else;
}

/// Gives the call its own copy of a local descriptor, so that the original is
/// free to live in registers.
void passCopy(IRBuilderBase &B, CallInst &Call, unsigned Index, bool CopyBack) {
  auto *Local = dyn_cast<AllocaInst>(Call.getArgOperand(Index));
  if (!Local || !rankOf(Local))
    return;
  auto *Copy = cast<AllocaInst>(Local->clone());
  Copy->insertBefore(Call.getFunction()->getEntryBlock().getFirstInsertionPt());
  uint64_t Bytes = Descriptor::size(rankOf(Local));
  B.SetInsertPoint(&Call);
  B.CreateMemCpy(Copy, Align(8), Local, Align(8), Bytes);
  Call.setArgOperand(Index, Copy);
  B.SetInsertPoint(Call.getNextNode());
  if (CopyBack)
    B.CreateMemCpy(Local, Align(8), Copy, Align(8), Bytes);
}

/// An allocatable array takes the bounds of what is assigned to it.
void reallocate(IRBuilderBase &B, const Descriptor &To, const Descriptor &From,
                unsigned Rank) {
  Module &M = *B.GetInsertBlock()->getModule();
  Value *Bytes = From.bytes(Rank);
  Value *Fresh = B.CreateCall(
      M.getOrInsertFunction("malloc", B.getPtrTy(), B.getInt64Ty()),
      B.CreateBinaryIntrinsic(Intrinsic::smax, Bytes, B.getInt64(1)));
  B.CreateMemCpy(Fresh, Align(1), From.get(Descriptor::Base), Align(1), Bytes);
  B.CreateCall(M.getOrInsertFunction("free", B.getVoidTy(), B.getPtrTy()),
               To.get(Descriptor::Base));
  B.CreateStore(Fresh, To.at(Descriptor::Base));
  for (unsigned D = 0; D < Rank; ++D) {
    Value *Extent = From.get(D, Descriptor::Extent);
    B.CreateStore(B.CreateSelect(B.CreateIsNull(Extent), B.getInt64(1),
                                 From.get(D, Descriptor::Lower)),
                  To.at(D, Descriptor::Lower));
    B.CreateStore(Extent, To.at(D, Descriptor::Extent));
    B.CreateStore(From.bytes(D), To.at(D, Descriptor::Stride));
  }
}

/// Whole-array assignment. The runtime keeps every case but that of a
/// contiguous value and an allocatable array of the same plain type and rank.
void expandAssign(CallInst &Call) {
  unsigned Rank = rankOf(Call.getArgOperand(1));
  if (!Rank)
    return;
  IRBuilder<> B(&Call);
  Descriptor To(B, Call.getArgOperand(0), Rank),
      From(B, Call.getArgOperand(1), Rank);
  Value *Kind = From.get(Descriptor::Kind);
  Instruction *Otherwise = branch(
      B,
      B.CreateAnd({B.CreateICmpULE(Kind, B.getInt8(Descriptor::LastPlainKind)),
                   B.CreateICmpEQ(Kind, To.get(Descriptor::Kind)),
                   To.has(Descriptor::Rank, Rank),
                   To.has(Descriptor::Role, Descriptor::Allocatable),
                   To.has(Descriptor::Extra, 0), From.isContiguous()}));
  Call.moveBefore(Otherwise->getIterator());

  Value *Fits = B.CreateIsNotNull(To.get(Descriptor::Base));
  for (unsigned D = 0; D < Rank; ++D)
    Fits = B.CreateLogicalAnd(Fits,
                              B.CreateICmpEQ(To.get(D, Descriptor::Extent),
                                             From.get(D, Descriptor::Extent)));
  Instruction *Resize = branch(B, Fits);
  B.CreateMemMove(To.get(Descriptor::Base), Align(1),
                  From.get(Descriptor::Base), Align(1), From.bytes(Rank));
  B.SetInsertPoint(Resize);
  reallocate(B, To, From, Rank);

  if (Call.getArgOperand(0) != Call.getArgOperand(1)) {
    passCopy(B, Call, 0, /*CopyBack=*/true);
    passCopy(B, Call, 1, /*CopyBack=*/false);
  }
}

void expandIsContiguous(CallInst &Call) {
  if (unsigned Rank = rankOf(Call.getArgOperand(0))) {
    IRBuilder<> B(&Call);
    Call.replaceAllUsesWith(
        Descriptor(B, Call.getArgOperand(0), Rank).isContiguous());
    Call.eraseFromParent();
  }
}

/// The array is only read; the temporary's descriptor is written.
void expandCopyIn(CallInst &Call) {
  IRBuilder<> B(&Call);
  passCopy(B, Call, 1, /*CopyBack=*/false);
}

/// result(lowest byte, span, element bytes, header, extent, stride). Its
/// linkage keeps the body from the optimizer and from the analyses.
Function *vectorWrapper(Function &Runtime) {
  Module &M = *Runtime.getParent();
  std::string Name = (VectorWrapperPrefix + Runtime.getName()).str();
  if (Function *Known = M.getFunction(Name))
    return Known;
  IRBuilder<> B(M.getContext());
  Type *Word = B.getInt64Ty();
  Function *F = Function::Create(
      FunctionType::get(Runtime.getReturnType(),
                        {B.getPtrTy(), Word, Word, Word, Word, Word}, false),
      GlobalValue::LinkOnceAnyLinkage, Name, M);
  F->setVisibility(GlobalValue::HiddenVisibility);
  F->setComdat(M.getOrInsertComdat(Name));
  for (auto Kind : {Attribute::NoInline, Attribute::OptimizeNone,
                    Attribute::NoUnwind, Attribute::WillReturn})
    F->addFnAttr(Kind);
  F->setMemoryEffects(MemoryEffects::argMemOnly(ModRefInfo::Ref));
  F->addParamAttr(
      0, Attribute::getWithCaptureInfo(M.getContext(), CaptureInfo::none()));

  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
  Value *Local = B.CreateAlloca(ArrayType::get(Word, Descriptor::size(1) / 8));
  Descriptor Vector(B, Local, 1);
  Value *Skipped =
      B.CreateSelect(B.CreateIsNeg(F->getArg(5)),
                     B.CreateSub(F->getArg(1), F->getArg(2)), B.getInt64(0));
  B.CreateStore(B.CreatePtrAdd(F->getArg(0), Skipped),
                Vector.at(Descriptor::Base));
  B.CreateStore(F->getArg(2), Vector.at(Descriptor::Element));
  B.CreateStore(F->getArg(3), Vector.at(Descriptor::Header));
  B.CreateStore(B.getInt64(1), Vector.at(0, Descriptor::Lower));
  B.CreateStore(F->getArg(4), Vector.at(0, Descriptor::Extent));
  B.CreateStore(F->getArg(5), Vector.at(0, Descriptor::Stride));
  B.CreateRet(
      B.CreateCall(&Runtime, {Local, Constant::getNullValue(B.getPtrTy()),
                              B.getInt32(0), B.getInt32(0)}));
  return F;
}

/// The runtime still does the arithmetic, which decides how it rounds.
void expandNorm(CallInst &Call) {
  const auto *Along = dyn_cast<ConstantInt>(Call.getArgOperand(3));
  if (rankOf(Call.getArgOperand(0)) != 1 || !Along || !Along->isZero())
    return;
  IRBuilder<> B(&Call);
  Descriptor Vector(B, Call.getArgOperand(0), 1);
  Value *Extent = Vector.get(0, Descriptor::Extent),
        *Stride = Vector.get(0, Descriptor::Stride),
        *Element = Vector.get(Descriptor::Element), *Zero = B.getInt64(0);
  Value *Reach = B.CreateNSWMul(
      B.CreateBinaryIntrinsic(Intrinsic::smax,
                              B.CreateNSWSub(Extent, B.getInt64(1)), Zero),
      Stride);
  Value *Lowest =
      B.CreatePtrAdd(Vector.get(Descriptor::Base),
                     B.CreateBinaryIntrinsic(Intrinsic::smin, Reach, Zero));
  Value *Span = B.CreateNSWAdd(
      B.CreateBinaryIntrinsic(Intrinsic::abs, Reach, B.getTrue()), Element);
  Call.replaceAllUsesWith(B.CreateCall(
      vectorWrapper(*Call.getCalledFunction()),
      {Lowest, Span, Element, Vector.get(Descriptor::Header), Extent, Stride}));
  Call.eraseFromParent();
}

/// In its version of a loop for unit strides, Flang divides the byte offset of
/// a column by the size of an element, only to multiply again. Without that
/// detour the address is linear in the subscripts.
void addressInBytes(GetElementPtrInst &Address) {
  Value *Column = nullptr, *Row = nullptr;
  uint64_t Shift = 0;
  Type *Element = Address.getSourceElementType();
  // The arithmetic of a subscript in the source would be marked nsw.
  if (Address.getNumIndices() != 1 ||
      !match(
          Address.getOperand(1),
          m_Add(m_AShr(m_Value(Column), m_ConstantInt(Shift)), m_Value(Row))) ||
      cast<Instruction>(Address.getOperand(1))->hasNoSignedWrap() ||
      Shift > 8 ||
      Address.getDataLayout().getTypeAllocSize(Element) != 1U << Shift)
    return;
  Address.setOperand(
      0, IRBuilder<>(&Address).CreatePtrAdd(Address.getOperand(0), Column));
  Address.setOperand(1, Row);
}

bool isFromFlang(const Module &M) {
  const NamedMDNode *Makers = M.getNamedMetadata("llvm.ident");
  return Makers && Makers->getNumOperands() == 1 &&
         cast<MDString>(Makers->getOperand(0)->getOperand(0))
             ->getString()
             .contains("flang version");
}
} // namespace

bool expandFortran(Module &M, FunctionAnalysisManager &, const Options &) {
  const std::pair<StringRef, void (*)(CallInst &)> Known[] = {
      {"_FortranAAssign", expandAssign},
      {"_FortranAIsContiguous", expandIsContiguous},
      {"_FortranACopyInAssign", expandCopyIn},
      {"_FortranANorm2_4", expandNorm},
      {"_FortranANorm2_8", expandNorm}};
  if (!isFromFlang(M) || M.getDataLayout().getPointerSize() != 8)
    return false;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Address = dyn_cast<GetElementPtrInst>(&I))
        addressInBytes(*Address);
  for (auto [Name, Expand] : Known)
    if (Function *Runtime = M.getFunction(Name))
      for (User *U : SmallVector<User *, 16>(Runtime->users()))
        if (auto *Call = dyn_cast<CallInst>(U);
            Call && Call->getCalledFunction() == Runtime &&
            !Call->getFunction()->hasOptNone())
          Expand(*Call);
  return true;
}

std::vector<Function *> unmarkedLocalProcedures(Module &M) {
  std::vector<Function *> Found;
  if (isFromFlang(M) && (M.getPICLevel() == PICLevel::NotPIC ||
                         M.getPIELevel() != PIELevel::Default))
    for (Function &F : M)
      if (F.isStrongDefinitionForLinker() && !F.isDSOLocal())
        Found.push_back(&F);
  return Found;
}

} // namespace heddle
