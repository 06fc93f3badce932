// Work outside a capture is done at once. A graph's blocks run one at a time,
// in a random order that keeps to its edges and to nothing else.
#include "Emulator.h"
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <set>

namespace heddle::cuda {

namespace {
enum : int {
  InvalidValue = 1,
  InvalidContext = 201,
  NotFound = 500,
  CaptureUnsupported = 900,
  CaptureUnjoined = 904,
  CaptureIsolation = 905
};
constexpr int Multiprocessors = 8;

struct Work {
  std::set<size_t> After;
  unsigned Blocks;
  std::function<void(unsigned, Random &)> Block;
};
using Graph = std::vector<Work>;

struct Stream;
struct Capture {
  Graph Made;
  std::set<Stream *> Members;
};
/// A place in a capture: the work that must be done before it.
struct Mark {
  std::shared_ptr<Capture> In;
  std::set<size_t> After;
};
struct Stream : Mark {
  unsigned Number;
};
struct Event : Mark {
  std::chrono::steady_clock::time_point Time;
};
struct Function {
  std::string Name;
  heddle_cuda_host_kernel Code{};
};
struct Module {
  const char *Image;
  std::list<Function> Functions;
};

std::mutex Shared;
std::map<Address, size_t> Allocations;
std::map<std::string, long> Counts;
thread_local int Contexts = 0, Captures = 0;

const char *setting(const char *Name) {
  const char *Text = getenv(Name);
  return Text ? Text : "";
}

/// Each run of a graph has another order.
Random nextRandom() {
  static std::atomic<uint64_t> Runs;
  return Random(strtoull(setting("HEDDLE_EMULATOR_SEED"), nullptr, 10), Runs++);
}

template <typename T> T &as(Handle Own) { return *static_cast<T *>(Own); }
template <typename T> int make(Handle *Into, T Made) {
  *Into = new T(std::move(Made));
  return 0;
}
template <typename T> int destroy(Handle Own) {
  delete &as<T>(Own);
  return 0;
}

/// Now and then it turns to another kernel, so some lag far behind the others.
void replay(const Graph &All) {
  Random Rng = nextRandom();
  std::vector<std::vector<size_t>> Next(All.size());
  std::vector<size_t> Missing;
  struct Running {
    double Rank;
    size_t Number;
    std::vector<unsigned> Blocks;
  };
  std::vector<Running> Ready;
  auto Offer = [&](size_t Number) {
    Ready.push_back(
        {Rng.unit(), Number, std::vector<unsigned>(All[Number].Blocks)});
    std::iota(Ready.back().Blocks.begin(), Ready.back().Blocks.end(), 0);
    Rng.shuffle(Ready.back().Blocks);
  };
  for (const Work &Each : All) {
    for (size_t Earlier : Each.After)
      Next[Earlier].push_back(Missing.size());
    if (Each.After.empty())
      Offer(Missing.size());
    Missing.push_back(Each.After.size());
  }
  while (!Ready.empty()) {
    auto Own = std::ranges::min_element(Ready, {}, &Running::Rank);
    size_t Number = Own->Number;
    All[Number].Block(Own->Blocks.back(), Rng);
    Own->Blocks.pop_back();
    Own->Rank = Rng.chance(1.0 / All[Number].Blocks) ? Rng.unit() : Own->Rank;
    if (!Own->Blocks.empty())
      continue;
    Ready.erase(Own);
    for (size_t Later : Next[Number])
      if (--Missing[Later] == 0)
        Offer(Later);
  }
}
} // namespace

std::optional<int> intercept(const char *Name, const std::string &Details) {
  std::scoped_lock Lock(Shared);
  std::string Own = Name;
  if (const char *Path = getenv("HEDDLE_EMULATOR_LOG"))
    if (FILE *Log = fopen(Path, "a")) {
      fprintf(Log, "%s%s%s\n", Name, Details.empty() ? "" : " ",
              Details.c_str());
      fclose(Log);
    }
  if (std::string Fault = setting("HEDDLE_EMULATOR_FAULT"),
      Prefix = Own + ':' + std::to_string(++Counts[Own]) + ':';
      Fault.starts_with(Prefix))
    return int(strtol(Fault.c_str() + Prefix.size(), nullptr, 10));
  if (!Contexts && !Own.starts_with("cuDevice") && Own != "cuInit" &&
      Own != "cuCtxPushCurrent_v2")
    return InvalidContext;
  if (Captures && (Own.starts_with("cuMem") || Own == "cuStreamSynchronize" ||
                   Own.ends_with("Create_v2") || Own == "cudnnCreate" ||
                   Own == "cuGraphLaunch"))
    return CaptureUnsupported;
  return std::nullopt;
}

std::string nameOf(Handle On) {
  return "stream=" + std::to_string(as<Stream>(On).Number);
}

bool isCapturing(Handle On) { return bool(as<Stream>(On).In); }

bool isOnDevice(const void *Start, size_t Bytes) {
  std::scoped_lock Lock(Shared);
  auto After = Allocations.upper_bound(reinterpret_cast<Address>(Start));
  return After != Allocations.begin() &&
         reinterpret_cast<Address>(Start) + Bytes <=
             std::prev(After)->first + std::prev(After)->second;
}

void enqueue(Handle On, unsigned Blocks,
             std::function<void(unsigned, Random &)> Block) {
  auto &Own = as<Stream>(On);
  Work New{Own.After, Blocks, std::move(Block)};
  if (!Own.In)
    return replay({New});
  Own.After = {Own.In->Made.size()};
  Own.In->Made.push_back(std::move(New));
}

// NOLINTBEGIN(readability-identifier-naming)
int cuInit(unsigned Flags) {
  ENTER();
  return Flags ? InvalidValue : 0;
}
int cuGetErrorString(int, const char **Text) {
  *Text = "an error in the emulator";
  return 0;
}
int cuDeviceGet(int *Device, int) {
  ENTER();
  return *Device = 0;
}
int cuDeviceGetCount(int *Count) {
  ENTER();
  *Count = 1;
  return 0;
}
int cuDeviceGetAttribute(int *Value, int Which, int) {
  ENTER();
  *Value = Multiprocessors;
  return Which == MultiprocessorCount ? 0 : InvalidValue;
}
int cuDeviceGetName(char *Name, int Room, int) {
  ENTER();
  snprintf(Name, Room, "Heddle's emulator");
  return 0;
}
int cuDevicePrimaryCtxRetain(Handle *Context, int) {
  ENTER();
  *Context = &Allocations;
  return 0;
}
int cuDevicePrimaryCtxRelease_v2(int) {
  return intercept(__func__).value_or(0);
}
int cuCtxPushCurrent_v2(Handle) {
  ENTER();
  ++Contexts;
  return 0;
}
int cuCtxPopCurrent_v2(Handle *) {
  ENTER();
  --Contexts;
  return 0;
}

int cuModuleLoadDataEx(Handle *Into, In Image, unsigned, int *, void **) {
  ENTER();
  return make(Into, Module{static_cast<const char *>(Image), {}});
}
int cuModuleUnload(Handle Own) {
  ENTER();
  return destroy<Module>(Own);
}
int cuModuleGetFunction(Handle *Into, Handle From, const char *Name) {
  ENTER(Name);
  auto &[Image, Functions] = as<Module>(From);
  Function &Own = Functions.emplace_back(Function{Name});
  *Into = &Own;
  if (!*Image) {
    Own.Code = reinterpret_cast<const heddle_cuda_host_kernel *>(
        Image + 8)[strtol(Name + 1, nullptr, 10)];
    return 0;
  }
  const char *Entry = strstr(Image, (".entry " + Own.Name + "(").c_str());
  if (Entry)
    Own.Code.parameter_count = 1 + std::count(Entry, strchr(Entry, ')'), ',');
  return Entry ? 0 : NotFound;
}

int cuMemAlloc_v2(Address *Start, size_t Bytes) {
  ENTER();
  void *Memory = nullptr;
  if (!Bytes || posix_memalign(&Memory, 256, Bytes))
    return Bytes ? int(OutOfMemory) : InvalidValue;
  // All ones, which is a NaN.
  memset(Memory, 0xff, Bytes);
  std::scoped_lock Lock(Shared);
  Allocations[ *Start = reinterpret_cast<Address>(Memory)] = Bytes;
  return 0;
}
int cuMemFree_v2(Address Start) {
  ENTER();
  std::scoped_lock Lock(Shared);
  if (!Allocations.erase(Start))
    return InvalidValue;
  free(reinterpret_cast<void *>(Start));
  return 0;
}
int cuMemcpyAsync(Address To, Address From, size_t Bytes, Handle) {
  auto *Target = reinterpret_cast<void *>(To),
       *Source = reinterpret_cast<void *>(From);
  bool IsUp = isOnDevice(Target, Bytes);
  ENTER((IsUp ? "up " : "down ") + std::to_string(Bytes));
  if (!IsUp && !isOnDevice(Source, Bytes))
    return InvalidValue;
  memcpy(Target, Source, Bytes);
  return 0;
}
int cuMemsetD32Async(Address To, unsigned Value, size_t Count, Handle) {
  ENTER();
  std::fill_n(reinterpret_cast<unsigned *>(To), Count, Value);
  return 0;
}

int cuStreamCreate(Handle *Into, unsigned) {
  static std::atomic<unsigned> Made;
  ENTER();
  return make(Into, Stream{{}, Made++});
}
int cuStreamDestroy_v2(Handle Own) {
  ENTER();
  return destroy<Stream>(Own);
}
int cuStreamSynchronize(Handle) { return intercept(__func__).value_or(0); }
int cuEventCreate(Handle *Into, unsigned) {
  ENTER();
  return make(Into, Event{});
}
int cuEventDestroy_v2(Handle Own) {
  ENTER();
  return destroy<Event>(Own);
}
int cuEventRecord(Handle Own, Handle On) {
  ENTER(nameOf(On));
  as<Event>(Own) = {as<Stream>(On), std::chrono::steady_clock::now()};
  return 0;
}
int cuEventElapsedTime(float *Time, Handle Start, Handle End) {
  ENTER();
  *Time = std::chrono::duration<float, std::milli>(as<Event>(End).Time -
                                                   as<Event>(Start).Time)
              .count();
  return 0;
}
int cuStreamWaitEvent(Handle On, Handle For, unsigned) {
  auto &Own = as<Stream>(On);
  const auto &Other = as<Event>(For);
  if (Own.In && Own.In != Other.In)
    return CaptureIsolation;
  // Even a wait that a fault drops brings the stream into the capture.
  if ((Own.In = Other.In))
    Own.In->Members.insert(&Own);
  ENTER(nameOf(On));
  Own.After.insert(Other.After.begin(), Other.After.end());
  return 0;
}

int cuStreamBeginCapture_v2(Handle On, int) {
  ENTER(nameOf(On));
  ++Captures;
  as<Stream>(On).In = std::make_shared<Capture>(Capture{{}, {&as<Stream>(On)}});
  return 0;
}
int cuStreamEndCapture(Handle On, Handle *Into) {
  std::shared_ptr<Capture> Own = as<Stream>(On).In;
  std::set<size_t> Joined = as<Stream>(On).After;
  for (const Work &Each : Own->Made)
    Joined.insert(Each.After.begin(), Each.After.end());
  for (Stream *Each : Own->Members)
    *Each = {{}, Each->Number};
  --Captures;
  ENTER(nameOf(On));
  bool DropsWait = std::string(setting("HEDDLE_EMULATOR_FAULT"))
                       .starts_with("cuStreamWaitEvent");
  return Joined.size() < Own->Made.size() && !DropsWait ? CaptureUnjoined
                                                        : make(Into, Own->Made);
}
int cuGraphInstantiateWithFlags(Handle *Into, Handle From, unsigned long long) {
  ENTER();
  return make(Into, as<Graph>(From));
}
int cuGraphDestroy(Handle Own) {
  ENTER();
  return destroy<Graph>(Own);
}
int cuGraphExecDestroy(Handle Own) {
  ENTER();
  return destroy<Graph>(Own);
}
int cuGraphLaunch(Handle Own, Handle On) {
  ENTER(nameOf(On));
  replay(as<Graph>(Own));
  return 0;
}

int cuLaunchKernel(Handle Kernel, unsigned Blocks, unsigned GridY,
                   unsigned GridZ, unsigned Threads, unsigned Y, unsigned Z,
                   unsigned, Handle On, void **Given, void **) {
  const auto &Own = as<Function>(Kernel);
  // The driver copies the parameters, and so must this.
  auto Values = std::make_shared<std::vector<int64_t>>();
  for (int64_t Each = 0; Each < Own.Code.parameter_count; ++Each)
    Values->push_back(as<int64_t>(Given[Each]));
  ENTER(Own.Name + ' ' + nameOf(On) + " blocks=" + std::to_string(Blocks) +
        " tiles=" + std::to_string((*Values)[0]) + ".." +
        std::to_string((*Values)[1]));
  if (!Blocks || GridY * GridZ * Y * Z != 1 || Threads != HEDDLE_CUDA_THREADS ||
      !std::all_of(Values->begin() + 3, Values->end(), [](int64_t Each) {
        return isOnDevice(reinterpret_cast<void *>(Each), 1);
      }))
    return InvalidValue;
  if (Captures && !isCapturing(On))
    return CaptureIsolation;
  std::vector<void *> Parameters;
  for (int64_t &Each : *Values)
    Parameters.push_back(&Each);
  enqueue(
      On, Blocks,
      [=, Keep = Values, Code = Own.Code](unsigned Block, Random &Rng) mutable {
        if (Code.run)
          runBlock(Code, Parameters.data(), Block, Blocks, Rng);
      });
  return 0;
}
// NOLINTEND(readability-identifier-naming)

} // namespace heddle::cuda
