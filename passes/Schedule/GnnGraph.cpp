// The part of the classifier that sees the whole graph.
#include "Gnn.h"

using namespace llvm;

namespace heddle {

/// The work at and after each task, where a task with several predecessors
/// counts for each in equal parts.
static std::vector<double> workAhead(GraphView G, double Slowness) {
  std::vector<double> Work(G.size());
  for (TaskId I = G.size(); I-- > 0;) {
    TaskId T = G.inOrder(I);
    Work[T] = G.cost(T) * Slowness;
    for (const Arc &A : G.successors(T))
      Work[T] += Work[A.Other] / double(G.predecessors(A.Other).size());
  }
  return Work;
}

static double dearest(ArrayRef<Arc> Arcs) {
  double Cost = 0;
  for (const Arc &A : Arcs)
    Cost = std::max(Cost, A.Cost);
  return Cost;
}

GraphFeatures::GraphFeatures(const Problem &Input)
    : Level(bottomLevels(Input.G, Input.MeanSlowness, 1)),
      StaticLevel(bottomLevels(Input.G, Input.MeanSlowness, 0)),
      Order(priorityOrder(Input.G, Level)) {
  GraphView G = Input.G;
  if (G.size() == 0)
    return;
  double Transfer = Input.meanTransfer(), Fastest = 0;
  for (const Processor &P : Input.M->Processors) {
    TotalSpeed += P.Speed;
    Fastest = std::max(Fastest, P.Speed);
  }
  double Slowness = Input.MeanSlowness, Work = G.graph().work();
  MeanDuration = Input.meanDuration();
  Unit = MeanDuration + (Transfer / 2);
  double Span = std::ranges::max(StaticLevel), Path = std::ranges::max(Level);
  WorkSpanBound = std::max(Work / TotalSpeed, Span / Slowness / Fastest);

  std::vector<double> Top = bottomLevels(G.reversed(), Slowness, 1);
  std::vector<double> Ahead = workAhead(G, Slowness);
  Tasks.reserve(G.size());
  for (TaskId T = 0; T < G.size(); ++T) {
    double Duration = G.cost(T) * Slowness;
    double In = dearest(G.predecessors(T)), Out = dearest(G.successors(T));
    Tasks.push_back(
        {squash(Duration, MeanDuration), squash(Level[T] - Duration, 2 * Unit),
         squash(StaticLevel[T] - Duration, 2 * MeanDuration),
         squash(Top[T] - Duration, 2 * Unit),
         squash(Path + Duration - Top[T] - Level[T], Unit),
         squash(double(G.predecessors(T).size()), 2),
         squash(double(G.successors(T).size()), 2), squash(In, Unit),
         squash(Out, Unit), squash(Out, Duration + (MeanDuration / 8)),
         squash(Ahead[T], 2 * Unit), squash(Transfer, 2 * MeanDuration),
         squash(Work / TotalSpeed, Path + Unit),
         squash(Work / TotalSpeed, Span + MeanDuration)});
  }
}

template <const Layer &L>
static std::vector<Embedding> passMessages(const Model &Net, GraphView G,
                                           const GraphFeatures &Features,
                                           ArrayRef<Embedding> Before) {
  auto Gather = [&](ArrayRef<Arc> Arcs, float *Mean) {
    float Total = 0;
    for (const Arc &A : Arcs)
      Total += Features.attention(A);
    for (const Arc &A : Arcs) {
      float Weight = Features.attention(A) / Total;
      for (unsigned I = 0; I < gnn::Width; ++I)
        Mean[I] += Weight * Before[A.Other][I];
    }
  };
  std::vector<Embedding> After(G.size());
  for (TaskId T = 0; T < G.size(); ++T) {
    Floats<L.Inputs> In = {};
    copy(Before[T], In.begin());
    Gather(G.predecessors(T), &In[gnn::Width]);
    Gather(G.successors(T), &In[2 * gnn::Width]);
    After[T] = applyLayer<L>(Net, In);
  }
  return After;
}

std::vector<Embedding> embedTasks(const Model &Net, GraphView G,
                                  const GraphFeatures &Features) {
  std::vector<Embedding> Tasks(G.size());
  for (TaskId T = 0; T < G.size(); ++T)
    Tasks[T] = applyLayer<gnn::Embed>(Net, Features.Tasks[T]);
  Tasks = passMessages<gnn::Round1>(Net, G, Features, Tasks);
  return passMessages<gnn::Round2>(Net, G, Features, Tasks);
}

} // namespace heddle
