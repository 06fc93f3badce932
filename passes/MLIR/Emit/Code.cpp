#include "Code.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace heddle::tensors {

Value Code::number(int64_t Value, unsigned Bits) {
  return LLVM::ConstantOp::create(*this, getIntegerType(Bits), Value);
}

Value Code::offset(Value Pointer, Type Element, Value By) {
  return LLVM::GEPOp::create(*this, pointer(), Element, Pointer,
                             ValueRange(By));
}

Value Code::compare(LLVM::ICmpPredicate Is, Value A, Value B) {
  return LLVM::ICmpOp::create(*this, Is, A, B);
}

Value Code::evaluate(Index E, ValueRange Loops, ValueRange Symbols) {
  if (auto Loop = dyn_cast<AffineDimExpr>(E))
    return Loops[Loop.getPosition()];
  if (auto Symbol = dyn_cast<AffineSymbolExpr>(E))
    return Symbols[Symbol.getPosition()];
  if (std::optional<int64_t> Fixed = asConstant(E))
    return number(*Fixed);
  auto Both = cast<AffineBinaryOpExpr>(E);
  Value A = evaluate(Both.getLHS(), Loops, Symbols);
  Value B = evaluate(Both.getRHS(), Loops, Symbols);
  if (E.getKind() == AffineExprKind::Add)
    return LLVM::AddOp::create(*this, A, B);
  if (E.getKind() == AffineExprKind::Mul)
    return LLVM::MulOp::create(*this, A, B);
  // simplify leaves no ceildiv. Below 0, x floordiv y is ~(~x / y).
  Linear Top = Linear::of(Both.getLHS());
  bool IsPositive = Top.Constant >= 0 && all_of(Top.Terms, [](auto Each) {
                      return Each.second > 0 &&
                             Each.first.getKind() != AffineExprKind::FloorDiv;
                    });
  Value Sign =
      IsPositive ? number(0) : LLVM::AShrOp::create(*this, A, number(63));
  Value Quotient = LLVM::XOrOp::create(
      *this,
      LLVM::UDivOp::create(*this, LLVM::XOrOp::create(*this, A, Sign), B),
      Sign);
  if (E.getKind() == AffineExprKind::FloorDiv)
    return Quotient;
  return LLVM::SubOp::create(*this, A, LLVM::MulOp::create(*this, Quotient, B));
}

Values Code::loop(Value First, Value End, ValueRange Variables,
                  function_ref<Values(Value, ValueRange)> Body, Value Step) {
  return scf::ForOp::create(
             *this, First, End, Step ? Step : number(1), Variables,
             [&](OpBuilder &Inside, Location, Value Counter, ValueRange Now) {
               InsertionGuard Keep(*this);
               restoreInsertionPoint(Inside.saveInsertionPoint());
               scf::YieldOp::create(*this, Body(Counter, Now));
             })
      .getResults();
}

void Code::branch(Value Test, function_ref<void()> Then,
                  function_ref<void()> Else) {
  auto Op = scf::IfOp::create(*this, Test, bool(Else));
  InsertionGuard Keep(*this);
  setInsertionPointToStart(Op.thenBlock());
  Then();
  if (Else) {
    setInsertionPointToStart(Op.elseBlock());
    Else();
  }
}

void Code::initialize(LLVM::GlobalOp Global, ValueRange Fields) {
  Global.setGlobalType(LLVM::LLVMStructType::getLiteral(
      getContext(), llvm::to_vector(TypeRange(Fields))));
  Value Filled = LLVM::PoisonOp::create(*this, Global.getGlobalType());
  for (auto [Number, Field] : llvm::enumerate(Fields))
    Filled = LLVM::InsertValueOp::create(*this, Filled, Field,
                                         ArrayRef(int64_t(Number)));
  LLVM::ReturnOp::create(*this, Filled);
}

LLVM::LLVMFuncOp Code::function(ModuleOp In, const Twine &Name, Type Result,
                                ArrayRef<Type> Parameters, bool Exported) {
  setInsertionPointToEnd(In.getBody());
  auto Made = LLVM::LLVMFuncOp::create(
      *this, Name.str(),
      LLVM::LLVMFunctionType::get(
          Result ? Result : LLVM::LLVMVoidType::get(getContext()), Parameters),
      Exported ? LLVM::Linkage::External : LLVM::Linkage::Internal);
  setInsertionPointToStart(Made.addEntryBlock(*this));
  return Made;
}

} // namespace heddle::tensors
