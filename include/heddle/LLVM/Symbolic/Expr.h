// Symbolic integers: polynomials over atoms, with the arithmetic of the
// mathematical integers. Nothing wraps unless a Wrap atom says so. Unlike a
// SCEV, an expression is not tied to one function, so a callee's footprint can
// be restated in its caller's terms.
#ifndef HEDDLE_LLVM_SYMBOLIC_EXPR_H
#define HEDDLE_LLVM_SYMBOLIC_EXPR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Allocator.h"
#include "llvm/Support/raw_ostream.h"
#include <array>
#include <functional>
#include <optional>

namespace llvm {
class Value;

} // namespace llvm

namespace heddle {

class ExprContext;
struct Atom;

/// What is known of a value at compile time. The ends are inclusive, and
/// saturate far outside the range of any machine integer.
struct Interval {
  __extension__ using Wide = __int128;
  static constexpr Wide Infinity = Wide(1) << 100;
  Wide Lo = -Infinity, Hi = Infinity;

  static Interval ofType(unsigned Bits, bool Signed);
  bool contains(Interval Other) const {
    return Lo <= Other.Lo && Other.Hi <= Hi;
  }
  Interval operator+(Interval Other) const;
  Interval operator*(Interval Other) const;
};

struct Term {
  int64_t Coefficient;
  llvm::ArrayRef<const Atom *> Factors; ///< By id. Empty for the constant.
  bool operator==(const Term &) const = default;
};

/// What atoms and polynomials both know about their contents.
struct ExprNode {
  enum Trait : unsigned { Loads = 1, Scans = 2, Indexed = 4 };
  unsigned Id = 0;
  unsigned Traits = 0;
  /// As a tree. It is limited, so a walk need not remember where it has been.
  unsigned Size = 1;
  Interval Range;
  const Atom *Innermost = nullptr;    ///< The variable of the highest rank.
  const ExprNode *SameHash = nullptr; ///< The next in the context's table.
};

/// An interned polynomial, or null for "unknown". Every operation on an unknown
/// gives an unknown, as does one whose result is too large to be of use.
class Expr {
public:
  Expr() = default;
  explicit operator bool() const { return P != nullptr; }
  bool operator==(const Expr &) const = default;

  ExprContext &context() const { return *P->Context; }
  unsigned id() const { return P ? P->Id : 0; }
  llvm::ArrayRef<Term> terms() const { return P->Terms; }
  Interval range() const { return P ? P->Range : Interval(); }
  bool has(ExprNode::Trait T) const { return P && (P->Traits & T); }
  const Atom *innermost() const { return P ? P->Innermost : nullptr; }
  /// Known, and the same throughout the scope that it was written for.
  bool isInvariant() const { return P && !P->Innermost; }
  std::optional<int64_t> asConstant() const;
  const Atom *asAtom() const;
  int64_t constantTerm() const;

  /// Whether Test holds for some atom, at any depth.
  bool anyAtom(llvm::function_ref<bool(const Atom &)> Test) const;
  bool mentions(const Atom *A) const;
  /// {C, R} with this == C * A + R, where A is no factor in C or R (but may lie
  /// within their atoms). Unknown if A is raised to a power.
  std::pair<Expr, Expr> split(const Atom *A) const;
  /// {Q, R} with this == Q * Divisor + R, and as little left in R as is easy.
  std::pair<Expr, Expr> divide(Expr Divisor) const;

private:
  friend class ExprContext;
  struct Polynomial : ExprNode {
    ExprContext *Context = nullptr;
    llvm::ArrayRef<Term> Terms;
  };
  explicit Expr(const Polynomial *P) : P(P) {}
  const Polynomial *P = nullptr;
};

struct Atom : ExprNode {
  enum Kind : uint8_t {
    Value,    ///< An IR value that is fixed in the scope, read as signed.
    Variable, ///< Takes many values in the scope: a counter, or an unknown.
    Index,    ///< The position in a run-time inspection.
    Errno,    ///< The address of the calling thread's errno.
    Load,     ///< (address), as memory is when the scope is entered.
    ScanMin,  ///< (address, count, stride): the least of such loads.
    ScanMax,
    Wrap, ///< (x): its low bits.
    Div,  ///< (x, y): rounded down; undefined unless y > 0.
    Mod,
    Min,
    Max,
    Select, ///< (c, x, y): c >= 0 ? x : y.
    Assume, ///< (c, x): x; undefined unless the condition c holds.
    All,    ///< Conditions. One holds when it is defined and >= 0.
    Any,
    Apart ///< (count, begin, end, owner, writes)*: see HEDDLE_OP_APART.
  };
  Kind Is = Value;
  uint8_t Bits = 0;
  bool Signed = true;
  llvm::ArrayRef<Expr> Operands;
  llvm::Value *Source = nullptr; ///< Of a Value.

