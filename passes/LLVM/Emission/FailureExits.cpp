#include "FailureExits.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace heddle {

void holdBack(const FailurePlan &Plan) {
  for (Instruction *First : Plan.HeldPaths) {
    const auto *Before = dyn_cast_if_present<CallInst>(First->getPrevNode());
    if (Before && Before->getCalledOperand()->getName() == AwaitTurn)
      continue;
    IRBuilder<> B(First);
    callRuntime(B, AwaitTurn, B.getVoidTy(), {})->addFnAttr(Attribute::Cold);
  }
  for (Function *F : Plan.Through) {
    forgetEffects(*F);
    if (F->hasLinkOnceLinkage() &&
        (F->hasGlobalUnnamedAddr() || !F->hasAddressTaken())) {
      F->setLinkage(GlobalValue::InternalLinkage);
      F->setComdat(nullptr);
    }
  }
}

namespace {
/// Lets the failure paths take the kept variables' addresses from the targets'
/// phis, which then tell them where the failed block had its own.
void passKeptThroughPhis(const FailurePlan &Plan) {
  DenseMap<Value *, std::unique_ptr<SSAUpdater>> Addresses;
  for (Instruction *User : Plan.KeptUsers)
    for (Use &Operand : User->operands()) {
      if (!Plan.Kept.contains(dyn_cast<Instruction>(stripOffsets(Operand))) ||
          (isa<PHINode>(User) && Plan.Targets.contains(User->getParent())))
        continue;
      std::unique_ptr<SSAUpdater> &Address = Addresses[Operand];
      if (!Address) {
        Address = std::make_unique<SSAUpdater>();
        Address->Initialize(Operand->getType(), Operand->getName());
        for (BasicBlock *Target : Plan.Targets) {
          PHINode *Phi =
              PHINode::Create(Operand->getType(), 2, "", Target->begin());
          for (BasicBlock *From : predecessors(Target))
            Phi->addIncoming(Operand, From);
          Address->AddAvailableValue(Target, Phi);
        }
      }
      Address->RewriteUseAfterInsertions(Operand);
    }
}

} // namespace

void countInFlight(IRBuilderBase &B, int By) {
  constexpr uint64_t CountOffset = 8;
  Value *Globals = callRuntime(B, "__cxa_get_globals", B.getPtrTy(), {});
  Field Count{CountOffset, B.getInt32Ty()};
  Count.store(B, Globals,
              B.CreateAdd(Count.load(B, Globals), B.getInt32(uint32_t(By))));
}

Function *rethrower(Module &M) {
  constexpr const char *Name = "heddle.rethrow";
  if (Function *Known = M.getFunction(Name))
    return Known;
  IRBuilder<> B(M.getContext());
  Function *F =
      Function::Create(FunctionType::get(B.getVoidTy(), B.getPtrTy(), false),
                       GlobalValue::InternalLinkage, Name, M);
  for (auto Kind : {Attribute::NoReturn, Attribute::Cold, Attribute::NoInline})
    F->addFnAttr(Kind);
  F->setUWTableKind(UWTableKind::Default);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "entry", F));
  countInFlight(B, 1);
  B.CreateCall(M.getOrInsertFunction("_Unwind_RaiseException", B.getInt32Ty(),
                                     B.getPtrTy()),
               F->getArg(0));
  // It returns if there is no handler.
  callRuntime(B, "__cxa_begin_catch", B.getPtrTy(), F->getArg(0));
  callRuntime(B, "_ZSt9terminatev", B.getVoidTy(), {});
  B.CreateUnreachable();
  return F;
}

void addLandingPad(BasicBlock &BB) {
  Function &F = *BB.getParent();
  IRBuilder<> B(&BB);
  F.setPersonalityFn(cast<Constant>(
      F.getParent()
          ->getOrInsertFunction(CxxPersonality,
                                FunctionType::get(B.getInt32Ty(), true))
          .getCallee()));
  B.CreateLandingPad(StructType::get(B.getPtrTy(), B.getInt32Ty()), 1)
      ->addClause(ConstantPointerNull::get(B.getPtrTy()));
}

FailureExits::FailureExits(const FailurePlan &Plan, RegionContext &Context,
                           LLVMContext &C)
    : Plan(Plan) {
  Result =
      Context.add(ArrayType::get(Type::getInt8Ty(C), sizeof(heddle_failure)));
  holdBack(Plan);
  passKeptThroughPhis(Plan);
}

void FailureExits::addStandIns(Outliner &Copy) {
  // One target may lead to another, but its stand-in leads nowhere.
  auto IsInside = [&](BasicBlock *From) {
    return Copy.copyOf(From) && !Plan.Targets.contains(From);
  };
  for (BasicBlock *Target : Plan.Targets) {
    if (none_of(predecessors(Target), IsInside))
      continue;
    BasicBlock *StandIn = Copy.newBlockFor(Target);
    for (PHINode &Phi : Target->phis()) {
      auto *Own = cast<PHINode>(Copy.copy(Phi, *StandIn));
      Own->removeIncomingValueIf(
          [&](unsigned In) { return !IsInside(Own->getIncomingBlock(In)); },
          /*DeletePHIIfEmpty=*/false);
    }
    if (Target->isEHPad())
      addLandingPad(*StandIn);
    new UnreachableInst(Target->getContext(), StandIn);
  }
}

