#include "heddle/LLVM/Analysis/SearchState.h"
#include "Disciplines.h"
#include "Roots.h"
#include "heddle/runtime.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include <list>

using namespace llvm;

namespace heddle {

namespace {
/// Stores that need no discipline, since nothing else looks at their memory:
/// the updates of an accumulator, or plain stores if there is no Kind.
struct Part {
  /// Without one, it is all of the root.
  std::optional<int64_t> Offset;
  std::optional<heddle_buffer_kind> Kind;
  int64_t Bytes = 0;
  SmallPtrSet<const Instruction *, 4> Members = {};
  Instruction *Sample = nullptr;
};

int64_t bytesAt(const Instruction &I) {
  return isa<LoadInst, StoreInst>(I)
             ? int64_t(I.getDataLayout()
                           .getTypeStoreSize(getLoadStoreType(&I))
                           .getKnownMinValue())
             : INT32_MAX;
}

Part partOf(const Root::Operand &Write) {
  Part New{
      Write.Offset, {}, bytesAt(Write.user()), {&Write.user()}, &Write.user()};
  if (auto *Store = dyn_cast<StoreInst>(&Write.user()))
    if (std::optional<Update> Sum = asUpdate(*Store)) {
      New.Kind = Sum->Kind;
      New.Members.insert(Sum->Load);
    }
  return New;
}

/// Takes in the like writes among the operands that it Covers. Fails if any
/// other operand is left among them.
bool gather(Part &Into, const Root &Memory,
            function_ref<bool(const Root::Operand &)> Covers) {
  for (const Root::Operand &Other : Memory.Operands)
    if (Other.Writes && Covers(Other))
      if (Part Like = partOf(Other);
          Like.Kind == Into.Kind &&
          (Like.Bytes == Into.Bytes || (!Into.Kind && !Into.Offset)) &&
          (!Into.Offset || Like.Offset == Into.Offset))
        Into.Members.insert_range(Like.Members);
  return all_of(Memory.Operands, [&](const Root::Operand &Other) {
    return !Covers(Other) || (Into.Members.contains(&Other.user()) &&
                              (Other.Writes || Into.Kind));
  });
}

SmallVector<Part, 2> partsOf(const Root &Memory) {
  SmallVector<Part, 2> Parts;
  for (const Root::Operand &Write : Memory.Operands) {
    if (!Write.Writes || any_of(Parts, [&](const Part &P) {
          return P.Members.contains(&Write.user());
        }))
      continue;
    Part Whole = partOf(Write), Field = Whole;
    Whole.Offset.reset();
    if (gather(Whole, Memory, [](auto &) { return true; }))
      return {Whole};
    int64_t Begin = Field.Offset.value_or(0);
    if (Field.Offset && isa<StoreInst>(Write.user()) &&
        gather(Field, Memory, [&](const Root::Operand &Other) {
          return Other.Offset && *Other.Offset < Begin + Field.Bytes &&
                 Begin < *Other.Offset + bytesAt(Other.user());
        }))
      Parts.push_back(Field);
  }
  return Parts;
}

class Finder {
public:
  Finder(Function &F, Summaries &Callees, PointsTo &Pointers, unsigned For)
      : F(F), Callees(Callees), Context(Callees.context()),
        Where(Callees.view(F)), All(Callees.of(F)),
        Roots(findRoots(F, Callees)), Plain(Context, Where, None),
        Tests(Context, Where, Plain, Pointers, For) {
    Result.Guard = Context.constant(0);
  }
  SearchState run();

private:
  const Access &accessBy(Instruction &I);
  Expr isNeverWritten(const Access &Read);
  Expr isSteady(const LoadSet &Steering);
  bool isRewritten(const Instruction &Load) const;
  void findOpaqueLoads();
  bool leadsTo(const Instruction &I, const Root &Memory) const;
  Expr proveDiscipline(const Root &Memory, ArrayRef<Part> Parts,
                       SmallVectorImpl<const Instruction *> &Lasting);
  Expr isAlone(const Part &Field, const Root &Memory,
               ArrayRef<const Access *> Accesses);
  bool changesWithLevel(Expr E) const;
  void tryRoot(const Root &Memory);
  void findUsers();

