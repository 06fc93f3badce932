// Blocks, branches and accesses.
#include "Walker.h"
#include "heddle/LLVM/Analysis/Barriers.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace heddle::ranges {

namespace {
constexpr unsigned MaxCases = 16, MaxDeciders = 2, MaxGuards = 4;

using Headers = SmallPtrSet<const BasicBlock *, 4>;

/// Whether V is made of arguments, or of what takes their place in tail loops.
bool isFromArguments(const Value *V, const Headers &Tails, unsigned Depth = 0) {
  if (isa<CastInst, GetElementPtrInst, BinaryOperator>(V) && Depth < 4)
    return any_of(cast<User>(V)->operands(), [&](const Value *Operand) {
      return isFromArguments(Operand, Tails, Depth + 1);
    });
  return isa<Argument>(V) ||
         (isa<PHINode>(V) && Tails.contains(cast<PHINode>(V)->getParent()));
}

/// The loops that recurse, go around with new values for arguments, and lie in
/// no other kind of loop.
Headers findTailLoops(const FunctionView &View, const Summaries &Callees) {
  Headers Tails;
  for (const Loop *L : View.LI.getLoopsInPreorder()) {
    if (!L->getLoopPreheader() ||
        (L->getParentLoop() &&
         !Tails.contains(L->getParentLoop()->getHeader())))
      continue;
    auto Rebinds = [&](const PHINode &Phi) {
      return isFromArguments(
          Phi.getIncomingValueForBlock(L->getLoopPreheader()), Tails);
    };
    auto Recurses = [&](const BasicBlock *Inside) {
      return any_of(*Inside, [&](const Instruction &I) {
        return Callees.isRecursiveCall(I);
      });
    };
    if (any_of(L->getHeader()->phis(), Rebinds) &&
        any_of(L->blocks(), Recurses))
      Tails.insert(L->getHeader());
  }
  return Tails;
}
} // namespace

Walker::Frame::Frame(Model &M, Function &F, Place Origin, unsigned Depth)
    : View(M.Callees.view(F)), Steering(M.steering(F)),
      Number(M.Frames.try_emplace(Origin, M.Frames.size() + 1).first->second),
      Depth(Depth) {}

void Walker::walk() {
  Frame Own(M, *P.F, {0, P.Start}, 0);
  if (!P.Within)
    Own.Tails = findTailLoops(Own.View, M.Callees);
  Now = &Own;
  M.Clock += 2;
  Here = AtEntry = Paths.extend(nullptr, P.Has.Entry, Terms);
  for (const Input &In : P.Inputs)
    if (In.PowerOfTwo)
      Terms.define(In.PowerOfTwo, meaningOfPower(In));
  if (P.Within)
    assumeGuards();
  walkFrom(P.Start);
  if (!M.Failed && !P.Within && P.F == M.top().F)
    noteOrigins();
}

/// The tests of sizes in front of a loop, which its body may rely on.
void Walker::assumeGuards() {
  unsigned Found = 0;
  for (const DomTreeNode *Node = Now->View.DT.getNode(P.Start);
       Node->getIDom() && Found < MaxGuards; Node = Node->getIDom()) {
    BasicBlock *From = Node->getIDom()->getBlock();
    const Loop *Around = Now->View.LI.getLoopFor(From);
    auto *Branch = dyn_cast<BranchInst>(From->getTerminator());
    auto *Compare = Branch && Branch->isConditional()
                        ? dyn_cast<ICmpInst>(Branch->getCondition())
                        : nullptr;
    if (!Compare || !Compare->getOperand(0)->getType()->isIntegerTy() ||
        Node->getBlock()->getSinglePredecessor() != From ||
        (Around && !Around->contains(P.Start)))
      continue;
    Test Guard = testOf(Compare);
    assume(Branch->getSuccessor(0) == Node->getBlock() ? Guard.True
                                                       : Guard.False);
    AtEntry = Here;
    ++Found;
  }
}

