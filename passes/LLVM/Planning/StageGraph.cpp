#include "StageGraph.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace heddle {

Value *conditionOf(const BasicBlock &BB) {
  if (const auto *Switch = dyn_cast<SwitchInst>(BB.getTerminator()))
    return Switch->getCondition();
  const auto *Branch = dyn_cast<BranchInst>(BB.getTerminator());
  return Branch && Branch->isConditional() ? Branch->getCondition() : nullptr;
}

SmallVector<unsigned> heaviestFirst(const LoopSteps &Loop) {
  SmallVector<unsigned> Positions;
  append_range(Positions, seq<unsigned>(Loop.Steps.size()));
  sort(Positions, [&](unsigned A, unsigned B) {
    return std::pair(Loop.Steps[B].Cycles, A) <
           std::pair(Loop.Steps[A].Cycles, B);
  });
  return Positions;
}

StageGraph::StageGraph(const LoopSteps &Loop)
    : Loop(Loop), Before(Loop.Steps.size()), Serial(Loop.Steps.size()) {
  const IterationFlow &Flow = Loop.Flow;
  const BasicBlock *Header = Loop.Where.loop()->getHeader();
  SmallDenseMap<unsigned, const Instruction *> FirstOn;
  SmallDenseMap<const llvm::Loop *, const Instruction *> ErrnoSetters;
  for (auto [I, Does] : zip(Loop.Where.code(), Loop.Steps)) {
    // Stages can tell which of them set errno last, but only one loop deep.
    const llvm::Loop *Nest = Flow.nestOf(I->getParent());
    if (Does.SetsErrno && Nest)
      for (const llvm::Loop *Deeper : *Nest)
        if (Deeper->contains(I)) {
          const Instruction *First =
              ErrnoSetters.insert({Deeper, I}).first->second;
          order(First, I);
          order(I, First);
        }
    auto FollowsControllers = [&, I = I](const BasicBlock *BB) {
      for (const BasicBlock *Fork : Flow.controllersOf(BB))
        order(Fork->getTerminator(), I);
    };
    for (const Value *Operand : I->operands())
      if (Loop.Where.contains(Operand))
        order(Operand, I);
    FollowsControllers(I->getParent());
    if (isa<PHINode>(I) && I->getParent() == Header)
      serialize(I);
    else if (const auto *Phi = dyn_cast<PHINode>(I))
      for (const BasicBlock *From : Phi->blocks()) {
        if (!Loop.Where.loop()->contains(From))
          continue;
        FollowsControllers(From);
        if (Flow.successorsOf(From).size() > 1)
          order(From->getTerminator(), I);
      }
    for (unsigned Left = Does.Channels; Left != 0; Left &= Left - 1)
      bind(FirstOn.try_emplace(Left & -Left, I).first->second, I);
  }
}

void StageGraph::order(const Value *First, const Value *Second) {
  unsigned From = Loop.Flow.positionOf(First);
  auto &Sources = Before[Loop.Flow.positionOf(Second)];
  if (Sources.empty() || Sources.back() != From)
    Sources.push_back(From);
}

void StageGraph::keepOrder(const Instruction *A, const Instruction *B) {
  if (Loop.Flow.mayPrecede(*A, *B))
    order(A, B);
  if (Loop.Flow.mayPrecede(*B, *A))
    order(B, A);
}

void StageGraph::serialize(const Value *I) {
  Serial.set(Loop.Flow.positionOf(I));
}

void StageGraph::bind(const Value *A, const Value *B) {
  order(A, B);
  order(B, A);
  serialize(A);
}

/// The first stage is closed under ancestors and the last under descendants, so
/// whatever is left between them can be the middle one.
class StageGraph::Divider {
public:
  explicit Divider(const StageGraph &Graph)
      : Graph(Graph), Size(Graph.Before.size()), After(Size), Bound(Size),
        Early(Size), Late(Size), Passed(Size) {
    findAncestors();
    for (unsigned Node : Graph.Serial.set_bits())
      for (unsigned Other : Ancestors[Node].set_bits())
        if (Ancestors[Other][Node])
          Bound.set(Other);
    Free = weight(BitVector(Size, true));
  }

