// heddle-runtime-bench [--no-openmp] [WORD]: times hand-written regions beside their plain and
// their OpenMP forms. WORD picks the cases whose titles hold it.
#include "../../unit/Runtime/Regions.h"
#include "../Timing.h"

#include <numeric>
#include <omp.h>
#include <random>
#include <span>

// GCC's omp.h lacks it. NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void kmp_set_blocktime(int);

using namespace heddle::bench;
using namespace heddle::test;

constexpr unsigned Repeats = 7;
/// Calls in a row, as in a time loop.
constexpr int Steps = 20;
constexpr double CyclesPerSecond = 3e9;

static std::string Filter;
static bool WithOpenMP = true;

using Range = std::function<void(int64_t Begin, int64_t End)>;

/// `Prepare` gives the loop its guard. OpenMP is spared that.
static void compare(const std::string &Title, int64_t Count, const Range &Body,
                    uint32_t Flags = 0,
                    const std::function<void(Loop &)> &Prepare = nullptr) {
  if (Title.find(Filter) == std::string::npos)
    return;
  Loop L(Flags, Count);
  L.Body = [&](const Block &B) { Body(B.Begin, B.End); };
  if (Prepare)
    Prepare(L);
  auto Plain = [&] { L.Body({0, Count, nullptr, nullptr}); };
  Plain();
  int64_t Work = Flags & HEDDLE_REGION_GUESSED_WORK
                     ? InitialThreshold
                     : std::llround(secondsFor(Plain) * CyclesPerSecond);
  auto Repeat = [](auto Step) {
    return [=] {
      for (int I = 0; I < Steps; ++I)
        Step();
    };
  };
  auto Heddle = Repeat([&] { L.enter(Work); });
  auto OpenMP = [&](int64_t Chunks) {
    return Repeat([&, Chunks] {
#pragma omp parallel for schedule(runtime)
      for (int64_t I = 0; I < Chunks; ++I)
        Body(I * Count / Chunks, (I + 1) * Count / Chunks);
    });
  };
  auto Scheduled = [&](omp_sched_t Kind, int64_t Chunks) {
    return [Kind, Run = OpenMP(std::min(Count, Chunks))] {
      omp_set_schedule(Kind, 0);
      Run();
    };
  };
  int64_t Threads = omp_get_max_threads();
  std::vector<Contender> Field{
      {"20 calls", Repeat(Plain)}, {"Heddle", Heddle}, {"held", [&] {
                                                          Hold Keep;
                                                          Heddle();
                                                        }}};
  if (WithOpenMP) {
    Field.push_back({"omp-static", Scheduled(omp_sched_static, Threads)});
    Field.push_back(
        {"omp-dynamic", Scheduled(omp_sched_dynamic, 64 * Threads)});
  }
  race(Title, Field, Repeats);
}

/// A loop whose iteration I takes a share of the time in proportion to Weight(I).
static void compareShape(const std::string &Title, int64_t Count,
                         double Seconds,
                         const std::function<double(int64_t)> &Weight,
                         uint32_t Flags = 0,
                         const std::function<void(Loop &)> &Prepare = nullptr) {
  std::vector<double> Weights(Count);
  for (int64_t I = 0; I < Count; ++I)
    Weights[I] = Weight(I);
  double Scale =
      roundsFor(Seconds) / std::reduce(Weights.begin(), Weights.end());
  std::vector<uint64_t> Values(Count), Rounds(Count);
  for (int64_t I = 0; I < Count; ++I)
    Rounds[I] = std::llround(Weights[I] * Scale);
  compare(
      Title, Count,
      [&](int64_t Begin, int64_t End) {
        // One chain, so that the processor cannot overlap the iterations.
        uint64_t Value = Begin;
        for (int64_t I = Begin; I < End; ++I)
          Values[I] = Value = churn(Value, Rounds[I]);
      },
      Flags, Prepare);
}

static double even(int64_t /*Index*/) { return 1; }

