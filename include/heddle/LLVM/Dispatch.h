// Shows the analyses where virtual calls and function pointers lead. Each such
// call is replaced by one to a function of its own:
//
//   shape->area()   ->   if (f == Circle::area) return Circle::area(shape);
//                        if (f == Square::area) return Square::area(shape);
//                        return f(shape);
//
// The last call is a failure path. A region needs PointsTo to show that it
// never runs, or must be able to undo itself if it does.
#ifndef HEDDLE_LLVM_DISPATCH_H
#define HEDDLE_LLVM_DISPATCH_H

#include "llvm/IR/PassManager.h"

namespace heddle {

/// The replacements last while this lives. Then the calls are put back, except
/// where a region relies on the comparisons.
class Dispatchers {
public:
  Dispatchers(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);
  ~Dispatchers();
  Dispatchers(const Dispatchers &) = delete;
  Dispatchers &operator=(const Dispatchers &) = delete;

private:
  void remove(llvm::Function &F);

  llvm::Module &M;
  llvm::FunctionAnalysisManager &FAM;
};

} // namespace heddle

#endif
