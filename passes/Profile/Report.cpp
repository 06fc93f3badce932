#include "heddle/Profile/Report.h"
#include "Fields.h"

using namespace llvm;

namespace heddle {

constexpr std::pair<StringLiteral, std::string Finding::*> Words[] = {
    {"key", &Finding::Key},           {"file", &Finding::File},
    {"function", &Finding::Function}, {"kind", &Finding::Kind},
    {"text", &Finding::Text},         {"advice", &Finding::Advice},
    {"graph", &Finding::Graph}};

static bool fromJSON(const json::Value &Value, Finding &Into,
                     json::Path Where) {
  Fields Read(Value, Where);
  for (auto [Key, Member] : Words)
    Read(Key, Into.*Member);
  Read("line", Into.Line)("region", Into.Region);
  return bool(Read.amount("cycles", Into.Cycles).amount("width", Into.Width));
}

static bool fromJSON(const json::Value &Value, Report &Into, json::Path Where) {
  Fields Read(Value, Where);
  Read("counted", Into.Counted)("findings", Into.Findings);
  return bool(Read.amount("serial_cycles", Into.SerialCycles));
}

Expected<Report> Report::parse(const Source &File) {
  Expected<json::Value> Whole = parseJsonTree(File.text());
  if (!Whole)
    return File.error(toString(Whole.takeError()));
  const json::Object *Members = Whole->getAsObject();
  Report Result;
  if (Error Failure = readVersioned(
          File, Members && Members->get("findings") ? &*Whole : nullptr,
          "report", Result))
    return Failure;
  return Result;
}

void Report::write(raw_ostream &OS) const {
  json::OStream Out(OS, /*IndentSize=*/1);
  auto Amount = [&](StringRef Key, double Value) {
    Out.attribute(Key, std::round(std::min(Value, MaxCost) * 100) / 100);
  };
  Out.object([&] {
    Out.attribute("version", ProfileFormatVersion);
    Out.attribute("counted", Counted);
    Amount("serial_cycles", SerialCycles);
    Out.attributeArray("findings", [&] {
      for (const Finding &Each : Findings)
        Out.object([&] {
          for (auto [Key, Member] : Words)
            if (!(Each.*Member).empty())
              Out.attribute(Key, validText(Each.*Member));
          Out.attribute("line", Each.Line);
          Out.attribute("region", Each.Region);
          Amount("cycles", Each.Cycles);
          Amount("width", Each.Width);
        });
    });
  });
  OS << '\n';
}

} // namespace heddle
