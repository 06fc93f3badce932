#include "Auto.h"
#include "Bounds.h"
#include "Dqn.h"
#include "Gnn.h"
#include "Heuristics.h"
#include "Search.h"
#include "llvm/ADT/STLFunctionalExtras.h"

using namespace llvm;

namespace heddle {

double defaultEffort(const TaskGraph &G) {
  double Search = 40 * std::clamp(G.size() / 32.0, 1.0, 10.0);
  return (Search * EffortPerMillisecond) + (2000.0 * G.size());
}

static double listEffort(const Problem &Input) {
  return passEffort(Input, 80, 10, 6);
}

namespace {

/// Runs the constructive schedulers while they fit, the most promising first.
class Portfolio {
public:
  Portfolio(const Problem &Input, double GoodEnough)
      : Input(Input), GoodEnough(GoodEnough) {}

  void add(StringRef Name, Candidate Next);
  void run(const Models &Nets, Budget &Effort);

  /// The first is the shortest.
  std::vector<Candidate> Plans;
  std::string Winner;

private:
  const Problem &Input;
  double GoodEnough;
};

} // namespace

void Portfolio::add(StringRef Name, Candidate Next) {
  if (!Next)
    return;
  Plans.push_back(std::move(Next));
  if (Plans.size() == 1 || Plans.back().Length < Plans.front().Length) {
    std::swap(Plans.front(), Plans.back());
    Winner = Name;
  }
  // A search of a huge graph never gets past its first seed.
  if (Input.G.size() > 10'000)
    Plans.resize(1);
}

void Portfolio::run(const Models &Nets, Budget &Effort) {
  using Scheduler = function_ref<Candidate(const Problem &)>;
  auto Try = [&](StringRef Name, bool Reversed, double Cost, Scheduler Run) {
    if (meetsBound(Plans.front().Length, GoodEnough) ||
        !Effort.afford(Cost + (Reversed ? listEffort(Input) / 2 : 0)))
      return;
    if (Reversed)
      add(Name.str() + " reversed", turnAround(Input, Run(Input.reversed())));
    else
      add(Name, Run(Input));
  };
  double List = listEffort(Input);
  bool Transfers =
      any_of(Input.G.graph().edges(), [](const Edge &E) { return E.Cost > 0; });
  unsigned Tries = Effort.left() > 60 * List ? 13 : 2;
  auto Cluster = [&](const Problem &P) { return scheduleClusters(P, Tries); };
  auto Gnn = [&](const Problem &P) {
    return scheduleGnn(P, Nets.get(ModelKind::Gnn));
  };
  auto Dqn = [&](const Problem &P) {
    return scheduleDqn(P, Nets.get(ModelKind::Dqn), VisitOrder::BreadthFirst);
  };

  Try("heft", true, List, scheduleHeft);
  for (bool Reversed : {false, true}) {
    Try("etf", Reversed, 1.5 * List, scheduleEtf);
    if (Transfers)
      Try("cluster", Reversed, Tries * List, Cluster);
    Try("gnn", Reversed, passEffort(Input, 500, 40, 250), Gnn);
    Try("dqn", Reversed, passEffort(Input, 200, 15, 60), Dqn);
  }
}

/// Stops as soon as a plan is as short as \p GoodEnough.
static Solution solve(const Problem &Input, Candidate Heft, const Models &Nets,
                      double GoodEnough, Budget &Effort) {
  Portfolio Seeds(Input, GoodEnough);
  Seeds.add("serial", scheduleSerial(Input));
  Seeds.add("heft", std::move(Heft));
  if (Seeds.Plans.empty())
    return {};
  Effort.lend(0.6, [&](Budget &Loan) { Seeds.run(Nets, Loan); });

  Solution Result = {Seeds.Plans.front(), Seeds.Winner};
  bool Searched = false;
  auto Search = [&](double Part) {
    Seeds.Plans.front() = Result.Best;
    Result.Best = Effort.lend(Part, [&](Budget &Loan) {
      return searchLocally(Input, Seeds.Plans, GoodEnough, Loan);
    });
    Searched |= Result.Best.Length < Seeds.Plans.front().Length;
  };
  // A small graph is often proved at once, which saves the rest of the budget.

  if (Input.G.size() <= 32) {
    for (double Part : {0.02, 0.3}) {
      Search(Part);
      if (meetsBound(Result.Best.Length, GoodEnough))
        break;
      double Before = Result.Best.Length;
      Result.Proved = Effort.lend(Part, [&](Budget &Loan) {
        return searchExactly(Input, Result.Best, Loan);
      });
      Searched |= Result.Best.Length < Before;
      if (Result.Proved)
        break;
    }
  }
  if (!Result.Proved)
    Search(1);
  if (Searched)
    Result.Origin += ", search";
  return Result;
}

/// The processors that \p Best uses, the busiest first.
static std::vector<ProcessorId> byLoad(const Problem &Input,
                                       const Candidate &Best) {
  std::vector<double> Load(Input.M->size(), -1);
  for (auto [T, At] : enumerate(Best.Tasks))
    Load[At.Processor] = std::max(Load[At.Processor], 0.0) + Input.G.cost(T);
  std::vector<ProcessorId> Used;
  for (ProcessorId P = 0; P < Load.size(); ++P)
    if (Load[P] >= 0)
      Used.push_back(P);
  std::ranges::sort(Used, {},
                    [&](ProcessorId P) { return std::pair(-Load[P], P); });
  return Used;
}

/// Replaces \p Best by a plan on the processors \p Kept, if one is no longer.
static bool fitOnto(const Problem &Input, ArrayRef<ProcessorId> Kept,
                    const Models &Nets, Candidate &Best, Budget &Effort) {
  Machine Smaller;
  double Speed = 0;
  for (ProcessorId P : Kept)
    Speed += Smaller.Processors.emplace_back(Input.M->Processors[P]).Speed;
  Problem Part(Input.G, Smaller);
  if (!meetsBound(Input.G.graph().work() / Speed, Best.Length) ||
      !Effort.afford(2 * listEffort(Part)) ||
      !meetsBound(wholeTaskBound(Input.G.graph(), Smaller), Best.Length))
    return false;
  Candidate Found = Effort.lend(0.4, [&](Budget &Loan) {
    return solve(Part, scheduleHeft(Part), Nets, Best.Length, Loan).Best;
  });
  if (Found.Length > Best.Length)
    return false;
  for (Placement &At : Found.Tasks)
    At.Processor = Kept[At.Processor];
  Best = std::move(Found);
  return true;
}

/// Bisects on the number of processors.
static void freeProcessors(const Problem &Input, const Models &Nets,
                           Candidate &Best, Budget &Effort) {
  if (Input.Uniform)
    packProcessors(Input, Best, Effort);
  std::vector<ProcessorId> Used = byLoad(Input, Best);
  for (size_t TooFew = 0; TooFew + 1 < Used.size();) {
    size_t Count = (TooFew + Used.size()) / 2;
    if (fitOnto(Input, ArrayRef(Used).take_front(Count), Nets, Best, Effort))
      Used = byLoad(Input, Best);
    else
      TooFew = Count;
  }
  if (!Input.Uniform)
    return;
  std::vector<ProcessorId> Number(Input.M->size());
  sort(Used);
  for (auto [Index, P] : enumerate(Used))
    Number[P] = Index;
  for (Placement &At : Best.Tasks)
    At.Processor = Number[At.Processor];
}

Solution scheduleAuto(const Problem &Input, Candidate Heft, const Models &Nets,
                      Budget &Effort) {
  Effort.charge(2 * listEffort(Input));
  double Bound = wholeTaskBound(Input.G.graph(), *Input.M);
  Solution Result = Effort.lend(0.88, [&](Budget &Loan) {
    return solve(Input, std::move(Heft), Nets, Bound, Loan);
  });
  Effort.lend(0.75, [&](Budget &Loan) {
    freeProcessors(Input, Nets, Result.Best, Loan);
  });
  Result.Proved |= meetsBound(Result.Best.Length, Bound);
  return Result;
}

} // namespace heddle
