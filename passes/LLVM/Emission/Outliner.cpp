#include "Outliner.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace heddle {

Function *createHelper(Function &Parent, const Twine &Name,
                       ArrayRef<Type *> Parameters, Type *Result) {
  LLVMContext &C = Parent.getContext();
  Function *Helper =
      Function::Create(FunctionType::get(Result ? Result : Type::getVoidTy(C),
                                         Parameters, false),
                       GlobalValue::InternalLinkage, Parent.getName() + Name,
                       Parent.getParent());
  constexpr Attribute::AttrKind Inherited[] = {Attribute::UWTable,
                                               Attribute::MustProgress,
                                               Attribute::OptimizeForSize,
                                               Attribute::SanitizeAddress,
                                               Attribute::SanitizeThread,
                                               Attribute::StackProtect,
                                               Attribute::StackProtectReq,
                                               Attribute::StackProtectStrong,
                                               Attribute::NullPointerIsValid,
                                               Attribute::VScaleRange,
                                               Attribute::NoRedZone,
                                               Attribute::NoImplicitFloat};
  for (Attribute A : Parent.getAttributes().getFnAttrs())
    if (A.isStringAttribute()
            ? !A.getKindAsString().starts_with("instrument-function") &&
                  A.getKindAsString() != LeftToOutsiders
            : is_contained(Inherited, A.getKindAsEnum()))
      Helper->addFnAttr(A);
  Helper->setDoesNotThrow();
  Helper->addFnAttr(AlreadyDone);
  BasicBlock::Create(C, "entry", Helper);
  return Helper;
}

Outliner::Outliner(Function &Target, RegionContext &Context,
                   ArrayRef<Instruction *> Locals)
    : Entry(&Target.getEntryBlock()),
      Start(BasicBlock::Create(Target.getContext(), "start", &Target)),
      Target(Target), Context(Context), Locals(Locals) {
  Entry.SetInsertPoint(Entry.CreateBr(Start));
}

Instruction *Outliner::copy(Instruction &I, BasicBlock &To) {
  Instruction *Copy = I.clone();
  Copy->insertInto(&To, To.end());
  Copy->setName(I.getName());
  Copy->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
  Copied.push_back(Copy);
  Copies[&I] = Copy;
  return Copy;
}

BasicBlock *Outliner::newBlockFor(BasicBlock *Original) {
  BasicBlock *Copy =
      BasicBlock::Create(Target.getContext(), Original->getName(), &Target);
  Copies[Original] = Copy;
  return Copy;
}

Value *Outliner::original(Value *V) {
  return isa<Instruction, Argument>(V)
             ? Context.fieldFor(V).load(Entry, Target.getArg(0))
             : V;
}

Value *Outliner::get(Value *V) {
  if (Value *Known = Copies.lookup(V))
    return Known;
  // Offsets and extensions are redone, so that the optimizer still knows them
  // for what they are, and so that they follow a pointer that is replaced.
  auto *Offset = dyn_cast<ConstantExpr>(V);
  Instruction *Redone = nullptr;
  if (isa_and_nonnull<GEPOperator>(Offset) && Copies.contains(stripOffsets(V)))
    Redone = Offset->getAsInstruction();
  else if (isa<GetElementPtrInst, ZExtInst, SExtInst>(V) ||
           is_contained(Locals, V))
    Redone = cast<Instruction>(V)->clone();
  else if (!isa<Instruction, Argument>(V))
    return V;
  if (!Redone)
    return Copies[V] = original(V);
  for (Use &Operand : Redone->operands())
    Operand = get(Operand);
  Redone->setDebugLoc({});
  Redone->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
  return Copies[V] = Entry.Insert(Redone, V->getName());
}

