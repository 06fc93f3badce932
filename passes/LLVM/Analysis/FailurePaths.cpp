#include "heddle/LLVM/Analysis/FailurePaths.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle {

namespace {
using Block = FailurePaths::Block;
using BlockSet = SetVector<Block>;

constexpr unsigned MaxDepth = 3;
/// A Jump that becomes an Abort if a lack of memory leads to it.
constexpr unsigned Exit = 1U << 16;

bool unwinds(Block From, Block To) {
  return To->isEHPad() && isa<InvokeInst>(From->getTerminator());
}

void spreadForward(BlockSet &Found, function_ref<bool(Block, Block)> Follow) {
  for (size_t Next = 0; Next < Found.size(); ++Next)
    for (Block From = Found[Next]; Block To : successors(From))
      if (Follow(From, To))
        Found.insert(To);
}

void spreadBack(BlockSet &Found, function_ref<bool(Block, Block)> Follow) {
  for (size_t Next = 0; Next < Found.size(); ++Next)
    for (Block To = Found[Next]; Block From : predecessors(To))
      if (Follow(From, To))
        Found.insert(From);
}

/// For a call that does not return. It is 0 for a successful exit.
unsigned waysOfCall(const CallBase &Call, unsigned Depth) {
  if (isa<IntrinsicInst>(Call))
    return Call.getIntrinsicID() == Intrinsic::eh_sjlj_longjmp ? Jump : Abort;
  if (unsigned Ways = libraryThrowWays(Call))
    return Call.doesNotThrow() ? Abort : Ways;
  const Function *Callee = Call.getCalledFunction();
  StringRef Name = Callee ? Callee->getName() : "";
  if (Name == "__clang_call_terminate")
    return NeverHappens;
  if (Callee && Callee->isDSOLocal() && !Callee->isDeclaration() &&
      Depth < MaxDepth) {
    unsigned Ways = 0;
    for (const Instruction &I : instructions(*Callee))
      if (const auto *Inner = dyn_cast<CallBase>(&I);
          Inner && Inner->doesNotReturn())
        Ways |= waysOfCall(*Inner, Depth + 1);
    // Nobody has looked at what else it does on its way.
    return Ways & (HeldBack | Exit) ? Ways : Ways | Jump;
  }
  if (Name == "exit" && Depth == 0 && Call.arg_size() == 1 &&
      match(Call.getArgOperand(0), m_Zero()))
    return 0;
  return StringSwitch<unsigned>(Name)
      .Cases({"abort", "__assert_fail", "__assert_perror_fail", "__assert",
              "_ZSt9terminatev", "__cxa_pure_virtual"},
             Abort)
      .StartsWith("_ZSt21__glibcxx_assert_fail", Abort)
      .Cases({"exit", "_exit", "_Exit", "err", "errx"}, Exit)
      .StartsWith("_FortranAStopStatement", Exit)
      .Case("__cxa_throw", OwnThrow)
      // What is thrown again was thrown before, and counted there.
      .Case("__cxa_rethrow", LibraryThrow)
      .Default(Jump);
}

/// The call after which the function does not go on from this block.
const CallBase *finalCall(Block BB) {
  for (const Instruction &I : *BB)
    if (const auto *Call = dyn_cast<CallBase>(&I);
        Call && (Call->doesNotReturn() || Call->hasFnAttr(UnforeseenCall)))
      return Call;
  return nullptr;
}

/// A call on the way to `unreachable` must be one that does not come back.
const Instruction *anyCall(Block BB) {
  auto Call = find_if(*BB, [](const Instruction &I) {
    return isa<CallBase>(I) && !isa<IntrinsicInst>(I);
  });
  return Call == BB->end() ? nullptr : &*Call;
}

bool isAllocation(const Value *V) {
  if (const auto *Phi = dyn_cast<PHINode>(V))
    return all_of(Phi->incoming_values(), [](const Value *In) {
      return !isa<PHINode>(In) && isAllocation(In);
    });
  const auto *Call = dyn_cast<CallBase>(V);
  return Call && (Call->returnDoesNotAlias() ||
                  Call->getCalledOperand()->getName() == "posix_memalign");
}

/// Whether the condition has that truth only when an allocation has failed.
bool meansNoMemory(const Value *Condition, bool Truth, unsigned Depth = 0) {
  const Value *A = nullptr, *B = nullptr;
  bool IsAnd = match(Condition, m_LogicalAnd(m_Value(A), m_Value(B)));
  if (IsAnd || match(Condition, m_LogicalOr(m_Value(A), m_Value(B)))) {
    auto Means = [&](const Value *Part) {
      return Depth < 8 && meansNoMemory(Part, Truth, Depth + 1);
    };
    return IsAnd == Truth ? Means(A) || Means(B) : Means(A) && Means(B);
  }
  CmpPredicate Is;
  return match(Condition, m_ICmp(Is, m_Value(A), m_Zero())) &&
         ICmpInst::isEquality(Is) && isAllocation(A) &&
         ((Is == ICmpInst::ICMP_EQ) == Truth) == A->getType()->isPointerTy();
}

/// Whether the pointer leads only to constants or to the standard streams.
bool isImpersonal(const Value *Pointer, unsigned Depth = 0) {
  constexpr StringRef Streams[] = {"stdout", "stderr", "_ZSt4cout", "_ZSt4cerr",
                                   "_ZSt4clog"};
  Pointer = getUnderlyingObject(Pointer);
  if (const auto *Global = dyn_cast<GlobalVariable>(Pointer))
    return Global->isConstant() || is_contained(Streams, Global->getName());
  if (!isa<LoadInst, CallBase, PHINode, SelectInst>(Pointer))
    return isa<Constant>(Pointer);
  const auto *Call = dyn_cast<CallBase>(Pointer);
  return Depth < 8 &&
         !(Call && (Call->arg_empty() || Call->returnDoesNotAlias())) &&
         all_of(
             cast<User>(Pointer)->operands(),
             [&](const Value *From) {
               return !From->getType()->isPointerTy() ||
                      isImpersonal(From, Depth + 1);
             });
}

/// Whether a path that starts there may report the program's memory or errno.
bool looksAtData(Block First) {
  BlockSet Path;
  Path.insert(First);
  spreadForward(Path, [](Block From, Block To) { return !unwinds(From, To); });
  auto Looks = [](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    if (Call &&
        is_contained({"perror", "warn"}, Call->getCalledOperand()->getName()))
      return true;
    return (Call || isa<LoadInst>(I)) && !I.isLifetimeStartOrEnd() &&
           any_of(I.operands(), [](const Value *V) {
             return V->getType()->isPointerTy() && !isImpersonal(V);
           });
  };
  return any_of(Path, [&](Block BB) { return any_of(*BB, Looks); });
}
} // namespace