  /// A variable's bounds are optional, and name only variables of lower rank.
  uint64_t Rank = 0;
  Expr Lower, Upper;
  bool IsCounter = false;

  mutable Expr Alone; ///< The polynomial of just this atom, once it is made.
};

/// Owns and interns expressions.
class ExprContext {
public:
  Expr constant(int64_t C);
  Expr value(llvm::Value *V, Interval Range);
  Atom *variable(uint64_t Rank, Interval Range);
  Expr index();
  Expr of(const Atom *A);
  /// Terms may repeat and come in any order.
  Expr polynomial(llvm::SmallVectorImpl<Term> &Terms);
  /// The atom as given. The functions below simplify, and should be preferred.
  Expr atom(Atom::Kind Is, llvm::ArrayRef<Expr> Operands, unsigned Bits = 0,
            bool Signed = true);
  llvm::ArrayRef<const Atom *> product(llvm::ArrayRef<const Atom *> A,
                                       llvm::ArrayRef<const Atom *> B);

  /// Counts the operations so far, which is what analyses are budgeted in.
  uint64_t work() const { return Work; }

private:
  Atom *newAtom(Atom::Kind Is);
  Expr monomial(Term Only, Expr &Cached);
  llvm::BumpPtrAllocator Arena;
  /// By hash.
  llvm::DenseMap<uint64_t, const ExprNode *> Polynomials, Atoms;
  std::array<Expr, 256> SmallConstants;
  llvm::DenseMap<const llvm::Value *, const Atom *> Values;
  unsigned NextId = 1;
  uint64_t Work = 0;
};

Expr operator+(Expr A, Expr B);
Expr operator-(Expr A, Expr B);
Expr operator*(Expr A, Expr B);
Expr operator+(Expr A, int64_t B);
Expr operator-(Expr A, int64_t B);
Expr operator*(Expr A, int64_t B);
Expr operator-(Expr A);

Expr loadOf(Expr Address, unsigned Bits, bool Signed);
Expr wrap(Expr X, unsigned Bits, bool Signed);
/// An expression congruent to X modulo 2^Bits, without the wraps that implies.
Expr stripWraps(Expr X, unsigned Bits);
/// The terms that X and Y share, apart from the constant. Taking them out of a
/// choice between the two lets them cancel.
Expr commonPart(Expr X, Expr Y);
Expr floorDiv(Expr X, Expr Y);
Expr floorMod(Expr X, Expr Y);
Expr minOf(Expr X, Expr Y);
Expr maxOf(Expr X, Expr Y);
Expr selectOf(Expr Test, Expr X, Expr Y);
Expr assuming(Expr Condition, Expr X);

/// Replaces atoms at any depth, simplifying as it goes.
class Rewriter {
public:
  /// The rule gives an atom's replacement, or nothing to look inside it.
  using Rule = std::function<std::optional<Expr>(const Atom &, Rewriter &)>;
  explicit Rewriter(Rule Replace) : Replace(std::move(Replace)) {}
  Expr operator()(Expr E);

private:
  Expr rewrite(const Atom &A, ExprContext &Context);
  Rule Replace;
  llvm::DenseMap<const Atom *, Expr> Done;
};

Expr substitute(Expr E, const Atom *From, Expr To);

llvm::raw_ostream &operator<<(llvm::raw_ostream &OS, Expr E);

} // namespace heddle

#endif
