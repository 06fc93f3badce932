#include "OtherCommands.h"
#include "Command.h"

namespace heddle {

static Command Compile("compile", CompileSummary, "heddle-tensor");
static Command Run("run", RunSummary, "heddle-tensor");
static Command Calibrate("calibrate", CalibrateSummary, "heddle-tensor");
static Command Topology("topology", TopologySummary, "heddle-topology");

} // namespace heddle
