#include "Stager.h"
#include "StageSlices.h"
#include "heddle/LLVM/Analysis/Barriers.h"
#include "heddle/LLVM/Analysis/Speculation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle {

namespace {
constexpr unsigned MaxAttempts = 6;
/// To write a value to a tape, and to read it on another core.
constexpr double TapeCycles = 1.5;

/// The values that each make the branch leave, if they have the given truth.
void collectParts(Value *Condition, bool Truth, SmallVectorImpl<Value *> &Out) {
  Value *A = nullptr, *B = nullptr;
  Out.push_back(Condition);
  if (Out.size() < 8 &&
      (Truth ? match(Condition, m_LogicalOr(m_Value(A), m_Value(B)))
             : match(Condition, m_LogicalAnd(m_Value(A), m_Value(B))))) {
    collectParts(A, Truth, Out);
    collectParts(B, Truth, Out);
  }
}

SmallVector<Value *, 4> partsOf(const LoopExit &Exit, const Scope &Where) {
  SmallVector<Value *, 4> Parts;
  if (auto *Branch = dyn_cast<BranchInst>(Exit.At))
    collectParts(Branch->getCondition(), Branch->getSuccessor(0) == Exit.To,
                 Parts);
  erase_if(Parts, [&](Value *V) { return !Where.contains(V); });
  return Parts;
}

/// Whether the first stage may hand its allocations on to later iterations. A
/// second run of it would hand on others, or free them twice.
bool carriesOwnMemory(const LoopSteps &Loop, const StagePlan &Plan) {
  bool Carries = false, Allocates = false;
  for (auto [I, Does, Owner] : zip(Plan.Code, Loop.Steps, Plan.Owners)) {
    if (Owner != Ahead)
      continue;
    Carries |= isa<PHINode>(I) && I->getType()->isPointerTy() &&
               I->getParent() == Loop.Where.loop()->getHeader() &&
               !Plan.Inductions.contains(cast<PHINode>(I));
    Allocates |= isNoAliasCall(I) || isDeallocation(*I) ||
                 (isa<CallBase>(I) && I->getType()->isPointerTy() &&
                  I->mayWriteToMemory()) ||
                 any_of(Does.Private, [](const Access &A) {
                   return A.Writes && !isa<AllocaInst>(A.Object);
                 });
  }
  return Carries && Allocates;
}
} // namespace

void Stager::findExits() {
  constexpr unsigned Soft = NeverHappens | LibraryThrow | LibraryCheck | Abort;
  const FailurePaths &Failures = Where.View.Failures;
  for (auto [I, Does] : zip(Where.code(), Loop.Steps)) {
    auto *Call = dyn_cast<CallBase>(I);
    if (Call && !Call->doesNotThrow() && (Does.Fails & ~Abort))
      Exits.push_back(
          {I,
           isa<InvokeInst>(I) ? cast<InvokeInst>(I)->getUnwindDest() : nullptr,
           true});
    if (Call || !I->isTerminator())
      continue;
    SmallSetVector<BasicBlock *, 2> Targets(from_range, successors(I));
    for (BasicBlock *To : Targets)
      if (!Where.loop()->contains(To))
        Exits.push_back({I, To,
                         Failures.isFailureEdge(I->getParent(), To) &&
                             !(Failures.waysOf(I->getParent(), To) & ~Soft)});
  }
}

std::vector<StageName> Stager::divide() {
  StageGraph Graph(Loop);
  Memory.constrain(Graph, Choices);
  constrainPrivate(Loop, Exits, Graph);
  SmallVector<Value *, 8> Wanted, Welcome;
  for (auto [I, Does] : zip(Where.code(), Loop.Steps))
    if (Does.Channels & InputChannel)
      Wanted.push_back(I);
  for (const LoopExit &Exit : Exits) {
    if (!Exit.IsSoft)
      append_range(Wanted, partsOf(Exit, Where));
    (Exit.IsSoft ? Welcome : Wanted).push_back(Exit.At);
  }
  // What an inner loop ends with is less to pass on than each of its values.
  const LoopInfo &LI = Where.View.LI;
  for (Instruction *I : Where.code())
    if (auto *Phi = dyn_cast<PHINode>(I);
        Phi && any_of(Phi->blocks(), [&](const BasicBlock *From) {
          return LI.getLoopDepth(From) > LI.getLoopDepth(I->getParent());
        }))
      Welcome.push_back(Phi);
  return Graph.divide(Wanted, Welcome);
}

double Stager::cyclesIn(ArrayRef<StageName> Owners, StageName Stage) const {
  double Sum = 0;
  for (auto [Owner, Does] : zip(Owners, Loop.Steps))
    Sum += Owner == Stage ? Does.Cycles : 0;
  return Sum;
}

