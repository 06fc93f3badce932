#include "TensorCommands.h"
#include "Command.h"

namespace heddle {

static Command Compile("compile", CompileSummary, nullptr);
static Command Run("run", RunSummary, nullptr);
static Command Calibrate("calibrate", CalibrateSummary, nullptr);

} // namespace heddle
