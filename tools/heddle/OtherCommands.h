// What `heddle --help` and the programs that it calls both say of their
// commands.
#ifndef HEDDLE_TOOLS_HEDDLE_OTHERCOMMANDS_H
#define HEDDLE_TOOLS_HEDDLE_OTHERCOMMANDS_H

namespace heddle {

inline constexpr const char *CompileSummary =
    "Compile a tensor graph into a shared library and a C header";
inline constexpr const char *RunSummary = "Run a tensor graph on .npy files";
inline constexpr const char *CalibrateSummary =
    "Measure the costs of a tensor graph's kernels on a GPU";
inline constexpr const char *TopologySummary =
    "Design how workers average their models over a network";

} // namespace heddle

#endif