void Walker::noteOrigins() {
  for (auto &[Pointer, Is] : Now->Values) {
    if (!Pointer->getType()->isPointerTy())
      continue;
    InputSet From = 0;
    bool Complete = true;
    M.forEachChoice(Terms.truth(), Is.Value,
                    [&](const Formula *, Expr, const Root &Each) {
                      From |= InputSet(1) << Each.Input;
                      Complete &= Each.Is == Root::Given;
                    });
    auto [Known, New] = P.Has.Origins.try_emplace(Pointer);
    Known->second =
        Complete && (New || Known->second) ? Known->second | From : 0;
  }
}

void Walker::walkFrom(BasicBlock *Start) {
  M.Failed |= Now->View.Irreducible;
  for (BasicBlock *BB : Now->View.Blocks) {
    if (M.Failed)
      return;
    if (BB != Start && !Now->Entries.contains(BB))
      continue;
    closeLoops(BB);
    Aside = {};
    if (BB != Start)
      enter(*BB);
    M.Failed |= (M.Steps += BB->size()) > M.MaxSteps;
    for (Instruction &I : *BB) {
      const Path *Before = Here;
      if (!isa<PHINode>(I) && !M.Failed)
        visit(I);
      if (I.isTerminator() && !M.Failed)
        leave(I, Before);
    }
  }
  closeLoops(nullptr);
}

void Walker::enter(BasicBlock &BB) {
  SmallVector<Value *, 8> Phis(make_pointer_range(BB.phis()));
  const auto *Fork = dyn_cast<BranchInst>(
      Now->View.DT.getNode(&BB)->getIDom()->getBlock()->getTerminator());
  merge(
      SmallVector(Now->Entries[&BB]), Phis,
      [](Value *Phi, const Edge &In) {
        return cast<PHINode>(Phi)->getIncomingValueForBlock(In.From);
      },
      *Now, Fork && Fork->isConditional() ? Fork->getCondition() : nullptr);
  if (Now->View.LI.isLoopHeader(&BB))
    openLoop(*Now->View.LI.getLoopFor(&BB));
}

void Walker::visit(Instruction &I) {
  if (isa<LoadInst, StoreInst>(I))
    access(I);
  else if (auto *Made = dyn_cast<CallBase>(&I))
    call(*Made);
  else if (I.mayReadOrWriteMemory())
    M.Failed = true;
  if (!Now->Steering.contains(&I))
    return;
  if (I.getType()->isIntegerTy(1))
    testOf(&I);
  else
    valueOf(&I);
}

void Walker::leave(Instruction &Terminator, const Path *Before) {
  BasicBlock *BB = Terminator.getParent();
  if (isa<ReturnInst>(Terminator)) {
    Now->Returns.push_back({BB, Here});
  } else if (auto *Branch = dyn_cast<BranchInst>(&Terminator);
             Branch && Branch->isConditional()) {
    Value *Condition = Branch->getCondition();
    Test Taken = testOf(Condition);
    std::optional<bool> Only = decided(Condition);
    const Path *Fork = Here;
    for (bool Truth : {true, false})
      if (Only.value_or(Truth) == Truth) {
        Here = Fork;
        passOver(Condition, Truth);
        follow(BB, Branch->getSuccessor(!Truth),
               Truth ? Taken.True : Taken.False);
      }
  } else if (auto *Switch = dyn_cast<SwitchInst>(&Terminator);
             Switch && Switch->getNumCases() <= MaxCases &&
             symbolicWidth(Switch->getCondition()->getType()) > 1) {
    Expr Chosen = read(Switch->getCondition(), true, *Switch);
    note(Chosen, &Input::Use::Compared);
    Facts Others;
    for (auto Case : Switch->cases()) {
      Expr Gap = Chosen - Case.getCaseValue()->getSExtValue();
      follow(BB, Case.getCaseSuccessor(), Terms.zero(Gap));
      Others.push_back(Terms.nonZero(Gap));
    }
    follow(BB, Switch->getDefaultDest(), Terms.all(Others));
  } else if (auto *Invoke = dyn_cast<InvokeInst>(&Terminator)) {
    follow(BB, Invoke->getNormalDest(), Terms.truth());
    Here = Before;
    forgetMemory();
    follow(BB, Invoke->getUnwindDest(), Terms.truth());
  } else {
    for (BasicBlock *To : successors(BB))
      follow(BB, To, Terms.truth());
  }
}

