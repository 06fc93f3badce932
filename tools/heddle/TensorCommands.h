// What `heddle --help` and heddle-tensor both say of its commands.
#ifndef HEDDLE_TOOLS_HEDDLE_TENSORCOMMANDS_H
#define HEDDLE_TOOLS_HEDDLE_TENSORCOMMANDS_H

namespace heddle {

inline constexpr const char *CompileSummary =
    "Compile a tensor graph into a shared library and a C header";
inline constexpr const char *RunSummary = "Run a tensor graph on .npy files";
inline constexpr const char *CalibrateSummary =
    "Measure the costs of a tensor graph's kernels on a GPU";

} // namespace heddle

#endif
