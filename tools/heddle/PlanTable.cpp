#include "PlanTable.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace heddle {

constexpr size_t UsualRows = 100;

static std::string rounded(double Value, int Digits = 12) {
  std::string Text;
  raw_string_ostream(Text) << format("%.*g", Digits, Value);
  return Text;
}

static raw_ostream &heading(raw_ostream &OS, StringRef Text) {
  return OS << left_justify(Text, 13);
}

static void printTitle(raw_ostream &OS, const TaskGraph &G,
                       StringRef Scheduler) {
  heading(OS, "graph") << printable(G.name()) << ": " << G.size() << " tasks, "
                       << G.edges().size() << " edges, work "
                       << rounded(G.work()) << '\n';
  heading(OS, "scheduler") << Scheduler << '\n';
}

static void printSummary(raw_ostream &OS, const TaskGraph &G, const Machine &M,
                         const Plan &P) {
  double Length = makespan(G, M, P), Bound = lowerBound(G, M, P);
  printTitle(OS, G, P.Scheduler);
  heading(OS, "makespan") << rounded(Length)
                          << (Length <= Bound ? " (proved optimal)\n"
                                              : " (not proved optimal)\n");
  heading(OS, "lower bound") << rounded(Bound) << '\n';
  ProcessorUse Use = processorUse(M, P);
  heading(OS, "processors") << Use.Used << " of " << M.size() << " used; "
                            << Use.Carrying95 << " carry 95% of the tasks\n";
}

static void printMirror(raw_ostream &OS, const Machine &M, double Forward,
                        const PlanContents &Contents) {
  const MirroredPlan &Mirror = *Contents.Mirror;
  double Compacted = makespan(*Contents.Backward, M, Mirror.Compacted);
  heading(OS, "C0") << rounded(Mirror.C0) << '\n';
  heading(OS, "backward") << rounded(makespan(*Contents.Backward, M,
                                              Mirror.Mirrored))
                          << " mirrored, " << rounded(Compacted)
                          << " compacted\n";
  heading(OS, "iteration") << rounded(Forward + Compacted) << ", at most "
                           << rounded(Mirror.IterationBound) << " = (1 + C0) * "
                           << rounded(Forward);
  if (Mirror.Unmatched > 0)
    OS << " + " << rounded(Mirror.Unmatched)
       << " for costs that are zero forward";
  OS << '\n';
}

/// The last column, which holds users' names, is the only one not aligned.
static void printRows(raw_ostream &OS, ArrayRef<std::vector<std::string>> Rows,
                      size_t Total) {
  OS << '\n';
  std::vector<size_t> Widths(Rows.front().size() - 1);
  for (const auto &Row : Rows)
    for (auto [Width, Cell] : zip_first(Widths, Row))
      Width = std::max(Width, Cell.size());
  for (const auto &Row : Rows) {
    for (auto [Width, Cell] : zip_first(Widths, Row))
      OS << right_justify(Cell, Width) << "  ";
    OS << Row.back() << '\n';
  }
  if (size_t Left = Total + 1 - Rows.size())
    OS << "... and " << Left << " more; --details lists them\n";
}

void printPlanTable(raw_ostream &OS, const TaskGraph &G, const Machine &M,
                    const Plan &P, const PlanContents &Contents) {
  printSummary(OS, G, M, P);
  std::vector<std::vector<std::string>> Rows = {
      {"processor", "start", "finish", "task"}};
  if (Contents.Mirror) {
    printMirror(OS, M, makespan(G, M, P), Contents);
    Rows[0].insert(Rows[0].end() - 1, {"mirrored", "compacted"});
  }
  std::vector<std::string> Ids = taskIds(G);
  std::vector<double> Finish = finishTimes(G, M, P);
  std::vector<unsigned> Helpers(G.size());
  for (const Share &S : P.Shares)
    ++Helpers[S.Task];
  std::vector<TaskId> Order = executionOrder(G, P);
  size_t Shown =
      Contents.Details ? G.size() : std::min<size_t>(G.size(), UsualRows);
  for (TaskId T : ArrayRef(Order).take_front(Shown)) {
    auto &Row = Rows.emplace_back(std::vector{utostr(P.Tasks[T].Processor),
                                              rounded(P.Tasks[T].Start),
                                              rounded(Finish[T])});
    if (Contents.Mirror)
      for (const Plan *Back :
           {&Contents.Mirror->Mirrored, &Contents.Mirror->Compacted})
        Row.push_back(rounded(Back->Tasks[T].Start));
    Row.push_back(printable(Ids[T]));
    if (Helpers[T])
      Row.back() += " (spread over " + utostr(Helpers[T] + 1) + " processors)";
  }
  printRows(OS, Rows, G.size());
}

void printStreamTable(raw_ostream &OS, const TaskGraph &G, const Gpu &On,
                      const StreamPlan &P, const StreamContents &Contents,
                      bool Details) {
  auto Short = [](double Value) { return rounded(Value, 6); };
  const StreamBaselines &Others = Contents.Baselines;
  StreamTimes Times = simulate(G, On, P);
  printTitle(OS, G, P.Scheduler);
  heading(OS, "makespan") << Short(Times.Makespan) << " simulated, at most "
                          << Short(makespanBound(G, On, P)) << '\n';
  heading(OS, "lower bound") << Short(Others.LowerBound) << '\n';
  heading(OS, "one stream") << Short(Others.OneStream) << '\n';
  heading(OS, "greedy") << Short(Others.Greedy) << " simulated, "
                        << Short(Others.GreedyWorst)
                        << " in the worst order found, at most "
                        << Short(Others.Graham) << " (Graham)\n";
  heading(OS, "launches") << P.Launches.size() << " on " << P.streams()
                          << " streams, with " << P.events() << " events\n";
  if (const StreamPlan *Back = Contents.Mirror)
    heading(OS, "backward")
        << Short(simulate(*Contents.Backward, On, *Back).Makespan)
        << " simulated, at most "
        << Short(makespanBound(*Contents.Backward, On, *Back)) << '\n';
  std::vector<std::string> Ids = taskIds(G);
  std::vector<std::vector<std::string>> Rows = {
      {"group", "stream", "multiprocessors", "start", "finish", "task"}};
  for (auto [Each, Start, Finish] :
       zip(ArrayRef(P.Launches).take_front(Details ? SIZE_MAX : UsualRows),
           Times.Starts, Times.Finishes)) {
    Rows.push_back({P.Grouped ? utostr(Each.Group) : "-", utostr(Each.Stream),
                    utostr(Each.Multiprocessors), Short(Start), Short(Finish),
                    Each.isJoin() ? "(join)" : printable(Ids[Each.Task])});
    if (Each.To - Each.From < 1)
      Rows.back().back() +=
          formatv(" (from {0:p0} to {1:p0})", Each.From, Each.To);
  }
  printRows(OS, Rows, P.Launches.size());
}

} // namespace heddle
