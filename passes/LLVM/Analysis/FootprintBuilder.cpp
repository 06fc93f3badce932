#include "FootprintBuilder.h"
#include "heddle/LLVM/Analysis/Barriers.h"
#include "heddle/LLVM/Analysis/Provenance.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include <cmath>
#include <set>

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxAccesses = 4000, MaxFacts = 8, MaxSources = 4;

/// Whether a fact can bound one of the atoms. What a fact loads from is beside
/// the point: `a[i] > 0` says nothing about i.
bool bearsOn(Expr Fact, const SmallPtrSetImpl<const Atom *> &Atoms) {
  return Fact && any_of(Fact.terms(), [&](const Term &T) {
           return any_of(T.Factors, [&](const Atom *A) {
             if (A->Is == Atom::Value && A->Source->getType()->isPointerTy())
               return false;
             return Atoms.contains(A) ||
                    (A->Is != Atom::Load && any_of(A->Operands, [&](Expr E) {
                       return bearsOn(E, Atoms);
                     }));
           });
         });
}

bool isConstantMemory(const Value *Object) {
  if (const auto *Load = dyn_cast<LoadInst>(Object))
    return accessedType(Load->getMetadata(LLVMContext::MD_tbaa)) ==
           "vtable pointer";
  const auto *Global = dyn_cast<GlobalVariable>(Object);
  return Global && Global->isConstant();
}

/// A test that is moved out of a loop gets frozen, in case the loop is empty. A
/// read whose value matters still lies behind the test itself.
void thaw(SmallVectorImpl<std::pair<Value *, bool>> &Conditions) {
  using namespace PatternMatch;
  for (size_t Next = 0; Next < Conditions.size() && Next < 8 * MaxFacts;) {
    auto [Condition, Truth] = Conditions[Next];
    Value *A = nullptr, *B = nullptr;
    if (match(Condition, m_Freeze(m_Value(A)))) {
      Conditions[Next].first = A;
    } else if (Truth ? match(Condition, m_LogicalAnd(m_Value(A), m_Value(B)))
                     : match(Condition, m_LogicalOr(m_Value(A), m_Value(B)))) {
      Conditions[Next].first = A;
      Conditions.insert(Conditions.begin() + Next + 1, {B, Truth});
    } else {
      ++Next;
    }
  }
}

/// Whether the function itself has begun to handle an exception by then.
bool isInHandler(const Instruction &I, const DominatorTree &DT) {
  for (const DomTreeNode *Node = DT.getNode(I.getParent()); Node;
       Node = Node->getIDom())
    for (const Instruction &Before : *Node->getBlock())
      if (const auto *Call = dyn_cast<CallBase>(&Before);
          Call && Call->getCalledOperand()->getName() == "__cxa_begin_catch")
        return true;
  return false;
}

} // namespace

Footprint FootprintBuilder::build(ArrayRef<Instruction *> Code) {
  for (Instruction *I : Code) {
    Values.takeSteering();
    if (!Where.isFunction() || !View.Failures.isHeldBack(I->getParent()))
      visit(*I);
  }
  if (Where.isFunction())
    addHeldPaths();
  // A part of a loop may leave out the barriers that hide its pointers' ways.
  if ((Where.isFunction() || Where.loop()) &&
      Code.size() == Where.code().size() && !Result.Does.Barrier &&
      (Result.Does.SetsErrno || !Result.Hidden.empty()))
    followPointers();
  if (Where.isFunction() && !Result.Does.Barrier)
    thin(Result.Accesses);
  Result.Takes = Costs.total();
  return std::move(Result);
}

Expr FootprintBuilder::bytesOf(Type *T) const {
  TypeSize Size = View.F.getDataLayout().getTypeStoreSize(T);
  return Size.isScalable() ? Expr() : Context.constant(Size.getFixedValue());
}

