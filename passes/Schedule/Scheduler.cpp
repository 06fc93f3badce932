#include "heddle/Schedule/Scheduler.h"
#include "Auto.h"
#include "Bounds.h"
#include "Divide.h"
#include "Dqn.h"
#include "Gnn.h"
#include "Heuristics.h"
#include "Search.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace heddle {

constexpr double DefaultExactEffort = 3000.0 * EffortPerMillisecond;

namespace {
struct Request {
  const Problem &Input;
  const ScheduleOptions &Options;
  const Models &Nets;
};

Candidate heft(Request R) { return scheduleHeft(R.Input); }

/// How each scheduler makes its first plan. Those that search start from
/// HEFT's.
constexpr std::pair<StringLiteral, Candidate (*)(Request)> Schedulers[] = {
    {"auto", heft},
    {"heft", heft},
    {"etf", [](Request R) { return scheduleEtf(R.Input); }},
    {"cluster", [](Request R) { return scheduleClusters(R.Input); }},
    {"exact", heft},
    {"gnn",
     [](Request R) {
       return scheduleGnn(R.Input, R.Nets.get(ModelKind::Gnn));
     }},
    {"dqn", [](Request R) {
       return scheduleDqn(R.Input, R.Nets.get(ModelKind::Dqn), R.Options.Order);
     }}};
} // namespace

ArrayRef<StringLiteral> schedulerNames() {
  static const auto Names =
      to_vector_of<StringLiteral>(make_first_range(Schedulers));
  return Names;
}

static Expected<Models> loadModels(const ScheduleOptions &Options) {
  if (Options.ModelFile.empty())
    return Models();
  Expected<Model> Net = Model::load(Options.ModelFile);
  if (!Net)
    return Net.takeError();
  StringRef Kind = modelKindName(Net->Kind);
  if (Options.Scheduler != Kind && Options.Scheduler != "auto")
    return inFile(Options.ModelFile,
                  createStringError("this is a " + Kind +
                                    " model, which the scheduler '" +
                                    Options.Scheduler + "' cannot use"));
  return Models{std::move(*Net)};
}

static Candidate construct(const Problem &Input, const ScheduleOptions &Options,
                           const Models &Nets) {
  size_t Index =
      find(schedulerNames(), Options.Scheduler) - schedulerNames().begin();
  return Schedulers[Index].second({Input, Options, Nets});
}

static Solution improve(const Problem &Input, Candidate First,
                        const ScheduleOptions &Options, const Models &Nets) {
  auto EffortOr = [&](double Default) {
    return Budget(Options.Effort ? double(*Options.Effort) : Default);
  };
  double Usual = defaultEffort(Input.G.graph());
  if (Options.Scheduler == "auto") {
    Budget Effort = EffortOr(Usual);
    Solution Result = scheduleAuto(Input, std::move(First), Nets, Effort);
    Result.Origin = "auto (" + Result.Origin + ")";
    return Result;
  }
  if (Options.Scheduler != "exact")
    return {std::move(First), Options.Scheduler};

  // A good first plan lets the search cut most branches.
  Budget Effort = EffortOr(DefaultExactEffort + Usual);
  Solution Result =
      Effort.lend(std::min(0.5, Usual / Effort.left()), [&](Budget &Loan) {
        return scheduleAuto(Input, std::move(First), Nets, Loan);
      });
  Result.Proved = Result.Proved || searchExactly(Input, Result.Best, Effort);
  Result.Origin = "exact";
  return Result;
}

/// The best plan of whole tasks need not spread best, so the first plan, from
/// which a search started, competes too.
static void divide(const TaskGraph &G, const Machine &M, Plan First,
                   Plan &Result) {
  bool Differs = First.Tasks != Result.Tasks;
  spreadDivisibleTasks(G, M, Result);
  if (Differs) {
    spreadDivisibleTasks(G, M, First);
    if (makespan(G, M, First) < makespan(G, M, Result)) {
      Result.Tasks = std::move(First.Tasks);
      Result.Shares = std::move(First.Shares);
    }
  }
  Result.ProvedOptimal = meetsBound(makespan(G, M, Result), lowerBound(G, M));
}

Expected<Plan> schedule(const TaskGraph &G, const Machine &M,
                        const ScheduleOptions &Options) {
  if (!is_contained(schedulerNames(), Options.Scheduler))
    return createStringError("unknown scheduler " + quote(Options.Scheduler) +
                             "; choose from " + join(schedulerNames(), ", "));
  if (Error Failure = M.validate())
    return Failure;
  Expected<Models> Nets = loadModels(Options);
  if (!Nets)
    return Nets.takeError();

  Problem Input(G, M);
  std::vector<ProcessorId> Packing;
  Candidate First = construct(Input, Options, *Nets);
  if (!First) {
    if (Error Failure = packMemory(Input).moveInto(Packing))
      return Failure;
    Input.Reserved = Packing;
    First = construct(Input, Options, *Nets);
  }

  Solution Found = improve(Input, First, Options, *Nets);
  Plan Result = {
      std::move(Found.Best.Tasks), {}, std::move(Found.Origin), Found.Proved};
  if (Options.Divide && G.hasDivisibleTasks())
    divide(G, M, {std::move(First.Tasks)}, Result);
  if (Error Failure = verifyPlan(G, M, Result))
    return createStringError(
        "internal error: " + Result.Scheduler +
        " made an illegal plan: " + toString(std::move(Failure)));
  return Result;
}

} // namespace heddle
