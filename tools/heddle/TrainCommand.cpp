#include "Command.h"
#include "heddle/Schedule/Speedup.h"
#include "heddle/Schedule/Text.h"
#include "llvm/Support/Format.h"
#include <chrono>

using namespace llvm;
using namespace heddle;

static Error run();

namespace {

enum class Reward : uint8_t { WorkSpan, Measured };

Command This("train", "Train the gnn or the dqn scheduler", run);
cl::opt<std::string> KindName(cl::Positional, cl::Required, cl::sub(This),
                              cl::desc("gnn|dqn"));
cl::list<std::string> GraphPaths(cl::Positional, cl::sub(This),
                                 cl::desc("[GRAPH or FOLDER]..."));
cl::opt<std::string>
    OutputPath("o", cl::Required, cl::sub(This), cl::value_desc("file"),
               cl::desc("Where to write the weights that validated best"));
cl::opt<uint64_t> Seed("seed", cl::sub(This), cl::init(1),
                       cl::desc("Decides every random choice (default 1)"));
cl::opt<unsigned>
    Rounds("rounds", cl::sub(This),
           cl::desc("How many rounds; 0 writes untrained weights"));
cl::opt<unsigned> Episodes("episodes", cl::sub(This),
                           cl::desc("The size of a round"));
cl::opt<unsigned> Tasks("tasks", cl::sub(This),
                        cl::desc("The size of the largest generated graph"));
cl::opt<unsigned> Processors("processors", cl::sub(This),
                             cl::desc("The size of the largest machine"));
cl::opt<unsigned>
    Lookahead("lookahead", cl::sub(This),
              cl::desc("Steps that gnn plays out for each target"));
cl::list<std::string>
    Families("families", cl::sub(This), cl::CommaSeparated,
             cl::value_desc("a,b,..."),
             cl::desc("Families of generated graphs, or 'none'"));
cl::opt<Reward> RewardKind(
    "reward", cl::sub(This), cl::desc("What gnn is rewarded for"),
    cl::values(clEnumValN(Reward::WorkSpan, "work-span",
                          "max(work / P, span) / makespan (default)"),
               clEnumValN(Reward::Measured, "measured",
                          "Speed-up on this machine's runtime")));
cl::opt<std::string>
    CheckpointPath("checkpoint", cl::sub(This), cl::value_desc("file"),
                   cl::desc("Save all state here after each round"));
cl::opt<bool> Resume("resume", cl::sub(This),
                     cl::desc("Go on from the checkpoint"));
cl::opt<unsigned> StopAfter("stop-after", cl::sub(This),
                            cl::value_desc("rounds"),
                            cl::desc("Pause after this many more rounds"));
cl::opt<std::string> CurvePath("curve", cl::sub(This), cl::value_desc("file"),
                               cl::desc("Write the validation curve as JSON"));

} // namespace

static Error readGraphs(std::vector<TaskGraph> &Graphs) {
  Expected<std::vector<std::string>> Files = listGraphFiles(GraphPaths);
  if (!Files)
    return Files.takeError();
  for (const std::string &Path : *Files) {
    Expected<TaskGraph> G = readGraph(Path);
    if (!G)
      return G.takeError();
    if (G->work() > 0)
      Graphs.push_back(std::move(*G));
    else
      errs() << "skipping " << printable(Path) << ", which has no work\n";
  }
  return Error::success();
}

static Expected<TrainingOptions> trainingOptions() {
  if (KindName != "gnn" && KindName != "dqn")
    return createStringError("cannot train " + quote(KindName) +
                             "; choose gnn or dqn");
  if (OutputPath == "-")
    return createStringError("-o needs a file, which each round rewrites");
  if (OutputPath == CheckpointPath.getValue() ||
      OutputPath == CurvePath.getValue() ||
      (!CurvePath.empty() && CurvePath == CheckpointPath.getValue()))
    return createStringError("each output needs a file of its own");
  if ((Resume || StopAfter) && CheckpointPath.empty())
    return createStringError("--resume and --stop-after need --checkpoint");
  auto Options = TrainingOptions::defaults(KindName == "gnn" ? ModelKind::Gnn
                                                             : ModelKind::Dqn);
  Options.Seed = Seed;
  if (RewardKind == Reward::Measured) {
    Options.MakeMeter = makeSpeedupMeter;
    Options.Processors = measurableProcessors();
    if (Options.Processors < std::max(2U, Processors.getValue()))
      return createStringError("measuring needs a thread for each processor, "
                               "and at least two; the runtime has " +
                               Twine(Options.Processors));
  }
  for (auto [Flag, Value] : {std::pair(&Rounds, &Options.Rounds),
                             {&Episodes, &Options.Episodes},
                             {&Tasks, &Options.Tasks},
                             {&Processors, &Options.Processors},
                             {&Lookahead, &Options.Lookahead}})
    if (Flag->getNumOccurrences())
      *Value = *Flag;
  if (!Families.empty())
    Options.Families.clear();
  for (const std::string &Name : Families) {
    if (Name == "none")
      continue;
    Expected<const GraphFamily &> Family = findFamily(Name);
    if (!Family)
      return Family.takeError();
    Options.Families.push_back(&*Family);
  }
  return Options;
}

static Error save(const Checkpoint &State) {
  if (!CheckpointPath.empty())
    if (Error Failure = writeOutput(CheckpointPath,
                                    [&](raw_ostream &OS) { State.write(OS); }))
      return Failure;
  if (!CurvePath.empty())
    if (Error Failure = writeOutput(CurvePath, [&](raw_ostream &OS) {
          OS << "{\"version\": 1";
          writeFloats(OS, "validation", State.Curve);
          OS << "}\n";
        }))
      return Failure;
  return writeOutput(OutputPath,
                     [&](raw_ostream &OS) { State.Best.write(OS); });
}

static Error run() {
  Expected<TrainingOptions> Options = trainingOptions();
  if (!Options)
    return Options.takeError();
  std::vector<TaskGraph> Graphs;
  if (Error Failure = readGraphs(Graphs))
    return Failure;
  Options->Graphs = Graphs;
  Expected<Checkpoint> State = Resume
                                   ? Checkpoint::load(CheckpointPath, *Options)
                                   : Checkpoint::start(*Options);
  if (!State)
    return State.takeError();
  Expected<Trainer> Run = Trainer::create(*Options, *State);
  if (!Run)
    return Run.takeError();

  using Clock = std::chrono::steady_clock;
  Clock::time_point Begin = Clock::now();
  errs() << State->Settings << "\nround      loss  length/HEFT  seconds\n"
         << format("%5u %22.4f\n", State->roundsDone(), State->Curve.back());
  for (unsigned Done = 0; State->roundsDone() < Options->Rounds &&
                          (!StopAfter || Done < StopAfter);
       ++Done) {
    Expected<double> Loss = Run->runRound();
    if (!Loss)
      return Loss.takeError();
    errs() << format(
        "%5u %9.5f %12.4f %8.1f\n", State->roundsDone(), *Loss,
        State->Curve.back(),
        std::chrono::duration<double>(Clock::now() - Begin).count());
    if (Error Failure = save(*State))
      return Failure;
  }
  errs() << format("best %.4f after %u of %u rounds\n",
                   std::ranges::min(State->Curve), State->roundsDone(),
                   Options->Rounds);
  return save(*State);
}
