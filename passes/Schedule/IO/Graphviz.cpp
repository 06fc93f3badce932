#include "Graphviz.h"
#include "heddle/Schedule/Text.h"
#include <mutex>

using namespace llvm;

namespace heddle {
namespace {

/// The parser is not reentrant, and its error callback takes no context.
struct Parse {
  StringRef Text;
  size_t Position = 0;
  bool Exhausted = false;
  std::string Complaint = {};
  size_t ComplaintAt = 0;
  /// By sequence number.
  std::vector<uint32_t> NodeOffsets = {}, EdgeOffsets = {};

  uint32_t &offsetOf(void *Object) {
    auto &Offsets = AGTYPE(Object) == AGNODE ? NodeOffsets : EdgeOffsets;
    if (AGSEQ(Object) >= Offsets.size())
      Offsets.resize(AGSEQ(Object) + 1);
    return Offsets[AGSEQ(Object)];
  }
};

std::mutex Turn;
Parse *Active = nullptr;

} // namespace

/// A line at a time, so that the position tells where the parser is.
static int feed(void *, char *Buffer, int Size) {
  StringRef Next = Active->Text.substr(Active->Position, Size);
  Next = Next.take_front(std::min(Next.find('\n'), Next.size()) + 1);
  copy(Next, Buffer);
  Active->Position += Next.size();
  Active->Exhausted = Next.empty();
  return static_cast<int>(Next.size());
}

static int complain(char *Message) {
  if (Active->Complaint.empty())
    Active->ComplaintAt = Active->Position;
  if (Active->ComplaintAt == Active->Position)
    Active->Complaint += Message;
  return 0;
}

static void noteOffset(Agraph_t *, Agobj_t *Object, void *) {
  Active->offsetOf(Object) = Active->Position;
}

static void noteChange(Agraph_t *G, Agobj_t *Object, void *, Agsym_t *) {
  if (AGTYPE(Object) != AGRAPH)
    noteOffset(G, Object, nullptr);
}

/// The first hook that sees the graph while it is still empty.
static void *watchGraph(Agraph_t *G, Agdisc_t *Discipline) {
  static Agcbdisc_t Callbacks = {
      {}, {noteOffset, noteChange, nullptr}, {noteOffset, noteChange, nullptr}};
  agpushdisc(G, &Callbacks, nullptr);
  return AgIdDisc.open(G, Discipline);
}

static Error explain(const Source &File, const Parse &State) {
  StringRef Complaint = State.Complaint;
  size_t Where = std::min(State.ComplaintAt, File.text().rtrim().size()) - 1;
  if (Complaint.contains("badly delimited number"))
    return File.errorAt(
        Where, "DOT splits the number " +
                   quote(Complaint.split('\'').second.split('\'').first) +
                   " in two; put it in quotes, as in \"1e3\"");
  if (Complaint.contains("memory exhausted"))
    return File.errorAt(Where, "the statement is too long or too deeply nested "
                               "for Graphviz; split chains of over 2000 tasks");
  if (Complaint.contains("near '"))
    return File.errorAt(
        Where, "not valid DOT or JSON: syntax error near " +
                   quote(Complaint.split("near '").second.split("'\n").first));
  if (State.Exhausted)
    return File.errorAt(Where, "the file is truncated, or a quote or comment "
                               "is not closed: it ends inside the graph");
  return File.errorAt(Where, "not valid DOT: " +
                                 printable(Complaint.split('\n').first));
}

Error withDotGraph(
    const Source &File,
    function_ref<Error(Agraph_t *, function_ref<size_t(void *)>)> Use,
    bool IsDirected) {
  std::scoped_lock Lock(Turn);
  Parse State{File.text()};
  Active = &State;
  Agiddisc_t Ids = AgIdDisc;
  Ids.open = watchGraph;
  Agiodisc_t Input = {feed, AgIoDisc.putstr, AgIoDisc.flush};
  Agdisc_t Discipline = {&AgMemDisc, &Ids, &Input};

  using Owner = std::unique_ptr<Agraph_t, decltype(&agclose)>;
  agusererrf Previous = agseterrf(complain);
  Owner G(agread(&State, &Discipline), agclose);
  // Reading on to the end also leaves the scanner clean for the next file.
  size_t Second = 0;
  for (size_t End = State.Position;
       G && Owner(agread(&State, &Discipline), agclose);)
    Second = End;
  agseterrf(Previous);

  if (!State.Complaint.empty())
    return explain(File, State);
  if (!G)
    return File.errorAt(0, "the file holds no graph");
  if (Second)
    return File.errorAt(Second, "the file holds more than one graph");
  if (bool(agisdirected(G.get())) != IsDirected)
    return File.errorAt(
        File.text().find_insensitive("graph"),
        IsDirected ? "the graph is undirected; write 'digraph' and '->'"
                   : "the graph is directed; write 'graph' and '--'");
  return Use(G.get(), [&](void *Object) { return State.offsetOf(Object); });
}

} // namespace heddle
