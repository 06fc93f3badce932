// libFuzzer's entry to each reader of users' files: --parser=NAME chooses one.
// What a reader accepts must also be fit for use.
#include "heddle/Schedule/Model.h"
#include "heddle/Schedule/Writers.h"
#include "heddle/Topology/Network.h"
#include "runtime/CPU/Quota.h"
#include "tools/driver/Command.h"
#include "tools/heddle/View/Inputs.h"
#include "tools/tensor/Npy.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/StringSaver.h"
#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
using namespace heddle;

namespace {

/// The path of a file in memory with these bytes, until the next call.
std::string store(StringRef Bytes) {
  static int File = memfd_create("input", 0);
  if (ftruncate(File, 0) != 0 ||
      pwrite(File, Bytes.data(), Bytes.size(), 0) != ssize_t(Bytes.size()))
    reportFatalUsageError("cannot store the input");
  return "/proc/self/fd/" + itostr(File);
}

template <typename T> void use(Expected<T> Read, auto User) {
  if (Read)
    User(*Read);
  else if (toString(Read.takeError()).empty())
    reportFatalInternalError("an error has no message");
}
template <typename T> void use(Expected<T> Read) {
  use(std::move(Read), [](const T &) {});
}

std::string asJson(const TaskGraph &G) {
  std::string Text;
  raw_string_ostream OS(Text);
  writeJson(OS, G);
  return Text;
}

void graph(StringRef Bytes) {
  use(readGraphFile(store(Bytes)), [](const GraphFile &File) {
    use(machineOf(File.Attributes));
    std::string Written = asJson(File.Graph);
    if (asJson(cantFail(readGraph(store(Written)))) != Written)
      reportFatalInternalError("a graph does not read back");
  });
}

void plan(StringRef Bytes) {
  static const TaskGraph G = cantFail(
      TaskGraph::create({{"a", 2}, {"b", 3, 0, 4}, {"c", 1}}, {{0, 1, 1}}));
  use(readPlan(store(Bytes), G), [](const PlanFile &File) {
    if (!File.Streams)
      return consumeError(verifyPlan(G, Machine::uniform(2), File.Placements));
    use(gpuOf(File.Attributes), [&](const Gpu &On) {
      consumeError(verifyStreamPlan(G, On, *File.Streams));
    });
  });
}

void report(StringRef Bytes) {
  use(Source::open(store(Bytes)), [](const Source &File) {
    use(Report::parse(File), [](const Report &Read) { Read.write(nulls()); });
  });
}

void trace(StringRef Bytes) {
  use(Source::open(store(Bytes)),
      [](const Source &File) { use(view::parseTrace(File)); });
}

void commandLine(StringRef Bytes) {
  BumpPtrAllocator Memory;
  StringSaver Saver(Memory);
  std::vector<const char *> Words;
  for (StringRef Word : split(Bytes, ' '))
    Words.push_back(Saver.save(Word).data());
  for (bool Fortran : {false, true})
    driver::buildCommand(Words, {"/prefix", Fortran, /*HasLld=*/true});
}

void quota(StringRef Bytes) {
  if (rt::readCpuQuota(store(Bytes).c_str(), "/nonexistent") == 0)
    reportFatalInternalError("a quota of no processors");
}

using Parser = void(StringRef);
constexpr std::pair<StringLiteral, Parser *> Parsers[] = {
    {"driver", commandLine},
    {"graph", graph},
    {"model", [](StringRef Bytes) { use(Model::load(store(Bytes))); }},
    {"network",
     [](StringRef Bytes) { use(topology::readNetwork(store(Bytes))); }},
    {"npy", [](StringRef Bytes) { use(tensors::readNpy(store(Bytes))); }},
    {"plan", plan},
    {"quota", quota},
    {"report", report},
    {"trace", trace}};
Parser *Chosen;

} // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(const int *Count, char ***Words) {
  for (StringRef Word : ArrayRef(*Words, *Count))
    for (auto [Name, Read] : Parsers)
      if (Word == ("--parser=" + Name).str())
        Chosen = Read;
  if (!Chosen)
    reportFatalUsageError("give --parser= and one of: " +
                          Twine(join(make_first_range(Parsers), " ")));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  Chosen({Data, Size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
