#include "heddle/LLVM/Analysis/Steps.h"
#include "heddle/LLVM/Analysis/Barriers.h"
#include "heddle/LLVM/Analysis/CostModel.h"
#include "heddle/LLVM/Analysis/Provenance.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxCalleeInstructions = 2000, MaxCalleeAccesses = 64;
constexpr unsigned MaxCalleeDepth = 6;
constexpr double MostTrips = 1e6;

bool isStandardStream(const Value *Object) {
  StringRef Name = Object->getName();
  return isa<GlobalVariable>(Object) &&
         (Name == "stdin" || Name == "stdout" || Name == "stderr");
}

/// The locale's character tables, or the pointer to one.
bool isCharacterTable(Value *Object) {
  if (auto *Load = dyn_cast<LoadInst>(Object))
    Object = Load->getPointerOperand();
  auto *Call = dyn_cast<CallBase>(Object);
  return Call && Call->getCalledOperand()->getName().starts_with("__ctype_");
}

bool isFixed(const Access &A) {
  const auto *Global = dyn_cast<GlobalVariable>(A.Object);
  return !A.Writes &&
         ((Global && Global->isConstant() && !A.Surprise) ||
          isStandardStream(A.Object) || isCharacterTable(A.Object));
}

Access vague(const Access &A, Value *Object) {
  Access Result;
  Result.Inst = A.Inst;
  Result.Site = A.Site;
  Result.Object = Object;
  Result.Reads = A.Reads;
  Result.Writes = A.Writes;
  return Result;
}

/// Whether it aborts in any other way than by `exit` for lack of memory.
bool mayAssert(Function &Root, Summaries &Callees) {
  SmallSetVector<Function *, 8> Seen;
  Seen.insert(&Root);
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    const FailurePaths &Failures = Callees.view(*Seen[Next]).Failures;
    for (const BasicBlock &BB : *Seen[Next])
      for (const Instruction &I : BB) {
        const auto *Call = dyn_cast<CallBase>(&I);
        Function *Callee = Call ? knownCallee(*Call) : nullptr;
        if (Callee && (Failures.isHeldBack(&BB)
                           ? Call->doesNotReturn()
                           : Callees.of(*Callee).Does.Aborts != nullptr))
          Seen.insert(Callee);
        else if (Call && Call->doesNotReturn() && !libraryThrowWays(*Call) &&
                 !Call->getCalledOperand()->getName().ends_with("exit"))
          return true;
      }
  }
  return false;
}

bool hasSerialPart(Function &F, Summaries &Callees) {
  const Effects &Does = Callees.of(F).Does;
  return Does.Barrier || Does.Prints;
}

Refusal continuedTokens(const CallBase &Call) {
  return {"HiddenState",
          "'strtok' may go on with an earlier string" + placeOf(Call)};
}
} // namespace

bool isRenewed(const Value *Object, const Scope &Where) {
  const auto *Local = dyn_cast<AllocaInst>(Object);
  if (!Where.loop() || !Local || !Local->isStaticAlloca())
    return false;
  auto Users = usersThroughOffsets(*Local);
  erase_if(Users, [&](const Instruction *I) { return !Where.contains(I); });
  return any_of(Users, [&](const Instruction *Start) {
    const auto *Marker = dyn_cast<IntrinsicInst>(Start);
    return Marker && Marker->getIntrinsicID() == Intrinsic::lifetime_start &&
           all_of(Users, [&](const Instruction *I) {
             return I == Start || Where.View.DT.dominates(Start, I);
           });
  });
}

bool isDeallocation(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  StringRef Name = Call ? Call->getCalledOperand()->getName() : "";
  return (Name == "free" || Name.starts_with("_ZdlPv") ||
          Name.starts_with("_ZdaPv")) &&
         !knownCallee(*Call);
}

std::optional<Refusal> SerialCallees::obstacle(Instruction &I,
                                               const SerialPointers &Pointers) {
  auto *Call = dyn_cast<CallBase>(&I);
  if (Call && (serialCall(*Call) || Pointers.channelsOfInline(I)))
    return std::nullopt;
  if (Callees.isRecursiveCall(I))
    return Refusal{"Recursion", "it calls the function that it is in"};
  if (Function *Callee = Call ? knownCallee(*Call) : nullptr)
    return hasSerialPart(*Callee, Callees) ? of(*Callee).Refused : std::nullopt;
  if (Call && libraryModel(*Call))
    return std::nullopt;
  return ownEffects(I).Barrier;
}

