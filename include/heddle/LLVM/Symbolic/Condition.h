// Conditions are expressions: one holds when it is defined and >= 0. An unknown
// expression never holds.
#ifndef HEDDLE_LLVM_SYMBOLIC_CONDITION_H
#define HEDDLE_LLVM_SYMBOLIC_CONDITION_H

#include "heddle/LLVM/Symbolic/Expr.h"

namespace heddle {

/// A proof.
bool alwaysHolds(Expr Condition);

/// A guess: whether the condition can hold when sizes are 2 or more. It keeps
/// Heddle from emitting guards that only an empty loop would pass.
bool isPlausible(Expr Condition);

/// A guess: the value when every unknown is as near to Size as it can be.
/// Terms that are subtracted are scaled by Subtracted.
double typicalValue(Expr E, double Size = 64, double Subtracted = 1);

/// A guess at the sign, which is always the other one for -E unless E is 0.
bool leansNegative(Expr E);

/// Unknown if either is implausible.
Expr allOf(Expr A, Expr B);
/// Leaves out an alternative that is implausible. A is tried first.
Expr anyOf(Expr A, Expr B);

/// [Least, Most] lies within the range of an integer type. The limits of a
/// 64-bit type are not expressible, and are taken to be 2^62.
Expr isWithin(Expr Least, Expr Most, Interval Type);

/// The conditions that all hold when this one does.
llvm::SmallVector<Expr, 4> conjuncts(Expr Condition);

/// Comparisons that are undefined when an operand is, so that they can be
/// negated and selected on.
inline Expr isZero(Expr X) { return minOf(X, -X); }
inline Expr isNonZero(Expr X) { return maxOf(X - 1, -X - 1); }
Expr negate(Expr Test);
/// X, if Fact says X != 0.
Expr nonZeroIn(Expr Fact);

/// E without the conditions under which it is defined.
Expr withoutAssumptions(Expr E);

} // namespace heddle

#endif