unsigned libraryThrowWays(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Callee->isDeclarationForLinker())
    return 0;
  StringRef Name = Callee->getName();
  if (Name == "__cxa_throw_bad_array_new_length")
    return LibraryThrow;
  if (Name == "__cxa_bad_cast" || Name == "__cxa_bad_typeid")
    return LibraryCheck;
  if (!Name.consume_front("_ZSt") ||
      !Name.drop_while(isDigit).starts_with("__throw_"))
    return 0;
  return Name.contains("bad_a") || Name.contains("length_error") ? LibraryThrow
                                                                 : LibraryCheck;
}

void FailurePaths::findEndings() {
  BlockSet Returning;
  DenseMap<Block, Ending> Last;
  for (const BasicBlock &BB : F) {
    const Instruction *End = BB.getTerminator();
    const CallBase *Call = finalCall(&BB);
    unsigned Ways = !Call ? (isa<UnreachableInst>(End) ? NeverHappens : 0U)
                    : Call->hasFnAttr(UnforeseenCall) ? Unforeseen
                                                      : waysOfCall(*Call, 0);
    if (!Call && Ways && anyCall(&BB))
      Last[&BB] = {Jump, anyCall(&BB)};
    else if (Ways)
      Last[&BB] = {Ways, Call ? Call : End};
    else if (Call || succ_empty(&BB))
      Returning.insert(&BB);
  }
  auto GoesOn = [&](Block From, Block To) {
    return !unwinds(From, To) && !Last.contains(From);
  };
  spreadBack(Returning, GoesOn);
  SmallVector<Block, 16> Pending;
  for (const BasicBlock &BB : F)
    if (Last.contains(&BB))
      Pending.push_back(&BB);
  Ends = Last;
  while (!Pending.empty()) {
    Block To = Pending.pop_back_val();
    for (Block From : predecessors(To)) {
      if (!GoesOn(From, To) || Returning.contains(From))
        continue;
      Ending Later = Ends.lookup(To);
      if (isa<UnreachableInst>(Later.Cause) && anyCall(From))
        Later = {Jump, anyCall(From)};
      Ending &Own = Ends[From];
      if ((Own.Ways | Later.Ways) == Own.Ways)
        continue;
      Own = {Own.Ways | Later.Ways,
             Later.Ways > Own.Ways ? Later.Cause : Own.Cause};
      Pending.push_back(From);
    }
  }
}

