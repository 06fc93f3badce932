// The dependence tests that rest on who owns a buffer. See Containers.h.
#include "heddle/LLVM/Analysis/Dependence.h"

using namespace llvm;

namespace heddle {

namespace {
/// A container is in no buffer of its own, nor in one of its elements'.
bool holds(const Access &Outer, const Access &A) {
  for (const Access *Header = A.Holder.get(); Header;
       Header = Header->Holder.get())
    if (Outer.Base.isInvariant() && Header->Base == Outer.Base)
      return true;
  return false;
}

/// Whether B is of a type that the container's elements are not, or is a
/// field where those are numbers.
bool isNoElement(const OwningField &Container, const Access &B) {
  if (Container.Scalar.empty() && !Container.IsString)
    return false;
  // Any object may be placed in a vector of bytes, but a header hardly is.
  if (B.Owns || accessesLink(*B.Inst))
    return true;
  StringRef Type = accessedType(B.tag());
  return !Type.empty() && Container.Scalar != "omnipotent char" &&
         (Type != Container.Scalar ||
          B.tag()->getOperand(0) != B.tag()->getOperand(1));
}
} // namespace

/// A has a holder, and B is not known to.
Expr Dependences::missesBuffer(const Access &A, const Access &B,
                               PairTest Apart) {
  const OwningField &Container = *A.Holder->Owns;
  bool ByType = isNoElement(Container, B);
  if (!ByType && !isa<AllocaInst, GlobalVariable>(B.Object) && !holds(B, A) &&
      !isNodePointer(*B.Object))
    return {};
  return Container.IsString && (!ByType || B.Owns) ? Apart(*A.Holder, B)
                                                   : Context.constant(0);
}

Expr Dependences::differentOwners(const Access &A, const Access &B,
                                  PairTest Apart) {
  if (!A.Holder || !B.Holder)
    return A.Holder   ? missesBuffer(A, B, Apart)
           : B.Holder ? missesBuffer(B, A, Apart)
                      : Expr();
  const OwningField &X = *A.Holder->Owns, &Y = *B.Holder->Owns;
  if (X.IsString != Y.IsString) {
    // A vector's buffer may hold a string's header, and so its characters.
    const Access &Text = X.IsString ? A : B, &Element = X.IsString ? B : A;
    return !Element.Holder->Owns->Scalar.empty() ||
                   (!Element.Owns && isNoElement(*Text.Holder->Owns, Element))
               ? Context.constant(0)
               : Apart(*Text.Holder, Element);
  }
  if (!X.IsString && X.Header != Y.Header)
    return Context.constant(0);
  return Apart(*A.Holder, *B.Holder);
}

Expr Dependences::ownedApart(const Access &A, const Access &B,
                             const Atom *Counter, Expr Last,
                             PairTest Otherwise) {
  return differentOwners(A, B, [&](const Access &X, const Access &Y) {
    Expr Result = haveSameBase(X, Y)
                      ? apartAcross(X, Y, Counter, Last, Scanning::Never)
                      : Expr();
    if (!alwaysHolds(Result) && &X != &Y && !meetInOneIteration(X, Y))
      Result = anyOf(Result, neverMeet(X, Y, Scanning::Never));
    if (Result)
      return alwaysHolds(Result)
                 ? Result
                 : anyOf(Result, ownedApart(X, Y, Counter, Last));
    Result = ownedApart(X, Y, Counter, Last, Otherwise);
    return Result || !Otherwise ? Result : Otherwise(X, Y);
  });
}

} // namespace heddle