  Function &F;
  Summaries &Callees;
  ExprContext &Context;
  Scope Where;
  const Summary &All;
  std::deque<Root> Roots;
  LoadSet None, Opaque;
  Translator Plain;
  Dependences Tests;
  std::list<Access> Made;
  /// For each of F's loads that is not opaque: under what it stays the same.
  DenseMap<const Instruction *, Expr> Steady;
  SearchState Result;
};

/// For a load or store of F's. It has an address only if that is the same at
/// every level.
const Access &Finder::accessBy(Instruction &I) {
  Value *Pointer = getLoadStorePointerOperand(&I);
  Access &A = Made.emplace_back();
  A.Inst = A.Site = &I;
  A.Object = stripOffsets(Pointer);
  A.Writes = isa<StoreInst>(I);
  for (const Root &Memory : Roots)
    for (const Root::Operand &Each : Memory.Operands)
      if (&Each.user() == &I && Each.Offset) {
        A.Base = Plain.signedValue(A.Object);
        A.Address = Plain.signedValue(Pointer);
        A.Size = Context.constant(bytesAt(I));
        A.Steering = Plain.takeSteering();
      }
  return A;
}

Expr Finder::isNeverWritten(const Access &Read) {
  Expr Guard = Context.constant(0);
  for (const Access &Write : All.Accesses)
    if (Guard && Write.Writes)
      Guard = allOf(Guard, Tests.neverMeet(Read, Write, Scanning::Never));
  return Guard;
}

/// The loads of a discipline's proof, and those that their addresses rest on.
Expr Finder::isSteady(const LoadSet &Steering) {
  Expr Guard = Context.constant(0);
  for (const Instruction *Load : Steering)
    if (Load->getFunction() == &F)
      Guard = allOf(Guard, Steady.lookup(Load));
  return Guard;
}

/// A guess: the load reads what some store to its root writes.
bool Finder::isRewritten(const Instruction &Load) const {
  for (const Root &Memory : Roots)
    for (const Root::Operand &Read : Memory.Operands)
      if (&Read.user() == &Load &&
          any_of(Memory.Operands, [&](const Root::Operand &Other) {
            return Other.Writes && Other.Offset == Read.Offset &&
                   bytesAt(Other.user()) == bytesAt(Load);
          }))
        return true;
  return false;
}

void Finder::findOpaqueLoads() {
  for (Instruction *I : Where.code()) {
    if (!isa<LoadInst>(I) || !symbolicWidth(I->getType()))
      continue;
    const Access &Read = accessBy(*I);
    // An argument that changes from level to level names no one object.
    bool IsNamed = !isa<Argument, PHINode, SelectInst>(Read.Object) ||
                   any_of(Roots, [&](const Root &Memory) {
                     return Memory.Objects.contains(Read.Object);
                   });
    Expr Guard = IsNamed && !Where.creates(Read.Object) && !isRewritten(*I)
                     ? allOf(isNeverWritten(Read), isSteady(Read.Steering))
                     : Expr();
    if (Guard && Plain.surprise(cast<LoadInst>(*I)).asConstant() == 0)
      Steady[I] = Guard;
    else
      Opaque.insert(I);
  }
}

/// Whether I is, or calls, one of the root's operands.
bool Finder::leadsTo(const Instruction &I, const Root &Memory) const {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (Function *Callee = Call ? knownCallee(*Call) : nullptr)
    if (Callee != &F)
      return any_of(Memory.Operands, [&](const Root::Operand &Each) {
        return Each.user().getFunction() != &F || &Each.user() == &I;
      });
  return any_of(Memory.Operands,
                [&](const Root::Operand &Each) { return &Each.user() == &I; });
}

/// For the operands that are in no part.
Expr Finder::proveDiscipline(const Root &Memory, ArrayRef<Part> Parts,
                             SmallVectorImpl<const Instruction *> &Lasting) {
  auto IsInPart = [&](const Instruction &I) {
    return any_of(Parts, [&](const Part &P) { return P.Members.contains(&I); });
  };
  Translator Values(Context, Where, Opaque);
  SearchMemory Rest{.Where = Where,
                    .Values = Values,
                    .Callees = Callees,
                    .Opaque = Opaque,
                    .Objects = Memory.Objects};
  size_t Writes = count_if(Memory.Operands, [&](const Root::Operand &Each) {
    return Each.Writes && !IsInPart(Each.user());
  });
  if (Writes == 0)
    return Context.constant(0);
  for (Instruction *I : Where.code()) {
    if (IsInPart(*I) || !leadsTo(*I, Memory))
      continue;
    if (auto *Store = dyn_cast<StoreInst>(I))
      Rest.Stores.push_back(Store);
    // A load that stays the same cannot be of what the stores write.
    else if (!Steady.contains(I))
      Rest.Readers.insert(I);
  }
  if (Rest.Stores.size() != Writes ||
      any_of(Rest.Stores, [&](StoreInst *Store) {
        return bytesAt(*Store) != bytesAt(*Rest.Stores[0]);
      }))
    return {};
  if (!isUndone(Rest)) {
    if (!isStack(Rest))
      return {};
    append_range(Lasting, Rest.Stores);
  }
  LoadSet Relied;
  for (Instruction *I : Where.code())
    if (Steady.contains(I))
      Relied.insert(I);
  return isSteady(Relied);
}

Expr Finder::isAlone(const Part &Field, const Root &Memory,
                     ArrayRef<const Access *> Accesses) {
  // A callee's index may turn out to be the field's, and pass for an update.
  if (Field.Sample->getFunction() != &F ||
      any_of(Memory.Operands, [&](const Root::Operand &Each) {
        return !Each.Offset && Each.user().getFunction() != &F;
      }))
    return {};
  const Access &Own = accessBy(*Field.Sample);
  Expr Guard = Context.constant(0);
  for (const Access *A : Accesses) {
    Hull Range = Tests.hull(*A, Scanning::Never);
    if (!A->Address || Range.Begin != Own.Address ||
        Range.End != Own.Address + Own.Size)
      Guard = allOf(Guard, Tests.neverMeet(Own, *A, Scanning::Never));
  }
  return Guard;
}

bool Finder::changesWithLevel(Expr E) const {
  auto Changes = [&](const Atom &A) {
    const auto *Formal = dyn_cast_if_present<Argument>(A.Source);
    return Formal && any_of(Where.code(), [&](const Instruction *I) {
             return Callees.isRecursiveCall(*I) &&
                    I->getOperand(Formal->getArgNo()) != Formal;
           });
  };
  return withoutAssumptions(E).anyAtom(Changes);
}

void Finder::tryRoot(const Root &Memory) {
  SmallVector<const Access *, 8> Accesses;
  for (const Access &A : All.Accesses)
    if (Memory.Objects.contains(A.Object))
      Accesses.push_back(&A);
  Hull Range =
      Accesses.empty() ? Hull() : Tests.hull(Accesses, Scanning::Never);
  // Divide and conquer narrows its range from both ends, and needs no copies.
  if (!Range || (changesWithLevel(Range.Begin) && changesWithLevel(Range.End)))
    return;
  SmallVector<Part, 2> Parts = partsOf(Memory);
  SmallVector<const Instruction *, 4> Lasting;
  Expr Guard = allOf(Result.Guard, Range.Valid);
  Guard = allOf(Guard, proveDiscipline(Memory, Parts, Lasting));
  for (const Access &Other : All.Accesses)
    for (const Access *A : Accesses)
      if (Guard && !Memory.Objects.contains(Other.Object))
        Guard = allOf(Guard, Tests.neverMeet(*A, Other, Scanning::Never));
  for (const Access &Read : All.Accesses)
    if (Guard && !Read.Writes && All.Steering.contains(Read.Inst))
      Guard = allOf(allOf(Guard, isNeverWritten(Read)),
                    Read.Surprise ? isAsExpected(Read) : Guard);

  std::vector<SearchState::Accumulator> Sums;
  for (const Part &P : Parts) {
    Hull Own = Range;
    if (P.Offset) {
      Guard = allOf(Guard, isAlone(P, Memory, Accesses));
      Own.Begin = Guard ? accessBy(*P.Sample).Address : Expr();
      Own.End = Own.Begin + P.Bytes;
    } else if (P.Kind) {
      Guard =
          allOf(Guard, isZero(floorMod(Own.Begin, Context.constant(P.Bytes))));
    }
    if (P.Kind)
      Sums.push_back(
          {unsigned(Result.Ranges.size()), Own, *P.Kind, unsigned(P.Bytes)});
    else
      append_range(Lasting, P.Members);
  }
  if (!Guard || !all_of(Lasting, IsaPred<StoreInst, MemIntrinsic>))
    return;
  for (const Root::Operand &Each : Memory.Operands)
    Result.Operands[Each.Pointer] = Result.Ranges.size();
  Result.Ranges.push_back(Range);
  append_range(Result.Accumulators, Sums);
  Result.Lasting.insert_range(Lasting);
  Result.Objects.insert_range(Memory.Objects);
  Result.Guard = Guard;
}

void Finder::findUsers() {
  SmallSetVector<Function *, 8> Reached;
  Reached.insert(&F);
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (Instruction &I : instructions(*Reached[Next]))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && knownCallee(*Call))
        Reached.insert(knownCallee(*Call));
  for (Use *Operand : make_first_range(Result.Operands))
    Result.Users.insert(cast<Instruction>(Operand->getUser())->getFunction());
  for (size_t Next = 0; Next < Result.Users.size(); ++Next)
    for (User *U : Result.Users[Next]->users())
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && Reached.contains(Call->getFunction()))
        Result.Users.insert(Call->getFunction());
}

SearchState Finder::run() {
  auto IsCandidate = [](const Root &Memory) {
    return !Memory.Mixed &&
           any_of(Memory.Operands, [](auto &Each) { return Each.Writes; });
  };
  if (none_of(Roots, IsCandidate))
    return {};
  findOpaqueLoads();
  for (const Root &Memory : make_filter_range(Roots, IsCandidate))
    if (Result.Ranges.size() < HEDDLE_MAX_STATE)
      tryRoot(Memory);
  if (!Result.empty())
    findUsers();
  // Such a body may be only a model of the function, which must never run.
  if (any_of(Result.Users,
             [](Function *User) { return User->isDeclarationForLinker(); }))
    return {};
  return std::move(Result);
}
} // namespace

SearchState findSearchState(Function &F, Summaries &Callees, PointsTo &Pointers,
                            unsigned For) {
  if (none_of(Callees.of(F).Accesses, [](const Access &A) { return A.Writes; }))
    return {};
  return Finder(F, Callees, Pointers, For).run();
}

} // namespace heddle
