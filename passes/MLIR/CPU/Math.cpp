#include "heddle/MLIR/Emit.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace heddle::tensors {

void approximateMath(ModuleOp Module) {
  RewritePatternSet Patterns(Module.getContext());
  // These are for f32 only. MLIR's sine and cosine lose digits away from 0.
  populateMathPolynomialApproximationPatterns(Patterns, [](StringRef Name) {
    Name.consume_front("math.");
    return llvm::is_contained({"exp", "log", "log2", "tanh", "erf"}, Name);
  });
  populateMathAlgebraicSimplificationPatterns(Patterns);
  SmallVector<Operation *, 0> All;
  Module.walk([&](Operation *Op) {
    if (Op->getName().getDialectNamespace() == "math")
      All.push_back(Op);
  });
  (void)applyOpPatternsGreedily(
      All, std::move(Patterns),
      GreedyRewriteConfig().enableFolding(false).setStrictness(
          GreedyRewriteStrictness::ExistingOps));
}

} // namespace heddle::tensors