void Outliner::finish(const AliasSets &Aliases, const DebugLoc &Place) {
  for (Instruction *I : Copied) {
    // A marker belongs to the function that holds the variable.
    if (I->isLifetimeStartOrEnd() && !is_contained(Locals, I->getOperand(0))) {
      Context.Unmarked.insert(I->getOperand(0));
      I->eraseFromParent();
      continue;
    }
    for (Use &Operand : I->operands())
      Operand = get(Operand);
    if (auto *Phi = dyn_cast<PHINode>(I))
      for (unsigned In = Phi->getNumIncomingValues(); In-- > 0;) {
        if (BasicBlock *From = copyOf(Phi->getIncomingBlock(In)))
          Phi->setIncomingBlock(In, From);
        else
          Phi->removeIncomingValue(In, false); // An unreachable block.
      }
    if (auto *Call = dyn_cast<CallInst>(I))
      Call->setTailCall(false);
  }
  addAliasScopes(Aliases);
  moveDebugInfo(Target, Place);
}

void Outliner::addAliasScopes(const AliasSets &Aliases) {
  LLVMContext &C = Target.getContext();
  MDBuilder Metadata(C);
  MDNode *Domain = Metadata.createAnonymousAliasScopeDomain("heddle");
  SmallVector<MDNode *, 8> Scopes;
  for (size_t I = 0; I < Aliases.Members.size(); ++I)
    Scopes.push_back(Metadata.createAnonymousAliasScope(Domain));
  std::vector<SmallVector<llvm::Metadata *, 4>> Others(Scopes.size());
  for (auto [A, B] : Aliases.Disjoint) {
    Others[A].push_back(Scopes[B]);
    Others[B].push_back(Scopes[A]);
  }
  for (auto [Members, Own, Excluded] : zip(Aliases.Members, Scopes, Others))
    for (Instruction *Member : Members)
      if (Instruction *Copy = Excluded.empty() ? nullptr : copyOf(Member))
        for (auto [Kind, List] :
             {std::pair(LLVMContext::MD_alias_scope, MDNode::get(C, Own)),
              std::pair(LLVMContext::MD_noalias, MDNode::get(C, Excluded))})
          Copy->setMetadata(Kind,
                            MDNode::concatenate(Copy->getMetadata(Kind), List));
}

void moveDebugInfo(Function &Target, const DebugLoc &Place) {
  LLVMContext &C = Target.getContext();
  DISubprogram *Parent = nullptr;
  for (Instruction &I : instructions(Target))
    if (I.getDebugLoc() && !Parent)
      Parent = I.getDebugLoc()->getInlinedAtScope()->getSubprogram();
  if (!Parent)
    return;
  DIBuilder Info(*Target.getParent(), false, Parent->getUnit());
  DIFile *File = Place ? Place->getFile() : Parent->getFile();
  unsigned Line = Place ? Place.getLine() : 0;
  DISubprogram *Own = Info.createFunction(
      File, Target.getName(), "", File, Line,
      Info.createSubroutineType(Info.getOrCreateTypeArray({})), Line,
      DINode::FlagArtificial,
      DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized |
          DISubprogram::SPFlagLocalToUnit);
  Target.setSubprogram(Own);
  Info.finalizeSubprogram(Own);

  DILocation *Here = DILocation::getDistinct(C, Line, 0, Own);
  DenseMap<const MDNode *, MDNode *> Moved;
  auto Move = [&](DILocation *Old) {
    return DILocation::get(C, Old->getLine(), Old->getColumn(), Old->getScope(),
                           DebugLoc::appendInlinedAt(Old, Here, C, Moved));
  };
  for (Instruction &I : instructions(Target)) {
    if (I.getDebugLoc() || isa<CallBase>(I))
      I.setDebugLoc(I.getDebugLoc() ? Move(I.getDebugLoc())
                                    : DILocation::get(C, Line, 0, Own));
    updateLoopMetadataDebugLocations(I, [&](Metadata *Part) -> Metadata * {
      auto *Old = dyn_cast_if_present<DILocation>(Part);
      return Old ? Move(Old) : Part;
    });
  }
}

} // namespace heddle