const Step &SerialCallees::of(Function &F) {
  if (!Known.contains(&F)) {
    Known[&F] = std::make_unique<Step>();
    Known[&F]->Refused = {"Budget",
                          "'" + sourceName(F) + "' is too large to analyse"};
    if (Depth < MaxCalleeDepth && !Callees.view(F).Irreducible &&
        F.getInstructionCount() <= MaxCalleeInstructions) {
      SaveAndRestore Deeper(Depth, Depth + 1);
      Step Whole = summarize(F);
      if (Whole.Shared.size() <= MaxCalleeAccesses)
        *Known[&F] = std::move(Whole);
    }
  }
  return *Known[&F];
}

Step SerialCallees::summarize(Function &F) {
  const FunctionView &View = Callees.view(F);
  Scope Where(View);
  SerialPointers Pointers(Where);
  auto Usual = make_filter_range(Where.code(), [&](const Instruction *I) {
    return !View.Failures.isHeldBack(I->getParent()) &&
           !isa<LandingPadInst, ResumeInst>(I);
  });
  Step Whole;
  if (View.Failures.catches())
    Whole.Refused = {"Exception", "'" + sourceName(F) + "' handles exceptions"};
  for (Instruction *I : Usual)
    if (Whole.Refused || (Whole.Refused = obstacle(*I, Pointers)))
      return Whole;

  LoadSet None;
  Translator Values(Callees.context(), Where, None);
  StepReader Reader(Where, Pointers, Values, *this, None);
  for (Instruction *I : Usual) {
    Step Part = Reader.read(*I);
    if (Part.Refused)
      return Part;
    for (const Access &A : Part.Shared)
      if (none_of(Whole.Shared, [&](const Access &Old) {
            return Old.Object == A.Object && Old.Writes == A.Writes &&
                   (Old.Inst == A.Inst ||
                    (Old.tag() == A.tag() && !isa<LoadInst>(A.Inst)));
          }))
        Whole.Shared.push_back(vague(A, A.Object));
    append_range(Whole.Streams, Part.Streams);
    Whole.Channels |= Part.Channels;
    Whole.Fails |= Part.Fails;
    Whole.SetsErrno |= Part.SetsErrno;
    Whole.StackBytes = std::max(Whole.StackBytes, Part.StackBytes);
    Whole.Cycles += View.Failures.isCold(I->getParent()) ? 0 : Part.Cycles;
    Whole.Guessed |= Part.Guessed;
  }
  for (auto [From, To] : View.Failures.heldEdges())
    Whole.Fails |= View.Failures.waysOf(From, To) & ~NeverHappens;
  Whole.StackBytes = SaturatingAdd(Whole.StackBytes, frameBytes(Where.code()));
  return Whole;
}

std::pair<double, bool> StepReader::timesOf(const BasicBlock *BB) {
  double Times = 1;
  bool Guessed = false;
  for (const Loop *L = Where.View.LI.getLoopFor(BB); L != Where.loop();
       L = L->getParentLoop()) {
    Expr Count = Values.exactLastIteration(*L) + 1;
    double Most = double(Values.counter(*L)->Range.Hi) + 1;
    Guessed |= !Count.asConstant();
    Times *= std::clamp(
        Count.isInvariant() ? std::abs(typicalValue(Count, TypicalSize))
                            : GuessedTrips,
        Count.asConstant() ? 1 : std::min<double>(Most, GuessedTrips),
        std::min(Most, MostTrips));
  }
  Values.takeSteering();
  return {Times, Guessed};
}

void StepReader::touch(Access A, Value *Pointer, Step &Into) {
  for (const Loop *L = Where.View.LI.getLoopFor(A.Site->getParent());
       A.Address && Where.contains(L); L = L->getParentLoop())
    A.Loops.insert(A.Loops.begin(), Values.counter(*L));
  forEachAtom(expressionsOf(A), [&](const Atom &Part) {
    if (const Loop *L = Values.loopOf(&Part))
      Values.lastIteration(*L);
  });
  SmallVector<Value *, 2> Objects = Where.origins(Pointer);
  for (Value *Object : Objects) {
    A.Object = Object;
    A.Base = Values.signedValue(Object);
    if (Objects.size() > 1 && !A.Base.isInvariant())
      A.Base = {};
    A.Steering.insert_range(Values.takeSteering());
    Into.Shared.push_back(A);
  }
}

