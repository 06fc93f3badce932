// States theorems as the accesses of a footprint.
#include "heddle/LLVM/Analysis/Ranges.h"
#include "Statement.h"
#include "heddle/LLVM/Analysis/Provenance.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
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

bool losesTrack(const Theorem &Proved, bool Writes) {
  return any_of(Proved.Claimed->Foreign,
                [&](auto &Each) { return Each.first.second == Writes; });
}

/// The one range that covers an instruction of the top procedure.
const Theorem::Range *rangeOf(const Access &A, const Theorem &Proved) {
  if (losesTrack(Proved, A.Writes))
    return nullptr;
  Model &M = *Proved.Code;
  const Theorem::Range *Found = nullptr;
  for (const Touch &T : M.top().Has.Touches) {
    if (T.Inst != A.Inst || T.Writes != A.Writes)
      continue;
    unsigned Input = M.Roots.at(M.rootOf(T.Address)).Input;
    const auto *Its =
        find_if(Proved.Parts[0].Ranges, [&](const Theorem::Range &R) {
          return R.Of->Input == Input && R.Of->Writes == A.Writes;
        });
    if (Found && Found != Its)
      return nullptr;
    Found = Its;
  }
  return Found;
}

/// The container that owns whatever the summary reaches through the object.
std::shared_ptr<const Access> commonHolder(const Summary &S,
                                           const Value *Object) {
  std::shared_ptr<const Access> Found;
  for (const Access &A : S.Accesses) {
    if (A.Object != Object)
      continue;
    if (!A.Holder || (Found && Found->Address != A.Holder->Address))
      return nullptr;
    Found = A.Holder;
  }
  return Found;
}

void addFor(Access A, const Witnesses &By, Summary &To) {
  for (Instruction *Witness : make_second_range(By)) {
    A.Inst = A.Site = Witness;
    To.Accesses.push_back(A);
  }
}

/// Cells are loaded anew.
Expr valueOf(const Procedure &P, unsigned Index, Translator &Values) {
  const Input &In = P.Inputs[Index];
  return In.CellOf ? loadOf(valueOf(P, *In.CellOf, Values) + In.Offset,
                            symbolicWidth(In.Source->getType()), true)
                   : Values.signedValue(In.Source);
}

void addCellReads(const Procedure &P, Translator &Values, Summary &To) {
  for (auto [Index, In] : enumerate(P.Inputs)) {
    if (!In.CellOf || !P.isLive(Index))
      continue;
    Access &Read = To.Accesses.emplace_back();
    Read.Inst = Read.Site = cast<Instruction>(In.Source);
    Read.Object = P.Inputs[*In.CellOf].Source;
    Read.Base = valueOf(P, *In.CellOf, Values);
    Read.Address = Read.Base + In.Offset;
    Read.Surprise = Read.Base * 0;
    Read.Size = Read.Surprise + symbolicWidth(In.Source->getType()) / 8;
    Read.Reads = true;
    if (P.Inputs[*In.CellOf].CellOf)
      Read.Steering = To.Steering;
    To.Steering.insert(Read.Inst);
  }
}

