#include "heddle/Schedule/Text.h"
#include "heddle/Topology/Design.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace heddle::topology {

namespace {
json::Value nameOf(const Network &Net, uint32_t Number) {
  return validText(Net.Workers[Number].Name);
}

/// An element on one line.
void writeLine(json::OStream &J, const json::Value &Value) {
  J.rawValue([&](raw_ostream &OS) { OS << Value; });
}

void writeDesign(json::OStream &J, const Network &Net, const Design &Made) {
  J.attribute("method", Made.Method);
  if (!Made.Note.empty())
    J.attribute("note", Made.Note);
  J.attribute("rho", Made.Rho);
  J.attribute("latency", Made.Latency);
  J.attribute("objective", Made.objective());
  J.attributeArray("weights", [&] {
    for (const std::vector<double> &Row : Made.Weights)
      writeLine(J, Row);
  });
  J.attributeArray("bandwidth", [&] {
    for (auto [Each, Bandwidth] : zip(Net.Links, Made.Bandwidths))
      writeLine(J, json::Object{{"from", nameOf(Net, Each.From)},
                                {"to", nameOf(Net, Each.To)},
                                {"bandwidth", Bandwidth},
                                {"rate", Bandwidth * Each.Quality}});
  });
}
} // namespace

void writeJson(raw_ostream &OS, const Network &Net) {
  json::OStream J(OS, 2);
  J.object([&] {
    J.attribute("version", FormatVersion);
    J.attribute("bandwidth", Net.Bandwidth);
    J.attribute("bits", Net.Bits);
    J.attributeArray("workers", [&] {
      for (auto [Number, Each] : enumerate(Net.Workers)) {
        json::Object Own{{"id", nameOf(Net, Number)}};
        if (Each.At)
          Own["position"] = json::Array(*Each.At);
        writeLine(J, std::move(Own));
      }
    });
    J.attributeArray("links", [&] {
      for (const Link &Each : Net.Links)
        writeLine(J, json::Object{{"from", nameOf(Net, Each.From)},
                                  {"to", nameOf(Net, Each.To)},
                                  {"quality", Each.Quality}});
    });
  });
  OS << '\n';
}

void writeJson(raw_ostream &OS, const Network &Net, ArrayRef<Design> All) {
  json::OStream J(OS, 2);
  J.object([&] {
    J.attribute("version", FormatVersion);
    J.attributeBegin("workers");
    writeLine(J, json::Array(map_range(
                     seq<uint32_t>(Net.Workers.size()),
                     [&](uint32_t Each) { return nameOf(Net, Each); })));
    J.attributeEnd();
    J.attribute("total_bandwidth", Net.Bandwidth);
    J.attribute("bits", Net.Bits);
    J.attribute("all_reduce_latency", allReduceLatency(Net));
    if (All.size() == 1)
      return writeDesign(J, Net, All[0]);
    J.attributeArray("designs", [&] {
      for (const Design &Each : All)
        J.object([&] { writeDesign(J, Net, Each); });
    });
  });
  OS << '\n';
}

void writeTable(raw_ostream &OS, const Network &Net, ArrayRef<Design> All) {
  OS << format("%zu workers, %zu links, %.6g Hz, %.0f bits in a model\n\n",
               Net.Workers.size(), Net.Links.size(), Net.Bandwidth, Net.Bits)
     << "method         links       rho   latency, s  objective, s\n";
  for (const Design &Each : All)
    OS << format("%-14s%6zu%10.6f%13.6g%14.6g\n", Each.Method.c_str(),
                 Each.linksUsed(), Each.Rho, Each.Latency, Each.objective());
  for (const Design &Each : All)
    if (!Each.Note.empty())
      OS << '\n' << Each.Method << ": " << Each.Note << '\n';
  if (All.size() > 1)
    return;
  OS << "\n    weight  bandwidth, Hz  link\n";
  for (auto [Each, Bandwidth] : zip(Net.Links, All[0].Bandwidths))
    if (Bandwidth > 0)
      OS << format("%10.6f%15.6g  ", All[0].Weights[Each.From][Each.To],
                   Bandwidth)
         << printable(Net.Workers[Each.From].Name) << " -- "
         << printable(Net.Workers[Each.To].Name) << '\n';
}

} // namespace heddle::topology
