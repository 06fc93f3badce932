// A panel for each design, side by side, over a bar for its objective.
#include "Weights.h"
#include "heddle/Schedule/Text.h"
#include "heddle/Topology/Design.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace heddle::topology {

namespace {
constexpr double Panel = 260, Margin = 18, Top = 30,
                 Drawing = Panel - 2 * Margin;

std::vector<Position> placesOf(const Network &Net) {
  std::vector<Position> Places;
  for (const Worker &Each : Net.Workers)
    if (Each.At)
      Places.push_back(*Each.At);
  if (Places.size() < Net.Workers.size())
    Places = spectralLayout(Net);
  Position Low = Places[0];
  double Span = 1e-12;
  for (int Axis : {0, 1}) {
    auto [First, Last] =
        std::ranges::minmax(Places, {}, [&](Position At) { return At[Axis]; });
    Low[Axis] = First[Axis];
    Span = std::max(Span, Last[Axis] - First[Axis]);
  }
  for (Position &At : Places)
    At = {Margin + (At[0] - Low[0]) / Span * Drawing,
          Top + Drawing + Margin / 2 - (At[1] - Low[1]) / Span * Drawing};
  return Places;
}

void drawNetwork(raw_ostream &OS, const Network &Net, ArrayRef<Position> Places,
                 const Design &Made) {
  for (bool IsUsed : {false, true})
    for (const Link &Each : Net.Links)
      if (double Weight = Made.Weights[Each.From][Each.To];
          IsUsed == (Weight != 0))
        OS << formatv(
            R"(<path d="M{0:f1} {1:f1}L{2:f1} {3:f1}" stroke="{4}" stroke-width="{5:f2}"/>)"
            "\n",
            Places[Each.From][0], Places[Each.From][1], Places[Each.To][0],
            Places[Each.To][1],
            !IsUsed      ? "#e2e2e2"
            : Weight > 0 ? "#1f62a8"
                         : "#d1600a",
            0.6 + 3.5 * std::abs(Weight));
  for (auto [At, Each] : zip(Places, Net.Workers)) {
    OS << formatv(R"(<circle cx="{0:f1}" cy="{1:f1}" r="{2}"><title>)", At[0],
                  At[1], Places.size() > 100 ? 1 : 3);
    std::string Name = printable(Each.Name);
    printHTMLEscaped(validText(Name), OS);
    OS << "</title></circle>\n";
  }
}
} // namespace

void writeSvg(raw_ostream &OS, const Network &Net, ArrayRef<Design> All) {
  std::vector<Position> Places = placesOf(Net);
  double Worst = std::ranges::max(All, {}, &Design::objective).objective();
  OS << formatv(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:f0}" height="{1:f0}" )"
      R"(font-family="sans-serif" font-size="12">)"
      "\n"
      R"(<rect width="100%" height="100%" fill="white"/>)"
      "\n",
      Panel * double(All.size()), Panel + 110);
  auto Text = [&](double Y, const Twine &Words, StringRef Style = "") {
    OS << formatv(R"(<text x="{0:f0}" y="{1:f0}"{2}>{3}</text>)"
                  "\n",
                  Margin, Y, Style, Words);
  };
  for (auto [Number, Each] : enumerate(All)) {
    OS << formatv("<g transform=\"translate({0:f0})\">\n",
                  Panel * double(Number));
    Text(22, Each.Method, R"( font-size="15" font-weight="bold")");
    drawNetwork(OS, Net, Places, Each);
    Text(Panel + 28, formatv("{0} of {1} links, &#961; = {2:f4}",
                             Each.linksUsed(), Net.Links.size(), Each.Rho));
    Text(Panel + 46, formatv("latency / (1 - &#961;) = {0} s",
                             format("%.4g", Each.objective())));
    OS << formatv(
        R"(<rect x="{0:f0}" y="{1:f0}" width="{2:f1}" height="12" fill="#555"/>)"
        "\n</g>\n",
        Margin, Panel + 54, Drawing * Each.objective() / Worst);
  }
  Text(Panel + 94, "Width: weight. Orange: negative. Grey: unused.",
       R"( fill="#555" font-size="10")");
  OS << "</svg>\n";
}

} // namespace heddle::topology
