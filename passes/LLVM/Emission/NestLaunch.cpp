#include "NestLaunch.h"
#include "Tiles/TileWriter.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/Mem2Reg.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;
using namespace heddle::nests;

namespace heddle {

namespace {
/// A part with less than this share of the time is not worth vectorizing.
constexpr double LightShare = 0.002;

class PartWriter {
public:
  PartWriter(const NestRegion &R, TileInputs &Inputs,
             FunctionAnalysisManager &FAM)
      : R(R), Inputs(Inputs), FAM(FAM) {}

  /// A heddle_part_code.
  Constant *write(const Part &P);

private:
  Constant *function(const Twine &Suffix, bool HasKernel,
                     function_ref<void(TileWriter &)> Body);
  void writeShortcuts(TileWriter &W, const Part &P) const;

  const NestRegion &R;
  TileInputs &Inputs;
  FunctionAnalysisManager &FAM;
};

Constant *PartWriter::function(const Twine &Suffix, bool HasKernel,
                               function_ref<void(TileWriter &)> Body) {
  IRBuilder<> B(R.Entry->getContext());
  Function &F = *createHelper(
      *R.Entry->getParent(), ".heddle." + Twine(R.Number) + Suffix,
      SmallVector<Type *, 4>(4, B.getPtrTy()), B.getInt32Ty());
  // Only kernels gain from the widest vectors: the other loops' are not
  // aligned.
  F.addFnAttr("min-legal-vector-width",
              utostr(HasKernel ? 8 * R.Tiles->For.VectorBytes : 0));
  // The vectorizers think too well of these for rows that are side by side.
  if (F.getParent()->getTargetTriple().isX86())
    F.addFnAttr(
        "target-features",
        join_items(",", "+prefer-no-gather,+prefer-no-scatter",
                   F.getFnAttribute("target-features").getValueAsString()));
  // The back end would otherwise contract or reorder on its own account.
  for (const char *Loose :
       {"unsafe-fp-math", "no-signed-zeros-fp-math", "reciprocal-estimates"})
    F.removeFnAttr(Loose);
  TileWriter W(F, Inputs);
  Body(W);
  moveDebugInfo(F, R.Place);

  // No pass between here and the vectorizer would do these.
  FunctionPassManager Passes;
  Passes.addPass(PromotePass());
  Passes.addPass(EarlyCSEPass());
  Passes.addPass(SimplifyCFGPass());
  Passes.addPass(createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()),
                                                 /*UseMemorySSA=*/true));
  Passes.run(F, FAM);
  return &F;
}

void PartWriter::writeShortcuts(TileWriter &W, const Part &P) const {
  const Sets &Space = R.Tiles->Model.Space;
  IRBuilder<> &B = W.B;
  Value *Halved = B.getInt32(0), *Points = ConstantFP::get(B.getDoubleTy(), 1);
  for (unsigned Axis = 0; Axis < P.Band.size(); ++Axis) {
    Expr Length =
        Space.box(Sets::Last, Axis) - Space.box(Sets::First, Axis) + 1;
    Points =
        B.CreateFMul(Points, B.CreateSIToFP(W.number(Length), B.getDoubleTy()));
  }
  constexpr uint32_t Refused = 1 << HEDDLE_MAX_AXES;
  for (const Shortcut &Quick : P.Shortcuts) {
    Value *Own = B.getInt32(0);
    for (const Shortcut::Obstacle &Each : Quick.Obstacles) {
      Value *Holds = B.getTrue();
      for (Expr Fact : Each.Holds)
        Holds = B.CreateAnd(W.holds(Fact), Holds);
      Value *Axes = B.getInt32(Refused);
      for (auto [InVain, Some] : Each.Ways)
        Axes = B.CreateOr(
            B.CreateSelect(W.holds(InVain), B.getInt32(0), B.getInt32(Some)),
            Axes);
      Own = B.CreateOr(B.CreateSelect(Holds, Axes, B.getInt32(0)), Own);
    }
    Value *IsSmall = B.CreateFCmpOLT(
        Points, ConstantFP::get(B.getDoubleTy(), Quick.LeastPoints));
    Halved =
        B.CreateOr(B.CreateSelect(IsSmall, B.getInt32(Refused), Own), Halved);
    W.branch(B.CreateIsNull(Own), [&] {
      if (Quick.Blocked)
        writeKernel(W, *Quick.Blocked);
      else
        writeLoops(W, Quick.Loops, /*IsLight=*/false);
      B.CreateRet(B.getInt32(0));
      B.SetInsertPoint(BasicBlock::Create(B.getContext(), "",
                                          B.GetInsertBlock()->getParent()));
    });
  }
  B.CreateRet(Halved);
}

Constant *PartWriter::write(const Part &P) {
  Constant *Quick =
      ConstantPointerNull::get(PointerType::getUnqual(R.Entry->getContext()));
  Constant *General = Quick;
  if (!P.Shortcuts.empty())
    Quick =
        function(".quick",
                 any_of(P.Shortcuts,
                        [](auto &Each) { return Each.Blocked.has_value(); }),
                 [&](TileWriter &W) { writeShortcuts(W, P); });
  if (P.NeedsGeneral)
    General = function(".tile", /*HasKernel=*/false, [&](TileWriter &W) {
      writeLoops(W, P.General,
                 P.WarmCycles < LightShare * Inputs.Plan.Tiled.Warm);
      W.B.CreateRet(W.B.getInt32(0));
    });
  return ConstantStruct::getAnon({Quick, General});
}