void Walker::follow(BasicBlock *From, BasicBlock *To, const Formula *When) {
  bool Ends = P.Within && Now->Depth == 0
                  ? To == P.Start || !P.Within->contains(To)
                  : Now->View.Failures.isHeldBack(To);
  if (Ends)
    return;
  const Path *Before = Here;
  assume(When);
  if (Now->Tails.contains(To)) {
    recurse(M.procedure(*P.F, To), [&](Value *Source) {
      auto *Phi = dyn_cast<PHINode>(Source);
      return Phi && Phi->getParent() == To ? Phi->getIncomingValueForBlock(From)
                                           : Source;
    });
  } else if (Now->View.rank(To) <= Now->View.rank(From)) {
    repeatLoop(From, To);
  } else {
    Now->Entries[To].push_back({From, Here});
  }
  Here = Before;
}

std::optional<bool> Walker::decided(Value *Condition) {
  auto Found = find(P.Deciders, place(Condition));
  if (Found == P.Deciders.end())
    return std::nullopt;
  return Outcomes >> (Found - P.Deciders.begin()) & 1;
}

/// For arithmetic on a pointer into one of two arrays, walks each case apart.
void Walker::decide(Expr Pointer) {
  const Atom *Base = M.rootOf(Pointer);
  Place Decider = Base ? M.Roots.at(Base).Decider : Place();
  if (Decider.second && P.Deciders.size() < MaxDeciders &&
      !is_contained(P.Deciders, Decider)) {
    P.Deciders.push_back(Decider);
    M.Redecided = true;
  }
}

void Walker::touch(Instruction &I, Value *Pointer, Expr Size, bool Writes) {
  const auto *Global = dyn_cast<GlobalVariable>(stripOffsets(Pointer));
  if ((Global && Global->isConstant() && !Writes) ||
      isErrno(*stripOffsets(Pointer)))
    return;
  if (!Size)
    Size = fresh();
  note(Size, &Input::Use::Addresses);
  M.forEachChoice(Here->Known, valueOf(Pointer).Value,
                  [&](const Formula *Given, Expr Address, const Root &From) {
                    if (From.Is == Root::Local)
                      return;
                    P.Has.Touches.push_back({Given, Address, Size, Writes, &I});
                    note(Address, &Input::Use::Addresses);
                    noteProducts(Address);
                    noteUnit(Address, /*WithConstant=*/false);
                    if (Writes)
                      noteWrite(
                          Address,
                          {0, Size.asConstant().value_or(0),
                           isa<StoreInst>(I) ? getLoadStoreType(&I) : nullptr});
                  });
}

void Walker::access(Instruction &I) {
  Value *Pointer = getLoadStorePointerOperand(&I);
  Type *Element = getLoadStoreType(&I);
  if (auto *Load = dyn_cast<LoadInst>(&I);
      Load && Load->isSimple() && Now->Steering.contains(Load))
    if (std::optional<unsigned> Index = cell(valueOf(Pointer).Value, Load)) {
      Now->Values[Load] = valueOfInput(*Index);
      return;
    }
  if (isOncePerIteration() && Now->Steering.contains(&I) &&
      symbolicWidth(Element) > 1)
    Now->Values[&I] = input(&I);
  TypeSize Size = I.getDataLayout().getTypeStoreSize(Element);
  touch(I, Pointer,
        Size.isScalable() ? Expr() : Context.constant(Size.getFixedValue()),
        isa<StoreInst>(I));
  record(I);
}

} // namespace heddle::ranges
