#ifndef HEDDLE_TOOLS_DRIVER_FINDCLANG_H
#define HEDDLE_TOOLS_DRIVER_FINDCLANG_H

#include "llvm/Support/Error.h"

#include <string>

namespace heddle::driver {

/// The path of a Clang that can load the plugin: $HEDDLE_CLANG if it is set,
/// else the one Heddle was built against, else one on PATH.
llvm::Expected<std::string> findClang();
/// The same for Flang, with $HEDDLE_FLANG.
llvm::Expected<std::string> findFlang();

/// Whether that compiler would find a linker for -fuse-ld=lld.
bool hasLld(llvm::StringRef Compiler);

} // namespace heddle::driver

#endif
