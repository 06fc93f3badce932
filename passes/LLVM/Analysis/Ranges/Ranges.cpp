// States theorems as the accesses of a footprint.
#include "heddle/LLVM/Analysis/Ranges.h"
#include "Theorem.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace heddle {

using namespace ranges;

namespace {
/// A million units of work take some 20 ms. The module's budgets grow with its
/// size, and no one proof gets all of them.
constexpr uint64_t MaxForRecursion = 16000000, MaxForLoop = 1000000;
constexpr uint64_t RecursionWorkPerInstruction = 400,
                   LoopWorkPerInstruction = 100;
constexpr size_t MaxAccesses = 160, MaxLoopInstructions = 1500;

std::unique_ptr<Theorem> proveWithin(uint64_t &Budget, uint64_t Most,
                                     Function &F, const Loop *Within,
                                     Summaries &Callees) {
  uint64_t Given = std::min(Budget, Most), Left = Given;
  std::unique_ptr<Theorem> Result = prove(F, Within, Callees, Left);
  Budget -= Given - Left;
  return Result;
}

/// Restates a theorem in the terms of a scope.
class Statement {
public:
  /// The values of the inputs; unknown for those that are not live.
  using Inputs = function_ref<Expr(unsigned)>;

  Statement(const Theorem &Proved, ExprContext &Context, Inputs ValueOf,
            uint64_t FirstRank);
  /// Unknown if it is not bounded.
  Expr addressOf(const Theorem::Range &R);

  std::vector<const Atom *> Variables;

private:
  Expr restate(Expr E);
  Expr along(const Theorem::Limits &Limits, bool MayBeFixed);

  const Procedure &P;
  ExprContext &Context;
  Inputs ValueOf;
  uint64_t NextRank;
  Expr Precondition;
};

Statement::Statement(const Theorem &Proved, ExprContext &Context,
                     Inputs ValueOf, uint64_t FirstRank)
    : P(Proved.Code->top()), Context(Context), ValueOf(ValueOf),
      NextRank(FirstRank), Precondition(Context.constant(0)) {
  auto Add = [&](Expr Part) { Precondition = allOf(Precondition, Part); };
  for (auto [Index, In] : enumerate(P.Inputs))
    if (In.First != Index && P.isLive(Index))
      Add(-floorMod(ValueOf(Index) - ValueOf(In.First),
                    Context.constant(P.Inputs[In.First].Is.Unit)));
  for (Expr Needed : Proved.Preconditions) {
    auto Size = find_if(P.Inputs, [&](const Input &In) {
      return In.PowerOfTwo && Needed.mentions(In.PowerOfTwo);
    });
    Add(Size == P.Inputs.end() ? restate(Needed)
                               : -floorMod(Context.constant(int64_t(1) << 62),
                                           ValueOf(Size - P.Inputs.begin())));
  }
}

Expr Statement::restate(Expr E) {
  Expr Sum = Context.constant(E.constantTerm());
  for (const Term &T : E.terms().drop_front(E.constantTerm() != 0)) {
    std::optional<unsigned> Index = P.inputFor(T.Factors[0]);
    if (!Index || T.Factors.size() > 1)
      return {};
    Expr Value = ValueOf(*Index);
    int64_t Times = T.Coefficient;
    if (unsigned First = P.Inputs[*Index].First; First != *Index) {
      int64_t Unit = P.Inputs[First].Is.Unit;
      Value = Value - ValueOf(First);
      if (Times % Unit == 0)
        Times /= Unit;
      else
        Value = floorDiv(Value, Context.constant(Unit));
    }
    Sum = Sum + Value * Times;
  }
  return Sum;
}

/// The first position plus a variable. That start is what tells one iteration
/// of a loop from the next, so it stays outside the preconditions.
Expr Statement::along(const Theorem::Limits &Limits, bool MayBeFixed) {
  Expr First = *min_element(Limits.Least, [&](Expr A, Expr B) {
    return (Limits.Most[0] - A).terms().size() <
           (Limits.Most[0] - B).terms().size();
  });
  if (MayBeFixed && is_contained(Limits.Most, First))
    return restate(First);
  Expr Length = restate(Limits.Most[0] - First);
  for (Expr Other : drop_begin(Limits.Most))
    Length = minOf(Length, restate(Other - First));
  Atom *Offset = Context.variable(NextRank++, {});
  Offset->Lower = assuming(Precondition, Context.constant(0));
  Offset->Upper = assuming(Precondition, Length);
  if (!Offset->Upper)
    return {};
  Variables.push_back(Offset);
  return restate(First) + Context.of(Offset);
}

Expr Statement::addressOf(const Theorem::Range &R) {
  if (!R.isBounded())
    return {};
  Expr Address = ValueOf(R.Of->Input) + along(R.Columns, /*MayBeFixed=*/false);
  if (R.Of->Pitch)
    Address = Address + restate(R.Of->Pitch) * along(R.Rows, true);
  return Address;
}

/// Whether an address depends on how far a loop within the scope gets, and on
/// nothing else without bounds.
bool lacksOnlyProgress(Expr Address, const Translator &Values) {
  bool Lacks = false, Hopeless = Address.anyAtom([](const Atom &A) {
    return A.Is == Atom::Load && A.Innermost &&
           !(A.Innermost->IsCounter && A.Innermost->Upper);
  });
  forEachAtom(Address, [&](const Atom &A) {
    if (A.Is != Atom::Variable ||
        Interval::ofType(16, true).contains(A.Range) ||
        (A.Upper && (A.IsCounter || A.Lower)))
      return;
    (Values.isCarriedWithin(&A) ? Lacks : Hopeless) = true;
  });
  return Lacks && !Hopeless;
}

/// The one range that covers an instruction of the top procedure.
const Theorem::Range *rangeOf(const Access &A, const Theorem &Proved) {
  if (any_of(Proved.Claimed->Foreign,
             [&](auto &Each) { return Each.first.second == A.Writes; }))
    return nullptr;
  Model &M = *Proved.Code;
  const Theorem::Range *Found = nullptr;
  for (const Touch &T : M.top().Has.Touches) {
    if (T.Inst != A.Inst || T.Writes != A.Writes)
      continue;
    unsigned Input = M.Roots.at(M.rootOf(T.Address)).Input;
    const auto *Its = find_if(Proved.Ranges, [&](const Theorem::Range &R) {
      return R.Of->Input == Input && R.Of->Writes == A.Writes;
    });
    if (Found && Found != Its)
      return nullptr;
    Found = Its;
  }
  return Found;
}

void addFor(Access A, const Witnesses &By, Summary &To) {
  for (Instruction *Witness : make_second_range(By)) {
    A.Inst = A.Site = Witness;
    To.Accesses.push_back(A);
  }
}

Expr cellBytes(const Input &In, ExprContext &Context) {
  return Context.constant(symbolicWidth(In.Source->getType()) / 8);
}
} // namespace

