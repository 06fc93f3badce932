// What more cores would give. See docs/seeing.md.
#ifndef HEDDLE_TOOLS_HEDDLE_VIEW_FORECAST_H
#define HEDDLE_TOOLS_HEDDLE_VIEW_FORECAST_H

#include "Inputs.h"

namespace heddle::view {

constexpr std::array<unsigned, 12> Cores{1,  2,  3,  4,  6,  8,
                                         12, 16, 24, 32, 48, 64};
/// Over one core, for each of those.
using Speedups = std::array<double, Cores.size()>;

/// By planning it for each count.
llvm::Expected<Speedups> forecast(const TaskGraph &G);
/// By Amdahl's law, from what was measured or estimated.
Speedups forecast(const Profile &Run, const Report &Compiled);
Speedups forecast(const Report &Compiled);

/// The longest chain of tasks by their weights, in order.
std::vector<TaskId> criticalPath(const TaskGraph &G);

} // namespace heddle::view

#endif