FailurePaths::FailurePaths(const Function &F) : F(F) {
  findEndings();
  for (const BasicBlock &BB : F)
    for (Block To : successors(&BB))
      Any |= isFailureEdge(&BB, To);
  if (!Any)
    return;

  BlockSet Usual, Returning, Reached;
  Usual.insert(&F.getEntryBlock());
  spreadForward(Usual,
                [&](Block From, Block To) { return !isFailureEdge(From, To); });
  Returning = Usual;
  for (const BasicBlock &BB : F)
    if (isa<ReturnInst>(BB.getTerminator()))
      Returning.insert(&BB);
  spreadBack(Returning, [&](Block From, Block To) {
    return unwinds(From, To) || !Ends.contains(From) || !finalCall(From);
  });
  Warm.insert_range(Returning);
  Catches = any_of(Returning, [](Block BB) { return BB->isEHPad(); });

  // The code of a function that always fails is no rare path.
  bool AlwaysFails = Ends.contains(&F.getEntryBlock());
  Reached.insert(&F.getEntryBlock());
  spreadForward(Reached, [&](Block From, Block To) {
    unsigned Ways = waysOf(From, To);
    if (AlwaysFails || (!(Ways & HeldBack) && Ways != NeverHappens))
      return true;
    if (Ways & HeldBack)
      Held.emplace_back(From, To);
    return false;
  });
  Free.insert_range(Reached);
}

bool FailurePaths::isFailureEdge(Block From, Block To) const {
  return unwinds(From, To) || (Ends.contains(To) && !Ends.contains(From));
}

unsigned FailurePaths::waysOf(Block From, Block To) const {
  unsigned Ways = Ends.lookup(To).Ways;
  if (!(Ways & (Exit | Abort)))
    return Ways;
  const auto *Branch = dyn_cast<BranchInst>(From->getTerminator());
  if (Branch && Branch->isConditional() &&
      meansNoMemory(Branch->getCondition(), Branch->getSuccessor(0) == To))
    return (Ways & ~Exit) | Abort;
  // What it reports must be as the plain build would have it.
  if ((Ways & Abort) && !To->isEHPad() && looksAtData(To))
    Ways = (Ways & ~Abort) | Jump;
  return Ways & Exit ? (Ways & ~Exit) | Jump : Ways;
}

/// Post-dominators by iteration to a fixed point. Null is the function's end.
void FailurePaths::findJoins() const {
  auto Usual = [&](Block From) {
    return make_filter_range(successors(From), [this, From](Block To) {
      return !isFailureEdge(From, To);
    });
  };
  // Each block comes after a successor that is nearer to the end.
  BlockSet Order;
  for (const BasicBlock &BB : F)
    if (Usual(&BB).empty())
      Order.insert(&BB);
  size_t Last = Order.size();
  spreadBack(Order,
             [&](Block From, Block To) { return !isFailureEdge(From, To); });
  DenseMap<Block, size_t> Position{{nullptr, 0}};
  for (auto [Index, BB] : enumerate(Order))
    Position[BB] = Index + 1;
  for (Block BB : Order.getArrayRef().take_front(Last))
    Joins[BB] = nullptr;
  auto Meet = [&](Block A, Block B) {
    while (A != B) {
      Block &Further = Position[A] > Position[B] ? A : B;
      Further = Joins.lookup(Further);
    }
    return A;
  };
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Block BB : Order.getArrayRef().drop_front(Last)) {
      std::optional<Block> Join;
      for (Block To : Usual(BB))
        if (Joins.contains(To))
          Join = Join ? Meet(*Join, To) : To;
      auto [Known, New] = Joins.try_emplace(BB, *Join);
      Changed |= std::exchange(Known->second, *Join) != *Join || New;
    }
}

Block FailurePaths::joinOf(Block BB) const {
  if (Joins.empty())
    findJoins();
  return Joins.lookup(BB);
}

} // namespace heddle