void StepReader::readSerialCall(CallBase &Call, const SerialCall &Model,
                                Step &Into) {
  Into.Channels = Model.Channels;
  Into.Cycles = Model.Cycles;
  Into.SetsErrno =
      Model.Cycles > 2 && !(Model.Channels & (RandChannel | Rand48Channel));
  Into.StackBytes = 64 << 10;
  if (Model.Kind == HEDDLE_STREAM_CXX && !Call.doesNotThrow())
    Into.Fails = LibraryThrow;
  Access A;
  A.Inst = A.Site = &Call;
  for (const LibraryModel::Touch &T : Model.Touches) {
    Value *Pointer = Call.getArgOperand(T.Argument);
    A.Size = T.Bytes ? Serial.Callees.context().constant(T.Bytes) : Expr();
    for (unsigned Count : T.Counts)
      A.Size = A.Size * Values.unsignedValue(Call.getArgOperand(Count));
    A.Address = A.Size ? Values.signedValue(Pointer) : Expr();
    A.Size = A.Address ? A.Size : Expr();
    A.Reads = T.Reads;
    A.Writes = T.Writes;
    touch(A, Pointer, Into);
  }
  if (Model.Channels == TokenChannel) {
    A = vague(A, nullptr);
    A.Reads = A.Writes = true;
    if (Value *Text = Pointers.tokenizedBy(Call))
      touch(A, Text, Into);
    else
      Into.Refused = continuedTokens(Call);
  }
  if (Model.Text && !all_of(Model.Touches, [&](auto &T) {
        return isa<AllocaInst>(Call.getArgOperand(T.Argument));
      }))
    Into.Refused = {"Alias",
                    "it reads a line into a string that is not a local "
                    "variable" +
                        placeOf(Call)};
  if (Model.Channels & (InputChannel | OutputChannel)) {
    Expr Handle = Model.Stream ? Values.signedValue(Pointers.streamOf(
                                     Call.getArgOperand(*Model.Stream)))
                               : Serial.Callees.context().constant(0);
    Into.Streams.push_back({Handle, Model.Kind, Model.Channels == OutputChannel,
                            Values.takeSteering()});
  }
}

void StepReader::readSerialCallee(CallBase &Call, const Step &Inside,
                                  Step &Into) {
  Into = Inside;
  Into.Shared.clear();
  for (Access A : Inside.Shared) {
    A.Site = &Call;
    if (const auto *Formal = dyn_cast<Argument>(A.Object)) {
      Value *Actual = Call.getArgOperand(Formal->getArgNo());
      if ((Inside.Channels & TokenChannel) && A.Writes &&
          !Pointers.isNeverNull(Actual, Call))
        Into.Refused = continuedTokens(Call);
      touch(A, Actual, Into);
    } else if (isa<Constant>(A.Object)) {
      touch(A, A.Object, Into);
    } else {
      Into.Shared.push_back(A);
    }
  }
  for (Use &Operand : Call.args())
    if (Call.isByValArgument(Operand.getOperandNo())) {
      Access Copy;
      Copy.Inst = Copy.Site = &Call;
      Copy.Reads = true;
      touch(Copy, Operand, Into);
    }
  for (StreamUse &Stream : Into.Streams) {
    Stream.Handle =
        Rewriter([&](const Atom &A, Rewriter &) -> std::optional<Expr> {
          if (A.Is == Atom::Variable)
            return Expr();
          if (const auto *Formal = dyn_cast_if_present<Argument>(A.Source))
            return Values.signedValue(
                Pointers.streamOf(Call.getArgOperand(Formal->getArgNo())));
          return std::nullopt;
        })(Stream.Handle);
    Stream.Steering.insert_range(Values.takeSteering());
  }
}

