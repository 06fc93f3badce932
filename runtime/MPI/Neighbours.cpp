#include "Neighbours.h"
#include "heddle/Schedule/Source.h"
#include "heddle/Schedule/Text.h"
#include "heddle/Topology/Design.h"
#include "llvm/Support/JSON.h"
#include <cmath>
#include <numeric>

using namespace llvm;

namespace heddle::mpi {

namespace {
using Matrix = std::vector<std::vector<double>>;

Error readText(const char *Path, std::string &Into) {
  Expected<Source> File = Source::open(Path);
  if (!File)
    return File.takeError();
  Into = File->text();
  return Error::success();
}

/// Ranks that disagreed about a link would wait for each other for ever.
Error checkWeights(const Matrix &W, int Count) {
  if (int(W.size()) != Count)
    return createStringError("it is for %zu workers, but there are %d ranks",
                             W.size(), Count);
  for (auto [Own, Row] : enumerate(W)) {
    if (Row.size() != W.size() ||
        std::abs(std::reduce(Row.begin(), Row.end()) - 1) > 1e-6)
      return createStringError(
          "row %zu of the weights must have %d that add up to 1", Own, Count);
    for (size_t Other = 0; Other < Own; ++Other)
      if (Row[Other] != W[Other][Own])
        return createStringError(
            "the weights of workers %zu and %zu are not symmetric", Other, Own);
  }
  return Error::success();
}

Expected<Neighbourhood> parse(StringRef Text, const Ranks &All,
                              bool IsAllReduce) {
  Expected<json::Value> File = parseJsonTree(Text);
  if (!File)
    return File.takeError();
  const json::Object *Whole = File->getAsObject();
  if (!Whole || !Whole->get("weights"))
    return createStringError("it has no weights; write one method's design "
                             "with heddle topology --format json");
  if (Whole->getNumber("version") != topology::FormatVersion)
    return createStringError("this Heddle reads version %u of the format only",
                             topology::FormatVersion);
  Matrix W;
  double Bits = 1, Latency = 0, RingLatency = 0;
  json::Path::Root Root("design");
  json::ObjectMapper Fields(*File, Root);
  if (!Fields.map("weights", W) || !Fields.mapOptional("bits", Bits) ||
      !Fields.mapOptional("latency", Latency) ||
      !Fields.mapOptional("all_reduce_latency", RingLatency))
    return Root.getError();
  if (Error Failure = checkWeights(W, All.Count))
    return Failure;
  // A design's bandwidths give all its links the same latency.
  Neighbourhood Near{0, {}, (IsAllReduce ? RingLatency : Latency) / Bits};
  if (!(Near.SecondsPerBit >= 0 && Near.SecondsPerBit <= 1))
    return createStringError(
        "its latency is not from 0 to a second for each bit");
  for (auto [Rank, Weight] : enumerate(W[All.Own]))
    if (int(Rank) == All.Own)
      Near.OwnWeight = float(Weight);
    else if (Weight != 0)
      Near.Others.push_back({int(Rank), float(Weight)});
  return Near;
}
} // namespace

Expected<Neighbourhood> findNeighbours(const Ranks &All,
                                       const heddle_trainer_options &Options) {
  Neighbourhood Near;
  if (Options.design) {
    std::string Text;
    if (Error Failure = All.agree(All.Own ? Error::success()
                                          : readText(Options.design, Text)))
      return Failure;
    All.broadcast(Text, 0);
    if (Error Failure = parse(Text, All, Options.all_reduce).moveInto(Near))
      return inFile(Options.design, std::move(Failure));
  }
  if (!Options.design || Options.all_reduce)
    return Neighbourhood{
        0, {{Everyone, 1 / float(All.Count)}}, Near.SecondsPerBit};
  return Near;
}

} // namespace heddle::mpi
