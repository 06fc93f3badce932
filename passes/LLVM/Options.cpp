#include "heddle/LLVM/Options.h"
#include "heddle/LLVM/Analysis/Refusal.h"
#include "heddle/Schedule/Scheduler.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace heddle {

namespace {
enum class Emit { Lanes, Tasks };

cl::OptionCategory Category("Heddle");
cl::opt<Emit>
    EmitFlag("heddle-emit", cl::cat(Category), cl::desc("How regions run"),
             cl::values(clEnumValN(Emit::Lanes, "lanes",
                                   "on the lanes of an OpenMP team"),
                        clEnumValN(Emit::Tasks, "tasks", "as OpenMP tasks")));
cl::opt<bool>
    ReassociateFlag("heddle-reassociate", cl::cat(Category),
                    cl::desc("Reorder floating-point sums and products"));
cl::opt<bool>
    ForceFlag("heddle-force", cl::cat(Category),
              cl::desc("Run whatever is safe in parallel, however small"));
cl::list<std::string> OnlyFlag("heddle-only", cl::cat(Category),
                               cl::CommaSeparated, cl::value_desc("glob,..."),
                               cl::desc("Parallelize only these functions"));
cl::list<std::string> SkipFlag("heddle-skip", cl::cat(Category),
                               cl::CommaSeparated, cl::value_desc("glob,..."),
                               cl::desc("Leave these functions as they are"));
cl::opt<unsigned>
    FirstFlag("heddle-first-region", cl::cat(Category), cl::init(1),
              cl::desc("Leave regions with lower numbers serial"));
cl::opt<unsigned>
    LastFlag("heddle-last-region", cl::cat(Category), cl::init(UINT_MAX),
             cl::desc("Leave regions with higher numbers serial"));
cl::opt<std::string> SchedulerFlag("heddle-scheduler", cl::cat(Category),
                                   cl::init("auto"),
                                   cl::desc("What plans task graphs"));
cl::opt<std::string> ModelFlag("heddle-model", cl::cat(Category),
                               cl::value_desc("file"),
                               cl::desc("Weights from `heddle train`"));
cl::opt<unsigned>
    ProcessorsFlag("heddle-processors", cl::cat(Category), cl::init(64),
                   cl::desc("The most lanes that a plan may have"));
cl::opt<std::string>
    DumpFlag("heddle-dump", cl::cat(Category), cl::value_desc("folder"),
             cl::desc("Write each graph and plan as DOT and JSON"));

/// Without this, LLVM reads a misspelt flag as -h, and exits with success.
struct Reject : cl::parser<std::string> {
  using parser::parser;
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  bool parse(cl::Option &Flag, StringRef, StringRef Rest, std::string &) {
    return Flag.error("there is no option -heddle-" + Rest);
  }
};
cl::opt<std::string, false, Reject> UnknownFlag("heddle-", cl::Prefix,
                                                cl::ReallyHidden);

Error compile(const cl::list<std::string> &Flag,
              std::vector<GlobPattern> &Out) {
  for (const std::string &Text : Flag) {
    Expected<GlobPattern> Pattern = GlobPattern::create(Text);
    if (!Pattern)
      return createStringError("-" + Flag.ArgStr + "=" + Text + ": " +
                               toString(Pattern.takeError()));
    Out.push_back(std::move(*Pattern));
  }
  return Error::success();
}

bool matches(ArrayRef<GlobPattern> Patterns, const Function &F) {
  return any_of(Patterns, [&](const GlobPattern &Pattern) {
    return Pattern.match(F.getName()) || Pattern.match(sourceName(F));
  });
}

/// Finds a wrong scheduler or model now, not in the first file with a graph.
Error tryScheduler(const Options &Chosen) {
  if (Chosen.Scheduler == "auto" && Chosen.ModelFile.empty())
    return Error::success();
  return schedule(cantFail(TaskGraph::create({Task{"", 1}}, {})),
                  Machine::uniform(Chosen.Processors),
                  {.Scheduler = Chosen.Scheduler,
                   .ModelFile = Chosen.ModelFile,
                   .Effort = 0})
      .takeError();
}
} // namespace

Expected<Options> Options::fromCommandLine() {
  constexpr unsigned MaxProcessors = 4096;
  Options Chosen;
  Chosen.OpenMPTasks = EmitFlag == Emit::Tasks;
  Chosen.Reassociate = ReassociateFlag;
  Chosen.Force = ForceFlag;
  Chosen.FirstRegion = FirstFlag;
  Chosen.LastRegion = LastFlag;
  Chosen.Scheduler = SchedulerFlag;
  Chosen.ModelFile = ModelFlag;
  Chosen.Processors = ProcessorsFlag;
  Chosen.DumpFolder = DumpFlag;
  if (Chosen.Processors < 2 || Chosen.Processors > MaxProcessors)
    return createStringError("-heddle-processors must be from 2 to " +
                             Twine(MaxProcessors));
  if (Error Failure = joinErrors(joinErrors(compile(OnlyFlag, Chosen.Only),
                                            compile(SkipFlag, Chosen.Skip)),
                                 tryScheduler(Chosen)))
    return Failure;
  return Chosen;
}

bool Options::selects(const Function &F) const {
  return (Only.empty() || matches(Only, F)) && !matches(Skip, F);
}

bool Options::names(const Function &F) const {
  return matches(Only, F) || matches(Skip, F);
}

} // namespace heddle
