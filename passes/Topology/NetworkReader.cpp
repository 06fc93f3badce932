// Both formats become lists of fields first, which are then given their
// meaning.
#include "../Schedule/IO/Document.h"
#include "../Schedule/IO/Graphviz.h"
#include "heddle/Schedule/Text.h"
#include "heddle/Topology/Design.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"
#include <cmath>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

using namespace llvm;

namespace heddle::topology {

namespace {
constexpr size_t MaxBytes = 32 << 20;
constexpr double Least = 1e-12, Most = 1e18;

struct Item {
  FileAttributes Fields;
  size_t Offset = 0;
};
struct Items {
  Item Whole;
  std::vector<Item> Workers, Links;
};

Error parseDot(const Source &File, Items &Into) {
  auto Use = [&](Agraph_t *G, function_ref<size_t(void *)> OffsetOf) {
    auto Read = [&](void *Object, int Kind) {
      Item Own{{}, Kind == AGRAPH ? 0 : OffsetOf(Object) - 1};
      // A value under one spelling overrides a default under another.
      for (Agsym_t *A = agnxtattr(G, Kind, nullptr); A;
           A = agnxtattr(G, Kind, A))
        if (StringRef Value = agxget(Object, A);
            !Value.empty() &&
            (Value != A->defval || !Own.Fields.contains(normalizeKey(A->name))))
          Own.Fields[normalizeKey(A->name)] = Value;
      return Own;
    };
    Into.Whole = Read(G, AGRAPH);
    for (Agnode_t *Node = agfstnode(G); Node; Node = agnxtnode(G, Node)) {
      Into.Workers.emplace_back(Read(Node, AGNODE)).Fields["id"] =
          agnameof(Node);
      for (Agedge_t *E = agfstout(G, Node); E && Into.Links.size() <= MaxLinks;
           E = agnxtout(G, E)) {
        FileAttributes &Fields =
            Into.Links.emplace_back(Read(E, AGEDGE)).Fields;
        Fields["from"] = agnameof(Node);
        Fields["to"] = agnameof(aghead(E));
      }
    }
    return Error::success();
  };
  return withDotGraph(File, Use, /*IsDirected=*/false);
}

/// Depth 1 is the file's object, 2 one of its lists, and 3 a worker or a link.
/// A worker may be just its name, and a link a list of two.
struct JsonHandler
    : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonHandler> {
  JsonHandler(Items &Into, const rapidjson::StringStream &Stream)
      : Into(Into), Stream(Stream) {}

  // NOLINTBEGIN(readability-identifier-naming,
  // bugprone-derived-method-shadowing-base-method)
  bool String(const char *Text, unsigned Size, bool) {
    if (Depth == 2 && List)
      List->push_back({{{"id", {Text, Size}}}, Stream.Tell()});
    else if (Depth == 1)
      Into.Whole.Fields[Name] = {Text, Size};
    else if (Depth == 3 && List)
      List->back().Fields[Name] = {Text, Size};
    else if (Depth == 4 && List)
      List->back().Fields[Name] += std::string(Text, Size) + ",";
    Name = Depth == 3 && List && Name == "from" ? "to" : Name;
    return true;
  }
  bool Key(const char *Text, unsigned Size, bool) {
    Name = normalizeKey({Text, Size});
    Name = Name == "source" ? "from" : Name == "target" ? "to" : Name;
    if (Depth == 1)
      List = Name == "workers" || Name == "nodes" ? &Into.Workers
             : Name == "links" || Name == "edges" ? &Into.Links
                                                  : nullptr;
    return true;
  }
  bool StartObject() {
    if (++Depth == 3 && List) {
      List->push_back({{}, Stream.Tell()});
      Name = "from";
    }
    return Depth < 200;
  }
  bool StartArray() { return StartObject(); }
  bool EndObject(unsigned) { return --Depth >= 0; }
  bool EndArray(unsigned) { return --Depth >= 0; }
  // NOLINTEND(readability-identifier-naming,
  // bugprone-derived-method-shadowing-base-method)

  Items &Into;
  const rapidjson::StringStream &Stream;
  std::vector<Item> *List = nullptr;
  std::string Name;
  int Depth = 0;
};

Error parseJson(const Source &File, Items &Into) {
  using namespace rapidjson;
  StringStream Stream(File.terminatedText());
  JsonHandler Handler(Into, Stream);
  ParseResult Result =
      Reader()
          .Parse<kParseCommentsFlag | kParseTrailingCommasFlag |
                 kParseNumbersAsStringsFlag>(Stream, Handler);
  if (!Result.IsError())
    return Error::success();
  return File.errorAt(
      Result.Offset(),
      Result.Code() == kParseErrorTermination
          ? "values are nested too deep"
          : "not valid JSON: " +
                StringRef(GetParseError_En(Result.Code())).rtrim('.').str());
}

/// Keeps the first error, and goes on with harmless values.
class Builder {
public:
  explicit Builder(const Source &File) : File(File) {}
  Expected<Network> run(const Items &All);

private:
  void fail(const Item &At, const Twine &Message) {
    if (Failure.empty())
      Failure = toString(File.errorAt(At.Offset, Message));
  }
  double numberIn(const Item &At, StringRef Text, StringRef What, double Low,
                  double High);
  std::optional<double> number(const Item &At, StringRef Name,
                               double Low = Least, double High = Most) {
    auto Found = At.Fields.find(normalizeKey(Name));
    return Found == At.Fields.end()
               ? std::nullopt
               : std::optional(numberIn(At, Found->second, Name, Low, High));
  }
  uint32_t addWorker(const Item &At, StringRef Name);
  void addListedWorker(const Item &Own);
  /// Returns whether the file says anything of its quality.
  bool addLink(const Item &Own, bool MayAddWorkers);