void FootprintBuilder::visit(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  if (Function *Callee = Call ? knownCallee(*Call) : nullptr)
    return visitKnownCall(*Call, *Callee);
  // An exception is handled on one thread, so only within one function.
  if (std::optional<LibraryModel> Model =
          Call ? libraryModel(*Call) : std::nullopt;
      Model &&
      (!Model->Handles ||
       (Where.isFunction() && (!Model->Throws || isInHandler(I, View.DT)))))
    return visitLibraryCall(*Call, *Model);
  if (Where.isFunction() && isa<LandingPadInst, ResumeInst>(I))
    return;

  if (!Result.Does.Barrier || !Result.Does.DisturbsTeam)
    Result.Does.add(ownEffects(I));
  if (Call && !isa<IntrinsicInst>(Call))
    addCost(I, {Context.constant(100), true, INFINITY});
  else if (!Where.isFunction() || !View.Failures.isCold(I.getParent()))
    Costs.addInstruction(I);
  if (Value *Pointer = getLoadStorePointerOperand(&I))
    addDirect(I, Pointer, bytesOf(getLoadStoreType(&I)), isa<LoadInst>(I),
              isa<StoreInst>(I), isa<StoreInst>(I));
}

void FootprintBuilder::addCost(Instruction &I, Cost Takes) {
  if (!Where.isFunction() || !View.Failures.isCold(I.getParent()))
    Costs.addCall(I, Takes);
}

void FootprintBuilder::addHeldPaths() {
  const FailurePaths &Failures = View.Failures;
  for (auto [From, To] : Failures.heldEdges()) {
    Effects Does =
        Effects::ofFailure(Failures.waysOf(From, To), *Failures.causeOf(To));
    Does.DisturbsTeam = Does.Fails & HeldBack & ~Abort;
    Result.Does.add(Does);
  }
}

void FootprintBuilder::addDirect(Instruction &I, Value *Pointer, Expr Size,
                                 bool Reads, bool Writes, bool Fills) {
  if (Result.Does.Barrier)
    return;
  Access A;
  A.Inst = A.Site = &I;
  A.Address = Values.signedValue(Pointer);
  A.Size = Size;
  A.Reads = Reads;
  A.Writes = Writes;
  A.Certain = Fills ? Context.constant(0) : Expr();
  if (auto *Load = dyn_cast<LoadInst>(&I))
    A.Surprise = Values.surprise(*Load);
  A.Steering = Values.takeSteering();
  addThrough(Pointer, A);
}

/// Adds the access once for each object that the pointer may point into.
void FootprintBuilder::addThrough(Value *Pointer, const Access &A) {
  SmallVector<Value *, 2> Objects = Where.origins(Pointer);
  for (Value *Object : Objects) {
    Access Part = A;
    Part.Object = Object;
    Part.Base = Values.signedValue(Object);
    Part.Holder = Owners.of(Object, Pointer);
    if (Objects.size() > 1) {
      Part.Certain = {};
      // It may come from an earlier iteration than the one in hand.
      if (!Part.Base.isInvariant())
        Part.Base = {};
    }
    add(std::move(Part));
  }
}

