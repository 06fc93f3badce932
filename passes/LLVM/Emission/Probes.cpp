#include "Probes.h"
#include "Runtime.h"
#include "heddle/LLVM/Planning/Places.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace heddle {

Probes::Probes(Planner &Module) {
  for (const auto &[F, Plan] : Module.Plans)
    for (const Place &Each : placesOf(Plan, Module))
      if (Each.In && !Each.Outs.empty())
        All.push_back({Labels(*F, Each.At, Each.Key).contents(F->getContext()),
                       Each.In,
                       {Each.Outs.begin(), Each.Outs.end()}});
}

// The timer lies in memory, because regions add ways round the probe's start.
void Probes::insert() {
  for (const Probe &Each : All) {
    auto *In = cast_if_present<Instruction>(static_cast<Value *>(Each.In));
    if (!In)
      continue;
    Function &F = *In->getFunction();
    Module &M = *F.getParent();
    forgetEffects(F);
    IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().begin());
    auto Global = [&](Constant *Contents, bool IsConstant) {
      return new GlobalVariable(M, Contents->getType(), IsConstant,
                                GlobalValue::PrivateLinkage, Contents,
                                "heddle.probe");
    };
    Value *Record = Global(
        ConstantStruct::getAnon({Global(Each.Name, /*IsConstant=*/true),
                                 ConstantPointerNull::get(B.getPtrTy())}),
        /*IsConstant=*/false);
    Type *Words =
        ArrayType::get(B.getInt64Ty(), sizeof(heddle_timer) / sizeof(int64_t));
    Value *Timer = B.CreateAlloca(Words, nullptr, "heddle.timer");
    B.CreateStore(B.getInt64(0), Timer);
    auto Call = [&](StringRef Name, Instruction *Before) {
      B.SetInsertPoint(Before);
      callRuntime(B, Name, B.getVoidTy(), {Record, Timer});
    };
    Call("heddle_probe_start", In);
    for (Value *Out : Each.Outs)
      if (Out && cast<Instruction>(Out)->getFunction() == &F)
        Call("heddle_probe_stop", cast<Instruction>(Out));
  }
}

} // namespace heddle
