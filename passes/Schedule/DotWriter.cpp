#include "heddle/Schedule/Text.h"
#include "heddle/Schedule/Writers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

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
  for (char C : json::isUTF8(Shown) ? Shown : json::fixUTF8(Shown)) {
    Result += C;
    if (C == '\\')
      Result += '\\';
    else if (C == '&')
      Result += "amp;";
  }
  return Result;
}

static void attribute(raw_ostream &OS, StringRef Key, double Value) {
  std::string Text = formatNumber(Value);
  OS << ", " << Key << '='
     << (StringRef(Text).contains('e') ? dotString(Text) : Text);
}

static void writeHeader(raw_ostream &OS, const TaskGraph &G, const Machine &M,
                        const Plan &P) {
  auto List = [&](double Processor::*Member) {
    return dotString(join(
        map_range(M.Processors,
                  [&](const Processor &Q) { return formatNumber(Q.*Member); }),
        ","));
  };
  OS << "digraph " << dotString(labelText(G.name())) << " {\n"
     << "  graph [HeddleVersion=" << FileFormatVersion;
  attribute(OS, "Makespan", makespan(G, M, P));
  attribute(OS, "Processors", M.size());
  if (count(M.Processors, Processor()) != M.size())
    OS << ", Speeds=" << List(&Processor::Speed)
       << ", Memories=" << List(&Processor::Memory);
  OS << "];\n  node [shape=box, style=filled, colorscheme=set312];\n";
}

void writeDot(raw_ostream &OS, const TaskGraph &G, const Machine &M,
              const Plan &P) {
  writeHeader(OS, G, M, P);
  std::vector<std::string> Shares(P.Shares.empty() ? 0 : G.size());
  for (const Share &S : P.Shares)
    Shares[S.Task] +=
        (Shares[S.Task].empty() ? "" : " ") + std::to_string(S.Processor) +
        ":" + formatNumber(S.Start) + ":" + std::to_string(S.Iterations);

  std::vector<std::string> Nodes = taskIds(G);
  for (auto [T, Info] : enumerate(G.tasks())) {
    const Placement &At = P.Tasks[T];
    std::string Id = std::move(Nodes[T]);
    // No name that is written as it is holds a backslash, so none clashes.
    Nodes[T] = dotString(isDotName(Id) ? Id : "\\task" + std::to_string(T));
    OS << "  " << Nodes[T] << " [label="
       << dotString(labelText(Id) + "\\n" + formatNumber(Info.Cost) + " on " +
                    std::to_string(At.Processor) + " at " +
                    formatNumber(At.Start));
    if (!isDotName(Id))
      OS << ", EncodedId=" << dotString(percentEncode(Id));
    attribute(OS, "Weight", Info.Cost);
    if (Info.Memory > 0)
      attribute(OS, "Memory", Info.Memory);
    if (Info.Range > 1)
      attribute(OS, "Range", double(Info.Range));
    if (Info.BackwardCost)
      attribute(OS, "BackwardWeight", *Info.BackwardCost);
    attribute(OS, "Processor", At.Processor);
    attribute(OS, "Start", At.Start);
    if (!Shares.empty() && !Shares[T].empty())
      OS << ", Shares=" << dotString(Shares[T]);
    OS << ", fillcolor=" << (At.Processor % 12) + 1 << "];\n";
  }
  for (const Edge &E : G.edges()) {
    bool Local = P.Tasks[E.From].Processor == P.Tasks[E.To].Processor;
    OS << "  " << Nodes[E.From] << " -> " << Nodes[E.To]
       << " [style=" << (Local ? "solid" : "dashed");
    attribute(OS, "Weight", E.Cost);
    if (E.BackwardCost)
      attribute(OS, "BackwardWeight", *E.BackwardCost);
    OS << "];\n";
  }
  OS << "}\n";
}

} // namespace heddle
