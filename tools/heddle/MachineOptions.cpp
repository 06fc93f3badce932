#include "Command.h"
#include "heddle/Schedule/Text.h"

using namespace llvm;

namespace heddle {

MachineOptions::MachineOptions(Command &Owner)
    : Count("processors", cl::sub(Owner), cl::value_desc("count"),
            cl::desc("How many processors there are")),
      Speeds("speeds", cl::sub(Owner), cl::value_desc("s0,s1,..."),
             cl::desc("Each processor's speed (default 1)")),
      Memories(
          "memory", cl::sub(Owner), cl::value_desc("m0,m1,..."),
          cl::desc("Each processor's memory, or one for all (default inf)")) {}

Expected<std::optional<Machine>>
MachineOptions::resolve(StringRef Path,
                        const FileAttributes &Attributes) const {
  std::optional<Machine> Stated;
  bool Counted = Count.getNumOccurrences() || StringRef(Speeds).contains(',') ||
                 StringRef(Memories).contains(',');
  if (Error Failure = machineOf(Attributes).moveInto(Stated)) {
    if (!Counted)
      return inFile(Path, std::move(Failure));
    consumeError(std::move(Failure));
  }
  if (!Counted && !Stated)
    return std::nullopt;
  Expected<Machine> M =
      parseMachine(Counted ? Count.getValue() : std::to_string(Stated->size()),
                   Speeds, Memories);
  if (M && Stated && Stated->size() == M->size())
    for (auto [Result, FromFile] : zip(M->Processors, Stated->Processors)) {
      if (Speeds.empty())
        Result.Speed = FromFile.Speed;
      if (Memories.empty())
        Result.Memory = FromFile.Memory;
    }
  return M;
}

Expected<Machine> MachineOptions::resolve(StringRef Path,
                                          PlanFile &File) const {
  ProcessorId Last = 0;
  for (const Placement &At : File.Placements.Tasks)
    Last = std::max(Last, At.Processor);
  for (const Share &S : File.Placements.Shares)
    Last = std::max(Last, S.Processor);
  if (!File.Attributes.contains("speeds") &&
      !File.Attributes.contains("targetsystem"))
    File.Attributes.try_emplace("processors", std::to_string(Last + 1));
  std::optional<Machine> M;
  if (Error Failure = resolve(Path, File.Attributes).moveInto(M))
    return Failure;
  return M.value_or(Machine::uniform(Last + 1));
}

} // namespace heddle
