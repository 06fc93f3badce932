#include "mlir/Dialect/Math/IR/Math.h"
#include "heddle/MLIR/Emit.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/TypeUtilities.h"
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

/// MLIR's polynomial takes a subnormal number for the least normal one.
static void scaleSubnormals(Operation *Log, double OfTwo) {
  ImplicitLocOpBuilder B(Log->getLoc(), Log);
  Value X = Log->getOperand(0), Y = Log->getResult(0);
  auto Constant = [&](double Value) {
    return createScalarOrSplatConstant(B, B.getLoc(), X.getType(),
                                       APFloat(float(Value)));
  };
  Value IsTiny = arith::CmpFOp::create(B, arith::CmpFPredicate::OLT, X,
                                       Constant(0x1p-126));
  auto Either = [&](double Then, double Else) {
    Value First = Constant(Then);
    return arith::SelectOp::create(B, IsTiny, First, Constant(Else));
  };
  Log->setOperand(0, arith::MulFOp::create(B, X, Either(0x1p24, 1)));
  B.setInsertionPointAfter(Log);
  auto Corrected = arith::SubFOp::create(B, Y, Either(24 * OfTwo, 0));
  Y.replaceAllUsesExcept(Corrected, Corrected);
}

/// As x P(x^2) / Q(x^2), fitted on [0, 4] to a relative error of 3.5e-7. MLIR's
/// has three such pieces, and chooses each coefficient lane by lane.
static void replaceErf(math::ErfOp Op) {
  constexpr std::array<double, 6> P{1.98678481e-06, 0.000284566078,
                                    0.00388334366,  0.0531017445,
                                    0.193545029,    1.12837911};
  constexpr std::array<double, 6> Q{3.742021e-05, 0.00118557143, 0.0152072497,
                                    0.115349993,  0.504857361,   1};
  ImplicitLocOpBuilder B(Op.getLoc(), Op);
  auto Constant = [&](double Value) {
    return createScalarOrSplatConstant(B, B.getLoc(), Op.getType(),
                                       APFloat(float(Value)));
  };
  // A NaN passes.
  auto Clamp = [&](Value X, double Limit) {
    for (auto [Beyond, End] :
         {std::pair(arith::CmpFPredicate::OGT, Constant(Limit)),
          {arith::CmpFPredicate::OLT, Constant(-Limit)}})
      X = arith::SelectOp::create(B, arith::CmpFOp::create(B, Beyond, X, End),
                                  End, X);
    return X;
  };
  Value X = Clamp(Op.getOperand(), 4), Square = arith::MulFOp::create(B, X, X);
  auto Horner = [&](ArrayRef<double> Factors) {
    Value Sum = Constant(Factors[0]);
    for (double Next : Factors.drop_front())
      Sum = math::FmaOp::create(B, Sum, Square, Constant(Next));
    return Sum;
  };
  Value Above = arith::MulFOp::create(B, X, Horner(P));
  Op.replaceAllUsesWith(Clamp(arith::DivFOp::create(B, Above, Horner(Q)), 1));
  Op.erase();
}

void approximateMath(ModuleOp Module) {
  Module.walk([](math::ErfOp Op) {
    if (getElementTypeOrSelf(Op.getType()).isF32())
      replaceErf(Op);
  });
  Module.walk([](Operation *Op) {
    if (isa<math::LogOp, math::Log2Op>(Op) &&
        getElementTypeOrSelf(Op->getResult(0)).isF32())
      scaleSubnormals(Op, isa<math::LogOp>(Op) ? llvm::numbers::ln2 : 1);
  });
  RewritePatternSet Polynomials(Module.getContext());
  // These are for f32 only. MLIR's sine and cosine lose digits away from 0.
  populateMathPolynomialApproximationPatterns(Polynomials, [](StringRef Name) {
    Name.consume_front("math.");
    return llvm::is_contained({"exp", "log", "log2", "tanh"}, Name);
  });
  populateMathAlgebraicSimplificationPatterns(Polynomials);
  applyTo(Module, "math.", std::move(Polynomials));
}

void callLibmForExpm1(ModuleOp Module) {
  RewritePatternSet Calls(Module.getContext());
  populateMathToLibmConversionPatterns(Calls);
  applyTo(Module, "math.expm1", std::move(Calls));
}

} // namespace heddle::tensors
