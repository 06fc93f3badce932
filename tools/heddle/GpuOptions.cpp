#include "Command.h"

using namespace llvm;

namespace heddle {

GpuOptions::GpuOptions(Command &Owner)
    : Count("multiprocessors", cl::sub(Owner), cl::value_desc("count"),
            cl::desc("Plan for a GPU with so many")),
      Streams("streams", cl::sub(Owner), cl::value_desc("count"),
              cl::desc("The most streams to use on a GPU (default 128)")),
      LeastTime("least-time", cl::sub(Owner), cl::value_desc("time"),
                cl::desc("The shortest that a kernel can be (default 1)")),
      LaunchTime("launch-time", cl::sub(Owner), cl::value_desc("time"),
                 cl::desc("The delay before each kernel (default 0)")),
      WaitTime("wait-time", cl::sub(Owner), cl::value_desc("time"),
               cl::desc("The delay of a wait for another stream (default 0)")) {
}

FileAttributes GpuOptions::given() const {
  FileAttributes All;
  for (auto [Key, Option] : {std::pair("multiprocessors", &Count),
                             {"streams", &Streams},
                             {"leasttime", &LeastTime},
                             {"launchtime", &LaunchTime},
                             {"waittime", &WaitTime}})
    if (Option->getNumOccurrences())
      All[Key] = *Option;
  return All;
}

} // namespace heddle