Ranges::Ranges(const Module &M, Summaries &Callees)
    : Callees(Callees),
      ForRecursions(2 * MaxForRecursion +
                    M.getInstructionCount() * RecursionWorkPerInstruction),
      ForLoops(4 * MaxForLoop +
               M.getInstructionCount() * LoopWorkPerInstruction) {}

Ranges::~Ranges() = default;

std::optional<Summary> Ranges::ofRecursion(Function &F, const Summary &Plain) {
  if (Plain.Does.Barrier || Plain.Accesses.empty())
    return std::nullopt;
  std::unique_ptr<Theorem> Proved =
      proveWithin(ForRecursions, MaxForRecursion, F, nullptr, Callees);
  if (!Proved)
    return std::nullopt;

  const Procedure &P = Proved->Code->top();
  ExprContext &Context = Callees.context();
  Scope Whole(Callees.view(F));
  LoadSet NoLoads;
  Translator Values(Context, Whole, NoLoads);
  Summary Result;
  Result.Does = Plain.Does;
  Result.Takes = Plain.Takes;
  SmallVector<Expr, 8> Inputs;
  for (auto [Index, In] : enumerate(P.Inputs)) {
    Inputs.push_back(In.CellOf
                         ? loadOf(Inputs[*In.CellOf] + In.Offset,
                                  symbolicWidth(In.Source->getType()), true)
                         : Values.signedValue(In.Source));
    if (!In.CellOf || !P.isLive(Index))
      continue;
    Access &Read = Result.Accesses.emplace_back();
    Read.Inst = Read.Site = cast<Instruction>(In.Source);
    Read.Object = P.Inputs[*In.CellOf].Source;
    Read.Base = Inputs[*In.CellOf];
    Read.Address = Read.Base + In.Offset;
    Read.Size = cellBytes(In, Context);
    Read.Reads = true;
    Read.Surprise = Context.constant(0);
    if (P.Inputs[*In.CellOf].CellOf)
      Read.Steering = Result.Steering;
    Result.Steering.insert(Read.Inst);
  }

  auto ValueOf = [&](unsigned Index) { return Inputs[Index]; };
  Statement Stated(*Proved, Context, ValueOf, 1);
  for (const Theorem::Range &R : Proved->Ranges) {
    Access A;
    A.Reads = !R.Of->Writes;
    A.Writes = R.Of->Writes;
    A.Steering = Result.Steering;
    if ((A.Address = Stated.addressOf(R)))
      A.Size = Context.constant(1);
    for (auto [Index, In] : enumerate(P.Inputs))
      if (In.First == R.Of->Input && P.isLive(Index)) {
        A.Object = In.Source;
        A.Base = Inputs[Index];
        addFor(A, R.Of->By, Result);
      }
  }
  for (auto &[Through, By] : Proved->Claimed->Foreign) {
    Access A;
    A.Object = Through.first;
    A.Writes = Through.second;
    A.Reads = !A.Writes;
    addFor(A, By, Result);
  }
  Result.Variables = std::move(Stated.Variables);
  if (Result.Accesses.size() > MaxAccesses)
    return std::nullopt;
  return Result;
}