/// On the low side: estimates count rare paths too, such as a generator's
/// refill.
double Stager::serialCycles() const {
  double Serial = 0;
  for (auto [I, Does, Owner] : zip(Plan->Code, Loop.Steps, Plan->Owners)) {
    const auto *Call = dyn_cast<CallBase>(I);
    const Function *Callee = Call ? knownCallee(*Call) : nullptr;
    bool MayBeRare =
        (Callee && Callee->size() > 1) ||
        !Where.View.DT.dominates(I->getParent(), Where.loop()->getLoopLatch());
    if (Owner != Middle)
      Serial += Callee && Does.Guessed
                    ? std::min(Does.Cycles, LeastCycles)
                    : Does.Cycles / (MayBeRare && !Does.Channels ? 16 : 1) /
                          (Does.Guessed ? 8 : 1);
  }
  return Serial;
}

/// Where costs are guessed, the runtime has the last word.
bool Stager::pays() const {
  double Shared = 0, Passing = 0, Serial = serialCycles();
  bool Guessed = false;
  // Index arithmetic is left to the middle stage, which may have no use for it.
  const BitVector &Runs = Plan->Slices[Middle].Runs;
  for (auto [Position, Owner, Does] : enumerate(Plan->Owners, Loop.Steps))
    if (Owner == Middle && (Runs.empty() || Runs[Position])) {
      Shared += Does.Cycles;
      Guessed |= Does.Guessed;
    }
  if (Force)
    return Shared >= LeastSearchCycles && Shared >= Serial / 16;
  for (const StageSlice &Slice : Plan->Slices)
    for (unsigned Position : Slice.Receives.set_bits())
      Passing +=
          TapeCycles * Reader.timesOf(Plan->Code[Position]->getParent()).first;
  if (Shared < 2 * LeastCycles && !Guessed &&
      Shared <
          2 * (cyclesIn(Plan->Owners, Ahead) + cyclesIn(Plan->Owners, Finish)))
    return false;
  if (IsLoose)
    return Shared >= std::max(LeastFixedCycles, 4 * (Serial + Passing));
  bool Searches =
      Passing == 0 && any_of(Plan->Exits, [&](const LoopExit &Exit) {
        return !Exit.IsSoft && Plan->ownerOf(Exit.At) != Ahead;
      });
  return Shared >= (Searches ? LeastSearchCycles : LeastCycles) &&
         Shared >= 3 * Passing && Shared >= Serial / 2;
}

/// Names what holds the heaviest step back.
Refusal Stager::explain() const {
  SmallVector<unsigned> ByWeight = heaviestFirst(Loop);
  for (unsigned Position : ArrayRef(ByWeight).take_front(8)) {
    Instruction &I = *Plan->Code[Position];
    if (Plan->Owners[Position] == Middle)
      continue;
    if (const Relation *R = Memory.carriedBy(I))
      return conflictBetween(*R->A, *R->B, "in another iteration");
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && knownCallee(*Call) && Loop.Steps[Position].Channels)
      return {"SerialPart",
              "'" + sourceName(*knownCallee(*Call)) + "'" + placeOf(I) +
                  " holds both the serial part and the work",
              "do the work in a function of its own"};
  }
  return {"SerialPart", "too little of its work is free of the serial part"};
}

std::optional<Refusal> Stager::placeExits() {
  const IterationFlow &Flow = Loop.Flow;
  bool Speculates = Flags & HEDDLE_PIPELINE_SPECULATIVE, Must = false;
  for (auto [I, Does, Owner] : zip(Plan->Code, Loop.Steps, Plan->Owners)) {
    if (Owner == Finish && (Does.Fails & HeldBack & ~Abort))
      return Refusal{"EarlyExit", "a call may not return" + placeOf(*I)};
    Must |= Owner != Finish && (Does.Fails & HeldBack);
  }
  for (auto [Index, Exit] : enumerate(Exits)) {
    const BasicBlock *BB = Exit.At->getParent();
    const llvm::Loop *Nest = Flow.nestOf(BB);
    StageName Owner = Plan->ownerOf(Exit.At);
    unsigned Position =
        Flow.positionOf(Nest ? &Nest->getHeader()->front() : Exit.At);
    Must |= !Exit.IsSoft && Owner != Ahead;
    Plan->Flags |= Owner == Finish ? HEDDLE_PIPELINE_LEAVES_LATE : 0;
    Plan->Tests.push_back(
        {unsigned(Index), Owner, Position,
         Speculates && (Owner == Middle || (Owner == Ahead && Exit.IsSoft))});
    bool IsPassed = !Nest && all_of(Flow.controllersOf(BB), [&](auto *Fork) {
      return Plan->ownerOf(Fork->getTerminator()) == Ahead;
    });
    for (Value *Part : partsOf(Exit, Where))
      if (!Exit.IsSoft && Owner != Ahead && IsPassed &&
          Plan->ownerOf(Part) == Ahead)
        Plan->Tests.push_back({unsigned(Index), Ahead, Position, false, Part});
  }
  if (!Must || Speculates)
    return std::nullopt;
  Flags |= HEDDLE_PIPELINE_SPECULATIVE | HEDDLE_PIPELINE_UNDOABLE;
  return Refusal{"EarlyExit", "it may leave early"};
}

