#include "heddle/Schedule/Text.h"
#include "heddle/Schedule/Writers.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace heddle {

/// Graphviz scans no token longer than 16 KiB, but joins strings with "+".
static std::string dotString(StringRef Text) {
  constexpr size_t Chunk = 4096;
  std::string Result = "\"";
  for (auto [I, C] : enumerate(Text)) {
    if (I && I % Chunk == 0)
      Result += "\" + \"";
    if (C == '"')
      Result += '\\';
    Result += C;
  }
  return Result + '"';
}

/// DOT cannot spell every backslash or control character, and Graphviz takes a
/// name that starts with '%' for its own.
static bool isDotName(StringRef Id) {
  return !Id.starts_with("%") && Id.size() < 256 && printable(Id) == Id &&
         !Id.contains('\\');
}

static std::string percentEncode(StringRef Text) {
  std::string Result;
  for (char C : Text)
    Result += isAlnum(C) ? std::string(1, C) : "%" + toHex(StringRef(&C, 1));
  return Result;
}

/// Shows \p Text literally: labels give meaning to backslashes and entities.
static std::string labelText(StringRef Text) {
  constexpr size_t MaxLength = 200;
  std::string Shown = printable(Text.take_front(MaxLength)), Result;
  for (char C : validText(Shown)) {
    Result += C;
    if (C == '\\')
      Result += '\\';
    else if (C == '&')
      Result += "amp;";
  }
  return Result;
}

static std::string dotNumber(double Value) {
  std::string Text = formatNumber(Value);
  return StringRef(Text).contains('e') ? dotString(Text) : Text;
}

static void attribute(raw_ostream &OS, StringRef Key, double Value) {
  OS << ", " << Key << '=' << dotNumber(Value);
}

static void writeMachine(raw_ostream &OS, const Machine &M) {
  auto List = [&](double Processor::*Member) {
    auto Format = [&](const Processor &P) { return formatNumber(P.*Member); };
    return dotString(join(map_range(M.Processors, Format), ","));
  };
  attribute(OS, "Processors", M.size());
  if (count(M.Processors, Processor()) != M.size())
    OS << ", Speeds=" << List(&Processor::Speed)
       << ", Memories=" << List(&Processor::Memory);
}

static void writeCosts(raw_ostream &OS, const Task &Info) {
  OS << "Weight=" << dotNumber(Info.Cost);
  if (Info.Memory > 0)
    attribute(OS, "Memory", Info.Memory);
  if (Info.Range > 1)
    attribute(OS, "Range", double(Info.Range));
  if (Info.BackwardCost)
    attribute(OS, "BackwardWeight", *Info.BackwardCost);
}

/// For each task, its shares as "processor:start:iterations".
static std::vector<std::string> describeShares(const Plan &P) {
  std::vector<std::string> Shares(P.Tasks.size());
  for (const Share &S : P.Shares)
    Shares[S.Task] += (Shares[S.Task].empty() ? "" : " ") +
                      utostr(S.Processor) + ":" + formatNumber(S.Start) + ":" +
                      utostr(S.Iterations);
  return Shares;
}

static void writePlacement(raw_ostream &OS, Placement At, StringRef Shares) {
  attribute(OS, "Processor", At.Processor);
  attribute(OS, "Start", At.Start);
  if (!Shares.empty())
    OS << ", Shares=" << dotString(Shares);
  attribute(OS, "fillcolor", (At.Processor % 12) + 1);
}

static void writeBody(raw_ostream &OS, const TaskGraph &G, const Plan *P) {
  std::vector<std::string> Nodes = taskIds(G), Shares;
  if (P)
    Shares = describeShares(*P);
  for (auto [T, Info] : enumerate(G.tasks())) {
    std::string Id = std::move(Nodes[T]), Label = labelText(Id);
    // No name that is written as it is holds a backslash, so none clashes.
    Nodes[T] = dotString(isDotName(Id) ? Id : "\\task" + utostr(T));
    OS << "  " << Nodes[T] << " [";
    writeCosts(OS, Info);
    if (!isDotName(Id))
      OS << ", EncodedId=" << dotString(percentEncode(Id));
    if (P) {
      writePlacement(OS, P->Tasks[T], Shares[T]);
      Label += "\\n" + formatNumber(Info.Cost) + " on " +
               utostr(P->Tasks[T].Processor) + " at " +
               formatNumber(P->Tasks[T].Start);
    }
    if (Label != Id)
      OS << ", label=" << dotString(Label);
    OS << "];\n";
  }
  for (const Edge &E : G.edges()) {
    OS << "  " << Nodes[E.From] << " -> " << Nodes[E.To]
       << " [Weight=" << dotNumber(E.Cost);
    if (E.BackwardCost)
      attribute(OS, "BackwardWeight", *E.BackwardCost);
    if (P && P->Tasks[E.From].Processor != P->Tasks[E.To].Processor)
      OS << ", style=dashed";
    OS << "];\n";
  }
  OS << "}\n";
}

static void openHeader(raw_ostream &OS, const TaskGraph &G) {
  OS << "digraph " << dotString(labelText(G.name())) << " {\n"
     << "  graph [HeddleVersion=" << FileFormatVersion;
}

void writeDot(raw_ostream &OS, const TaskGraph &G) {
  openHeader(OS, G);
  OS << "];\n";
  writeBody(OS, G, nullptr);
}

void writeDot(raw_ostream &OS, const TaskGraph &G, const Machine &M,
              const Plan &P) {
  openHeader(OS, G);
  attribute(OS, "Makespan", makespan(G, M, P));
  writeMachine(OS, M);
  OS << "];\n  node [shape=box, style=filled, colorscheme=set312];\n";
  writeBody(OS, G, &P);
}

} // namespace heddle
