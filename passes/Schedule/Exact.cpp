// Depth-first branch and bound.
//
// Among the shortest plans there is one with the least sum of starts, in which
// no task can slide earlier. The search builds such plans in the order of their
// starts, so it meets each only once, and all idle time before the latest start
// is known to be lost.
#include "Bounds.h"
#include "Search.h"

using namespace llvm;

namespace heddle {
namespace {

struct Branch {
  TaskId Task;
  ProcessorId Processor;
  double Start;
  /// No plan below this branch is shorter.
  double Bound;
};

class BranchAndBound {
public:
  BranchAndBound(const Problem &Input, Candidate &Best, Budget &Effort);

  /// Searches below the partial plan whose last task was \p Last. Returns false
  /// if the budget ran out.
  bool explore(const Branch &Last, TaskId Depth);

private:
  void findSymmetries();
  bool canImprove(double Bound) const {
    return Quantum > 0 ? Bound < Best.Length - (Quantum * 0.999)
                       : !meetsBound(Best.Length, Bound);
  }
  bool isPlaced(TaskId T) const { return Tasks[T].Processor != NoProcessor; }
  bool isDuplicate(ProcessorId P) const {
    return Twin[P] != NoProcessor && Count[Twin[P]] == 0;
  }
  bool addBranches(TaskId T, const Branch &Last, std::vector<Branch> &Branches);
  bool expand(const Branch &Last, std::vector<Branch> &Branches);

  const Problem &Input;
  GraphView G;
  Candidate &Best;
  Budget &Effort;
  double Quantum, Fastest = 0;
  /// A bound on the time from each task's finish to the end.
  std::vector<double> Tail;
  /// Orders tasks that start together: empty ones first, then topologically.
  std::vector<uint32_t> Rank;
  /// An interchangeable task that must be placed first, or NoTask.
  std::vector<TaskId> Elder;
  /// An identical processor that must be used first, or NoProcessor.
  std::vector<ProcessorId> Twin;

