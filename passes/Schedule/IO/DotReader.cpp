#include "Document.h"
#include "Graphviz.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace heddle {
namespace {

class DotReader {
public:
  DotReader(Document &Doc, Agraph_t *G, function_ref<size_t(void *)> OffsetOf);

  Error readNodes();
  Error readEdges();

private:
  using Attribute = std::pair<Field, Agsym_t *>;

  Error fill(Record &R, void *Object, ArrayRef<Attribute> Attributes) const;
  Error readShares(const Record &Owner);

  Document &Doc;
  Agraph_t *G;
  function_ref<size_t(void *)> OffsetOf;
  std::vector<Attribute> NodeAttributes, EdgeAttributes;
  Agsym_t *EncodedId = nullptr;
  /// By sequence number.
  std::vector<TaskId> TaskOf;
};

} // namespace

static void forEachAttribute(Agraph_t *G, int Kind,
                             function_ref<void(Agsym_t *)> Visit) {
  for (Agsym_t *A = agnxtattr(G, Kind, nullptr); A; A = agnxtattr(G, Kind, A))
    Visit(A);
}

DotReader::DotReader(Document &Doc, Agraph_t *G,
                     function_ref<size_t(void *)> OffsetOf)
    : Doc(Doc), G(G), OffsetOf(OffsetOf) {
  // Graphviz makes up such a name for a graph that has none.
  if (StringRef Name = agnameof(G); !Name.starts_with("%"))
    Doc.Name = Name;
  forEachAttribute(G, AGRAPH, [&](Agsym_t *A) {
    if (StringRef Value = agxget(G, A); !Value.empty())
      Doc.Attributes[normalizeKey(A->name)] = Value;
  });
  forEachAttribute(G, AGNODE, [&](Agsym_t *A) {
    if (StringRef(A->name) == "EncodedId")
      EncodedId = A;
    if (Field F = fieldNamed(A->name); F >= Field::Weight && F <= Field::Shares)
      NodeAttributes.emplace_back(F, A);
  });
  forEachAttribute(G, AGEDGE, [&](Agsym_t *A) {
    if (Field F = fieldNamed(A->name);
        F == Field::Weight || F == Field::BackwardWeight)
      EdgeAttributes.emplace_back(F, A);
  });
}

/// To Graphviz, "Weight" and "weight" are two attributes. A value given under
/// one spelling overrides a default under another.
Error DotReader::fill(Record &R, void *Object,
                      ArrayRef<Attribute> Attributes) const {
  R.Offset = OffsetOf(Object);
  Record Defaults;
  for (auto [F, Symbol] : Attributes) {
    StringRef Value = agxget(Object, Symbol);
    if (Value.empty())
      continue;
    std::optional<StringRef> &Slot =
        (Value == Symbol->defval ? Defaults : R)[F];
    if (Slot && *Slot != Value && &Slot == &R[F])
      return Doc.source().errorAt(R.Offset - 1,
                                  quote(Symbol->name) + " is given twice, as " +
                                      quote(*Slot) + " and " + quote(Value));
    Slot = Value;
  }
  for (auto [F, Symbol] : Attributes)
    if (!R[F])
      R[F] = Defaults[F];
  return Error::success();
}

static std::string percentDecode(StringRef Text) {
  std::string Result;
  for (size_t I = 0; I < Text.size(); ++I) {
    uint8_t Byte = Text[I];
    if (Byte == '%' && I + 2 < Text.size() &&
        tryGetHexFromNibbles(Text[I + 1], Text[I + 2], Byte))
      I += 2;
    Result += static_cast<char>(Byte);
  }
  return Result;
}

Error DotReader::readShares(const Record &Owner) {
  SmallVector<StringRef> Items;
  SplitString(Owner[Field::Shares].value_or(""), Items);
  for (StringRef Item : Items) {
    Record R = Owner;
    std::tie(R[Field::Processor], Item) = Item.split(':');
    std::tie(R[Field::Start], R[Field::Iterations]) = Item.split(':');
    if (Error Failure = Doc.addShare(R))
      return Failure;
  }
  return Error::success();
}

Error DotReader::readNodes() {
  for (Agnode_t *Node = agfstnode(G); Node; Node = agnxtnode(G, Node)) {
    StringRef Encoded = EncodedId ? agxget(Node, EncodedId) : "";
    std::string Id = Encoded.empty() ? agnameof(Node) : percentDecode(Encoded);
    Record R;
    R[Field::Id] = Id;
    TaskOf.resize(AGSEQ(Node) + 1);
    TaskOf.back() = Doc.Tasks.size();
    if (Error Failure = fill(R, Node, NodeAttributes))
      return Failure;
    if (Error Failure = Doc.addTask(R))
      return Failure;
    if (Error Failure = Doc.isPlan() ? readShares(R) : Error::success())
      return Failure;
  }
  return Error::success();
}

Error DotReader::readEdges() {
  for (Agnode_t *Node = agfstnode(G); Node; Node = agnxtnode(G, Node))
    for (Agedge_t *E = agfstout(G, Node); E; E = agnxtout(G, E)) {
      TaskId From = TaskOf[AGSEQ(Node)], To = TaskOf[AGSEQ(aghead(E))];
      Record R;
      R[Field::From] = Doc.Tasks[From].Name;
      R[Field::To] = Doc.Tasks[To].Name;
      if (Error Failure = fill(R, E, EdgeAttributes))
        return Failure;
      if (Error Failure = Doc.addEdge(From, To, R))
        return Failure;
    }
  return Error::success();
}

Error parseDot(Document &Into) {
  constexpr size_t HugeFile = 4 << 20;
  if (Into.source().text().size() > HugeFile && parsePlainDot(Into))
    return Error::success();
  Into.clear();
  return withDotGraph(
      Into.source(), [&](Agraph_t *G, function_ref<size_t(void *)> OffsetOf) {
        DotReader Reader(Into, G, OffsetOf);
        if (Error Failure = Reader.readNodes(); Failure || Into.isPlan())
          return Failure;
        return Reader.readEdges();
      });
}

} // namespace heddle
