// Goes through a procedure once, in program order, and adds what it finds to
// the model.
#ifndef HEDDLE_LLVM_ANALYSIS_RANGES_WALKER_H
#define HEDDLE_LLVM_ANALYSIS_RANGES_WALKER_H

#include "Model.h"
#include "Path.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/SaveAndRestore.h"

namespace heddle::ranges {

/// A comparison that has the value Truth exactly when Less < Greater.
struct Order {
  llvm::Value *Less, *Greater;
  bool Truth, Unsigned;
};

std::optional<Order> orderOf(llvm::Value *Condition);
int64_t bytesOf(llvm::Type *T, const llvm::Function &In);

class Walker {
public:
  /// Outcomes has a bit for each of the procedure's deciders.
  Walker(Model &M, Procedure &P, unsigned Outcomes)
      : M(M), P(P), Context(M.Context), Terms(M.Terms), Outcomes(Outcomes) {}
  void walk();

private:
  /// What follows from a condition being true, and false. One always holds.
  struct Test {
    const Formula *True, *False;
  };
  struct Edge {
    llvm::BasicBlock *From;
    const Path *Along;
  };
  /// One activation of a function.
  struct Frame {
    /// Origin is the call, or the procedure's start.
    Frame(Model &M, llvm::Function &F, Place Origin, unsigned Depth);

    const FunctionView &View;
    const llvm::DenseSet<const llvm::Value *> &Steering;
    unsigned Number, Depth;
    /// In the procedure's own frame: the headers of the loops of tail calls.
    llvm::SmallPtrSet<const llvm::BasicBlock *, 4> Tails;
    llvm::DenseMap<const llvm::Value *, Ideal> Values;
    llvm::DenseMap<const llvm::Value *, Test> Tests;
    llvm::DenseMap<const llvm::Value *, Expr> Contents;
    llvm::DenseMap<const llvm::BasicBlock *, llvm::SmallVector<Edge, 2>>
        Entries;
    llvm::SmallVector<Edge, 2> Returns;
    std::map<std::tuple<unsigned, llvm::Value *, llvm::Value *>, Expr> Coins;
  };
  /// A value that moves by a varying step around a loop.
  struct Moving {
    llvm::PHINode *Phi;
    Expr Initial;
    Motion By;
    const Atom *Steps = nullptr;
    std::map<unsigned, const Atom *> Rows = {};
  };
  /// What stops a scan such as `while (a[i] < pivot) i++` at the latest.
  struct Sentinel {
    Expr Array;
    int64_t Size;
    Expr Pivot; ///< A content.
    /// The scan goes on while elements are below the pivot, or else above it.
    bool WhileBelow, Upwards;
    /// Where the pivot is, if each iteration around the scan loads it anew.
    Expr PivotAddress = {};
    /// In elements, as of the start of such an iteration.
    Expr Position = {};
  };
  struct OpenLoop {
    const llvm::Loop *L;
    const Frame *In;
    LoopModel *Is;
    const Atom *Counter = nullptr;
    llvm::SmallVector<Moving, 4> Phis = {};
    llvm::SmallVector<Sentinel, 2> Sentinels = {};
    bool Writes = false;
    const Path *Header = nullptr;
  };

  // Control flow, in Walker.cpp.
  void walkFrom(llvm::BasicBlock *Start);
  void assumeGuards();
  void noteOrigins();
  void enter(llvm::BasicBlock &BB);
  void visit(llvm::Instruction &I);
  void leave(llvm::Instruction &Terminator, const Path *Before);
  void follow(llvm::BasicBlock *From, llvm::BasicBlock *To,
              const Formula *When);
  void assume(const Formula *Fact) { Here = Paths.extend(Here, Fact, Terms); }
  std::optional<bool> decided(llvm::Value *Condition);
  void decide(Expr Pointer);
  Place place(const llvm::Value *V) const { return {Now->Number, V}; }
  void touch(llvm::Instruction &I, llvm::Value *Pointer, Expr Size,
             bool Writes);
  void access(llvm::Instruction &I);

  // Inputs and calls, in Calls.cpp.
  unsigned addInput(Input New);
  Ideal input(llvm::Value *Source);
  std::optional<unsigned> cell(Expr Address, llvm::Value *Load);
  Ideal valueOfInput(unsigned Index) const;
  void forbidCells(Input &Of);
  void noteWrite(Expr Address, Write What);
  void shareArray(Expr A, Expr B);
  void noteUnit(Expr Address, bool WithConstant);
  void note(Expr E, bool Input::Use::*Role);
  void noteProducts(Expr Address);
  InputSet sourcesOf(Expr E) const;
  void call(llvm::CallBase &Call);
  void seeThrough(llvm::CallBase &Call, llvm::Function &Callee);
  void recurse(Procedure &Callee,
               llvm::function_ref<llvm::Value *(llvm::Value *)> ActualOf);
  void bind(Call &C, unsigned Index, llvm::ArrayRef<Ideal> Actuals);
  Expr powerOfTwo(Expr Size);
  const Formula *meaningOfPower(const Input &Size);

