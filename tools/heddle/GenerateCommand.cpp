#include "Command.h"
#include "heddle/Schedule/Generators.h"
#include "heddle/Schedule/Writers.h"

using namespace llvm;
using namespace heddle;

static Error run();

namespace {

enum class Format : uint8_t { Dot, Json };

Command This("generate", "Write a random task graph of a family", run);
cl::opt<std::string> FamilyName(cl::Positional, cl::Required, cl::sub(This),
                                cl::desc("FAMILY"));
cl::opt<unsigned> Tasks("tasks", cl::sub(This), cl::init(30),
                        cl::desc("About how many tasks (default 30)"));
cl::opt<double>
    Ratio("transfer-ratio", cl::sub(This), cl::init(1),
          cl::desc("The mean edge's weight over the mean task's (default 1)"));
cl::opt<uint64_t> Seed("seed", cl::sub(This), cl::init(1),
                       cl::desc("Chooses the graph (default 1)"));
cl::opt<Format>
    OutputFormat("format", cl::sub(This), cl::desc("What to print"),
                 cl::values(clEnumValN(Format::Dot, "dot", "DOT (default)"),
                            clEnumValN(Format::Json, "json", "JSON")));
cl::opt<std::string>
    OutputPath("o", cl::sub(This), cl::init("-"), cl::value_desc("file"),
               cl::desc("Write here instead of to standard output"));

} // namespace

static Error run() {
  Expected<const GraphFamily &> Family = findFamily(FamilyName);
  if (!Family)
    return Family.takeError();
  if (Tasks == 0 || Tasks > MaxTasks / 2)
    return createStringError("--tasks must be between 1 and " +
                             Twine(MaxTasks / 2));
  if (!(Ratio >= 0 && Ratio <= 1e9))
    return createStringError("--transfer-ratio must be between 0 and 1e9");
  Random Rng(Seed);
  TaskGraph G = generateGraph(*Family, Tasks, Ratio, Rng);
  return writeOutput(OutputPath, [&](raw_ostream &OS) {
    OutputFormat == Format::Json ? writeJson(OS, G) : writeDot(OS, G);
  });
}
