// The table of what was planned, and measured.
#include "Compiler.h"
#include "heddle/runtime.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace heddle::tensors {

/// The estimates are in cycles, or for a GPU in microseconds.
constexpr double CyclesPerMillisecond = 1e6 * HEDDLE_CYCLES_PER_NANOSECOND;

void printFigures(raw_ostream &OS, const StringMap<double> &Figures) {
  struct Row {
    const char *Key, *Label, *Format;
    double Unit = 1;
  };
  constexpr const char *Count = "{0:f0}", *Memory = "{0:f2} MiB",
                       *Time = "{0:f3} ms";
  for (const Row &Each :
       {Row{"kernels", "kernels", Count},
        {"tasks", "tasks", Count},
        {"processors", "processors", Count},
        {"multiprocessors", "multiprocessors", Count},
        {"library_calls", "for cuBLAS or cuDNN", Count},
        {"calibrated", "with measured costs", Count},
        {"launches", "launches", Count},
        {"streams", "streams", Count},
        {"events", "events", Count},
        {"batch", "batch size planned for", Count},
        {"weights", "weights", Memory, 1 << 20},
        {"workspace", "workspace", Memory, 1 << 20},
        {"forward_work", "forward work, at 3 GHz", Time, CyclesPerMillisecond},
        {"forward", "forward plan", Time, CyclesPerMillisecond},
        {"backward_work", "backward work", Time, CyclesPerMillisecond},
        {"c0", "C0", "{0:f2}"},
        {"bound", "bound on both passes", Time, CyclesPerMillisecond},
        {"mirrored", "both passes, mirrored", Time, CyclesPerMillisecond},
        {"afresh", "both passes, afresh", Time, CyclesPerMillisecond},
        {"one_stream", "one stream, simulated", Time, 1000},
        {"simulated", "the plan, simulated", Time, 1000},
        {"stream_bound", "bound on the plan", Time, 1000},
        {"best", "measured, best", Time},
        {"median", "measured, median", Time}})
    if (auto Found = Figures.find(Each.Key); Found != Figures.end())
      OS << formatv("{0,-25}", Each.Label)
         << formatv(Each.Format, Found->second / Each.Unit) << '\n';
}

} // namespace heddle::tensors