std::optional<Refusal> Stager::allowUndoing() {
  if (IsLoose)
    return Refusal{"FloatingPointOrder",
                   "its iterations would have to be taken back, and a copy of "
                   "them may round otherwise"};
  Plan->Flags |= HEDDLE_PIPELINE_FILES_ONLY | HEDDLE_PIPELINE_COSTLY;
  if (std::optional<Refusal> Why = Memory.checkReruns(*Plan))
    return Why;
  bool HasEffects = carriesOwnMemory(Loop, *Plan);
  for (auto [Does, Owner] : zip(Loop.Steps, Plan->Owners)) {
    if (Owner != Ahead)
      continue;
    HasEffects |= Does.Channels ||
                  any_of(Does.Shared, [](const Access &A) { return A.Writes; });
    Plan->Flags |= (Does.Channels & RandChannel ? HEDDLE_PIPELINE_RAND : 0) |
                   (Does.Channels & Rand48Channel ? HEDDLE_PIPELINE_RAND48 : 0);
  }
  if (!(Flags & HEDDLE_PIPELINE_SPECULATIVE)) {
    // Only checks keep the first stage's writes within what is restored.
    Flags |= HasEffects ? HEDDLE_PIPELINE_SPECULATIVE : 0;
    return HasEffects ? std::optional(explain()) : std::nullopt;
  }
  if (Where.View.F.hasFnAttribute(Attribute::SanitizeAddress))
    return Refusal{"EarlyExit", "it may leave early, and AddressSanitizer "
                                "would report what is read past that"};
  for (StageName Stage : {Ahead, Middle}) {
    SmallVector<Instruction *, 64> Code;
    for (unsigned Position : Plan->Slices[Stage].Runs.set_bits())
      Code.push_back(Plan->Code[Position]);
    if (std::optional<Refusal> Why =
            findUncheckable(Code, Stage == Ahead, Loop.Callees))
      return Why;
  }
  return Memory.addUndone(*Plan, Needs);
}

/// Before a read that may wait, all earlier output has to be out.
std::optional<Refusal> Stager::placeStreams() {
  for (auto [Read, Does, Owner] : zip(Plan->Code, Loop.Steps, Plan->Owners)) {
    if (Owner != Ahead ||
        none_of(Does.Streams, [](auto &S) { return !S.Writes; }))
      continue;
    bool PrintsBefore = false, IsLast = true, MayHaveLeft = false;
    for (auto [Position, I] : enumerate(Plan->Code)) {
      const Step &Other = Loop.Steps[Position];
      bool Prints = Other.Channels & OutputChannel;
      PrintsBefore |= Prints && Loop.Flow.mayPrecede(*I, *Read);
      if (I != Read && !Loop.Flow.mayPrecede(*Read, *I))
        continue;
      for (StageName Later : {Middle, Finish})
        if (actsAt(*Plan, Later, Position))
          IsLast &= !MayHaveLeft && !Prints && !Other.Fails &&
                    !I->mayReadOrWriteMemory() &&
                    !(Plan->Slices[Later].Receives[Position] &&
                      Plan->Owners[Position] == Ahead);
      MayHaveLeft |= any_of(Exits, [I = I](const LoopExit &Exit) {
        return Exit.At == I && !Exit.IsSoft;
      });
    }
    Plan->Reads[Read] = IsLast;
    if (PrintsBefore && !IsLast)
      Plan->Flags |= HEDDLE_PIPELINE_FILES_ONLY;
  }

  for (auto [I, Does] : zip(Plan->Code, Loop.Steps))
    for (const StreamUse &Stream : Does.Streams) {
      if (!Stream.Handle.isInvariant())
        return Refusal{"Unsupported", "its stream varies" + placeOf(*I)};
      Needs.Relied.insert_range(Stream.Steering);
      // Reads in the last stage are in order, and must not be taken back.
      if ((Stream.Writes || !Plan->Reads.empty()) &&
          none_of(Plan->Streams, [&](const StreamUse &Old) {
            return Old.Handle == Stream.Handle && Old.Kind == Stream.Kind &&
                   Old.Writes == Stream.Writes;
          }))
        Plan->Streams.push_back(Stream);
    }
  return std::nullopt;
}

