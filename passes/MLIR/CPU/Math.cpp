#include "heddle/MLIR/Emit.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace heddle::tensors {

static void applyTo(ModuleOp Module, StringRef Prefix,
                    RewritePatternSet Patterns) {
  SmallVector<Operation *, 0> All;
  Module.walk([&](Operation *Op) {
    if (Op->getName().getStringRef().starts_with(Prefix))
      All.push_back(Op);
  });
  (void)applyOpPatternsGreedily(
      All, std::move(Patterns),
      GreedyRewriteConfig().enableFolding(false).setStrictness(
          GreedyRewriteStrictness::ExistingAndNewOps));
}

void approximateMath(ModuleOp Module) {
  RewritePatternSet Polynomials(Module.getContext()),
      Calls(Module.getContext());
  // These are for f32 only. MLIR's sine and cosine lose digits away from 0.
  populateMathPolynomialApproximationPatterns(Polynomials, [](StringRef Name) {
    Name.consume_front("math.");
    return llvm::is_contained({"exp", "log", "log2", "tanh", "erf"}, Name);
  });
  populateMathAlgebraicSimplificationPatterns(Polynomials);
  applyTo(Module, "math.", std::move(Polynomials));
  // The usual lowering would subtract 1 from exp.
  populateMathToLibmConversionPatterns(Calls);
  applyTo(Module, "math.expm1", std::move(Calls));
}

} // namespace heddle::tensors
