// Finds the local variables that carry nothing from one iteration to the next.
#ifndef HEDDLE_LLVM_LIFETIMES_H
#define HEDDLE_LLVM_LIFETIMES_H

namespace llvm {
class Function;
class Loop;
class LoopInfo;
} // namespace llvm

namespace heddle {

/// Declares each such variable anew in the loop's body, which makes it private:
///
///   double d[3];                     for (...) {
///   for (...)                          double d[3];
///     if (near) { set(d); use(d); }    if (near) { set(d); use(d); } }
///
/// Fortran and older C declare everything at the top, and the optimizer lets
/// the copies that it makes of a loop share their variables.
bool narrowLifetimes(llvm::Function &F, const llvm::LoopInfo &LI);

/// Says, in a way that SROA heeds, that the variables declared in the loop
/// start with no value. SROA ignores lifetime markers, and would have this loop
/// carry each field of `nearest` from one pixel to the next:
///
///   for (...) { Hit nearest; if (trace(&nearest)) shade(&nearest); }
///
/// What SROA does not use up, InstCombine removes.
bool clearDeclaredLocals(const llvm::Loop &L);

} // namespace heddle

#endif