void FootprintBuilder::add(Access A) {
  A.Steering.insert_range(Values.takeSteering());
  if (isa<ConstantPointerNull>(A.Object) && isa<CallBase>(A.Inst))
    return;
  if (isErrno(*A.Object))
    return Result.Does.add(errnoEffects(*A.Inst));
  // A copy made for the call is the callee's own, but until it is written it
  // reads like the original.
  const auto *Formal = dyn_cast<Argument>(A.Object);
  bool OwnCopy = Where.isFunction() && Formal && Formal->hasByValAttr() &&
                 !Formal->onlyReadsMemory();
  if (Where.creates(A.Object) || OwnCopy) {
    Result.Hidden.insert(A.Inst);
    return;
  }
  if (!A.Writes && isConstantMemory(A.Object) &&
      (!isa<LoadInst>(A.Inst) || A.Surprise.asConstant() == 0))
    return;
  for (const Access *Header = A.Holder.get(); Header;
       Header = Header->Holder.get()) {
    forEachAtom(Header->Address, [&](const Atom &Part) {
      if (const Loop *L = Values.loopOf(&Part))
        Values.lastIteration(*L);
    });
    A.Steering.insert_range(Values.takeSteering());
  }
  if (A.Address && A.Size) {
    placeInScope(A);
  } else {
    A.Address = A.Size = A.Certain = {};
    A.Facts.clear();
    A.Loops.clear();
  }

  // Some must be told apart: they may steer, accumulate or be sunk. Any load of
  // a loop's own may be one that is run ahead.
  bool Unique = (A.Writes && A.Address.isInvariant()) ||
                (Where.loop() && isa<LoadInst>(A.Site)) ||
                (isa<LoadInst, StoreInst>(A.Inst) &&
                 symbolicWidth(getLoadStoreType(A.Inst)));
  SmallVector<uintptr_t, 12> Key{
      uintptr_t(A.Object),
      A.Reads,
      A.Writes,
      uintptr_t(Unique ? A.Inst : nullptr),
      uintptr_t(A.Inst->getMetadata(LLVMContext::MD_tbaa)),
      uintptr_t(A.Site->getMetadata(LLVMContext::MD_alias_scope)),
      uintptr_t(A.Site->getMetadata(LLVMContext::MD_noalias))};
  for (Expr E : expressionsOf(A))
    Key.push_back(E.id());
  for (const Instruction *Load : A.Steering)
    Key.push_back(uintptr_t(Load));
  if (Seen.insert(std::move(Key)).second)
    Result.Accesses.push_back(std::move(A));
  if (Result.Accesses.size() > MaxAccesses)
    Result.Does.Barrier = {"Budget", "it has too many accesses to analyse"};
}

/// Drops the accesses whose pointers turn out to lead to the scope's own
/// memory, and names the others' objects by where they came from.
void FootprintBuilder::followPointers() {
  std::vector<Access> All = std::exchange(Result.Accesses, {});
  std::set<std::tuple<Value *, Instruction *, MDNode *, bool>> Vague;
  for (Access &A : All) {
    const auto *Pointer = dyn_cast<Instruction>(A.Object);
    std::optional<Provenance::Sources> From;
    if (Pointer && (Where.contains(Pointer) || A.Site != A.Inst))
      From = Where.provenance().of(A);
    if (From && From->Own)
      Result.Hidden.insert(A.Inst);
    if (!From || From->Others.size() > MaxSources) {
      Result.Accesses.push_back(std::move(A));
      continue;
    }
    auto IsItself = [&](auto &P) { return P.Name == A.Object; };
    // The callee's other calls may be on containers from outside.
    if (A.Holder && Where.creates(A.Holder->Object))
      erase_if(From->Others, IsItself);
    if (any_of(From->Others, IsItself)) {
      Result.Accesses.push_back(std::move(A));
      continue;
    }
    // The pointer was read back from the scope's own memory.
    Result.Hidden.insert(A.Inst);
    for (auto [Object, IsHere] : From->Others) {
      if (!Vague.insert({Object, A.Site, A.tag(), A.Writes}).second ||
          (!A.Writes && isConstantMemory(Object)))
        continue;
      Access Part;
      Part.Inst = A.Inst;
      Part.Site = A.Site;
      Part.Object = Object;
      Part.Reads = true;
      Part.Writes = A.Writes;
      if (IsHere && !Where.contains(Object))
        Part.Base = Values.signedValue(Object);
      if (IsHere)
        Part.Holder = Owners.of(Object, Object);
      add(std::move(Part));
    }
  }
}