  std::vector<Placement> Tasks;
  /// Exact for placed tasks, and a bound for the others.
  std::vector<double> Finish;
  std::vector<double> Free;
  /// A task that starts this late leaves a gap that a ready task could fill.
  std::vector<double> Wasteful;
  std::vector<uint32_t> Count, Waiting;
  MemoryLedger Memory;
  std::vector<std::vector<Branch>> BranchesAt;
};

} // namespace

BranchAndBound::BranchAndBound(const Problem &Input, Candidate &Best,
                               Budget &Effort)
    : Input(Input), G(Input.G), Best(Best), Effort(Effort),
      Quantum(timeQuantum(G.graph(), *Input.M)), Rank(G.size()),
      Elder(G.size(), NoTask), Twin(Input.M->size(), NoProcessor),
      Tasks(G.size(), {NoProcessor, 0}), Finish(G.size()), Free(Twin.size()),
      Wasteful(Twin.size()), Count(Twin.size()), Waiting(G.size()),
      Memory(Input), BranchesAt(G.size()) {
  for (const Processor &P : Input.M->Processors)
    Fastest = std::max(Fastest, P.Speed);
  Tail = earliestStarts(G.reversed(), Fastest);
  for (TaskId I = 0; I < G.size(); ++I) {
    TaskId T = G.inOrder(I);
    Rank[T] = 1 + I + (G.cost(T) > 0 ? G.size() : 0);
    Waiting[T] = G.predecessors(T).size();
  }
  findSymmetries();
}

void BranchAndBound::findSymmetries() {
  auto SameArcs = [](ArrayRef<Arc> A, ArrayRef<Arc> B) {
    return std::ranges::equal(A, B, [](const Arc &X, const Arc &Y) {
      return X.Other == Y.Other && X.Cost == Y.Cost;
    });
  };
  for (TaskId I = 0; I < G.size(); ++I)
    for (TaskId J = 0, T = G.inOrder(I); J < I; ++J)
      if (TaskId U = G.inOrder(J);
          G.cost(T) == G.cost(U) && Input.memory(T) == Input.memory(U) &&
          SameArcs(G.predecessors(T), G.predecessors(U)) &&
          SameArcs(G.successors(T), G.successors(U)))
        Elder[T] = U;
  const auto &Processors = Input.M->Processors;
  for (ProcessorId P = 0; P < Twin.size(); ++P)
    for (ProcessorId Q = P - std::min(P, 64U); Q < P; ++Q)
      if (Processors[P] == Processors[Q])
        Twin[P] = Q;
}

/// Bounds the finish of \p T, which is not placed, and if it is ready lists
/// where it may go next. Returns false if it cannot finish in time anywhere.
bool BranchAndBound::addBranches(TaskId T, const Branch &Last,
                                 std::vector<Branch> &Branches) {
  Arrival Inputs;
  double Earliest = Last.Start, Sending = 0;
  for (const Arc &A : G.predecessors(T)) {
    if (isPlaced(A.Other))
      Inputs.include(Tasks[A.Other].Processor, Finish[A.Other], A.Cost);
    else
      Earliest = std::max(Earliest, Finish[A.Other]);
  }
  if (Waiting[T] == 0)
    for (const Arc &A : G.successors(T))
      Sending = std::max(Sending, A.Cost);
  bool MayBranch =
      Waiting[T] == 0 && (Elder[T] == NoTask || isPlaced(Elder[T]));
  uint32_t LastRank = Last.Task == NoTask ? 0 : Rank[Last.Task];

  Finish[T] = Never;
  for (ProcessorId P = 0; P < Free.size(); ++P) {
    if (isDuplicate(P) || !Memory.admits(T, P))
      continue;
    double Start = std::max(Free[P], Inputs.on(P));
    double Duration = Input.duration(T, P), End = Start + Duration;
    Finish[T] = std::min(Finish[T], std::max(Start, Earliest) + Duration);
    if (Waiting[T] == 0 && Duration > 0 && !Input.MemoryBinds)
      Wasteful[P] = std::min(
          Wasteful[P], std::max(End, End + Sending - (G.cost(T) / Fastest)));
    if (MayBranch &&
        std::pair(Start, Rank[T]) > std::pair(Last.Start, LastRank))
      Branches.push_back({T, P, Start, End + Tail[T]});
  }
  return canImprove(Finish[T] + Tail[T]);
}

/// Returns false if no shorter plan lies below.
bool BranchAndBound::expand(const Branch &Last, std::vector<Branch> &Branches) {
  Branches.clear();
  std::ranges::fill(Wasteful, Never);
  double WorkLeft = 0, LeastTail = Never;
  for (TaskId I = 0; I < G.size(); ++I) {
    TaskId T = G.inOrder(I);
    if (isPlaced(T))
      continue;
    Effort.charge(
        double(8 + (4 * Free.size()) + (2 * G.predecessors(T).size())));
    if (!addBranches(T, Last, Branches))
      return false;
    WorkLeft += G.cost(T);
    LeastTail = std::min(LeastTail, Tail[T]);
  }

  Effort.charge(double(40 + (Branches.size() * (12 + Free.size()))));
  double Deadline = Best.Length - Quantum - LeastTail;
  erase_if(Branches, [&](const Branch &B) {
    if (B.Start >= Wasteful[B.Processor] || !canImprove(B.Bound))
      return true;
    double Capacity = 0;
    for (auto [From, P] : zip(Free, Input.M->Processors))
      Capacity += std::max(0.0, Deadline - std::max(From, B.Start)) * P.Speed;
    return Capacity < WorkLeft * (1 - 1e-12) - (Best.Length * Fastest * 1e-13);
  });
  std::ranges::sort(Branches, {}, [](const Branch &B) {
    return std::tuple(B.Start, -B.Bound, B.Task, B.Processor);
  });
  return true;
}

bool BranchAndBound::explore(const Branch &Last, TaskId Depth) {
  if (Depth == G.size()) {
    if (double Length = std::ranges::max(Finish); Length < Best.Length)
      Best = {Tasks, Length};
    return true;
  }
  if (Effort.left() == 0)
    return false;
  if (!expand(Last, BranchesAt[Depth]))
    return true;
  for (Branch B : BranchesAt[Depth]) {
    B.Bound = std::max(B.Bound, Last.Bound);
    if (!canImprove(B.Bound))
      continue;
    TaskId T = B.Task;
    ProcessorId P = B.Processor;
    Tasks[T] = {P, B.Start};
    Finish[T] = B.Start + Input.duration(T, P);
    double WasFree = std::exchange(Free[P], Finish[T]);
    ++Count[P];
    Memory.add(T, P);
    for (const Arc &A : G.successors(T))
      --Waiting[A.Other];

    if (!explore(B, Depth + 1))
      return false;

    for (const Arc &A : G.successors(T))
      ++Waiting[A.Other];
    Memory.remove(T, P);
    --Count[P];
    Free[P] = WasFree;
    Tasks[T].Processor = NoProcessor;
  }
  return true;
}

bool searchExactly(const Problem &Input, Candidate &Best, Budget &Effort) {
  double Bound = wholeTaskBound(Input.G.graph(), *Input.M);
  if (meetsBound(Best.Length, Bound))
    return true;
  if (Input.G.size() > MaxExactTasks)
    return false;
  // Reservations would hide plans.
  Problem Open = Input;
  Open.Reserved = {};
  // A fork is easy to prove from one end and a join from the other, so the two
  // directions take turns, each time with more effort.
  for (double Turn = 2e4; Effort.left() > 0; Turn *= 4)
    for (bool Reversed : {false, true}) {
      Problem View = Reversed ? Open.reversed() : Open;
      Candidate Found = {{}, Best.Length};
      Effort.charge(passEffort(Open, 100 + Open.G.size(), 20, 0));
      double Part = Reversed ? 1 : 0.5;
      if (Effort.left() > 6 * Turn)
        Part = Turn / Effort.left();
      bool Proved = Effort.lend(Part, [&](Budget &Loan) {
        return BranchAndBound(View, Found, Loan)
            .explore({NoTask, NoProcessor, 0, Bound}, 0);
      });
      if (!Found.Tasks.empty())
        Best = Reversed ? turnAround(Open, Found) : std::move(Found);
      if (Proved)
        return true;
    }
  return false;
}

} // namespace heddle
