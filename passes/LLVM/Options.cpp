#include "heddle/LLVM/Options.h"
#include "heddle/LLVM/Analysis/Refusal.h"
#include "heddle/Profile/Profile.h"
#include "heddle/Schedule/Scheduler.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace heddle {

namespace {
/// As Options::OpenMPTasks.
enum class Emit : bool { Lanes = false, Tasks = true };
enum class Step { Link, Compile };
constexpr const char *RecordName = "heddle.options";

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
cl::opt<unsigned>
    GrowthFlag("heddle-growth", cl::cat(Category), cl::init(4),
               cl::value_desc("percent"),
               cl::desc("Room for regions that gain only at large sizes"));
cl::opt<TileChoice> TilesFlag(
    "heddle-tiles", cl::cat(Category), cl::desc("When loop nests are tiled"),
    cl::values(clEnumValN(TileChoice::Auto, "auto", "where that is faster"),
               clEnumValN(TileChoice::Never, "never", "not at all"),
               clEnumValN(TileChoice::Always, "always",
                          "wherever it is safe, in tiny tiles")));
cl::opt<unsigned>
    CacheFlag("heddle-cache-kib", cl::cat(Category),
              cl::desc("The cache of one core, for sizing tiles"));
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
             cl::desc("Write the plans, and a report for `heddle view`"));
cl::opt<bool> MeasureFlag("heddle-measure", cl::cat(Category),
                          cl::desc("Let a trace time the serial code too"));
cl::opt<std::string>
    ProfileFlag("heddle-profile", cl::cat(Category), cl::value_desc("trace"),
                cl::desc("Plan with the costs that HEDDLE_TRACE measured"));
cl::opt<Step> LtoFlag(
    "heddle-lto", cl::cat(Category), cl::desc("When Heddle runs under LTO"),
    cl::values(clEnumValN(Step::Link, "link", "in lld, across files"),
               clEnumValN(Step::Compile, "compile", "on each file by itself")));
cl::opt<std::string>
    StampFlag("heddle-stamp", cl::ReallyHidden,
              cl::desc("Does nothing but become part of ThinLTO's cache key"));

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

/// The flags that hold for a whole module, each with its field.
template <typename Self> void forEachSetting(Self &Chosen, auto Visit) {
  Visit(EmitFlag, Chosen.OpenMPTasks);
  Visit(ReassociateFlag, Chosen.Reassociate);
  Visit(ForceFlag, Chosen.Force);
  Visit(GrowthFlag, Chosen.GrowthPercent);
  Visit(TilesFlag, Chosen.Tiles);
  Visit(CacheFlag, Chosen.CacheKiB);
  Visit(FirstFlag, Chosen.FirstRegion);
  Visit(LastFlag, Chosen.LastRegion);
  Visit(SchedulerFlag, Chosen.Scheduler);
  Visit(ModelFlag, Chosen.ModelFile);
  Visit(ProcessorsFlag, Chosen.Processors);
  Visit(DumpFlag, Chosen.DumpFolder);
  Visit(MeasureFlag, Chosen.Measure);
  Visit(ProfileFlag, Chosen.ProfileFile);
}

std::string encode(unsigned Value) { return std::to_string(Value); }
std::string encode(TileChoice Value) { return encode(unsigned(Value)); }
std::string encode(const std::string &Value) { return Value; }
void decode(StringRef Text, bool &Value) { Value = Text != "0"; }
void decode(StringRef Text, unsigned &Value) { Text.getAsInteger(10, Value); }
void decode(StringRef Text, TileChoice &Value) {
  Value = Text == encode(TileChoice::Never)    ? TileChoice::Never
          : Text == encode(TileChoice::Always) ? TileChoice::Always
                                               : TileChoice::Auto;
}
void decode(StringRef Text, std::string &Value) { Value = Text; }

/// A record is the source file's name, then NAME=VALUE for each flag.
StringRef fileOf(const MDNode *Record) {
  return cast<MDString>(Record->getOperand(0))->getString();
}

std::optional<StringRef> valueIn(const MDNode *Record, const cl::Option &Flag) {
  for (const MDOperand &Entry : drop_begin(Record->operands()))
    if (auto [Name, Value] = cast<MDString>(Entry)->getString().split('=');
        Name == Flag.ArgStr)
      return Value;
  return std::nullopt;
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
  forEachSetting(Chosen, []<typename T>(const auto &Flag, T &Value) {
    Value = T(Flag.getValue());
  });
  if (Chosen.Processors < 2 || Chosen.Processors > MaxProcessors)
    return createStringError("-heddle-processors must be from 2 to " +
                             Twine(MaxProcessors));
  if (Error Failure = joinErrors(joinErrors(compile(OnlyFlag, Chosen.Only),
                                            compile(SkipFlag, Chosen.Skip)),
                                 tryScheduler(Chosen)))
    return Failure;
  return Chosen;
}

bool Options::defersToLink() { return LtoFlag == Step::Link; }

void Options::record(Module &M) const {
  LLVMContext &Context = M.getContext();
  SmallVector<Metadata *, 4> Record{
      MDString::get(Context, M.getSourceFileName())};
  forEachSetting(*this, [&](const cl::Option &Flag, const auto &Value) {
    if (Flag.getNumOccurrences())
      Record.push_back(
          MDString::get(Context, Flag.ArgStr.str() + "=" + encode(Value)));
  });
  // ThinLTO's cache knows the bitcode, and so must find the files' contents
  // here.
  for (const std::string &Path : {ModelFile, ProfileFile})
    if (auto Hash = sys::fs::md5_contents(Path))
      Record.push_back(MDString::get(Context, Hash->digest()));
  M.getOrInsertNamedMetadata(RecordName)
      ->addOperand(MDNode::get(Context, Record));
}

std::vector<StringRef> Options::recordedFiles(const Module &M) {
  std::vector<StringRef> Files;
  if (const NamedMDNode *All = M.getNamedMetadata(RecordName))
    for (const MDNode *Record : All->operands())
      Files.push_back(fileOf(Record));
  return Files;
}

Options Options::withRecorded(const Module &M, bool Complete) const {
  Options Result = *this;
  const NamedMDNode *All = M.getNamedMetadata(RecordName);
  if (!All)
    return Result;
  // ThinLTO imports the records of other files along with their functions.
  SmallVector<const MDNode *, 8> Records(All->operands());
  if (!Records.empty() && fileOf(Records[0]) == M.getSourceFileName())
    Records.truncate(1);
  forEachSetting(Result, [&](const cl::Option &Flag, auto &Value) {
    for (const MDNode *Record : reverse(Records))
      if (auto Text = valueIn(Record, Flag); Text && !Flag.getNumOccurrences())
        decode(*Text, Value);
  });
  // One file's leave to round differently does not extend to another's code.
  if (!ReassociateFlag.getNumOccurrences())
    Result.Reassociate =
        Complete && all_of(All->operands(), [](const MDNode *Record) {
          return valueIn(Record, ReassociateFlag) == "1";
        });
  return Result;
}

Error Options::loadProfile() {
  if (ProfileFile.empty())
    return Error::success();
  Expected<Source> File = Source::open(ProfileFile);
  Expected<Profile> Read = File ? Profile::parse(*File) : File.takeError();
  if (!Read)
    return Read.takeError();
  Measured = std::make_shared<Profile>(std::move(*Read));
  return Error::success();
}

bool Options::selects(const Function &F) const {
  return (Only.empty() || matches(Only, F)) && !matches(Skip, F);
}

bool Options::names(const Function &F) const {
  return matches(Only, F) || matches(Skip, F);
}

} // namespace heddle
