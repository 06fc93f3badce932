// Undoes a way in which the optimizer saves loads.
#ifndef HEDDLE_LLVM_RELOADS_H
#define HEDDLE_LLVM_RELOADS_H

namespace llvm {
class AAResults;
class LoopInfo;
} // namespace llvm

namespace heddle {

/// The optimizer keeps a variable in a register, and reloads it after each call
/// that it cannot see through. Iterations then seem to hand the value on. This
/// has each of them load it instead:
///
///   x = camera.x;                         for (...) {
///   for (...) {                             x = camera.x;
///     if (hit(x)) shade(), x = camera.x;    if (hit(x)) shade();
///   }                                     }
///
/// It leaves dead code behind.
bool restoreLoads(const llvm::LoopInfo &LI, llvm::AAResults &AA);

} // namespace heddle

#endif