/// 200 nodes of interval tests between arrays.
static void addLongGuard(Loop &L) {
  while (L.Nodes.size() < 200) {
    uint32_t Begin = L.constant(L.Nodes.size() << 20);
    uint32_t End = L.mulAdd(Begin, L.apply(HEDDLE_OP_MAX, L.Count, 0), 8);
    uint32_t Apart =
        L.apply(HEDDLE_OP_ANY, L.mulAdd(0, End, -1), L.mulAdd(End, Begin, -1));
    L.Guard = L.apply(HEDDLE_OP_ALL, L.Guard, Apart);
  }
}

static void compareStream(const std::string &Title, int64_t Count) {
  std::vector<double> X(Count, 1), Y(Count);
  compare(Title, Count, [&](int64_t Begin, int64_t End) {
    for (int64_t I = Begin; I < End; ++I)
      Y[I] += 0.5 * X[I];
  });
}

static void compareIndirect() {
  constexpr int64_t Count = 50000;
  std::vector<int32_t> Targets(Count);
  std::iota(Targets.begin(), Targets.end(), 0);
  std::ranges::shuffle(Targets, std::mt19937(1));
  std::vector<uint64_t> From(Count, 1), To(Count);
  auto Gather = [&](int64_t Begin, int64_t End) {
    for (int64_t I = Begin; I < End; ++I)
      To[I] = From[Targets[I]];
  };
  compare("gather, scanned", Count, Gather, 0, [&](Loop &L) {
    L.Guard = L.typed(L.apply(HEDDLE_OP_SCAN_MIN, L.address(Targets.data()),
                              L.Count, 0, sizeof(int32_t)),
                      32, true);
  });

  auto Scatter = [&, Rounds = std::lround(roundsFor(60e-9))](int64_t Begin,
                                                             int64_t End) {
    for (int64_t I = Begin; I < End; ++I)
      To[Targets[I]] = churn(I, Rounds);
  };
  compare("scatter, inspected", Count, Scatter, 0, [&](Loop &L) {
    uint32_t Index = L.index();
    uint32_t Target = L.load(L.mulAdd(L.address(Targets.data()), Index, 4), 32);
    uint32_t Begin = L.mulAdd(L.address(To.data()), Target, 8);
    L.Extents = {{L.Count, Begin, L.mulAdd(Begin, L.constant(1), 8), Index, 1}};
    L.Guard = L.apart();
  });
}

static void compareFalseSharing() {
  alignas(64) volatile uint64_t Counters[8] = {};
  compare("false sharing", 8, [&](int64_t Begin, int64_t End) {
    for (int64_t I = Begin; I < End; ++I)
      for (int Round = 0; Round < 2000; ++Round)
        __atomic_fetch_add(&Counters[I], 1, __ATOMIC_RELAXED);
  });
}

int main(int Argc, char **Argv) {
  for (std::string Argument : std::span(Argv + 1, Argc - 1))
    if (Argument == "--no-openmp")
      WithOpenMP = false;
    else
      Filter = std::move(Argument);
  // OpenMP's threads must not spin on into the next contender's turn.
  kmp_set_blocktime(1);
  for (int Micros : {3, 5, 10, 30, 1000})
    compareShape("even, " + std::to_string(Micros) + " us", 64, Micros * 1e-6,
                 even);
  compareShape("10 us, long guard", 64, 10e-6, even, 0, addLongGuard);
  compareShape("10 us, failing guard", 64, 10e-6, even, 0, [](Loop &L) {
    addLongGuard(L);
    L.Guard = L.apply(HEDDLE_OP_ALL, L.Guard, L.constant(-1));
  });
  compareShape("10 us, guessed", 64, 10e-6, even, HEDDLE_REGION_GUESSED_WORK);
  compareShape("0.1 us, guessed", 8, 1e-7, even, HEDDLE_REGION_GUESSED_WORK);
  compareShape("100 us as tasks", 64, 1e-4, even, HEDDLE_REGION_OPENMP_TASKS);
  compareShape("triangular", 1000, 5e-4, [](int64_t I) { return I; });
  compareShape("heavy start", 1000, 5e-4,
               [](int64_t I) { return I < 20 ? 500 : 1; });
  compareShape("six uneven", 6, 5e-4, [](int64_t I) { return 6 - I; });
  compareStream("stream in cache", 1 << 15);
  compareStream("stream in memory", 1 << 22);
  compareIndirect();
  compareFalseSharing();
}
