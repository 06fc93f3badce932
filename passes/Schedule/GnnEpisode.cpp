// The part of the classifier that sees the partial plan.
#include "Gnn.h"

using namespace llvm;

namespace heddle {
namespace {

/// What placing a task somewhere means for its neighbours.
struct Outlook {
  /// The longest path through a successor that runs wherever it can start
  /// first, and through one that runs on the same processor.
  double Anywhere = 0, Alongside = 0;
  /// Transfers avoided from predecessors, and avoidable to successors that wait
  /// for this processor already.
  double Saved = 0, Shared = 0;
};

} // namespace

GnnEpisode::GnnEpisode(const Problem &Input, const GraphFeatures &Features)
    : Input(&Input), Features(&Features), Builder(Input),
      Inputs(Input.G.size()), Busy(Input.M->size()), Attracted(Input.M->size()),
      WorkLeft(Input.G.graph().work()) {}

double GnnEpisode::loadBound() const {
  return (WorkLeft + WorkInEnds) / Features->TotalSpeed;
}

void GnnEpisode::describe(std::vector<GnnAction> &Actions) const {
  TaskId T = nextTask();
  auto LookAround = [&](const Offer &At) {
    Outlook Next{At.Finish, At.Finish};
    for (const Arc &A : Input->G.predecessors(T))
      if (result().Tasks[A.Other].Processor == At.Processor)
        Next.Saved += A.Cost;
    for (const Arc &A : Input->G.successors(T)) {
      Arrival Theirs = Inputs[A.Other];
      if (Theirs.Sender == At.Processor)
        Next.Shared += std::min(A.Cost, Theirs.Elsewhere - Theirs.AtSender);
      Theirs.include(At.Processor, At.Finish, A.Cost);
      double Level = Features->Level[A.Other];
      Next.Anywhere = std::max(Next.Anywhere, Theirs.AtSender + Level);
      Next.Alongside =
          std::max(Next.Alongside, Theirs.on(At.Processor) + Level);
    }
    return Next;
  };

  SmallVector<Outlook, 16> Outlooks;
  double Finish = Never, Anywhere = Never, End = Never, Saved = 0;
  for (const GnnAction &Action : Actions) {
    const Outlook &Next = Outlooks.emplace_back(LookAround(Action.Where));
    Finish = std::min(Finish, Action.Where.Finish);
    End = std::min(End, Builder.endOf(Action.Where.Processor));
    Anywhere = std::min(Anywhere, Next.Anywhere);
    Saved = std::max(Saved, Next.Saved);
  }

  double Unit = Features->Unit, Mean = Features->MeanDuration;
  double Own = Input->G.cost(T) * Input->MeanSlowness;
  double FairLoad = (Input->G.graph().work() - WorkLeft) / Features->TotalSpeed;
  double LoadLeft = WorkLeft / Features->TotalSpeed;
  double Bound = std::max(loadBound(), StaticReach);
  for (auto [Action, Next] : zip(Actions, Outlooks)) {
    const Offer &At = Action.Where;
    ProcessorId P = At.Processor;
    double Start = At.Slot.Start, Free = Builder.endOf(P);
    double Others =
        Attracted[P] - (Inputs[T].Sender == P ? Input->G.cost(T) : 0);
    Action.Features = {
        squash(At.Finish - Finish, Unit),
        squash(At.Finish - Finish, Mean / 4),
        squash(Next.Anywhere - Anywhere, Unit),
        squash(Next.Anywhere - Anywhere, Mean / 4),
        squash(Next.Alongside - Anywhere, Unit),
        squash(Next.Anywhere - Reach, Unit),
        squash(Start + Features->StaticLevel[T] - Bound, 2 * Unit),
        squash(Start + Features->Level[T] - Bound, 2 * Unit),
        squash(At.Finish - result().Length, Unit),
        squash(Start - Inputs[T].on(P), Unit),
        squash(std::max(Start - Free, 0.0), Mean),
        At.Slot.Gap ? 1.0F : 0.0F,
        Busy[P] == 0 ? 1.0F : 0.0F,
        squash(Free - End, Unit),
        squash(Busy[P] - FairLoad, 2 * Unit),
        squash(Input->M->duration(Others, P), Unit),
        squash(Saved - Next.Saved, Unit),
        squash(Next.Shared, Unit),
        Inputs[T].Sender == P ? 1.0F : 0.0F,
        squash(At.Finish - Start - Own, Mean),
        squash(LoadLeft, Features->Level[T] + Mean),
        squash(LoadLeft, Unit)};
  }
}

const GnnAction *GnnEpisode::score(const Model &Net,
                                   ArrayRef<Embedding> Embeddings,
                                   std::vector<GnnAction> &Actions) const {
  TaskId T = nextTask();
  Actions.clear();
  for (ProcessorId P = 0; P < Builder.horizon(); ++P)
    if (Builder.admits(T, P))
      Actions.push_back({Builder.offer(T, P, Inputs[T].on(P)), {}, 0});
  describe(Actions);

  auto Context = applyLayer<gnn::HeadTask>(Net, Embeddings[T]);
  const GnnAction *Best = nullptr;
  for (GnnAction &Action : Actions) {
    auto Pair = applyLayer<gnn::HeadPair>(Net, Action.Features, Context);
    Action.Score = applyLayer<gnn::Advantage>(
        Net, applyLayer<gnn::HeadHidden>(Net, Pair))[0];
    if (!Best || Action.Score > Best->Score)
      Best = &Action;
  }
  return Best;
}

void GnnEpisode::take(const Offer &Where) {
  TaskId T = nextTask();
  ProcessorId P = Where.Processor;
  auto Attract = [&](TaskId U, double Sign) {
    if (Inputs[U].Sender != NoProcessor)
      Attracted[Inputs[U].Sender] += Sign * Input->G.cost(U);
  };
  WorkInEnds += std::max(Where.Finish - Builder.endOf(P), 0.0) *
                Input->M->Processors[P].Speed;
  WorkLeft -= Input->G.cost(T);
  Busy[P] += Input->duration(T, P);
  Reach = std::max(Reach, Where.Slot.Start + Features->Level[T]);
  StaticReach =
      std::max(StaticReach, Where.Slot.Start + Features->StaticLevel[T]);
  Attract(T, -1);
  for (const Arc &A : Input->G.successors(T)) {
    Attract(A.Other, -1);
    Inputs[A.Other].include(P, Where.Finish, A.Cost);
    Attract(A.Other, 1);
  }
  Builder.place(T, Where);
  ++Position;
}

Floats<gnn::StateFeatures> GnnEpisode::stateFeatures() const {
  double Bound = Features->WorkSpanBound + (Features->Unit * 1e-9);
  auto Efficiency = [&](double Length) {
    return static_cast<float>(Bound / std::max(Bound, Length));
  };
  double Longest = std::max({loadBound(), StaticReach, result().Length});
  return {Efficiency(Longest),
          Efficiency(loadBound()),
          Efficiency(Reach),
          Efficiency(Features->Level[Features->Order.front()]),
          squash(WorkLeft / Features->TotalSpeed, Bound),
          squash(Features->Level[nextTask()], Bound),
          squash(Features->MeanDuration, Features->Unit)};
}

Candidate scheduleGnn(const Problem &Input, const Model &Net) {
  GraphFeatures Features(Input);
  std::vector<Embedding> Embeddings = embedTasks(Net, Input.G, Features);
  GnnEpisode Episode(Input, Features);
  std::vector<GnnAction> Actions;
  while (!Episode.done()) {
    const GnnAction *Best = Episode.score(Net, Embeddings, Actions);
    if (!Best)
      return {};
    Episode.take(Best->Where);
  }
  return Episode.result();
}

} // namespace heddle