void addLimits(const Part &P, const Sets &Space, RegionContext &Context,
               std::vector<heddle_limit> &Limits) {
  for (const Constraints &Piece : P.Limits)
    for (auto [Number, Fact] : enumerate(Piece)) {
      heddle_limit &New = Limits.emplace_back();
      Expr Rest = Fact;
      for (unsigned Axis = 0; Axis < P.Band.size(); ++Axis) {
        auto [Factor, Others] = Rest.split(Space.twin(Axis));
        New.factors[Axis] = int32_t(Factor.constantTerm());
        Rest = Others;
      }
      New.constant = Context.node(Rest);
      New.starts_piece = Number == 0;
    }
}
} // namespace

NestLaunch::NestLaunch(const NestRegion &R, const Options &Chosen,
                       FunctionAnalysisManager &FAM)
    : R(R), Context(R.Entry->getDataLayout()),
      Tables(*R.Entry->getParent(), R, Chosen, Context),
      In(R.Entry->getTerminator()) {
  const Nest &Model = R.Tiles->Model;
  TileInputs Inputs{Model, R.Tiles->Plan, Context};
  std::vector<heddle_phase> Phases;
  std::vector<heddle_part> Parts;
  std::vector<heddle_limit> Limits;
  std::vector<heddle_phase_wait> Waits;
  SmallVector<Constant *, 8> Code;
  for (const Phase &Each : Inputs.Plan.Phases) {
    Phases.push_back({uint32_t(Parts.size()), uint32_t(Each.Parts.size()),
                      uint32_t(Waits.size()), uint32_t(Each.Waits.size()),
                      Each.AxisCount, Each.Spread, Each.IsWavefront});
    append_range(Waits, Each.Waits);
    for (const Part &P : Each.Parts) {
      heddle_part New{{}, uint32_t(P.Band.size()), uint32_t(Limits.size()), 0};
      for (auto [Size, Own] : zip(New.axes, P.Band))
        Size = Own.Size;
      addLimits(P, Model.Space, Context, Limits);
      New.limit_count = Limits.size() - New.first_limit;
      Parts.push_back(New);
      Code.push_back(PartWriter(R, Inputs, FAM).write(P));
    }
  }
  std::vector<heddle_array> Arrays;
  Arrays.reserve(Inputs.Plan.Buffers.size());
  for (const Tiling::Buffer &Each : Inputs.Plan.Buffers)
    Arrays.push_back({Context.node(Each.Bytes), Each.Private});
  std::vector<uint32_t> Parameters;
  for (const Atom *Each : Inputs.Parameters)
    Parameters.push_back(Context.node(Model.Space.Context.of(Each)));
  for (auto [Result, Slot] : Inputs.Results)
    Results.emplace_back(Result->Value, Slot);

  Tail.Flags = R.Tiles->For.Tiny ? HEDDLE_REGION_FORCED_AT_FIRST : 0;
  Tail.Fields = {Tables.table(Phases, "phases"),
                 Tables.table(Parts, "parts"),
                 Tables.global(ConstantStruct::getAnon(Code), "code"),
                 Tables.table(Limits, "limits"),
                 Tables.table(Waits, "waits"),
                 Tables.table(Arrays, "arrays"),
                 Tables.table(Parameters, "parameters")};
  for (uint32_t Word :
       {uint32_t(Phases.size()), uint32_t(Limits.size()),
        uint32_t(Arrays.size()), uint32_t(Parameters.size()),
        Context.node(R.Suits), Context.node(Model.DataBytes),
        Context.node(R.Cycles), R.CacheBytes,
        R.IsSoleParallel ? uint32_t(HEDDLE_NEST_SOLE_PARALLEL) : 0})
    Tail.Fields.push_back(
        ConstantInt::get(Type::getInt32Ty(In->getContext()), Word));
}

void NestLaunch::insert(Outliner *Copy) {
  auto Own = [&](Value *V) { return Copy ? Copy->get(V) : V; };
  auto &Exit = cast<BasicBlock>(*Own(R.Exit));
  // An empty block, which no other region claims.
  BasicBlock *Join =
      Exit.splitBasicBlock(Exit.getFirstNonPHIIt(), "heddle.tiled");
  Join->splitBasicBlock(Join->begin());
  Way =
      Tables.insertLaunch(cast<Instruction>(*Own(In)), "heddle_run_nest", Own);
  Tables.describe(Way, Tail);
  BranchInst::Create(Join, Way.Done);
  Originals.clear();
  for (Value *Result : make_first_range(Results))
    Originals.emplace_back(Own(Result));
}

void NestLaunch::mergeResults() {
  IRBuilder<> B(Way.Done->getTerminator());
  for (auto [Tracked, Slot] : zip(Originals, make_second_range(Results))) {
    auto &Result = cast<Instruction>(*Tracked);
    SSAUpdater Either;
    Either.Initialize(Result.getType(), Result.getName());
    Either.AddAvailableValue(Result.getParent(), &Result);
    Value *Load = Slot.load(B, Way.Record);
    Either.AddAvailableValue(Way.Done, Load);
    for (Use *U : to_vector(make_pointer_range(Result.uses())))
      if (auto *User = cast<Instruction>(U->getUser());
          isa<PHINode>(User) || User->getParent() != Result.getParent())
        Either.RewriteUse(*U);
    RecursivelyDeleteTriviallyDeadInstructions(Load);
  }
}

} // namespace heddle