Instruction *FailureExits::endPiece(BasicBlock &BB, unsigned Number,
                                    Value &Record) {
  IRBuilder<> B(&BB);
  Value *Exception = ConstantPointerNull::get(B.getPtrTy());
  if (LandingPadInst *Pad = BB.getLandingPadInst()) {
    Exception = B.CreateExtractValue(Pad, 0);
    countInFlight(B, -1);
  }
  Value *Where =
      B.CreatePtrAdd(BB.getParent()->getArg(0), B.getInt64(Result.Offset));
  CallInst *Report =
      callRuntime(B, "heddle_fail", B.getVoidTy(),
                  {Where, B.getInt64(Number), &Record, Exception});
  Report->addFnAttr(Attribute::Cold);
  B.CreateRetVoid();
  return Report;
}

SmallVector<Instruction *, 2>
FailureExits::completePiece(Outliner &Copy, Value &Record,
                            RecordLayout &Fields) {
  SmallVector<Instruction *, 2> Reports;
  for (BasicBlock *Target : Plan.Targets) {
    BasicBlock *StandIn = Copy.copyOf(Target);
    if (!StandIn)
      continue;
    StandIn->getTerminator()->eraseFromParent();
    Exit &Own = Exits.emplace_back(Exit{Target, {}});
    IRBuilder<> B(
        Reports.emplace_back(endPiece(*StandIn, Exits.size(), Record)));
    for (PHINode &Phi : Target->phis()) {
      Own.Phis.emplace_back(&Phi, Fields.add(Phi.getType()));
      Own.Phis.back().second.store(B, &Record, Copy.copyOf(&Phi));
    }
  }

  Function &Piece = *Copy.Start->getParent();
  SmallVector<CallInst *, 8> Throwing;
  for (Instruction &I : instructions(Piece))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && Plan.unwinds() && !Call->doesNotThrow())
      Throwing.push_back(Call);
  if (Throwing.empty())
    return Reports;
  BasicBlock *Pad = BasicBlock::Create(Piece.getContext(), "unwind", &Piece);
  addLandingPad(*Pad);
  Exits.push_back({nullptr, {}});
  endPiece(*Pad, Exits.size(), Record);
  for (CallInst *Call : Throwing)
    changeToInvokeAndSplitBasicBlock(Call, Pad);
  return Reports;
}

SmallVector<BasicBlock *, 2> FailureExits::insertRoutes(const Launch &Way) {
  IRBuilder<> B(Way.Call);
  auto Member = [&](size_t Offset, Type *T) {
    return Field{Result.Offset + Offset, T};
  };
  Field Taken = Member(offsetof(heddle_failure, exit), B.getInt64Ty());
  Field Exception = Member(offsetof(heddle_failure, exception), B.getPtrTy());
  Taken.store(B, Way.Record, B.getInt64(0));
  Exception.store(B, Way.Record, ConstantPointerNull::get(B.getPtrTy()));
  SmallVector<BasicBlock *, 2> Routes;
  if (Plan.Undo == HEDDLE_UNDO_ALWAYS || Exits.empty())
    return Routes;

  Function &F = *Way.Done->getParent();
  auto NewBlock = [&](StringRef Name) {
    return BasicBlock::Create(F.getContext(), Name, &F);
  };
  BasicBlock *Test = NewBlock("heddle.test"), *Unwinding = nullptr;
  Way.Call->getParent()->getTerminator()->replaceSuccessorWith(Way.Done, Test);
  B.SetInsertPoint(Test);
  SwitchInst *Choice = B.CreateSwitch(Taken.load(B, Way.Record), Way.Done);
  SwitchInstProfUpdateWrapper Weighted(*Choice);
  Weighted.setSuccessorWeight(0, 1 << 20);
  for (auto [Index, Each] : enumerate(Exits)) {
    BasicBlock *From =
        Each.Target || !Unwinding ? NewBlock("heddle.failed") : Unwinding;
    Weighted.addCase(B.getInt64(Index + 1), From, 1);
    if (!From->empty())
      continue;
    B.SetInsertPoint(From);
    if (!Each.Target) {
      B.CreateCall(rethrower(*F.getParent()), Exception.load(B, Way.Record));
      B.CreateUnreachable();
      Unwinding = From;
      continue;
    }
    Value *Record = Member(offsetof(heddle_failure, values), B.getPtrTy())
                        .load(B, Way.Record);
    for (auto [Phi, Noted] : Each.Phis)
      Phi->addIncoming(Noted.load(B, Record), From);
    Routes.push_back(From);
    if (!Each.Target->isEHPad()) {
      B.CreateBr(Each.Target);
      continue;
    }
    BasicBlock *Never = NewBlock("heddle.never");
    B.CreateInvoke(rethrower(*F.getParent()), Never, Each.Target,
                   Exception.load(B, Way.Record));
    new UnreachableInst(F.getContext(), Never);
  }
  return Routes;
}

} // namespace heddle