void Ranges::bound(Footprint &Print, const Scope &Where, Translator &Values,
                   const LoadSet &Opaque) {
  SmallVector<Access *, 8> Open;
  for (Access &A : Print.Accesses)
    if (A.Inst == A.Site && A.Reads != A.Writes && A.Address &&
        lacksOnlyProgress(A.Address + A.Size, Values))
      Open.push_back(&A);
  if (Open.empty() || Print.Does.Barrier ||
      Where.code().size() > MaxLoopInstructions)
    return;
  const void *Key = Where.loop();
  Key = Key ? Key : &Where.View.F;
  if (!Known.contains(Key)) {
    std::unique_ptr<Theorem> New =
        proveWithin(ForLoops, MaxForLoop, Where.View.F, Where.loop(), Callees);
    Known[Key] = std::move(New);
  }
  const Theorem *Proved = Known[Key].get();
  if (!Proved)
    return;

  // The proof takes all the loads of a cell to agree. They do if one steers.
  const Procedure &P = Proved->Code->top();
  ExprContext &Context = Callees.context();
  LoadSet Steering;
  DenseMap<unsigned, Expr> Cells;
  auto ValueOf = [&](unsigned Index) {
    const Input &In = P.Inputs[Index];
    return In.CellOf ? Cells.lookup(Index) : Values.signedValue(In.Source);
  };
  Values.takeSteering();
  for (auto [Index, In] : enumerate(P.Inputs)) {
    if (!In.CellOf || !P.isLive(Index))
      continue;
    Expr Address = ValueOf(*In.CellOf) + In.Offset;
    auto Read = find_if(Print.Accesses, [&](const Access &A) {
      return Address && A.Address == Address && isa<LoadInst>(A.Inst) &&
             A.Inst->getType() == In.Source->getType() &&
             !Opaque.contains(A.Inst);
    });
    if (Read == Print.Accesses.end())
      return;
    Steering.insert(Read->Inst);
    Steering.insert_range(Read->Steering);
    Cells[Index] =
        Read->Inst == Read->Site
            ? Values.signedValue(Read->Inst)
            : loadOf(Address, symbolicWidth(In.Source->getType()), true);
  }

  Statement Stated(*Proved, Context, ValueOf,
                   Where.View.rank(Where.code().back()) +
                       FunctionView::RankSpacing / 2);
  DenseMap<const Theorem::Range *, Expr> Addresses;
  for (Access *A : Open) {
    const Theorem::Range *R = rangeOf(*A, *Proved);
    if (!R)
      continue;
    auto [Address, New] = Addresses.try_emplace(R);
    if (New)
      Address->second = Stated.addressOf(*R);
    if (!Address->second)
      continue;
    forEachAtom(Address->second, [&](const Atom &Part) {
      if (const Loop *L = Values.loopOf(&Part))
        Values.lastIteration(*L);
    });
    Steering.insert_range(Values.takeSteering());
    A->Address = Address->second;
    A->Size = Context.constant(1);
    A->Certain = {};
    A->Facts.clear();
    A->Steering.insert_range(Steering);
  }
}

} // namespace heddle
