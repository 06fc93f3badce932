#include "Sweep.h"

using namespace llvm;

namespace heddle {

/// A draw from the exponential distribution, near enough and without libm: the
/// bits of a float are a piecewise linear logarithm.
static double luck(Random &Rng) {
  auto Uniform = static_cast<float>(static_cast<int32_t>(Rng.next() >> 40) + 1);
  return (bit_cast<int32_t>(0x1p24F) - bit_cast<int32_t>(Uniform)) * 0x1p-23;
}

/// What a path costs. Slack still counts a little, as room for other moves.
static double strain(double Path, const Sweeper::Mood &How) {
  return std::max(Path - How.Target, (Path - How.Target) / 4);
}

Sweeper::Sweeper(const Problem &Input, Random &Rng)
    : Input(Input), Rng(Rng), G(Input.G), Lanes(Input.M->size()),
      Nodes(Input.G.size()), Starts(Input.G.size()) {}

void Sweeper::load(const Candidate &From) {
  G = Input.G;
  for (auto [L, P] : zip(Lanes, Input.M->Processors)) {
    L = {};
    L.Slowness = 1 / P.Speed;
    L.Room = P.Memory;
  }
  Horizon = Input.Uniform ? 0 : Lanes.size();
  for (TaskId T : startOrder(G, From.Tasks)) {
    auto [P, Start] = From.Tasks[T];
    Starts[T] = Start;
    Nodes[T] = {Start + Input.duration(T, P), P,
                std::exchange(Lanes[P].Rebuilt, T), 0};
    Lanes[P].Room -= Input.memory(T);
    Horizon = std::max(Horizon, std::min(P + 2, Input.M->size()));
  }
  Length = From.Length;
}

bool Sweeper::save(Candidate &Into) const {
  Into.Tasks.resize(Nodes.size());
  for (TaskId T = 0; T < G.size(); ++T)
    Into.Tasks[T] = {Nodes[T].Processor, Starts[T]};
  Into.Length = Length;
  return G.isReversed() != Input.G.isReversed();
}

Arrival Sweeper::gather(ArrayRef<Arc> Arcs) const {
  Arrival Result;
  for (const Arc &A : Arcs)
    Result.include(Nodes[A.Other].Processor, Nodes[A.Other].Reach, A.Cost);
  return Result;
}

void Sweeper::refreshFront(Lane &L) {
  L.Tail = L.Front == NoTask ? 0 : Nodes[L.Front].Reach;
  L.Ready = L.Front != NoTask && Nodes[L.Front].Waiting == 0;
  if (!L.Ready)
    return;
  L.Inputs = gather(G.predecessors(L.Front));
  L.Outputs = gather(G.successors(L.Front));
}

/// Turning around makes each finish time the length of a path to the end.
void Sweeper::begin() {
  G = G.reversed();
  Left = G.size();
  Length = 0;
  for (TaskId T = 0; T < G.size(); ++T)
    Nodes[T].Waiting = G.predecessors(T).size();
  for (Lane &L : MutableArrayRef(Lanes).take_front(Horizon)) {
    L.Front = std::exchange(L.Rebuilt, NoTask);
    L.Free = 0;
    refreshFront(L);
  }
}

/// The ready front that comes first, by a blend of its earliest and its latest
/// start. The blend varies, so that tasks meet different neighbours.
ProcessorId Sweeper::pickLane(double Lateness) const {
  ProcessorId Best = 0;
  double BestTime = Never;
  for (ProcessorId P = 0; P < Horizon; ++P) {
    const Lane &L = Lanes[P];
    if (!L.Ready)
      continue;
    double Time = ((1 - Lateness) * std::max(L.Free, L.Inputs.on(P))) -
                  (Lateness * L.Tail);
    if (Time < BestTime) {
      BestTime = Time;
      Best = P;
    }
  }
  return Best;
}

/// The gain if the second task of lane \p P goes before the first.
double Sweeper::overtakingGain(ProcessorId P, const Mood &How) const {
  const Lane &L = Lanes[P];
  TaskId T = L.Front, U = Nodes[T].Next;
  if (U == NoTask || Nodes[U].Waiting)
    return -Never;
  double ReadyT = L.Inputs.on(P), ReadyU = gather(G.predecessors(U)).on(P);
  double AfterT = L.Outputs.on(P), AfterU = gather(G.successors(U)).on(P);
  double TimeT = G.cost(T) * L.Slowness, TimeU = G.cost(U) * L.Slowness;
  double Before =
      std::max(pathThrough(L, P, Nodes[U].Reach), ReadyU + Nodes[U].Reach);
  double EndU = std::max(L.Free, ReadyU) + TimeU;
  double After = std::max(EndU + AfterU, std::max(EndU, ReadyT) + TimeT +
                                             std::max(AfterT, tailAfter(U)));
  return strain(Before, How) - strain(After, How);
}

void Sweeper::rebuild(TaskId T, ProcessorId To, double Ready) {
  Node &N = Nodes[T];
  Lane &L = Lanes[To];
  if (Input.MemoryBinds && To != N.Processor) {
    Lanes[N.Processor].Room += Input.memory(T);
    L.Room -= Input.memory(T);
  }
  Starts[T] = std::max(L.Free, Ready);
  L.Free = Starts[T] + (G.cost(T) * L.Slowness);
  N = {L.Free, To, std::exchange(L.Rebuilt, T), 0};
  Length = std::max(Length, L.Free);
  Horizon = std::max(Horizon, std::min(To + 2, Input.M->size()));
  --Left;
  for (const Arc &A : G.successors(T))
    if (Node &Next = Nodes[A.Other];
        --Next.Waiting == 0 && Lanes[Next.Processor].Front == A.Other)
      refreshFront(Lanes[Next.Processor]);
}

/// Decides the fate of the front task of lane \p P.
void Sweeper::advance(ProcessorId P, const Mood &How) {
  Lane &L = Lanes[P];
  TaskId T = L.Front;
  double Behind = tailAfter(T), Stay = pathThrough(L, P, Behind);
  double Need = Input.MemoryBinds ? Input.memory(T) : 0;

  // Each move's gain gets its own luck, which draws from a Gibbs distribution.
  enum : uint8_t { Move, Exchange, Overtake } Kind = Move;
  ProcessorId To = P;
  double BestGain = How.Temperature * luck(Rng);
  auto Consider = [&](auto NewKind, ProcessorId Q, double Gain) {
    if (Gain + (8 * How.Temperature) < BestGain)
      return;
    Gain += How.Temperature * luck(Rng);
    if (Gain >= BestGain) {
      BestGain = Gain;
      Kind = NewKind;
      To = Q;
    }
  };
  for (ProcessorId Q = 0; Q < (How.Pack ? To : Horizon); ++Q) {
    const Lane &Other = Lanes[Q];
    if (Q == P)
      continue;
    if (Need <= Other.Room) {
      double Path = pathThrough(L, Q, Other.Tail);
      if (!How.Pack)
        Consider(Move, Q, strain(Stay, How) - strain(Path, How));
      else if (Path <= How.Target)
        To = Q;
    }
    if (!Other.Ready || How.Pack)
      continue;
    if (Input.MemoryBinds) {
      double Change = Need - Input.memory(Other.Front);
      if (Change > Other.Room || -Change > L.Room)
        continue;
    }
    double Theirs = tailAfter(Other.Front);
    double Before = std::max(Stay, pathThrough(Other, Q, Theirs));
    double After =
        std::max(pathThrough(L, Q, Theirs), pathThrough(Other, P, Behind));
    Consider(Exchange, Q, strain(Before, How) - strain(After, How));
  }
  if (!How.Pack)
    Consider(Overtake, P, overtakingGain(P, How));

  if (Kind == Overtake) {
    TaskId U = Nodes[T].Next;
    Nodes[T].Next = Nodes[U].Next;
    L.Tail = Nodes[T].Reach =
        (G.cost(T) * L.Slowness) + std::max(L.Outputs.on(P), tailAfter(T));
    rebuild(U, P, gather(G.predecessors(U)).on(P));
    return;
  }
  auto Pop = [&](Lane &From, ProcessorId Onto) {
    TaskId Front = From.Front, Next = Nodes[Front].Next;
    rebuild(Front, Onto, From.Inputs.on(Onto));
    From.Front = Next;
    refreshFront(From);
  };
  Pop(L, To);
  if (Kind == Exchange)
    Pop(Lanes[To], P);
}

double Sweeper::sweep(const Mood &How) {
  begin();
  double Lateness = Rng.unit();
  while (Left > 0)
    advance(pickLane(Lateness), How);
  return Length;
}

} // namespace heddle
