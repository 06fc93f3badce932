// From LLVM IR to a shared library.
#ifndef HEDDLE_TOOLS_TENSOR_LINK_H
#define HEDDLE_TOOLS_TENSOR_LINK_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace heddle::tensors {

/// Returns the library's bytes. It finds Heddle's runtime beside itself, or
/// else where that is now.
llvm::Expected<std::string> linkLibrary(llvm::Module &Code, llvm::StringRef Cpu,
                                        llvm::ArrayRef<std::string> Features,
                                        llvm::StringRef FileName,
                                        llvm::StringRef RuntimeFlag);

} // namespace heddle::tensors

#endif