  const Source &File;
  Network Net;
  Radio Signal;
  StringMap<uint32_t> Numbers;
  DenseMap<std::pair<uint32_t, uint32_t>, size_t> Known;
  std::string Failure;
};

double Builder::numberIn(const Item &At, StringRef Text, StringRef What,
                         double Low, double High) {
  Text = Text.trim();
  bool IsNegative = Low < 0 && Text.consume_front("-");
  Expected<double> Size = parseAmount(Text, What);
  double Value = !Size ? 1 : IsNegative ? -*Size : *Size;
  if (Size && Value >= Low && Value <= High)
    return Value;
  // Graphviz gives an offset after an item, and JSON one before it.
  size_t Found = isJson(File.text()) || !At.Offset
                     ? File.text().find(Text, At.Offset)
                     : File.text().take_front(At.Offset + 1).rfind(Text);
  fail({{}, Found == StringRef::npos ? At.Offset : Found},
       Size
           ? (What + " " + quote((IsNegative ? "-" : "") + Text.str()) +
              " is not from " + formatNumber(Low) + " to " + formatNumber(High))
                 .str()
           : toString(Size.takeError()));
  return Value;
}

uint32_t Builder::addWorker(const Item &At, StringRef Name) {
  auto [Found, IsNew] = Numbers.try_emplace(Name, Net.Workers.size());
  if (IsNew)
    Net.Workers.push_back({Name.str()});
  if (Net.Workers.size() > MaxWorkers)
    fail(At, "there are more than " + Twine(MaxWorkers) + " workers");
  return Found->second;
}

void Builder::addListedWorker(const Item &Own) {
  std::string Name =
      Own.Fields.lookup(Own.Fields.contains("id") ? "id" : "name");
  if (Name.empty() || Numbers.contains(Name))
    return fail(Own, Name.empty() ? "a worker needs an 'id'"
                                  : "there are two workers " + quote(Name));
  std::optional<double> X = number(Own, "x", -Most),
                        Y = number(Own, "y", -Most);
  for (const char *Key : {"pos", "position"})
    if (auto Both = Own.Fields.find(Key); Both != Own.Fields.end()) {
      auto [First, Second] = StringRef(Both->second).rtrim("!,").split(',');
      X = numberIn(Own, First, Key, -Most, Most);
      Y = numberIn(Own, Second, Key, -Most, Most);
    }
  if (X.has_value() != Y.has_value())
    return fail(Own, "a position needs both 'x' and 'y'");
  if (uint32_t Number = addWorker(Own, Name); X)
    Net.Workers[Number].At = {*X, *Y};
}

bool Builder::addLink(const Item &Own, bool MayAddWorkers) {
  std::array<uint32_t, 2> Ends{};
  for (auto [End, Key] : zip(Ends, std::array{"from", "to"})) {
    std::string Name = Own.Fields.lookup(Key);
    if (Name.empty() || (!MayAddWorkers && !Numbers.contains(Name)))
      fail(Own, Name.empty()
                    ? "a link needs 'from' and 'to'"
                    : "a link names the unknown worker " + quote(Name));
    End = addWorker(Own, Name);
  }
  const Worker &A = Net.Workers[Ends[0]], &B = Net.Workers[Ends[1]];
  SmallVector<double, 1> Given;
  if (auto Quality = number(Own, "quality"))
    Given.push_back(*Quality);
  if (auto Rate = number(Own, "rate"))
    Given.push_back(*Rate / Net.Bandwidth);
  if (auto Ratio = number(Own, "snr"))
    Given.push_back(std::log1p(*Ratio) / std::log(2));
  if (auto Decibels = number(Own, "snr_db", -100, 200))
    Given.push_back(std::log1p(std::pow(10, *Decibels / 10)) / std::log(2));
  if (Given.size() > 1)
    fail(Own,
         "a link has more than one of 'quality', 'rate', 'snr' and 'snr_db'");
  if (Given.empty() && A.At && B.At)
    Given.push_back(Signal.qualityBetween(*A.At, *B.At));
  double Quality = Given.empty() ? 1 : Given[0];
  auto [Before, IsNew] =
      Known.try_emplace(std::minmax(Ends[0], Ends[1]), Net.Links.size());
  std::string Name = "the link from " + quote(A.Name) + " to " + quote(B.Name);
  if (Ends[0] == Ends[1] || !(Quality >= Least))
    fail(Own, Name + (Ends[0] == Ends[1] ? " is a loop"
                                         : " is too weak to carry anything"));
  if (IsNew)
    Net.Links.push_back({Ends[0], Ends[1], Quality});
  else if (Net.Links[Before->second].Quality != Quality)
    fail(Own, Name + " is given twice, with different qualities");
  return !Given.empty();
}

Expected<Network> Builder::run(const Items &All) {
  if (double Version = number(All.Whole, "version").value_or(FormatVersion);
      Version != FormatVersion)
    fail(All.Whole, unsupportedVersion(formatNumber(Version), FormatVersion));
  if (All.Links.size() > MaxLinks)
    fail(All.Links[MaxLinks],
         "there are more than " + Twine(MaxLinks) + " links");
  Net.Bandwidth = number(All.Whole, "bandwidth").value_or(Net.Bandwidth);
  Net.Bits = number(All.Whole, "bits").value_or(Net.Bits);
  Signal = {
      number(All.Whole, "snr_db_at_1m", -100, 200)
          .value_or(Signal.DecibelsAtOneMetre),
      number(All.Whole, "path_loss_exponent", 0, 10).value_or(Signal.Exponent)};
  for (const Item &Each : All.Workers)
    if (Failure.empty())
      addListedWorker(Each);
  std::array<const Item *, 2> Kinds{};
  for (const Item &Each : All.Links)
    if (Failure.empty())
      Kinds[addLink(Each, All.Workers.empty())] = &Each;
  if (Kinds[false] && Kinds[true])
    fail(*Kinds[false],
         "this link has no quality, rate or positions, but others have");
  if (!Failure.empty())
    return createStringError(Failure);
  return std::move(Net);
}
} // namespace

Expected<Network> readNetwork(StringRef Path) {
  Expected<Source> File = Source::open(Path);
  if (!File)
    return File.takeError();
  if (File->text().size() > MaxBytes)
    return inFile(Path,
                  createStringError("a network's file has at most 32 MiB"));
  Items All;
  Error Failure =
      isJson(File->text()) ? parseJson(*File, All) : parseDot(*File, All);
  Expected<Network> Net =
      Failure ? std::move(Failure) : Builder(*File).run(All);
  if (Error Apart = Net ? Net->checkConnected() : Error::success())
    return inFile(Path, std::move(Apart));
  return Net;
}

} // namespace heddle::topology
