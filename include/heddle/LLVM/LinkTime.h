// Link-time optimization. The compile step only leaves notes in the bitcode,
// and the linker's copy of the plugin does the work. See
// docs/whole-programs.md.
#ifndef HEDDLE_LLVM_LINKTIME_H
#define HEDDLE_LLVM_LINKTIME_H

#include "heddle/LLVM/Pipeline.h"

namespace heddle {

/// The compile step: notes the options in the module.
Stage deferToLink;
/// Also makes ThinLTO import the callees that the analyses will want to see.
Stage deferToThinLink;
/// The link step, on the merged module or on one file with its imports.
Stage parallelizeLinked;

} // namespace heddle

#endif