  std::vector<StageName> run(ArrayRef<Value *> Wanted,
                             ArrayRef<Value *> Welcome) {
    for (unsigned Node = 0; Node < Size; ++Node)
      if (Graph.Loop.Steps[Node].Channels & OutputChannel)
        putLate(Node);
    double Room = Free / 4;
    for (const Value *I : Wanted)
      tryEarly(Graph.Loop.Flow.positionOf(I), Room);
    // What runs ahead may have to be taken back, so little should.
    for (unsigned Node : Graph.Serial.set_bits())
      if (!Early[Node] && !Late[Node] && weight(descendants(Node)) < Free / 10)
        putLate(Node);
    for (unsigned Node : heaviestFirst(Graph.Loop))
      if (!Bound[Node] && !Early[Node] && !Late[Node])
        putBetween(Node);
    for (unsigned Node : Bound.set_bits())
      if (!Early[Node])
        putLate(Node);
    Room = std::min(Free / 50, 20.0);
    for (const Value *I : Welcome)
      tryEarly(Graph.Loop.Flow.positionOf(I), Room);

    std::vector<StageName> Stages;
    Stages.reserve(Size);
    for (unsigned Node = 0; Node < Size; ++Node)
      Stages.push_back(Early[Node] ? Ahead : Late[Node] ? Finish : Middle);
    return Stages;
  }

private:
  void findAncestors() {
    Ancestors.assign(Size, BitVector(Size));
    for (unsigned Node = 0; Node < Size; ++Node) {
      Ancestors[Node].set(Node);
      for (unsigned From : Graph.Before[Node])
        After[From].push_back(Node);
    }
    for (bool Changed = true; std::exchange(Changed, false);)
      for (unsigned Node = 0; Node < Size; ++Node)
        for (unsigned From : Graph.Before[Node])
          if (Ancestors[From].test(Ancestors[Node])) {
            Ancestors[Node] |= Ancestors[From];
            Changed = true;
          }
  }

  BitVector descendants(unsigned Node) const {
    BitVector Found(Size);
    for (unsigned Other = 0; Other < Size; ++Other)
      Found[Other] = Ancestors[Other][Node];
    return Found;
  }

  /// Of those that could still be in the middle.
  double weight(const BitVector &Nodes) const {
    double Sum = 0;
    for (unsigned Node : Nodes.set_bits())
      if (!Bound[Node] && !Early[Node])
        Sum += Graph.Loop.Steps[Node].Cycles;
    return Sum;
  }

  void tryEarly(unsigned Node, double &Room) {
    double Taken = weight(Ancestors[Node]);
    if (Ancestors[Node].anyCommon(Late) || Taken > Room)
      return;
    Early |= Ancestors[Node];
    Room -= Taken;
  }

  void putLate(unsigned Node) {
    if (!Late[Node])
      Late |= descendants(Node);
  }

  void putBetween(unsigned Node) {
    BitVector Sources = Ancestors[Node];
    Sources &= Bound;
    for (unsigned Source : Sources.set_bits())
      if (!Early[Source])
        Early |= Ancestors[Source];
    SmallVector<unsigned, 16> Pending{Node};
    while (!Pending.empty())
      for (unsigned Next : After[Pending.pop_back_val()]) {
        if (Bound[Next])
          putLate(Next);
        else if (!Passed[Next])
          Pending.push_back(Next);
        Passed.set(Next);
      }
  }

  const StageGraph &Graph;
  size_t Size;
  std::vector<SmallVector<unsigned, 4>> After;
  /// Each node is among its own.
  std::vector<BitVector> Ancestors;
  /// On a cycle with a serial node.
  BitVector Bound;
  BitVector Early, Late, Passed;
  double Free = 0;
};

std::vector<StageName> StageGraph::divide(ArrayRef<Value *> Wanted,
                                          ArrayRef<Value *> Welcome) const {
  return Divider(*this).run(Wanted, Welcome);
}

} // namespace heddle