  // Integers and pointers, in Values.cpp.
  Ideal valueOf(llvm::Value *V);
  Ideal compute(llvm::Value &V);
  Ideal arithmetic(llvm::Instruction &I);
  Ideal offset(llvm::GEPOperator &GEP);
  Ideal division(llvm::Instruction &I);
  Ideal mask(llvm::Instruction &I);
  Ideal intrinsic(llvm::Instruction &I);
  Ideal select(llvm::SelectInst &I);
  Expr read(Ideal X, unsigned Bits, bool Signed, const llvm::Value &By);
  Expr read(llvm::Value *V, bool Signed, const llvm::Value &By);
  Expr quotient(Expr X, int64_t Divisor);
  Expr choose(Test Which, Expr Then, Expr Else);
  Expr fresh(Interval Range = {}, InputSet From = 0);
  Expr newRoot(Root Is);
  Ideal unknown(llvm::Value &V);
  bool isOutside(const llvm::Value *V) const;
  /// Values from outside are computed when first used, as if on entry.
  template <class Function> auto atEntry(Function Compute) {
    llvm::SaveAndRestore Early(Here, AtEntry);
    llvm::SaveAndRestore Fixed(M.Clock, uint64_t(1));
    return Compute();
  }
  bool isOncePerIteration() const {
    return P.Within && Now->Depth == 0 && Loops.empty();
  }

  // Conditions, in Tests.cpp.
  Test testOf(llvm::Value *Condition);
  Test computeTest(llvm::Value &Condition);
  Test comparison(llvm::CmpInst::Predicate Is, llvm::Value *Left,
                  llvm::Value *Right, llvm::Value &Compare);
  void restateCarriedTest(llvm::PHINode &Flag, const llvm::Loop &L);
  Test coin(llvm::Value &Condition);
  Test less(Expr A, Expr B, bool Signed);

  // Merges and loops, in Joins.cpp.
  using Symbols = llvm::SmallVector<const Atom *, 2>;
  using Facts = llvm::SmallVector<const Formula *, 4>;
  Ideal join(llvm::Value &Result, llvm::ArrayRef<Ideal> Choices,
             llvm::MutableArrayRef<Facts> Then, llvm::Value *Decider,
             Symbols &Chosen);
  Expr oneOf(llvm::ArrayRef<Expr> Choices, llvm::MutableArrayRef<Facts> Then,
             Symbols &Chosen);
  Expr either(llvm::Value &Result, llvm::ArrayRef<Ideal> Choices,
              llvm::MutableArrayRef<Facts> Then, llvm::Value *Decider,
              Symbols &Chosen);
  void merge(llvm::ArrayRef<Edge> Edges, llvm::ArrayRef<llvm::Value *> Results,
             llvm::function_ref<llvm::Value *(llvm::Value *, const Edge &)> In,
             Frame &Into, llvm::Value *Decider);
  Ideal fixedStep(llvm::PHINode &Phi, const llvm::Loop &L);
  void openLoop(const llvm::Loop &L);
  void repeatLoop(llvm::BasicBlock *From, llvm::BasicBlock *Header);
  void advance(const Moving &Each, Ideal Next, Binding &Values);
  void closeLoops(const llvm::BasicBlock *Next);

  // The contents of arrays, in Contents.cpp.
  Expr newContent(const llvm::Type *Of);
  Expr contentOf(llvm::Value *V);
  Expr joinContents(llvm::ArrayRef<Expr> Choices,
                    llvm::MutableArrayRef<Facts> Then);
  Test isBelow(Expr A, Expr B);
  const Formula *isSame(Expr A, Expr B);
  Test contentTest(llvm::Value *Condition);
  void assumeOfContents(const Formula *Fact);
  Path &addEvent(Path::Event Does);
  Expr exactAddress(llvm::Value *Pointer, const llvm::Value &By);
  void record(llvm::Instruction &Access);
  void recordCopy(llvm::MemTransferInst &Copy);
  void addAccess(Path::Event Does, llvm::Instruction &By, llvm::Value *Pointer,
                 int64_t Bytes, Expr Content);
  bool isTemporary(Expr Address) const;

  void forgetMemory();

  // Scans, in Sentinels.cpp.
  bool missesKeys(const Sentinel &S, const Path &Store) const;
  void findSentinels(OpenLoop &Outer);
  void addSentinel(OpenLoop &Outer, const llvm::Loop &Scan,
                   llvm::Value *Element, llvm::Value *Pivot, bool WhileBelow,
                   bool Unsigned);
  bool isElement(const Sentinel &S, Expr Address) const;
  const Formula *sentinelAfter(const Sentinel &S, Expr Position, Expr Pivot,
                               llvm::ArrayRef<const Path *> Events);
  const Formula *
  lookBack(const Path *Step, const Sentinel &S,
           llvm::SmallVector<const Path *, 8> Events, size_t Ways,
           llvm::function_ref<const Formula *(llvm::ArrayRef<const Path *>)>
               Conclude);
  const Formula *carrySentinels(const OpenLoop &Outer, Binding &Values);
  void passOver(llvm::Value *Condition, bool Truth);

  Model &M;
  Procedure &P;
  ExprContext &Context;
  Logic &Terms;
  unsigned Outcomes;
  PathSet Paths;
  const Path *Here = nullptr, *AtEntry = nullptr;
  Frame *Now = nullptr;
  std::deque<OpenLoop> Loops;
  llvm::DenseMap<std::pair<unsigned, int64_t>, Expr> Quotients, Truncated;
  /// The upper end of each content that is an interval.
  llvm::DenseMap<unsigned, Expr> Tops;
  /// The element that this block has just copied aside to swap it, and where.
  std::pair<Expr, Expr> Aside;
};

} // namespace heddle::ranges

#endif
