#include "PlanTable.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace heddle {

constexpr size_t UsualRows = 100;

static std::string rounded(double Value) {
  std::string Text;
  raw_string_ostream(Text) << format("%.12g", Value);
  return Text;
}

static raw_ostream &heading(raw_ostream &OS, StringRef Text) {
  return OS << left_justify(Text, 13);
}

static void printSummary(raw_ostream &OS, const TaskGraph &G, const Machine &M,
                         const Plan &P) {
  double Length = makespan(G, M, P), Bound = lowerBound(G, M, P);
  heading(OS, "graph") << printable(G.name()) << ": " << G.size() << " tasks, "
                       << G.edges().size() << " edges, work "
                       << rounded(G.work()) << '\n';
  heading(OS, "scheduler") << P.Scheduler << '\n';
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
static void printRows(raw_ostream &OS,
                      ArrayRef<std::vector<std::string>> Rows) {
  std::vector<size_t> Widths(Rows.front().size() - 1);
  for (const auto &Row : Rows)
    for (auto [Width, Cell] : zip_first(Widths, Row))
      Width = std::max(Width, Cell.size());
  for (const auto &Row : Rows) {
    for (auto [Width, Cell] : zip_first(Widths, Row))
      OS << right_justify(Cell, Width) << "  ";
    OS << Row.back() << '\n';
  }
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
  printRows(OS << '\n', Rows);
  if (Shown < G.size())
    OS << "... and " << G.size() - Shown << " more; --details lists them\n";
}

} // namespace heddle
