#include "PipelineLaunch.h"
#include "FailureExits.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace heddle {

PipelineLaunch::PipelineLaunch(const PipelineRegion &R, const Options &Chosen)
    : R(R), Plan(*R.Stages), In(R.TheLoop->getLoopPreheader()->getTerminator()),
      Context(In->getDataLayout()),
      Tables(*In->getFunction(), R, Chosen, Context) {
  addFields();
  describe();
  for (Instruction *I : Plan.Code)
    if (I->isLifetimeStartOrEnd() &&
        !is_contained(Plan.Locals, I->getOperand(0)))
      Context.Unmarked.insert(I->getOperand(0));
}

void PipelineLaunch::addFields() {
  StateOffset = Context.bytes();
  for (StageName Stage : {Ahead, Finish}) {
    for (PHINode &Phi : R.TheLoop->getHeader()->phis())
      if (Plan.ownerOf(&Phi) == Stage)
        Fields.State[&Phi] = Context.add(Phi.getType());
    if (Stage == Ahead)
      StateBytes = Context.bytes() - StateOffset;
  }
  Fields.Exception = Context.add(PointerType::getUnqual(In->getContext()));
  ExitOffset = Context.bytes();
  for (const LoopExit &Way : Plan.Exits) {
    Exit &Own = Exits.emplace_back(Exit{Way.To, isa<CallBase>(Way.At), {}});
    if (!Way.To)
      continue;
    for (PHINode &Phi : Way.To->phis()) {
      Value *V = Own.Incoming[&Phi] =
          Phi.getIncomingValueForBlock(Way.At->getParent());
      if (isa<Instruction>(V) && R.TheLoop->contains(cast<Instruction>(V)) &&
          !Fields.Results.contains(V))
        Fields.Results[V] = Context.add(V->getType());
    }
  }
  ExitBytes = Context.bytes() - ExitOffset;
}

void PipelineLaunch::describe() {
  IRBuilder<> B(In->getContext());
  auto NodeOrNone = [&](Expr E) {
    return B.getInt32(Context.node(E ? E : R.Guard.context().constant(-1)));
  };
  std::vector<heddle_area> Areas;
  Areas.reserve(Plan.Areas.size());
  for (const StageArea &A : Plan.Areas)
    Areas.push_back({Context.node(A.Base), Context.node(A.Begin - A.Base),
                     Context.node(A.End - A.Base), A.Alignment,
                     uint16_t(A.Kind), uint16_t(A.Flags)});
  std::vector<heddle_stream> Streams;
  Streams.reserve(Plan.Streams.size());
  for (const StreamUse &S : Plan.Streams)
    Streams.push_back({Context.node(S.Handle), uint16_t(S.Kind), S.Writes});
  SmallVector<Constant *, 4> Sizes;
  for (Expr Bytes : Plan.TapeBytes)
    Sizes.push_back(NodeOrNone(Bytes));
  Sizes.push_back(NodeOrNone(Plan.Iterations));

  size_t FirstClaimNode = Context.Nodes.size();
  for (const Atom *Input : make_first_range(Plan.ClaimInputs))
    Fields.ClaimInputs.push_back(Context.bind(*Input, B.getInt64Ty()));
  std::vector<heddle_claim> Claims;
  Claims.reserve(Plan.Claims.size());
  for (const StageClaim &C : Plan.Claims)
    Claims.push_back({Context.node(C.Begin), Context.node(C.End), C.Rivals});

  auto Outline = [&](bool IsNeeded, std::optional<StageName> Stage) {
    return IsNeeded ? cast<Constant>(outlineStage(R, Stage, Context, Fields))
                    : ConstantPointerNull::get(B.getPtrTy());
  };
  const StageSlice &Last = Plan.Slices[Finish];
  bool Finishes = Last.Runs.any() || Last.Receives.any() ||
                  any_of(Plan.Tests, [](const ExitTest &Test) {
                    return Test.Stage != Ahead && !Test.Abandons;
                  });
  Tail = {Plan.HasInner ? HEDDLE_REGION_HAS_INNER : 0U,
          {Outline(true, Ahead), Outline(true, Middle),
           Outline(Finishes, Finish), Outline(!R.FixedShape, std::nullopt),
           Tables.table(Areas, "areas"), Tables.table(Streams, "streams"),
           Tables.table(Claims, "claims")}};
  for (size_t Number :
       {Areas.size(), Streams.size(), Claims.size(), FirstClaimNode})
    Tail.Fields.push_back(B.getInt32(Number));
  append_range(Tail.Fields, Sizes);
  for (uint64_t Number :
       {StateOffset, StateBytes, uint64_t(Plan.Flags), ExitOffset, ExitBytes})
    Tail.Fields.push_back(B.getInt32(Number));
}

BasicBlock *PipelineLaunch::routeTo(const Exit &Way, Value *Record) {
  Function &F = *In->getFunction();
  BasicBlock *Route = BasicBlock::Create(F.getContext(), "heddle.left", &F);
  IRBuilder<> B(Route);
  B.SetCurrentDebugLocation(R.Place ? R.Place : In->getDebugLoc());
  if (!B.getCurrentDebugLocation() && F.getSubprogram())
    B.SetCurrentDebugLocation(
        DILocation::get(F.getContext(), 0, 0, F.getSubprogram()));
  if (Way.To)
    for (PHINode &Phi : Way.To->phis()) {
      // Another region's phi has one value for all of the program's own edges.
      Value *V = Way.Incoming.lookup(&Phi);
      auto Result = Fields.Results.find(V);
      Phi.addIncoming(!V ? Phi.getIncomingValue(0)
                      : Result == Fields.Results.end()
                          ? V
                          : Result->second.load(B, Record),
                      Route);
    }
  if (!Way.Throws) {
    B.CreateBr(Way.To);
    return Route;
  }
  Function *Rethrow = rethrower(*F.getParent());
  Value *Exception = Fields.Exception.load(B, Record);
  if (Way.To) {
    BasicBlock *Never = BasicBlock::Create(F.getContext(), "", &F);
    B.CreateInvoke(Rethrow, Never, Way.To, Exception);
    B.SetInsertPoint(Never);
  } else {
    B.CreateCall(Rethrow, Exception);
  }
  B.CreateUnreachable();
  return Route;
}

void PipelineLaunch::insert() {
  Launch Way = Tables.insertLaunch(*In, "heddle_run_pipeline");
  Tables.describe(Way, Tail);
  BasicBlock *Called = Way.Call->getParent();
  IRBuilder<> Before(Way.Call), After(Called->getTerminator());
  for (auto [Phi, Where] : Fields.State) {
    Value *First = Phi->getIncomingValueForBlock(In->getParent());
    Where.store(Before, Way.Record, First);
    PHINode *Resumed =
        PHINode::Create(Phi->getType(), 2, Phi->getName(), Way.Serial->begin());
    for (BasicBlock *From : predecessors(Way.Serial))
      Resumed->addIncoming(
          From == Called ? Where.load(After, Way.Record) : First, From);
    Phi->setIncomingValueForBlock(In->getParent(), Resumed);
  }
  IRBuilder<> B(Way.Done);
  SwitchInst *Choice = B.CreateSwitch(Way.Call, routeTo(Exits[0], Way.Record));
  for (size_t Index = 1; Index < Exits.size(); ++Index)
    Choice->addCase(B.getInt32(Index + 1), routeTo(Exits[Index], Way.Record));
  Context.eraseLifetimeMarkers();
}

} // namespace heddle