/// Adds what the access's place in the scope says: its loops and conditions.
void FootprintBuilder::placeInScope(Access &A) {
  const BasicBlock *BB = A.Site->getParent();
  for (const Loop *L = View.LI.getLoopFor(BB); Where.contains(L);
       L = L->getParentLoop())
    A.Loops.insert(A.Loops.begin(), Values.counter(*L));
  if (A.Certain) {
    A.Certain = minOf(A.Certain, whenRuns(BB));
    LoadSet Needed = Values.takeSteering();
    if (A.Certain)
      A.Steering.insert_range(Needed);
  }

  SmallPtrSet<const Atom *, 16> Atoms;
  auto Gather = [&](ArrayRef<Expr> Roots) {
    forEachAtom(Roots, [&](const Atom &Part) {
      Atoms.insert(&Part);
      if (const Loop *L = Values.loopOf(&Part))
        Values.lastIteration(*L);
    });
    A.Steering.insert_range(Values.takeSteering());
  };
  Gather({A.Address, A.Size});
  auto Conditions = Values.conditionsOf(BB);
  if (!A.Writes)
    thaw(Conditions);
  for (auto [Condition, Truth] : Conditions) {
    size_t Before = A.Facts.size();
    for (Expr Fact : Values.factsFrom(Condition, Truth))
      if (A.Facts.size() < MaxFacts && bearsOn(Fact, Atoms) &&
          (Where.isFunction() || !Fact.isInvariant()) && !alwaysHolds(Fact))
        A.Facts.push_back(Fact);
    if (LoadSet Needed = Values.takeSteering(); A.Facts.size() > Before)
      A.Steering.insert_range(Needed);
  }
  Gather(A.Facts);
  if (A.Certain)
    Gather(expressionsOf(A));
}

/// A condition under which the block runs in every iteration of the scope's
/// loops around it.
Expr FootprintBuilder::whenRuns(const BasicBlock *BB) {
  const Loop *Innermost = View.LI.getLoopFor(BB);
  // The scope's own loop is taken as far as it gets.
  for (const Loop *L = Innermost; Where.contains(L) && L != Where.loop();
       L = L->getParentLoop())
    if (!L->isLoopSimplifyForm() ||
        !equal(Where.usualExiting(*L), std::array{L->getLoopLatch()}) ||
        !Values.exactLastIteration(*L))
      return {};
  Expr When = Context.constant(0);
  const BasicBlock *Entry = Where.code().front()->getParent();
  while (When && BB != Entry) {
    const DomTreeNode *Above = View.DT.getNode(BB)->getIDom();
    if (!Above)
      return {};
    const BasicBlock *From = Above->getBlock();
    const Loop *Left = View.LI.getLoopFor(From);
    const auto *Branch = dyn_cast<BranchInst>(From->getTerminator());
    if (Left && !Left->contains(BB)) {
      while (Left->getParentLoop() && !Left->getParentLoop()->contains(BB))
        Left = Left->getParentLoop();
      From = Left->getLoopPreheader();
      Branch = nullptr;
    }
    if (!From)
      return {};
    bool OrLeaves =
        Where.loop() && all_of(successors(From), [&](const BasicBlock *To) {
          return To == BB || !Where.loop()->contains(To);
        });
    if (!OrLeaves && !Where.leadsTo(From, BB)) {
      if (!Branch || !Branch->isConditional() || !BB->getSinglePredecessor())
        return {};
      Expr Taken = Values.test(Branch->getCondition());
      if (Taken.has(ExprNode::Loads) && !Taken.isInvariant())
        return {};
      When = minOf(When, Branch->getSuccessor(0) == BB ? Taken : negate(Taken));
    }
    BB = From;
  }
  return When;
}

Footprint footprintOf(ArrayRef<Instruction *> Code, const Scope &Where,
                      Translator &Values, Summaries &Callees,
                      const LoadSet &Opaque) {
  return FootprintBuilder(Where, Values, Callees, Opaque).build(Code);
}

} // namespace heddle
