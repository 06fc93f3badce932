#include "heddle/Schedule/Text.h"
#include "heddle/Schedule/Training.h"
#include "heddle/Schedule/Writers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace heddle {

static std::string describe(const TrainingOptions &Options) {
  std::string Text, Graphs;
  raw_string_ostream OS(Text), GraphStream(Graphs);
  OS << modelKindName(Options.Kind) << ", seed " << Options.Seed << ", "
     << Options.Rounds << " rounds, " << Options.Episodes << " episodes, "
     << Options.Tasks << " tasks, " << Options.Processors
     << " processors, lookahead " << Options.Lookahead << ", reward "
     << (Options.MakeMeter ? "measured" : "work-span") << ", families";
  for (const GraphFamily *Family : Options.Families)
    OS << ' ' << Family->Name;
  for (const TaskGraph &G : Options.Graphs)
    writeJson(GraphStream, G);
  OS << ", " << Options.Graphs.size() << " graphs with hash "
     << utohexstr(xxh3_64bits(Graphs));
  return Text;
}

Checkpoint Checkpoint::start(const TrainingOptions &Options) {
  Checkpoint State;
  State.Settings = describe(Options);
  State.Best = State.Current = Model::untrained(Options.Kind, Options.Seed);
  State.FirstMoments.resize(State.Current.Weights.size());
  State.SecondMoments = State.FirstMoments;
  return State;
}

void Checkpoint::write(raw_ostream &OS) const {
  Best.write(OS, [&] {
    OS << ",\n\"settings\": " << json::Value(Settings)
       << ",\n\"updates\": " << Updates;
    writeFloats(OS, "validation", Curve);
    writeFloats(OS, "current", Current.Weights);
    writeFloats(OS, "first_moments", FirstMoments);
    writeFloats(OS, "second_moments", SecondMoments);
  });
}

static Error restore(Checkpoint &State, const json::Object &File) {
  std::optional<StringRef> Settings = File.getString("settings");
  std::optional<int64_t> Updates = File.getInteger("updates");
  if (!Settings || !Updates)
    return createStringError("not a checkpoint from 'heddle train'");
  if (*Settings != State.Settings)
    return createStringError("the checkpoint is of a run with other settings"
                             "\n  then: " +
                             printable(*Settings) +
                             "\n  now:  " + State.Settings);
  State.Updates = *Updates;
  if (Error Failure = parseModel(File).moveInto(State.Best))
    return Failure;
  for (auto [Key, Values] : {std::pair("current", &State.Current.Weights),
                             {"first_moments", &State.FirstMoments},
                             {"second_moments", &State.SecondMoments}}) {
    size_t Count = Values->size();
    if (Error Failure = parseFloats(File, Key).moveInto(*Values))
      return Failure;
    if (Values->size() != Count)
      return createStringError("'" + Twine(Key) + "' has " +
                               Twine(Values->size()) + " numbers, not " +
                               Twine(Count));
  }
  return parseFloats(File, "validation").moveInto(State.Curve);
}

Expected<Checkpoint> Checkpoint::load(StringRef Path,
                                      const TrainingOptions &Options) {
  Expected<json::Object> File = readModelFile(Path);
  if (!File)
    return File.takeError();
  Checkpoint State = start(Options);
  if (Error Failure = restore(State, *File))
    return inFile(Path, std::move(Failure));
  return State;
}

} // namespace heddle