std::string Stager::summarize() const {
  SmallSetVector<StringRef, 4> Parts;
  for (auto [I, Does, Owner] : zip(Plan->Code, Loop.Steps, Plan->Owners)) {
    const auto *Phi = dyn_cast<PHINode>(I);
    if (Does.Channels & InputChannel)
      Parts.insert("input");
    if (Does.Channels & OutputChannel)
      Parts.insert("output");
    if (Does.Channels & (RandChannel | Rand48Channel))
      Parts.insert("random numbers");
    if (Phi && Phi->getParent() == Where.loop()->getHeader() &&
        !Plan->Inductions.contains(Phi))
      Parts.insert("carried values");
    if (Owner != Middle && !Does.Channels &&
        any_of(Does.Shared, [](const Access &A) { return A.Writes; }))
      Parts.insert("stores");
  }
  std::string Text =
      Parts.empty() ? "" : ", keeping the order of its " + join(Parts, ", ");
  if (Flags & HEDDLE_PIPELINE_SPECULATIVE)
    Text += ", trying iterations ahead of its exit";
  if (!Plan->Claims.empty())
    Text += ", comparing each iteration's addresses at run time";
  return Text;
}

/// A refusal that has changed the flags or the choices asks for another one.
std::optional<Refusal> Stager::attempt(PipelineRegion &R) {
  Plan = std::make_shared<StagePlan>(Where);
  Needs = {Loop.Callees.context().constant(0)};
  Plan->Flags = Flags;
  Plan->Exits = Exits;
  for (const Step &Does : Loop.Steps)
    Plan->SetsErrno.push_back(Does.SetsErrno);
  Plan->DeclaresScopes = any_of(Plan->Code, IsaPred<NoAliasScopeDeclInst>);
  Choices.Pure = Flags & HEDDLE_PIPELINE_UNDOABLE;
  Choices.Claims = true;
  double WithClaims = cyclesIn(divide(), Middle);
  Choices.Claims = false;
  Plan->Owners = divide();
  if ((Choices.Claims = WithClaims > 1.25 * cyclesIn(Plan->Owners, Middle)))
    Plan->Owners = divide();
  if (!pays())
    return explain();

  std::optional<Refusal> Why;
  if ((Why = placeExits()) || (Why = Memory.settle(*Plan, Choices, Needs)) ||
      (Why = findSlices(Loop, *Plan)))
    return Why;
  if (!pays())
    return explain();
  if (!boundTapes(Loop, *Plan, Needs) && !Choices.Pure) {
    Flags |= HEDDLE_PIPELINE_UNDOABLE;
    return explain();
  }
  if ((Why = settleLocals(Loop, *Plan)) ||
      (Why = followMovedObjects(Loop, *Plan)) ||
      (Choices.Pure && (Why = allowUndoing())) || (Why = placeStreams()))
    return Why;
  R.Guard = Known.relyingOn(Needs.Guard, Needs.Relied);
  if (!R.Guard)
    return Refusal{"Budget", "its accesses are too many to compare"};

  for (const StageSlice &Slice : Plan->Slices)
    for (unsigned Position : Slice.Receives.set_bits())
      if (Loop.Flow.nestOf(Plan->Code[Position]->getParent()))
        Plan->Flags |= HEDDLE_PIPELINE_COSTLY;
  for (const Step &Does : Loop.Steps)
    R.StackBytes = std::max(R.StackBytes, Does.StackBytes);
  R.StackBytes = SaturatingAdd(R.StackBytes, frameBytes(Plan->Locals));
  R.FixedShape = IsLoose;
  R.Aliases = Memory.aliases(*Plan);
  Plan->Summary = summarize();
  double Shared = cyclesIn(Plan->Owners, Middle);
  Plan->Share = Shared / (Shared + serialCycles());
  R.Stages = Plan;
  return std::nullopt;
}

std::optional<Refusal> Stager::run(std::optional<PipelineRegion> &Result) {
  IsLoose = any_of(Where.code(), [](auto *I) { return hasLooseRounding(*I); });
  findExits();
  for (unsigned Attempt = 1;; ++Attempt) {
    auto Before = std::pair(Flags, Choices.Pinned.size());
    PipelineRegion R;
    std::optional<Refusal> Why = attempt(R);
    if (!Why)
      Result = std::move(R);
    WantsCallers = Why && Why->Kind == "Alias";
    if (!Why || Attempt == MaxAttempts ||
        Before == std::pair(Flags, Choices.Pinned.size()))
      return Why;
  }
}

} // namespace heddle