/// Whether the pointer leads only to memory that the function makes itself.
bool isOwn(Value *Pointer, bool Writes, const Scope &Whole) {
  Access A;
  A.Object = Pointer;
  A.Writes = Writes;
  A.Inst = A.Site = dyn_cast<Instruction>(Pointer);
  if (!A.Inst || !Whole.contains(A.Inst))
    return false;
  std::optional<Provenance::Sources> From = Whole.provenance().of(A);
  return From && From->Own && From->Others.empty();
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
  addCellReads(P, Values, Result);

  auto ValueOf = [&](const Procedure &Of, unsigned Index) {
    return valueOf(Of, Index, Values);
  };
  Statement Stated(*Proved, Proved->Parts[0], ValueOf, 1);
  auto Add = [&](unsigned First, bool Writes, Expr Address, int64_t Size,
                 const Witnesses &By) {
    Access A;
    A.Reads = !Writes;
    A.Writes = Writes;
    A.Address = Address;
    A.Size = Address ? Context.constant(Size) : Expr();
    A.Surprise = Context.constant(0);
    if (!Address.isInvariant() || Address.has(ExprNode::Loads))
      A.Steering = Result.Steering;
    for (auto [Index, In] : enumerate(P.Inputs))
      if (In.First == First && P.isLive(Index)) {
        A.Object = In.Source;
        A.Base = ValueOf(P, Index);
        addFor(A, By, Result);
      }
  };
  for (const Theorem::Range &R : Proved->Parts[0].Ranges)
    Add(R.Of->Input, R.Of->Writes, Stated.addressOf(R), 1, R.Of->By);
  for (const Touch &T : Proved->Claimed->Fixed[&P]) {
    Witnesses Only;
    Only[nullptr] = T.Inst;
    Add(Proved->Code->Roots.at(Proved->Code->rootOf(T.Address)).Input, T.Writes,
        Stated.addressOf(T), T.Size.constantTerm(), Only);
  }
  Proved->Claimed->Foreign.remove_if([&](auto &Each) {
    return isOwn(Each.first.first, Each.first.second, Whole);
  });
  for (auto &[Through, By] : Proved->Claimed->Foreign) {
    Access A;
    A.Object = Through.first;
    A.Writes = Through.second;
    A.Reads = !A.Writes;
    A.Holder = commonHolder(Plain, A.Object);
    addFor(A, By, Result);
  }
  Result.Variables = std::move(Stated.Variables);
  if (Result.Accesses.size() > MaxAccesses)
    return std::nullopt;
  Known[&F] = std::move(Proved);
  return Result;
}

SmallVector<Access, 2> Ranges::cover(const Access &A, const Scope &Where,
                                     Translator &Values) {
  Function &F = Where.View.F;
  auto Found = Known.find(&F);
  if (!Callees.isRecursive(F) || Found == Known.end() ||
      losesTrack(*Found->second, false) || losesTrack(*Found->second, true))
    return {};
  const Theorem &Proved = *Found->second;
  const BasicBlock *Here = Where.code().front()->getParent();
  const Theorem::Part *Nearest = &Proved.Parts[0];
  for (const Theorem::Part &Part : Proved.Parts)
    if (Where.View.DT.dominates(Part.Of->Start, Here) &&
        Where.View.DT.dominates(Nearest->Of->Start, Part.Of->Start))
      Nearest = &Part;
  const Procedure &P = *Nearest->Of;
  InputSet From = P.Has.Origins.lookup(A.Object);
  if (!From || any_of(P.Inputs, [&](const Input &In) {
        return !In.CellOf && Where.contains(In.Source);
      }))
    return {};

  auto ValueOf = [&](const Procedure &Of, unsigned Index) {
    return valueOf(Of, Index, Values);
  };
  Statement Stated(Proved, *Nearest, ValueOf,
                   Where.View.rank(Where.code().back()) +
                       FunctionView::RankSpacing / 2);
  SmallVector<Access, 2> Cover;
  auto Add = [&](unsigned Input, bool Writes, Expr Address, int64_t Size) {
    if (!(From >> Input & 1) || !(Writes ? A.Writes : A.Reads))
      return;
    Access &Part = Cover.emplace_back(A);
    Part.Address = Address;
    Part.Size = Callees.context().constant(Size);
    Part.Certain = {};
    Part.Facts.clear();
    Part.Steering.clear();
  };
  for (const Theorem::Range &R : Nearest->Ranges)
    Add(R.Of->Input, R.Of->Writes, Stated.addressOf(R), 1);
  for (const Touch &T : Proved.Claimed->Fixed[&P])
    Add(Proved.Code->Roots.at(Proved.Code->rootOf(T.Address)).Input, T.Writes,
        Stated.addressOf(T), T.Size.constantTerm());
  // A cell is read too, but is in no claim.
  if (any_of(Cover, [](const Access &Part) { return !Part.Address; }) ||
      any_of(enumerate(P.Inputs), [&](auto Each) {
        return Each.value().CellOf && P.isLive(Each.index()) &&
               (From >> *Each.value().CellOf & 1);
      }))
    return {};
  return Cover;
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
  auto ValueOf = [&](const Procedure &, unsigned Index) {
    const Input &In = P.Inputs[Index];
    return In.CellOf ? Cells.lookup(Index) : Values.signedValue(In.Source);
  };
  Values.takeSteering();
  for (auto [Index, In] : enumerate(P.Inputs)) {
    if (!In.CellOf || !P.isLive(Index))
      continue;
    Expr Address = ValueOf(P, *In.CellOf) + In.Offset;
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

  Statement Stated(*Proved, Proved->Parts[0], ValueOf,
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
