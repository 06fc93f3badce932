// heddle topology
#include "Command.h"
#include "OtherCommands.h"
#include "heddle/Schedule/Text.h"
#include "heddle/Topology/Design.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace heddle::topology {

namespace {
enum class Format : uint8_t { Table, Json, Svg, Network };

Error run();

Command This("topology", TopologySummary, run);
cl::opt<std::string> Path(cl::Positional, cl::sub(This), cl::desc("[NETWORK]"));
cl::opt<std::string> Method(
    "method", cl::sub(This), cl::init("cent"), cl::value_desc("name"),
    cl::desc(
        "cent (default), fdla, metropolis, max-degree, best-constant or all"));
cl::opt<unsigned>
    Workers("workers", cl::sub(This), cl::value_desc("count"),
            cl::desc("Place so many at random, instead of reading a network"));
cl::opt<unsigned>
    LinkCount("links", cl::sub(This), cl::value_desc("count"),
              cl::desc("Their links (default: four for each worker)"));
cl::opt<uint64_t> Seed("seed", cl::sub(This), cl::init(1),
                       cl::desc("Of their places"));
cl::opt<std::string> Bandwidth(
    "bandwidth", cl::sub(This), cl::value_desc("hertz"),
    cl::desc("What the links share, instead of the file's (default 2e7)"));
cl::opt<std::string> Bits(
    "bits", cl::sub(This), cl::value_desc("count"),
    cl::desc("The model's size, instead of the file's (default: LeNet's)"));
cl::opt<Format> OutputFormat(
    "format", cl::sub(This), cl::desc("What to print"),
    cl::values(
        clEnumValN(Format::Table, "table", "A table (default)"),
        clEnumValN(Format::Json, "json", "JSON, which the runtime reads"),
        clEnumValN(Format::Svg, "svg", "A picture"),
        clEnumValN(Format::Network, "network", "Only the network, as JSON")));
cl::opt<std::string>
    OutputPath("o", cl::sub(This), cl::init("-"), cl::value_desc("file"),
               cl::desc("Write here instead of to standard output"));

Expected<Network> chosenNetwork() {
  if (Path.empty() != bool(Workers.getNumOccurrences()))
    return createStringError(
        "name a network's file, or else generate one with --workers");
  if (sys::fs::equivalent(Path, OutputPath))
    return inFile(OutputPath,
                  createStringError("this would overwrite the network"));
  size_t Usual =
      std::min(4 * size_t(Workers), Workers * (Workers - size_t(1)) / 2);
  Expected<Network> Net =
      Path.empty()
          ? generateNetwork(Workers,
                            LinkCount.getNumOccurrences() ? LinkCount : Usual,
                            Seed)
          : readNetwork(Path);
  for (auto [Option, Member] :
       {std::pair(&Bandwidth, &Network::Bandwidth), {&Bits, &Network::Bits}}) {
    if (!Net || !Option->getNumOccurrences())
      continue;
    if (Error Failure =
            parseAmount(*Option, Option->ArgStr).moveInto((*Net).*Member))
      return Failure;
    if ((*Net).*Member < 1e-12 || (*Net).*Member > 1e18)
      return createStringError("--" + Option->ArgStr +
                               " must be from 1e-12 to 1e18");
  }
  return Net;
}

Error run() {
  Expected<Network> Net = chosenNetwork();
  if (!Net)
    return Net.takeError();
  if (OutputFormat == Format::Network)
    return writeOutput(OutputPath,
                       [&](raw_ostream &OS) { writeJson(OS, *Net); });
  std::vector<StringRef> Methods{Method};
  if (Method == "all")
    Methods.assign(methodNames().begin(), methodNames().end());
  std::vector<Design> All;
  for (StringRef Name : Methods) {
    auto Show = [&](const Twine &Text) {
      if (sys::Process::StandardErrIsDisplayed())
        errs() << "\r\033[K" << Text;
    };
    Show(printable(Name));
    Expected<Design> Made = design(*Net, Name, [&](double Done) {
      Show(Name + ": " + Twine(int(100 * Done)) + "%");
    });
    Show("");
    if (!Made)
      return Made.takeError();
    All.push_back(std::move(*Made));
  }
  return writeOutput(OutputPath, [&](raw_ostream &OS) {
    if (OutputFormat == Format::Json)
      writeJson(OS, *Net, All);
    else
      (OutputFormat == Format::Svg ? writeSvg : writeTable)(OS, *Net, All);
  });
}
} // namespace

} // namespace heddle::topology