void StepReader::readPlain(Instruction &I, Step &Into) {
  Summaries &Callees = Serial.Callees;
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || (isa<IntrinsicInst>(Call) && !isa<MemIntrinsic>(Call))) {
    InstructionCost Target = Where.View.TTI.getInstructionCost(
        &I, TargetTransformInfo::TCK_RecipThroughput);
    Into.Cycles =
        double(Target.isValid() ? std::min<int64_t>(Target.getValue(), 64)
                                : 4) /
        2;
    if (I.isIntDivRem() && !isa<Constant>(I.getOperand(1)))
      Into.Cycles += 10;
    Into.StackBytes = ownEffects(I).StackBytes;
    if (!isa<LoadInst, StoreInst>(I))
      return;
  } else {
    Scope Alone(Where.View, {&I});
    Translator Own(Callees.context(), Alone, Opaque);
    Cost Takes = footprintOf({&I}, Alone, Own, Callees, Opaque).Takes;
    Into.Cycles = Takes.typical();
    Into.Guessed = Takes.Guessed || !Takes.Cycles.asConstant();
    // Sharing the allocator out gains nothing.
    if (isDeallocation(I) ||
        (Call->returnDoesNotAlias() && !knownCallee(*Call)))
      Into.Cycles = 1;
  }

  Footprint Print = footprintOf({&I}, Where, Values, Callees, Opaque);
  Into.Refused = Print.Does.Barrier;
  if (Print.Does.Prints)
    Into.Refused = {"Output", "it prints" + placeOf(*Print.Does.Prints)};
  // A footprint takes every invoke to throw.
  Function *Callee = Call ? knownCallee(*Call) : nullptr;
  Into.Fails =
      (Callee ? Callees.of(*Callee).Does : Print.Does).Fails & ~NeverHappens;
  if (Callee && (Into.Fails & HeldBack) == Abort &&
      !mayAssert(*Callee, Callees))
    Into.Fails &= ~Abort;
  Into.SetsErrno = Print.Does.SetsErrno;
  Into.StackBytes = Print.Does.StackBytes;
  Into.Shared = std::move(Print.Accesses);
  if (Print.Hidden.empty() || !Where.loop())
    return;
  if (!Flat) {
    Flat.emplace(Where.View, Where.code().vec());
    FlatValues.emplace(Callees.context(), *Flat, Opaque);
  }
  for (const Access &A :
       footprintOf({&I}, *Flat, *FlatValues, Callees, Opaque).Accesses)
    if (Print.Hidden.contains(A.Inst) &&
        (isa<Instruction>(A.Object) || Where.creates(A.Object)))
      Into.Private.push_back(vague(A, A.Object));
}

/// Whether a pointer that is read from memory leads to the iteration's own.
bool StepReader::isOwn(const Access &A) {
  if (!Where.loop() || !isa<LoadInst>(A.Object) || !Where.contains(A.Object))
    return false;
  if (!HasLocals)
    HasLocals = any_of(Where.code(), [](const Instruction *I) {
      return I->isLifetimeStartOrEnd();
    });
  std::optional<Provenance::Sources> From =
      *HasLocals ? Where.provenance().of(A) : std::nullopt;
  return From && From->Own && From->Others.empty();
}

/// Restates accesses through a library call's result by what that points into.
void StepReader::findRoots(Instruction &I, Step &Into) {
  auto Add = [&](Access A) {
    Into.Channels |=
        Pointers.channelsAt(A.Object, getLoadStorePointerOperand(&I));
    if (Where.creates(A.Object) || isRenewed(A.Object, Where) || isOwn(A))
      Into.Private.push_back(vague(A, A.Object));
    else if (!isFixed(A))
      Into.Shared.push_back(std::move(A));
  };
  auto AddVague = [&](const Access &A, Value *Root) {
    Access Part = vague(A, Root);
    if (!Where.contains(Root))
      Part.Base = Values.signedValue(Root);
    Part.Steering = Values.takeSteering();
    Add(std::move(Part));
  };
  for (Access &A : std::exchange(Into.Shared, {})) {
    const auto *Made = dyn_cast<Instruction>(A.Object);
    bool IsBehind =
        Made && (Made->getFunction() != &Where.View.F || Made == &I);
    SmallVector<Value *, 2> Roots{A.Object};
    if (Made && !IsBehind && isa<CallBase, LoadInst>(Made))
      Roots = Pointers.rootsOf(A.Object);
    // A callee that is handed a text may change its characters.
    for (Value *Operand : I.operands())
      if (IsBehind && A.Writes && Pointers.refillerOf(Operand))
        AddVague(A, Operand);
    for (Value *Root : Roots)
      Root == A.Object ? Add(A) : AddVague(A, Root);
  }
}

Step StepReader::read(Instruction &I) {
  Step Result;
  Values.takeSteering();
  auto *Call = dyn_cast<CallBase>(&I);
  Function *Callee = Call ? knownCallee(*Call) : nullptr;
  if (std::optional<SerialCall> Model = Call ? serialCall(*Call) : std::nullopt)
    readSerialCall(*Call, *Model, Result);
  else if ((Result.Channels = Pointers.channelsOfInline(I)))
    Result.Fails = Call && !Call->doesNotThrow() ? LibraryThrow : 0;
  else if (Callee && hasSerialPart(*Callee, Serial.Callees))
    readSerialCallee(*Call, Serial.of(*Callee), Result);
  else
    readPlain(I, Result);
  findRoots(I, Result);
  for (const Access &A : Result.Shared)
    if (isStandardStream(A.Object) || isErrno(*A.Object))
      Result.Refused = {"HiddenState",
                        "it uses " + describe(*A.Object) + placeOf(*A.Inst)};
  auto [Times, Guessed] = timesOf(I.getParent());
  Result.Cycles *= Times;
  Result.Guessed |= Guessed;
  return Result;
}

} // namespace heddle
